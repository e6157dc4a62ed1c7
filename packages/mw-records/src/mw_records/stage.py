"""The stage that a task is in, and what each stage allows.

Every command, the row and the pane's keys ask here, so that they cannot disagree about a task.
"""

from enum import Flag, StrEnum, auto
from typing import NamedTuple

from .outcome import WAITING_KINDS, OutcomeKind
from .progress import Work, WorkState
from .task import Task, Turn


class Action(Flag):
    """What may be done with a task."""

    CANCEL = auto()
    LEAVE_MESSAGE = auto()
    """Keep a reply for when the present turn is done."""
    REPLY = auto()
    """Begin another turn."""
    ATTACH = auto()
    RETRY = auto()
    CHECK = auto()
    MERGE = auto()
    """Merge or push its work without `--force`."""
    FORCE = auto()
    """Merge or push it with `--force`."""
    CLOSE = auto()
    VISIT = auto()
    """Take the operator there unasked, as a bare `mw-cli open` does, because the task needs them."""


class Standing(StrEnum):
    """A group of stages. An option such as `--failed` selects it, and it decides the exit code of `wait`."""

    WAITING = "waiting"
    FAILED = "failed"
    DONE = "done"
    RUNNING = "running"
    QUEUED = "queued"


class Stage(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    FAILED = "failed"
    CANCELLED = "cancelled"
    HELD = "held"
    CONFLICT = "conflict"
    READY = "ready"
    UNCHANGED = "unchanged"
    PUSHED = "pushed"
    MERGED = "merged"
    DONE = "done"

    def allows(self, action: Action) -> bool:
        return action in _TABLE[self].actions

    @property
    def standing(self) -> Standing:
        return _TABLE[self].standing

    @property
    def is_at_rest(self) -> bool:
        """Whether nothing more happens to the task unless someone acts."""
        return self.standing not in (Standing.RUNNING, Standing.QUEUED)

    @property
    def herdr_state(self) -> str:
        return _TABLE[self].herdr_state

    @property
    def rank(self) -> int:
        """Tasks are listed by this, so that those which need the operator come first."""
        return list(_TABLE).index(self)


class _Rule(NamedTuple):
    standing: Standing
    herdr_state: str
    actions: Action


_UNDER_WAY = Action.CANCEL | Action.LEAVE_MESSAGE
_AT_REST = Action.REPLY | Action.ATTACH | Action.CHECK | Action.FORCE | Action.CLOSE

# The rows are in the order in which tasks are listed.
_TABLE = {
    Stage.WAITING: _Rule(Standing.WAITING, "blocked", _AT_REST | Action.VISIT),
    Stage.HELD: _Rule(Standing.DONE, "idle", _AT_REST | Action.VISIT),
    Stage.CONFLICT: _Rule(Standing.DONE, "idle", _AT_REST | Action.VISIT | Action.MERGE),
    Stage.FAILED: _Rule(Standing.FAILED, "unknown", _AT_REST | Action.VISIT | Action.RETRY),
    Stage.READY: _Rule(Standing.DONE, "idle", _AT_REST | Action.VISIT | Action.MERGE),
    Stage.UNCHANGED: _Rule(Standing.DONE, "idle", _AT_REST),
    Stage.RUNNING: _Rule(Standing.RUNNING, "working", _UNDER_WAY),
    Stage.QUEUED: _Rule(Standing.QUEUED, "working", _UNDER_WAY | Action.CLOSE),
    Stage.CANCELLED: _Rule(Standing.FAILED, "unknown", _AT_REST | Action.RETRY),
    Stage.PUSHED: _Rule(Standing.DONE, "idle", _AT_REST | Action.MERGE),
    Stage.DONE: _Rule(Standing.DONE, "idle", _AT_REST),
    Stage.MERGED: _Rule(Standing.DONE, "idle", _AT_REST),
}


def stage_of(task: Task) -> Stage:
    """The first rule that fits decides."""
    ended_as = task.ended_as
    if task.closed and ended_as != OutcomeKind.DONE:  # A pool has closed it, so nothing more can come of it.
        return Stage.CANCELLED
    if task.queued_turn or not task.turns:
        return Stage.QUEUED
    if ended_as is None:
        return Stage.RUNNING
    if _is_merged(task, task.turns[-1]):
        return Stage.MERGED
    if ended_as in WAITING_KINDS:
        return Stage.WAITING
    if ended_as != OutcomeKind.DONE:
        return Stage.CANCELLED if ended_as == OutcomeKind.CANCELLED else Stage.FAILED
    return _stage_of_work(task.work) if task.work else Stage.DONE


def hindrance_of(task: Task) -> str:
    """Why the work of a task that is done does not land. This is said in the place of its summary."""
    work, stage = task.work or Work(), stage_of(task)
    reasons = {Stage.HELD: "; ".join(work.holds), Stage.CONFLICT: work.refusal}
    return f"{stage}: {reasons[stage]}" if stage in reasons else ""


def _stage_of_work(work: Work) -> Stage:
    if work.holds:
        return Stage.HELD
    if work.state != WorkState.UNMERGED:
        return Stage.UNCHANGED
    if work.refusal:
        return Stage.CONFLICT
    return Stage.PUSHED if work.is_pushed else Stage.READY


def _is_merged(task: Task, newest: Turn) -> bool:
    """A merge settles the turns before it, however they ended. It must not hide a later one's question."""
    if task.work is None or task.work.state != WorkState.MERGED:
        return False
    return newest.number == task.work.merged_after_turn or newest.state == OutcomeKind.DONE
