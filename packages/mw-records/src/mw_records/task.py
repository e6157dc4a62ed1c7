"""A task and its turns, as plain values."""

from enum import StrEnum
from typing import Any, NamedTuple

from .ids import TurnIds, task_name
from .outcome import WAITING_KINDS, Outcome, Question
from .progress import Check, QueuePlace, TurnNotes, Work, WorkState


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


class Details(NamedTuple):
    """What the records say beyond the fields of `Task`. Its texts were scrubbed before they were stored."""

    name: str = ""
    group: str = ""
    folder_name: str = ""
    created_at_millis: int = 0
    has_default_title: bool = False
    """The operator gave no title, so it was taken from the prompt or the command."""
    agent_is_guess: bool = False
    """The newest turn is running, and its stream may yet show another agent than the one recorded."""
    wake: WakeState | None = None
    auto_continued: frozenset[str] = frozenset()
    """The job ids of the turns that mac-worker began by itself, to answer the turn before."""
    reported_by_helper: bool = False
    """The newest turn has ended, and whoever ran it stored a reporter's answer."""
    end_was_not_shown: bool = False
    """That answer says that herdr could not be told of the end."""
    activity: str = ""
    """What the newest turn is doing while its command is not running, in our own words."""
    work: Work | None = None
    """It is `None` unless the task has a worktree."""
    queue: QueuePlace | None = None
    """The newest turn's, whether that is queued, running or over."""
    queued_turn: Turn | None = None
    """The turn that waits to start. It is not yet among the task's `turns`."""
    notes: dict[str, TurnNotes] = {}  # noqa: RUF012 (it is never changed in place)
    """By job id."""


class _TaskFields(NamedTuple):
    place: TaskPlace
    worktree_id: str
    title: str
    agent: str
    ours: bool
    closes_on_done: bool
    closed: bool
    updated_at_millis: int
    turns: list[Turn]
    questions: list[Question]


class Task(_TaskFields):
    """`ours` means that `mw-cli` made it. `questions` are those that its newest turn waits on."""

    # This is an attribute and not an eleventh field, because programs may unpack the tuple.
    details = Details()

    def _replace(self, **changes: Any) -> "Task":
        """It keeps `details`, and takes new ones just as it takes a field."""
        details = changes.pop("details", self.details)
        task = super()._replace(**changes)
        task.details = details
        return task

    @property
    def heading(self) -> str:
        name = task_name(self.place.task_id)
        return f"{name} · {self.title}" if self.title else name

    @property
    def shown_title(self) -> str:
        """A name that the operator chose says more in a few columns than a title that we made up."""
        return (self.details.has_default_title and self.details.name) or self.title

    @property
    def state(self) -> str:
        return self.turns[-1].state if self.turns and not self.details.queued_turn else "queued"

    @property
    def all_turns(self) -> list[Turn]:
        return [*self.turns, self.details.queued_turn] if self.details.queued_turn else self.turns

    @property
    def is_active(self) -> bool:
        """Whether a supervisor runs a turn of it, or waits to."""
        return self.running or self.details.queued_turn is not None

    @property
    def waiting_for(self) -> str:
        return self.details.queue.waiting_for if self.details.queue and self.details.queued_turn else ""

    @property
    def is_merged(self) -> bool:
        """Whether merging its work is the last that has happened to it, however its last turn ended."""
        work = self.details.work or Work()
        return (
            work.state == WorkState.MERGED and not self.is_active and (work.is_tidied or self.state == "done")
        )

    @property
    def ended_in_queue(self) -> bool:
        """Whether its newest turn was cancelled or lost before the agent was sent anything."""
        return not self.is_active and bool(self.details.queue and self.details.queue.waiting_for)

    @property
    def marks(self) -> list[str]:
        """What is said of a task that has ended beside its outcome, such as `checked` and `+42 −7`."""
        if self.is_active or not self.turns:
            return []
        marks = self.details.work.marks if self.details.work else []
        return ["checked", *marks] if self.notes(self.turns[-1]).check == Check.PASSED else marks

    @property
    def running(self) -> bool:
        return bool(self.turns) and self.turns[-1].outcome is None

    @property
    def waits_for_operator(self) -> bool:
        return self.state in WAITING_KINDS

    def turn(self, job_id: str) -> Turn:
        for turn in reversed(self.turns):
            if turn.job_id == job_id:
                return turn
        raise RecordError(f"{task_name(self.place.task_id)} has no turn {job_id}")

    def notes(self, turn: Turn) -> TurnNotes:
        return self.details.notes.get(turn.job_id) or TurnNotes()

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
