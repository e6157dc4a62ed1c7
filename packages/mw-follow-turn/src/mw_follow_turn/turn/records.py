"""One task's records, read into values."""

import fcntl
import os
from typing import NamedTuple

from .decoding import Json, loads
from .ids import PROJECT_DIGITS, TASK_DIGITS, TurnIds, is_id, task_name
from .outcome import Outcome, Question, read_questions

MAX_RECORD_BYTES = 1024 * 1024
# In the meta.json of each task that `mw-cli run` made, with the version of its format.
FORMAT_KEY = "mw_herdr_format"

# What became of a turn that its task gave up on without recording an end.
_ENDED_BY_TASK_STATE = {"lost": "lost", "abandoned": "cancelled", "closed": "cancelled"}


class RecordError(Exception):
    """A record is missing, unreadable or malformed."""


class TaskPlace(NamedTuple):
    root: str
    project_id: str
    task_id: str

    @property
    def folder(self) -> str:
        return f"{self.root}/tasks/{self.project_id}/{self.task_id}"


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


class Task(NamedTuple):
    """`ours` means that `mw-cli run` made it. `questions` are those that its newest turn waits on."""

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

    @property
    def heading(self) -> str:
        name = task_name(self.place.task_id)
        return f"{name} · {self.title}" if self.title else name

    @property
    def running(self) -> bool:
        return bool(self.turns) and self.turns[-1].outcome is None

    def turn(self, job_id: str) -> Turn:
        for turn in reversed(self.turns):
            if turn.job_id == job_id:
                return turn
        raise RecordError(f"{task_name(self.place.task_id)} has no turn {job_id}")

    def ids(self, turn: Turn) -> TurnIds:
        return TurnIds(self.place.project_id, self.worktree_id, turn.job_id)


def job_folder(root: str, ids: TurnIds) -> str:
    return f"{folder_of_jobs(root, ids.project_id, ids.worktree_id)}/{ids.job_id}"


def folder_of_jobs(root: str, project_id: str, worktree_id: str) -> str:
    return f"{root}/jobs/{project_id}/{worktree_id}"


def read_task(place: TaskPlace) -> Task:
    """The task as it stands, where a turn whose supervisor has crashed is `lost`."""
    task = _read_as_recorded(place)
    if not task.running or not _supervisor_is_gone(task):
        return task
    # The supervisor may have recorded the end and left since the first reading.
    again = _read_as_recorded(place)
    if again.running and again.turns[-1].job_id == task.turns[-1].job_id:
        again.turns[-1] = again.turns[-1]._replace(outcome=Outcome("lost"))
    return again


def read_turns(status: Json, agent: str) -> list[Turn]:
    """The turns in a task's status, oldest first."""
    entries = status.get("turns")
    if not isinstance(entries, list) or not all(_is_turn(entry) for entry in entries):
        raise RecordError("status.json has no usable list of turns")
    return [
        Turn(
            entry["turn_number"],
            entry["turn_id"],
            _text(entry, "agent") or agent,
            _outcome(entry, status if entry is entries[-1] else {}),
            entry.get("log_truncated") is True,
            _number(entry, "started_at_millis"),
            _number(entry, "ended_at_millis"),
        )
        for entry in entries
    ]


def read_bytes(path: str) -> bytes:
    try:
        # Without O_NONBLOCK, a FIFO in a record's place would hold us past any budget.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            data = os.read(descriptor, min(os.fstat(descriptor).st_size, MAX_RECORD_BYTES + 1))
        finally:
            os.close(descriptor)
    except OSError as error:
        raise RecordError(f"{os.path.basename(path)}: {error.strerror}") from None
    if len(data) > MAX_RECORD_BYTES:
        raise RecordError(f"{os.path.basename(path)} is over 1 MiB")
    return data


def read_record(path: str) -> Json:
    try:
        record = loads(read_bytes(path))
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise RecordError(f"{os.path.basename(path)} is not a JSON object")
    return record


def _read_as_recorded(place: TaskPlace) -> Task:
    meta = read_record(f"{place.folder}/meta.json")
    status = read_record(f"{place.folder}/status.json")
    if not is_id(meta.get("worktree_id"), PROJECT_DIGITS):
        raise RecordError("meta.json has no usable worktree_id")
    agent = _text(meta, "agent") or "command"
    turns = read_turns(status, agent)
    asks = bool(turns) and turns[-1].state == "needs_input"
    return Task(
        place,
        meta["worktree_id"],
        _text(meta, "title"),
        agent,
        ours=FORMAT_KEY in meta,
        closes_on_done=meta.get("close_policy") != "never",
        closed=status.get("state") in ("closed", "abandoned"),
        updated_at_millis=_number(status, "updated_at_millis"),
        turns=turns,
        questions=read_questions(status.get("questions")) if asks else [],
    )


def _is_turn(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and _number(entry, "turn_number") > 0
        and is_id(entry.get("turn_id"), TASK_DIGITS)
    )


def _outcome(entry: Json, status: Json) -> Outcome | None:
    """`status` is empty for all but the newest turn, to which alone its text belongs."""
    if entry.get("terminal") is None:
        kind = _ENDED_BY_TASK_STATE.get(_text(status, "state"))
        return Outcome(kind) if kind else None
    recorded = entry.get("outcome")
    if not isinstance(recorded, dict):
        return Outcome.of(entry["terminal"])
    questions = read_questions(status.get("questions"))
    return Outcome.of(
        recorded.get("kind"),
        summary=_text(status, "summary"),
        question=questions[0].text if questions else "",
        reason=_text(recorded, "reason"),
    )


def _supervisor_is_gone(task: Task) -> bool:
    folder = job_folder(task.place.root, task.ids(task.turns[-1]))
    try:
        if pid := _number(read_record(f"{folder}/status.json"), "supervisor_pid"):
            os.kill(pid, 0)
            return task.ours and _is_unlocked(folder)
    except ProcessLookupError:
        return True
    except PermissionError:
        return task.ours and _is_unlocked(folder)
    except (RecordError, OverflowError):
        pass
    return False


def _is_unlocked(folder: str) -> bool:
    """`mw-cli run` locks its job's folder for life, which neither a zombie nor a reused pid can fake."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        finally:
            os.close(descriptor)
    except OSError:
        return False
    return True


def _text(record: Json, key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""


def _number(record: Json, key: str) -> int:
    value = record.get(key)
    return value if type(value) is int and value > 0 else 0
