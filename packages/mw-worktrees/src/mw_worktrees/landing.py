"""The first and the last step of a merge: combine the work with its target, and advance the target."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .conflicts import combined
from .disk import locked
from .errors import disk_errors
from .handle import Worktree, repository_of
from .opening import opened
from .saving import save_parent
from .target import fast_forward, require_clear_way, require_nothing_half_written
from .work import SavedWork, as_saved, describe, observe, work_in


class Combination(NamedTuple):
    """`draft` is an unsigned commit on top of `target` with the work, which was saved as `tip`."""

    target: str
    draft: str
    tip: str
    work: SavedWork


class Landing(NamedTuple):
    """While one exists, no other merge can move a branch of this repository."""

    worktree: Worktree
    lock: int

    def combine(self) -> Combination | SavedWork:
        """The saved work on top of the target, or just the work if the target has it all.

        It raises if the work conflicts, or if the operator's files are in its way.
        """
        save_parent(self.worktree)
        with opened(self.worktree) as site:
            view, target = as_saved(site), site.require_target()
            if site.has_folder:  # After a refusal, a person may want to merge the target there.
                site.checkout.copy_refs()
            if not (tree := combined(site, view, target)):
                return work_in(site, view)
            require_clear_way(site, target, tree)
            work = describe(site, target, tree)._replace(tree=view.tree)
            site.hold(draft := site.git.commit(tree, target, message=work.subject))
            return Combination(target, draft, site.ledger.tip, work)

    def advance(self, combination: Combination, commit: str) -> SavedWork | None:
        """Fast-forwards the target to `commit`. It gives `None` if someone else has moved the target."""
        with opened(self.worktree) as site:
            site.hold(commit)
            site.record(landing=commit, landing_tip=combination.tip)
            if not fast_forward(site, combination.target, commit, self.lock):
                return None
            landed = describe(site, combination.target, commit)
        save_parent(self.worktree)
        return landed._replace(tree=combination.work.tree, commit=commit)


@contextmanager
def landing(worktree: Worktree, on_wait: Callable[[], object] = lambda: None) -> Iterator[Landing]:
    """`on_wait` is called if another landing has to end first."""
    project = repository_of(worktree)
    with disk_errors(), locked(f"{project.our_folder}/landing", on_wait) as lock:
        require_nothing_half_written(project)
        yield Landing(worktree, lock)


def would_land(worktree: Worktree) -> SavedWork | None:
    """What there is to merge. It changes nothing, and raises as `combine` would."""
    with opened(worktree) as site:
        target = site.require_target()
        if not (tree := combined(site, observe(site), target)):
            return None
        require_clear_way(site, target, tree)
        return describe(site, target, tree)
