"""The record format: mac-worker's, with a few keys of ours. No other module spells one of its keys.

Nothing here does I/O. Readers ignore keys that they do not know, so adding a key needs no new version.
"""

import time
from typing import Any, TypeVar

import orjson

from .decoding import Json
from .ids import PROJECT_DIGITS, TASK_DIGITS, TurnIds, is_id
from .outcome import Outcome, OutcomeKind, Question
from .progress import QueuePlace, TurnNotes, Work, WorkState
from .task import (
    Details,
    Job,
    NewerFormatError,
    RecordError,
    Task,
    TaskPlace,
    Turn,
    TurnEnd,
    TurnStart,
    WakeState,
)

# A task has the second version once it has a worktree, a check or a place in the queue. A release that
# knows only the first then leaves it alone.
FIRST_VERSION, VERSION = 1, 2
MAX_RECORD_BYTES = 1024 * 1024
# A turn's end can add 280 KiB of questions, so a turn begins only in a status that is smaller than this.
ROOMY_STATUS_BYTES = 700 * 1024
META, STATUS, PRIVATE = "meta.json", "status.json", "private.json"

# This key is in the meta.json of each task that `mw-cli` made, and of no other.
_VERSION_KEY = "mw_herdr_format"
# When a task reaches one of these states, a turn that never recorded its end has ended this way.
_ENDED_BY_TASK_STATE = {
    "lost": OutcomeKind.LOST,
    "abandoned": OutcomeKind.CANCELLED,
    "closed": OutcomeKind.CANCELLED,
}
# These are in the order of the fields of `Job`.
_JOB_KEYS = ("supervisor_pid", "child_pid", "child_start_identity", "session_pid", "updated_at_millis")
_NOTHING_TO_SHOW = {"state": "disabled"}
_UNSUCCESSFUL = (OutcomeKind.FAILED, OutcomeKind.CANCELLED, OutcomeKind.TIMED_OUT, OutcomeKind.LOST)


_Fields = TypeVar("_Fields", Work, QueuePlace, TurnNotes)


def now_millis() -> int:
    return time.time_ns() // 1_000_000


# Reading


def is_ours(meta: Json) -> bool:
    """Whether `mw-cli` made the task. It raises if that was a release with a newer format than ours."""
    version = meta.get(_VERSION_KEY, VERSION)
    if type(version) is not int or version < 1:
        raise RecordError(f"{META} has no usable {_VERSION_KEY}")
    if version > VERSION:
        raise NewerFormatError(f"its records are in the newer format {version}; upgrade mw-herdr to use it")
    return _VERSION_KEY in meta


def read_task(place: TaskPlace, meta: Json, status: Json) -> Task:
    ours = is_ours(meta)
    if not is_id(meta.get("worktree_id"), PROJECT_DIGITS):
        raise RecordError(f"{META} has no usable worktree_id")
    agent = _text(meta, "agent") or "command"
    turns = read_turns(status, agent)
    asks = bool(turns) and turns[-1].state == OutcomeKind.NEEDS_INPUT
    task = Task(
        place,
        meta["worktree_id"],
        _text(meta, "title"),
        agent,
        ours=ours,
        closes_on_done=meta.get("close_policy") != "never",
        closed=status.get("state") in ("closed", "abandoned"),
        updated_at_millis=_number(status, "updated_at_millis"),
        turns=turns,
        questions=read_questions(status.get("questions")) if asks else [],
    )
    task.details = _details(meta if ours else {}, status)
    if ours:
        queue = task.details.queue
        queued_turn = turns.pop() if task.running and queue and queue.waiting_for else None
        notes = {
            each["turn_id"]: _fields(TurnNotes, each["notes"]) for each in status["turns"] if "notes" in each
        }
        work = _fields(Work, status["worktree"]) if "worktree" in status else None
        if work and work.state not in list(WorkState):
            raise RecordError(f"{STATUS} has no usable worktree")
        task.details = task.details._replace(work=work, queued_turn=queued_turn, notes=notes)
    return task


def read_turns(status: Json, agent: str) -> list[Turn]:
    """The turns in a task's status, oldest first."""
    entries = _entries(status)
    return [
        Turn(
            entry["turn_number"],
            entry["turn_id"],
            _text(entry, "agent") or agent,
            _outcome(entry, status if entry is entries[-1] else None),
            entry.get("log_truncated") is True,
            _number(entry, "started_at_millis"),
            _number(entry, "ended_at_millis"),
        )
        for entry in entries
    ]


def read_auto_continued(status: Json) -> frozenset[str]:
    return frozenset([entry["turn_id"] for entry in status["turns"] if entry.get("auto_continue") is True])


def read_questions(value: object) -> list[Question]:
    """Questions come as plain strings or as objects with options, mixed in one list."""
    questions = []
    for entry in value if isinstance(value, list) else []:
        match entry:
            case {"text": str(text), "options": list(options)}:
                questions.append(Question(text, [option for option in options if isinstance(option, str)]))
            case {"text": str(text)} | str(text):
                questions.append(Question(text, []))
    return questions


def read_job(status: Json) -> Job:
    return Job(*[_number(status, key) for key in _JOB_KEYS])


def task_of_job(job_meta: Json) -> str:
    """The task's id, which only the jobs that `mw-cli` makes record. It is empty for any other."""
    return job_meta["task_id"] if is_id(job_meta.get("task_id"), TASK_DIGITS) else ""


def _entries(status: Json) -> list[Json]:
    entries = status.get("turns")
    if not isinstance(entries, list) or not all(map(_is_turn, entries)):
        raise RecordError(f"{STATUS} has no usable list of turns")
    return entries


def _is_turn(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and _number(entry, "turn_number") > 0
        and is_id(entry.get("turn_id"), TASK_DIGITS)
    )


def _outcome(entry: Json, status: Json | None) -> Outcome | None:
    """`status` is given for the newest turn alone, because the task's summary and questions are its."""
    if entry.get("terminal") is None:
        kind = _ENDED_BY_TASK_STATE.get(_text(status or {}, "state"))
        return Outcome(kind) if kind else None
    recorded = entry.get("outcome")
    if not isinstance(recorded, dict):
        return Outcome.of(entry["terminal"])
    if status is None:
        return Outcome.of(
            recorded.get("kind"), summary=_text(entry, "detail"), reason=_text(recorded, "reason")
        )
    questions = read_questions(status.get("questions"))
    return Outcome.of(
        recorded.get("kind"),
        summary=_text(status, "summary"),
        question=questions[0].text if questions else "",
        reason=_text(recorded, "reason"),
    )


def _details(meta: Json, status: Json) -> Details:
    newest = status["turns"][-1] if status["turns"] else {}
    ended, wake = newest.get("terminal") is not None, newest.get("wake")
    return Details(
        _text(meta, "name"),
        _text(meta, "group"),
        _text(meta, "folder_name"),
        _number(meta, "created_at_millis"),
        has_default_title=meta.get("default_title") is True,
        agent_is_guess=newest.get("agent_is_guess") is True,
        wake=WakeState(wake) if wake and wake in list(WakeState) else None,
        auto_continued=read_auto_continued(status),
        reported_by_helper=ended and newest.get("herdr") not in (None, _NOTHING_TO_SHOW),
        end_was_not_shown=newest.get("herdr") == {"state": "unavailable"},
        activity="" if ended else _text(newest, "activity"),
        queue=_fields(QueuePlace, newest["queue"]) if meta and "queue" in newest else None,
    )


def _fields(kind: type[_Fields], stored: Any) -> _Fields:
    """A value of another type than the field's default is taken to be missing."""
    values: Json = {}
    for key, value in stored.items() if isinstance(stored, dict) else ():
        default = kind._field_defaults.get(key)
        if isinstance(default, tuple) and isinstance(value, list):
            values[key] = tuple(map(str, value))
        elif default is not None and isinstance(default, type(value)):
            values[key] = value
    return kind(**values)


def _without_defaults(value: Work | QueuePlace | TurnNotes) -> Json:
    return {key: each for key, each in value._asdict().items() if each != value._field_defaults[key]}


def _text(record: Json, key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""


def _number(record: Json, key: str) -> int:
    value = record.get(key)
    return value if type(value) is int and value > 0 else 0


# Writing


def task_meta(place: TaskPlace, ids: TurnIds, agent: str, title: str, details: Details) -> Json:
    labels = {
        "name": details.name,
        "group": details.group,
        "folder_name": details.folder_name,
        "default_title": details.has_default_title,
    }
    return {
        _VERSION_KEY: FIRST_VERSION,
        "task_id": place.task_id,
        "project_id": ids.project_id,
        "worktree_id": ids.worktree_id,
        "agent": agent,
        "title": title,
        **{key: text for key, text in labels.items() if text},
        "close_policy": "never",
        "created_at_millis": now_millis(),
    }


def upgraded(meta: Json) -> Json:
    return meta | {_VERSION_KEY: VERSION}


def retitled(meta: Json, title: str) -> Json:
    return meta | {"title": title, "default_title": False}


def job_meta(ids: TurnIds, task_id: str) -> Json:
    return {
        "project_id": ids.project_id,
        "worktree_id": ids.worktree_id,
        "job_id": ids.job_id,
        "task_id": task_id,
        "created_at_millis": now_millis(),
    }


def running_job(job: Job) -> Json:
    known = {key: number for key, number in zip(_JOB_KEYS, job, strict=True) if number}
    return {"state": "running", **known, "updated_at_millis": now_millis()}


def ended_job(job: Job, kind: str, exit_status: int) -> Json:
    """`exit_status` is negative for a signal."""
    how = {"exit_code": exit_status} if exit_status >= 0 else {"terminating_signal": -exit_status}
    return running_job(Job(job.supervisor_pid)) | {"state": _terminal(kind), **how}


def begin_turn(status: Json, job_id: str, agent: str, start: TurnStart, *, wakes: bool) -> int:
    """Add a running turn to `status`, which is empty for a new task, and return the turn's number."""
    entries = status.setdefault("turns", [])
    if entries:
        _close_newest_turn(status)
    entry = {
        "turn_number": entries[-1]["turn_number"] + 1 if entries else 1,
        "turn_id": job_id,
        "agent": agent,
        **({"agent_is_guess": True} if start.agent_is_guess else {}),
        **({"wake": WakeState.PENDING} if wakes else {}),
        **({"notes": {"origin": start.origin}} if start.origin else {}),
        **({"queue": _without_defaults(start.queue)} if start.queue else {}),
        "terminal": None,
        "outcome": None,
        "log_truncated": False,
        "started_at_millis": now_millis(),
        "ended_at_millis": None,
    }
    entries.append(entry)
    status.update(state="active", last_outcome=None, summary=None, questions=[], files_changed=[])
    return _number(entry, "turn_number")


def end_turn(status: Json, job_id: str, end: TurnEnd) -> None:
    outcome = {"kind": end.kind, **({"reason": end.reason} if end.reason else {})}
    entry = _entry(status, job_id)
    entry.pop("agent_is_guess", None)
    entry.pop("activity", None)
    entry.update(
        terminal=_terminal(end.kind),
        outcome=outcome,
        agent=end.agent,
        log_truncated=end.log_truncated,
        ended_at_millis=now_millis(),
    )
    add_notes(status, job_id, end.notes)
    if end.work:
        set_work(status, end.work)
    if entry is status["turns"][-1]:
        status.update(
            state="open",
            last_outcome=outcome,
            summary=end.summary or None,
            questions=[
                {"text": text, "options": options} if options else text for text, options in end.questions
            ],
            files_changed=end.files_changed,
        )


def note(status: Json, job_id: str, **facts: object) -> None:
    """Set `agent`, `activity`, `herdr` or `wake` in a turn's entry."""
    _entry(status, job_id).update(facts)


def add_notes(status: Json, job_id: str, notes: TurnNotes) -> None:
    if added := _without_defaults(notes):
        _entry(status, job_id).setdefault("notes", {}).update(added)


def set_queue_place(status: Json, job_id: str, place: QueuePlace) -> None:
    """The turn's time starts when it waits no longer. One that has ended meanwhile is left as it is."""
    if (entry := _entry(status, job_id)).get("terminal") is None:
        entry.update(queue=_without_defaults(place), started_at_millis=now_millis())


def set_work(status: Json, work: Work) -> None:
    status["worktree"] = status.get("worktree", {}) | work._asdict()


def dismiss(status: Json, job_id: str) -> None:
    note(status, job_id, herdr=_NOTHING_TO_SHOW)


def drop_oldest_turns(status: Json) -> list[str]:
    """Keep a task with thousands of turns readable. Returns the job ids of the turns that had to go."""
    excess, dropped = len(orjson.dumps(status)) - ROOMY_STATUS_BYTES, []
    while excess > 0 and status["turns"][1:]:
        excess -= len(orjson.dumps(oldest := status["turns"].pop(0)))
        dropped.append(oldest["turn_id"])
    return dropped


def encode_status(status: Json) -> bytes:
    status["updated_at_millis"] = now_millis()
    return orjson.dumps(status)


def _close_newest_turn(status: Json) -> None:
    """The task's summary is about to be the next turn's, so the turn that it belongs to takes a copy."""
    entry = status["turns"][-1]
    entry.pop("agent_is_guess", None)
    if entry.get("terminal") is None:  # Its supervisor crashed.
        entry.update(terminal=OutcomeKind.LOST, outcome={"kind": OutcomeKind.LOST})
    outcome = _outcome(entry, status)
    if outcome and outcome.detail and outcome.kind != OutcomeKind.FAILED:
        entry["detail"] = outcome.detail


def _entry(status: Json, job_id: str) -> Json:
    for entry in reversed(_entries(status)):
        if entry["turn_id"] == job_id:
            return entry
    raise RecordError(f"{STATUS} has no turn {job_id}")


def _terminal(kind: str) -> str:
    return kind if kind in _UNSUCCESSFUL else "succeeded"
