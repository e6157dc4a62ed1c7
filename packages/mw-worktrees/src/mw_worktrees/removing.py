"""Remove a worktree, keeping whatever the target lacks."""

import os
import re
from typing import NamedTuple

from .branches import rescue
from .disk import delete
from .errors import LeftOutError, NoRepositoryError
from .git import Git
from .saving import commit_work, opened
from .site import Site, Worktree, disk_errors, find_repository, holds_files
from .snapshot import is_untouched
from .work import observe, target_has

SET_ASIDE_REF = "refs/mw-worktrees/set-aside"
_LEFT_DETACHED_HEAD = re.compile(r"^checkout: moving from ([0-9a-f]{40,}) to ", re.MULTILINE)


class Removal(NamedTuple):
    kept_branch: str = ""  # The branch, if it is still there.
    discarded_commit: str = ""  # The commit from which discarded work can be got back.
    lost: str = ""  # Words for what was discarded and is in no commit.
    rescued_branches: tuple[str, ...] = ()  # These hold commits that were left behind off the branch.
    byproducts: tuple[str, ...] = ()  # These changed during setup, a hook or a check, and so were no work.
    byproducts_commit: str = ""  # It has them.


@disk_errors()
def remove(worktree: Worktree, discard: bool = False, message: str = "Save the work left") -> Removal:
    """Commits what is left and removes the folder. The branch goes if it is merged, or with `discard`."""
    unknown = f"git no longer knows the files in {worktree.path}"
    try:
        find_repository(worktree)
    except NoRepositoryError as error:
        lost = f"{unknown}: {error}" if holds_files(worktree.path) else ""
        _refuse_to_lose(lost, discard)
        _delete_folder(os.path.realpath(worktree.path))
        return Removal(lost=lost)

    with opened(worktree) as site:
        view = observe(site) if site.is_whole or site.branch_tip() else None
        if view and not (view.landed and view.parents == [site.ledger.tip]):
            commit_work(site, view, message)
        lost = unknown if site.has_files and not site.is_whole else view.left_out if view else ""
        _refuse_to_lose(lost, discard)
        is_unmerged = view is not None and not target_has(site, view)
        ledger, git = site.ledger, site.repository
        byproducts = [
            path for path, (mark, _) in ledger.byproducts.items() if is_untouched(site.path, path, mark)
        ]
        dismantle(site)
        removal = Removal(
            "", "", lost, tuple(ledger.rescued), tuple(sorted(byproducts)), git.resolve(site.private_ref)
        )
        if view and ((is_unmerged and not discard) or site.checkout_of(ledger.branch)):
            # The ledger stays with the branch, so that `ensure` can go on from there.
            removal = removal._replace(kept_branch=ledger.branch)
        elif is_unmerged:
            removal = removal._replace(discarded_commit=ledger.tip)
        if removal.byproducts_commit:
            # A person's edit may be among them. The reflog keeps it for a month, and then lets it go.
            git("update-ref", "--create-reflog", SET_ASIDE_REF, removal.byproducts_commit)
            git("update-ref", "-d", site.private_ref)
        if not removal.kept_branch:
            delete_branch(site, ledger.tip)
            delete(site.private)
        return removal


def _refuse_to_lose(lost: str, discard: bool) -> None:
    if lost and not discard:
        raise LeftOutError(f"the worktree holds what no commit has: {lost}")


def dismantle(site: Site) -> None:
    """Deletes the folder and git's entry for it. `git worktree remove` and `prune` would judge for us."""
    if site.entry and not site.ledger.making:
        # The entry's HEAD and reflog are all that knows of commits which were made on no branch.
        git = Git(site.common, {"GIT_DIR": site.entry})
        if head := git("rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1, 128)):
            reflog = "\n".join(git.reflog("HEAD"))
            for commit in dict.fromkeys([head, *_LEFT_DETACHED_HEAD.findall(reflog)]):
                rescue(site, commit, "--branches", "--tags", "--remotes")
    _delete_folder(site.path)
    if site.entry:
        with site.registry_lock():
            delete(f"{site.private}/entry")
            os.rename(site.entry, f"{site.private}/entry")
        site.entry = ""
    delete(f"{site.private}/entry")


def delete_branch(site: Site, tip: str) -> None:
    """Fails if the branch has moved since it was judged at `tip`."""
    if site.branch_tip() and not site.checkout_of(site.ledger.branch):
        site.repository("update-ref", "-d", site.ref, tip)


def _delete_folder(path: str) -> None:
    """It is renamed first, because a half deleted folder would look like work that deletes files."""
    delete(f"{path}.staging")
    if os.path.lexists(path):
        os.rename(path, f"{path}.staging")
        delete(f"{path}.staging")
