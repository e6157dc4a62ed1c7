"""What one `merge`, `push` or `undo` was asked for, and what has come of it so far."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple, Protocol, TypeVar

from mw_herdr_client.program import ExitError
from mw_records import Task, TaskPlace, Work
from mw_worktrees import Offer, Worktree

from ..closing.removal import RemovedWorktree

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_THREADS = 4


class Verb(StrEnum):
    MERGE = "merge"
    PUSH = "push"
    UNDO = "undo"


class LandingOptions(NamedTuple):
    verb: Verb
    named: Collection[TaskPlace] = ()
    shown: Mapping[TaskPlace, str] = {}
    """The tree of each task that the operator has said yes to. Any other work of that task is refused."""
    message: str = ""
    into: str = ""
    fix: bool = False
    force: bool = False
    check: bool = True
    any_account: bool = False
    is_dry: bool = False
    opens_pull_request: bool = False

    @property
    def pushes(self) -> bool:
        return self.verb is Verb.PUSH


class Progress(Protocol):
    """The slow steps, for a caller that shows them."""

    def step(self, words: str) -> None: ...

    def refused_with(self, task: Task, output: str) -> None:
        """A check, a hook or a remote has printed this, and failed."""

    def notice(self, line: str) -> None:
        """The operator has to see this, even where the steps are not shown."""


class Entrant(NamedTuple):
    """A task whose work is to land."""

    task: Task
    offer: Offer
    after: Sequence[Task] = ()
    """The tasks in the same batch from whose work it starts."""

    @property
    def key(self) -> str:
        return self.task.place.key


class Effect(Enum):
    NOTHING = auto()
    WOULD_LAND = auto()
    MERGED = auto()
    MERGED_EARLIER = auto()
    PUSHED = auto()
    PUSHED_EARLIER = auto()


class Landed(NamedTuple):
    effect: Effect
    worktree: Worktree
    work: Work
    """Without a commit, work that is merged has reached the target by someone else's hand."""
    removed: RemovedWorktree | None = None
    trouble: ExitError | None = None
    """Why its worktree is still there, or why it has no pull request."""
    remote_branch: str = ""
    pull_request: str = ""


@dataclass
class Batch:
    """It is filled in as the work goes on, so that an interrupted caller can still say what was done."""

    options: LandingOptions
    progress: Progress
    results: dict[TaskPlace, Landed | ExitError] = field(default_factory=dict)
    checks: int = 0
    was_flaky: bool = False
    has_kept_a_shell: bool = False
    faults: dict[TaskPlace, Exception] = field(default_factory=dict)
    """The cause behind each refusal."""


def side_by_side(act: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """For work on each task's own worktree, most of which is waiting for git."""
    threads = ThreadPoolExecutor(_THREADS)
    try:
        return list(threads.map(act, items))
    finally:
        threads.shutdown(cancel_futures=True)
