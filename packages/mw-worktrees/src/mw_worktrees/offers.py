"""A worktree's work, or its reversal, as a change that can be put on top of any commit."""

import re
from typing import NamedTuple

from .conflicts import require_no_conflict_left, require_whole, with_markers_left_out
from .errors import WorktreeError
from .handle import Worktree
from .merged import arrival_of, has_more_than_was_pushed
from .opening import opened
from .repository import HELD_REFS
from .restoring import look_at_work, recall_merged_work, restore_branch
from .saving import save_work
from .site import Site
from .work import SavedWork, View, describe, landed_change, work_in


class Offer(NamedTuple):
    worktree: Worktree
    work: SavedWork
    before: str = ""
    after: str = ""
    """The change is how this differs from `before`."""
    tip: str = ""
    """The commit in which the work was saved."""
    message: str = ""
    """What the agent's own commits say of it."""
    fault: WorktreeError | None = None
    """Why it can go nowhere."""
    has_more_than_was_pushed: bool = False
    only_on: str = ""
    """The upstream's name, if the work is merged there and the target has yet to pull it."""
    is_reversal: bool = False
    pushed: str = ""
    """A commit that its own has to build on too, since the remote branch is there."""


def offer_of(worktree: Worktree, *, is_dry: bool = False) -> Offer:
    """It saves the work first, unless it `is_dry`."""
    with opened(worktree) as site:
        if not (view := look_at_work(site) if is_dry else _saved(site)):
            return Offer(worktree, SavedWork("", ""))
        work = work_in(site, with_markers_left_out(site, view))
        if (
            is_dry
            and not (view.left_out or view.has_landed)
            and arrival_of(site, view, [*site.target_tips()])
        ):
            work = work._replace(is_merged=True)
        offer = Offer(worktree, work, view.fork, view.tree, site.ledger.tip)
        offer = offer._replace(has_more_than_was_pushed=has_more_than_was_pushed(site, view))
        if view.has_landed and site.upstream and not site.git.contains(site.local_tip(), site.ledger.landing):
            offer = offer._replace(only_on=site.upstream.name)
        try:
            require_whole(view)
            if work.left_out or site.ledger.conflicts:
                require_no_conflict_left(site, view)
        except WorktreeError as fault:
            if site.has_folder:  # A person may now want to merge the target there.
                site.checkout.copy_refs()
            return offer._replace(fault=fault)
        if not is_dry and (message := _agents_message(site, view)):
            site.record(message=message)  # The commits go with the folder, or when the work is pushed.
        return offer._replace(message=site.ledger.message)


def reversal_of(worktree: Worktree) -> Offer:
    """The change that takes merged work off the target again, and never off its upstream."""
    with opened(worktree := worktree._replace(is_for_upstream=False)) as site:
        if not ((view := recall_merged_work(site)) and view.has_landed):
            raise WorktreeError("git no longer tells which commit has its work", way_out="revert it by hand")
        ledger, (before, after) = site.ledger, landed_change(site)
        if not site.has(site.require_target(), ledger.landing):
            raise WorktreeError(f"only the upstream of {worktree.target} has its work", way_out="pull that")
        work = describe(site, after, before)
        shown = site.git("rev-list", "-1", "--no-commit-header", "--format=%s", ledger.landing)
        if ledger.landed_change:
            subject = worktree.title or work.subject
            message = f'Revert "{subject}"\n\nThis reverts that change, which came with {ledger.landing}.'
        else:
            message = f'Revert "{shown}"\n\nThis reverts commit {ledger.landing}.'
        return Offer(worktree, work, after, before, ledger.tip, message, is_reversal=True)


def _saved(site: Site) -> View | None:
    return save_work(site) if restore_branch(site) else None


def _agents_message(site: Site, view: View) -> str:
    """The message of its first commit, and the subjects of the others."""
    if not site.has_folder or (head := site.checkout.head()) in ("", view.fork):
        return ""
    ledger, git = site.ledger, site.checkout.with_our_objects(site.git)
    others = (view.fork, ledger.start, ledger.base, *ledger.converted, "--branches", "--remotes")
    options = ("--ignore-missing", "--reverse", "--no-merges", "--no-commit-header", "--format=%H%n%B%x00")
    listed = git("rev-list", *options, "--encoding=UTF-8", head, "--not", *others)
    ours = git("for-each-ref", "--format=%(objectname)", f"{HELD_REFS}/{site.worktree.key}").split()
    found = re.findall(r"(\w+)\n([^\0]*)\0", listed)
    first, *rest = [message.strip() for commit, message in found if commit not in ours] or [""]
    subjects = "".join(f"- {message.splitlines()[0]}\n" for message in rest if message)
    return f"{first}\n\n{subjects}".strip()
