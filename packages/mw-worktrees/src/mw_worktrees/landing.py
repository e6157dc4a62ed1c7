"""The last step of a merge: advance the target to the commits that were made for it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from .disk import locked
from .errors import disk_errors
from .handle import Worktree, repository_of
from .offers import Offer
from .opening import opened
from .saving import save_parent
from .target import Way, fast_forward, require_nothing_half_written
from .work import SavedWork, View, work_in


class Landing(NamedTuple):
    """While one exists, no other merge can move a branch of this repository."""

    worktree: Worktree
    lock: int

    def advance(self, old: str, commits: Sequence[tuple[Offer, str]]) -> list[SavedWork] | None:
        """Fast-forwards the target from `old` to the last of these, and gives each one's work as it landed.

        It gives `None` if someone else has moved the target. An offer that adds nothing has the commit of
        the one before it. Each is noted first, so that after a kill the target alone says what has landed.
        """
        parents = [old, *(commit for _, commit in commits)]
        landed = [
            _note(offer, parent, commit) for (offer, commit), parent in zip(commits, parents, strict=False)
        ]
        with opened(self.worktree) as site:
            if parents[-1] != old and not fast_forward(site, old, parents[-1], self.lock):
                return None
        save_parent(self.worktree)
        return landed


def _note(offer: Offer, parent: str, commit: str) -> SavedWork:
    with opened(offer.worktree) as site:
        if offer.is_reversal:
            site.record(undo=commit)
            return offer.work._replace(commit="" if commit == parent else commit)
        change = [offer.before, offer.after] if commit == parent else []
        site.record(landing=commit, landing_tip=offer.tip, landed_change=change)
        return work_in(site, View(parent, offer.before, offer.after, has_landed=True))


@contextmanager
def landing(worktree: Worktree, on_wait: Callable[[], object] = lambda: None) -> Iterator[Landing]:
    """`on_wait` is called if another landing has to end first."""
    project = repository_of(worktree)
    with disk_errors(), locked(f"{project.our_folder}/landing", on_wait) as lock:
        require_nothing_half_written(project)
        save_parent(worktree)
        yield Landing(worktree, lock)


def way_to_target(worktree: Worktree) -> Way:
    with opened(worktree) as site:
        return Way.to_target_of(site)
