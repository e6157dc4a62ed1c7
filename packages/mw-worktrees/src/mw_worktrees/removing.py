"""Remove a worktree, keeping whatever the target lacks."""

import re
from contextlib import suppress
from typing import NamedTuple

from .branches import release, rescue
from .check_folder import delete_check_folders
from .disk import delete, delete_in_background, holds_files, read_line
from .errors import LeftOutError, NoRepositoryError, WorktreeError, disk_errors
from .handle import Worktree, mark_of
from .opening import opened
from .repository import HELD_REFS
from .restoring import restore_branch
from .saving import save_work
from .site import Site
from .trash import Trash, throw_away_unsaved_files, trash_of
from .work import has_work

_LEFT_DETACHED_HEAD = re.compile(r"\tcheckout: moving from ([0-9a-f]{40,}) to ")


class Removal(NamedTuple):
    kept_branch: str = ""
    discarded_commit: str = ""
    """The commit from which discarded work can be got back."""
    lost: str = ""
    """Words for what was discarded, and is in no commit."""
    rescued_branches: tuple[str, ...] = ()
    """These hold commits and stashes that the agent had left aside."""
    trash: Trash | None = None


def remove(worktree: Worktree) -> Removal:
    """Saves what is left and removes the folder. The branch goes too if the target has its work."""
    unknown = f"git no longer knows the files in {worktree.path}"
    try:
        with opened(worktree) as site:
            if restore_branch(site):
                return _remove(site, discards=False)
    except NoRepositoryError as error:
        unknown += f", as {error}"
    if holds_files(worktree.path):
        raise LeftOutError(unknown)
    return Removal()


def discard(worktree: Worktree) -> Removal:
    """Removes the folder and the branch, whatever state git is in. What can still be saved is saved first."""
    cause = "git no longer knew its files"
    try:
        with opened(worktree) as site:
            if restore_branch(site):
                return _remove(site, discards=True)
    except WorktreeError as error:
        cause = str(error)
    lost = f"what was not yet saved, because {cause}" if holds_files(worktree.path) else ""
    with disk_errors():
        _delete_folder(worktree)
    with suppress(WorktreeError), opened(worktree) as site:
        site.ledger.published = site.branch_tip()
        delete_branch(site)
        return Removal(discarded_commit=site.ledger.published, lost=lost)
    return Removal(lost=lost)


def forget(worktree: Worktree) -> None:
    """Lets go of a removed worktree's ledger and commits. The check folders go with the project's last."""
    with suppress(WorktreeError), opened(worktree) as site:
        release(site)
        delete(site.ledger_folder)
        if not site.git("for-each-ref", "--count=1", HELD_REFS):
            delete_check_folders(worktree, site.project)


def _remove(site: Site, *, discards: bool) -> Removal:
    view, ledger = save_work(site), site.ledger
    if view.left_out and not discards:
        raise LeftOutError(view.left_out)
    is_unmerged = not view.has_landed and has_work(site, view)
    is_in_use = bool(site.project.checkout_of(ledger.branch))
    if is_unmerged and is_in_use and site.git.tree_of(ledger.published) != view.tree:
        rescue(site, [ledger.tip])
    if site.has_folder:
        rescue(site, _commits_left_aside(site), site.checkout.head(), ledger.tip, ledger.base)
        throw_away_unsaved_files(site, view.tree)
    _delete_folder(site.worktree)
    removal = Removal(lost=view.left_out, rescued_branches=tuple(ledger.rescued), trash=trash_of(site))
    if is_in_use or (is_unmerged and not discards):
        return removal._replace(kept_branch=ledger.branch)
    delete_branch(site)
    return removal._replace(discarded_commit=ledger.tip if is_unmerged else "")


def _delete_folder(worktree: Worktree) -> None:
    delete_in_background(worktree.real_path)
    delete(f"{worktree.path}.new")
    delete(mark_of(worktree.path))


def _commits_left_aside(site: Site) -> set[str]:
    """The worktree's branches, tags and stashes, and where its HEAD was while on no branch."""
    checkout = site.checkout
    tips = checkout.own_tips()
    stashes = re.findall(r"(?m)^\w+ (\w+) ", read_line(f"{checkout.git_folder}/logs/refs/stash"))
    return {*tips, *stashes, *_LEFT_DETACHED_HEAD.findall(read_line(f"{checkout.git_folder}/logs/HEAD"))}


def delete_branch(site: Site) -> None:
    """It fails if the branch has moved since it was last seen."""
    if site.branch_tip() and not site.project.checkout_of(site.ledger.branch):
        site.git("update-ref", "-d", site.ref, site.ledger.published)
    site.record(branch="", rescued=[])
