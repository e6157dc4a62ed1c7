"""Bring the target, or what a check has changed, into a worktree, and say which commit a check is for."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from .conflicts import files_with_markers, require_whole, unresolved
from .errors import ConflictError
from .git import Change
from .handle import Worktree
from .moving import move_onto
from .opening import opened
from .saving import save_work
from .stacking import Stack
from .work import as_saved
from .writing import write_changes


class Candidate(NamedTuple):
    """A commit to check, and the one under it, on which the same check tells whose fault a failure is."""

    commit: str
    base: str
    branch: str


def first_base(worktree: Worktree) -> str:
    with opened(worktree) as site:
        return site.ledger.start


def candidate(worktree: Worktree) -> Candidate:
    """The saved work on its base, where the work that it follows is as that is now."""
    with opened(worktree) as site:
        ledger, git = site.ledger, site.git
        base, stack = ledger.base, Stack.of(site, ledger.after)
        has_changed = any(now and now != then for now, then in zip_longest(stack.tips, ledger.after_tips))
        if has_changed:
            base = stack.on_top_of(site.require_target())
        if base == ledger.fork:
            return Candidate(ledger.tip, base, ledger.branch)
        if (merged := git.merge(ledger.fork, ledger.tip, base)).conflicts:
            if has_changed:
                raise ConflictError(
                    "the work conflicts with what it follows, as that is now", merged.conflicts
                )
            return Candidate(ledger.tip, ledger.fork, ledger.branch)
        site.hold(commit := git.commit(merged.tree, base, message=f"The work on {ledger.branch}"))
        return Candidate(commit, base, ledger.branch)


def add_to_work(worktree: Worktree, commit: str, edits: Mapping[str, Change]) -> None:
    """Makes these edits of `commit` in the worktree too, unless someone's own conflict with them."""
    with opened(worktree) as site:
        view = save_work(site)
        edited = site.project.amended(commit, {path: change.new for path, change in edits.items()})
        if site.has_folder and not (merged := site.git.merge(commit, view.tree, edited)).conflicts:
            write_changes(site, view.tree, merged.tree)


def bring_target_in(worktree: Worktree, *, with_conflicts: bool) -> Sequence[str]:
    """Merges the target into the worktree and makes it the base. It gives the files that conflict.

    If there are any, it changes nothing, unless it is asked to write them `with_conflicts`, markers and all.
    """
    with opened(worktree) as site:
        require_whole(view := save_work(site))
        stack, target = Stack.of(site, site.ledger.after), site.require_target()
        try:
            base = stack.on_top_of(target)
        except ConflictError as error:
            if with_conflicts:
                raise
            return error.files
        merged = site.git.merge(view.fork, view.tree, base)
        conflicts = sorted(
            {*merged.conflicts, *unresolved(site, view), *files_with_markers(site, view, base)}
        )
        if conflicts and not with_conflicts:
            return conflicts
        site.record(conflicts=conflicts, conflicted_tree=merged.tree)
        if base != view.fork:
            move_onto(site, view, base, merged.tree)
            save_work(site)
        site.record(after_tips=stack.tips)
        return conflicts


def mark_resolved(worktree: Worktree, on_untouched: Callable[[Sequence[str]], object]) -> None:
    """Someone has been through the conflicts. `on_untouched` is first told of any that they left alone."""
    with opened(worktree) as site:
        if untouched := unresolved(site, as_saved(site)):
            on_untouched(untouched)
        site.record(conflicts=[])
