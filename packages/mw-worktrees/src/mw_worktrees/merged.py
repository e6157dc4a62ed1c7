"""Ask git whether the target or its upstream has a worktree's work, whoever put it there and however."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .branches import commit_work
from .git import Git
from .site import Site
from .work import View, has_work, landed_change, since_landing


class Arrival(NamedTuple):
    """The commit at which a branch came to have the `change`, which is a pair of sides."""

    commit: str
    change: Sequence[str]


def is_merged_on(site: Site, view: View, tips: Sequence[str]) -> bool:
    """Whether one of these commits has all the work, as each does when there is none."""
    if view.has_landed and any(site.has(tip, site.ledger.landing) for tip in tips):
        return True
    return not has_work(site, view) or arrival_of(site, view, tips) is not None


def note_a_true_merge(site: Site) -> None:
    """If the target has a commit of the branch itself, that is merged, whatever was done to it on the way."""
    ledger, git = site.ledger, site.git
    for commit in dict.fromkeys([ledger.tip, ledger.pushed, ledger.remote_tip]):
        if commit == ledger.fork or not site.target_with(commit) or git.contains(ledger.fork, commit):
            continue
        if not (
            git.contains(ledger.landing_tip, commit) and (ledger.undo or site.target_with(ledger.landing))
        ):
            change = [git("merge-base", ledger.fork, commit), commit]
            site.record(landing=commit, landing_tip=commit, landed_change=change)
        return


def with_landing_noted(site: Site, view: View) -> View:
    """Brings the ledger's landing up to date with what the operator or others have done to the target."""
    ledger = site.ledger
    if view.was_undone:  # This is noted for good, since a rebase would give the undo another id.
        site.record(landing="", landed_change=[], pushed="", remote_branch="", remote_tip="", sent="")
    if view.has_landed:
        if ledger.has_lost_its_branch:
            site.record(has_lost_its_branch=False)
        if ledger.undo and site.git.contains(ledger.landing, ledger.undo):
            site.record(undo="")
        return view
    tips = list(site.target_tips())
    if arrival := arrival_of(site, view, tips):
        site.record(landing=arrival.commit, landing_tip=ledger.tip, landed_change=list(arrival.change))
        return view._replace(has_landed=True)
    # What was pushed may have been merged without the rest.
    if tips and has_more_than_was_pushed(site, view):
        pushed, fork = ledger.remote_tip, site.git("merge-base", ledger.remote_tip, *tips, ok=(0, 1))
        if fork and (arrival := arrival_of(site, View(fork, fork, site.git.tree_of(pushed)), tips)):
            site.record(landing=arrival.commit, landing_tip=pushed, landed_change=list(arrival.change))
            commit_work(site, view := since_landing(site, view))
    return view


def has_more_than_was_pushed(site: Site, view: View) -> bool:
    tip, git = site.ledger.remote_tip, site.git
    return bool(tip) and not git.contains(view.fork, tip) and git.tree_of(tip) != view.tree


def arrival_of(site: Site, view: View, tips: Sequence[str]) -> Arrival | None:
    ledger, git = site.ledger, site.git
    changes: list[Sequence[str]] = [(view.fork, view.tree)]
    if ledger.landing and git.resolve(ledger.landing) and view.tree == git.tree_of(ledger.landing_tip):
        changes.append(landed_change(site))  # A hook may have altered the work on its way.
    for tip in dict.fromkeys(tips):
        for change in changes:
            for commit in _suspects(site, view, tip, change):
                if _has_come_to(site, view, commit, change):
                    return Arrival(commit, change)
    return None


def _has_come_to(site: Site, view: View, commit: str, change: Sequence[str]) -> bool:
    git, has = site.git, site.project.has_change
    if not has(commit, *change):
        return False
    # What the work has taken back since it was pushed does not show in the change as a whole.
    if has_more_than_was_pushed(site, view) and not has(commit, site.ledger.remote_tip, view.tree):
        return False
    # Work that only takes something away seems to be on every commit that never had that.
    earlier = (git("merge-base", commit, view.base, ok=(0, 1)), git.resolve(f"{commit}^"))
    return not all(has(each, *change) for each in earlier if each)


def _suspects(site: Site, view: View, tip: str, change: Sequence[str]) -> Iterator[str]:
    """The commits up to `tip` that may have the change, oldest first."""
    ledger, git = site.ledger, site.git
    if git.contains(view.base, tip) or not (paths := set(git.changes("diff-tree", *change))):
        return
    if ledger.undo and not git.contains(tip, ledger.undo):
        # What it had before the undo says nothing, and an upstream may not have got the undo yet.
        yield from [tip] if tip == site.local_tip() else []
        return
    untouched = set(paths)
    for commit, touched in _history(git, tip, view.base, ledger.undo):
        untouched -= touched
        if not untouched and not touched.isdisjoint(paths):
            yield commit
    yield tip  # The work may have followed a renamed folder.


def _history(git: Git, tip: str, *since: str) -> Iterator[tuple[str, set[str]]]:
    """The branch's own commits since these, oldest first, each with the paths that it touches."""
    listed = git("rev-list", "--first-parent", "--reverse", "--parents", tip, "--not", *filter(None, since))
    if not (pairs := [line.split()[:2] for line in listed.splitlines()]):
        return
    touched: dict[str, set[str]] = {commit: set() for commit, *_ in pairs}
    options = ("--stdin", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
    paths: set[str] = set()
    # git prints each commit's id, and then its paths.
    for field in git.fields("diff-tree", *options, stdin="".join(f"{' '.join(pair)}\n" for pair in pairs)):
        if field in touched:
            paths = touched[field]
        else:
            paths.add(field)
    yield from touched.items()
