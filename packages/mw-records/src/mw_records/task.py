"""A task and its turns, as plain values."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from .ids import TurnIds, task_name
from .outcome import Outcome, OutcomeKind, Question
from .progress import QueuePlace, TurnNotes, Work, WorkState


class RecordError(Exception):
    """A record is missing, unreadable or malformed."""


class NewerFormatError(RecordError):
    """A later release wrote the record, so this one must neither change nor delete it."""


class TaskPlace(NamedTuple):
    root: str
    project_id: str
    task_id: str

    @property
    def folder(self) -> str:
        return f"{self.root}/tasks/{self.project_id}/{self.task_id}"

    @property
    def key(self) -> str:
        """This is how the records of one task name another in the same root."""
        return f"{self.project_id}/{self.task_id}"

    def sibling(self, key: str) -> "TaskPlace":
        return TaskPlace(self.root, *key.partition("/")[::2])


class Turn(NamedTuple):
    """One turn of a task. `outcome` is `None` while it runs, and an unknown time is 0."""

    number: int
    job_id: str
    agent: str
    outcome: Outcome | None
    log_truncated: bool = False
    started_at_millis: int = 0
    ended_at_millis: int = 0
    notes: TurnNotes = TurnNotes()
    auto_continued: bool = False
    """mac-worker began it by itself, to answer the turn before."""

    @property
    def state(self) -> str:
        return self.outcome.kind if self.outcome else "running"

    @property
    def line(self) -> str:
        return f"turn {self.number}: {self.outcome or 'running'}"


class WakeState(StrEnum):
    """Whether the agent that delegated a task has been told that a turn ended."""

    PENDING = "pending"
    DELIVERED = "delivered"
    UNDELIVERED = "undelivered"


class Labels(NamedTuple):
    """What a task of ours is known by, beside its title. The texts were scrubbed before they were stored."""

    name: str = ""
    group: str = ""
    folder_name: str = ""
    default_title: bool = False
    """The operator gave no title, so it was taken from the prompt or the command."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """What the records say of a task. `stage_of` says what that amounts to."""

    place: TaskPlace
    worktree_id: str
    title: str
    agent: str
    ours: bool
    """`mw-cli` made it, and not a pool or a helper."""
    name: str = ""
    group: str = ""
    folder_name: str = ""
    default_title: bool = False
    closes_on_done: bool = False
    closed: bool = False
    created_at_millis: int = 0
    updated_at_millis: int = 0
    turns: list[Turn] = field(default_factory=list)
    queued_turn: Turn | None = None
    """The turn that waits to start. It is not yet among the `turns`."""
    work: Work | None = None
    """It is `None` unless the task has a worktree."""

    # The remaining fields are about the newest turn.
    questions: list[Question] = field(default_factory=list)
    queue: QueuePlace = field(default_factory=QueuePlace)
    """Its place, whether it is queued, running or over."""
    activity: str = ""
    """What it is doing while its command is not running, in our own words."""
    agent_is_guess: bool = False
    """It is running, and its stream may yet show another agent than the one recorded."""
    wake: WakeState | None = None
    reported_by_helper: bool = False
    """It has ended, and whoever ran it stored a reporter's answer."""
    end_was_not_shown: bool = False
    """That answer says that herdr could not be told of the end."""

    @property
    def heading(self) -> str:
        name = task_name(self.place.task_id)
        return f"{name} · {self.title}" if self.title else name

    @property
    def shown_title(self) -> str:
        """A name that the operator chose says more in a few columns than a title that we made up."""
        return (self.default_title and self.name) or self.title

    @property
    def all_turns(self) -> list[Turn]:
        return [*self.turns, self.queued_turn] if self.queued_turn else self.turns

    @property
    def ended_as(self) -> OutcomeKind | None:
        """How the newest turn ended, if it has. Ask this only for what a stage does not tell apart."""
        outcome = self.all_turns[-1].outcome if self.all_turns else None
        return outcome.kind if outcome else None

    @property
    def is_active(self) -> bool:
        """Whether a supervisor runs a turn of it, or waits to."""
        return bool(self.all_turns) and self.ended_as is None

    @property
    def waiting_for(self) -> str:
        return self.queue.waiting_for if self.queued_turn else ""

    @property
    def is_stuck_in_queue(self) -> bool:
        """Whether it waits for what only the operator can bring about."""
        return bool(self.waiting_for) and self.queue.needs_operator

    @property
    def is_held_in_queue(self) -> bool:
        """Whether it waits for its agent's account to be mended."""
        return self.queued_turn is not None and self.queue.held_at_millis > 0

    @property
    def ended_in_queue(self) -> bool:
        """Whether its newest turn was cancelled or lost before the agent was sent anything."""
        return not self.is_active and bool(self.queue.waiting_for)

    @property
    def has_unmerged_work(self) -> bool:
        """This is as of the last time that its work was saved."""
        return self.work is not None and self.work.state == WorkState.UNMERGED

    @property
    def marks(self) -> list[str]:
        """What is said of a task that has ended beside its outcome, such as `checked` and `+42 −7`."""
        if self.ended_as is None:
            return []
        turn, work = self.turns[-1], self.work or Work()
        is_the_reason = turn.outcome is not None and work.left_out in turn.outcome.detail
        return [*turn.notes.check_marks, *(work._replace(left_out="") if is_the_reason else work).marks]

    def turn(self, job_id: str) -> Turn:
        for turn in reversed(self.turns):
            if turn.job_id == job_id:
                return turn
        raise RecordError(f"{task_name(self.place.task_id)} has no turn {job_id}")

    def ids(self, turn: Turn) -> TurnIds:
        return TurnIds(self.place.project_id, self.worktree_id, turn.job_id)


class TurnStart(NamedTuple):
    """All that is recorded when a turn begins."""

    agent_is_guess: bool = False
    origin: str = ""
    message: bytes = b""
    """What the agent is sent, if we know that apart from its command line."""
    queue: QueuePlace | None = None


class TurnEnd(NamedTuple):
    """All that is recorded when a turn ends. Its texts must have been scrubbed."""

    kind: str
    agent: str
    summary: str = ""
    questions: tuple[Question, ...] = ()
    reason: str = ""
    files_changed: tuple[str, ...] = ()
    log_truncated: bool = False
    notes: TurnNotes = TurnNotes()
    work: Work | None = None
    """It is written with the end, for which room is reserved, in case the disk was full when it was saved."""

    @property
    def outcome(self) -> Outcome:
        question = self.questions[0].text if self.questions else ""
        return Outcome.of(self.kind, summary=self.summary, question=question, reason=self.reason)


class Job(NamedTuple):
    """The processes of a running turn. A number that is not recorded is 0."""

    supervisor_pid: int = 0
    child_pid: int = 0
    child_start_identity: int = 0
    """This tells the command from a later process with the same id."""
    session_pid: int = 0
    """The leader of the session that the supervisor and the command are in."""
    updated_at_millis: int = 0
