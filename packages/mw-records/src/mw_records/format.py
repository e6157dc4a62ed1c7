"""The record format: mac-worker's, with a few values of ours inside it. No other module spells its keys.

A key of the wrong type is taken to be missing. Keys that we do not know are kept, so adding one needs no
new version.
"""

import time

import orjson

from .codec import ShapeError, decode, decode_leniently, encode, encode_sparsely
from .decoding import Json
from .ids import PROJECT_DIGITS, TASK_DIGITS, TurnIds, is_id
from .outcome import Outcome, OutcomeKind, Question
from .progress import QueuePlace, TurnNotes, Work
from .task import (
    Job,
    Labels,
    NewerFormatError,
    RecordError,
    Task,
    TaskPlace,
    Turn,
    TurnEnd,
    TurnStart,
    WakeState,
)

# The earlier versions have only a part of this one's keys, so all are read alike. In the third, a worktree
# became a repository of its own, which an earlier release must not touch.
VERSION = 3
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
_NOTHING_TO_SHOW = {"state": "disabled"}
_UNSUCCESSFUL = (OutcomeKind.FAILED, OutcomeKind.CANCELLED, OutcomeKind.TIMED_OUT, OutcomeKind.LOST)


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
    newest = status["turns"][-1] if turns else {}
    outcome, has_ended = turns[-1].outcome if turns else None, newest.get("terminal") is not None
    queue = decode_leniently(QueuePlace, newest.get("queue") if ours else None)
    queued_turn = turns.pop() if queue.waiting_for and outcome is None else None
    asks = outcome is not None and outcome.kind == OutcomeKind.NEEDS_INPUT
    return Task(
        place=place,
        worktree_id=meta["worktree_id"],
        title=_text(meta, "title"),
        agent=agent,
        ours=ours,
        **decode_leniently(Labels, meta if ours else None)._asdict(),
        closes_on_done=meta.get("close_policy") != "never",
        closed=status.get("state") in ("closed", "abandoned"),
        created_at_millis=_number(meta, "created_at_millis"),
        updated_at_millis=_number(status, "updated_at_millis"),
        turns=turns,
        queued_turn=queued_turn,
        work=_work(status) if ours else None,
        questions=read_questions(status.get("questions")) if asks else [],
        queue=queue,
        activity="" if has_ended else _text(newest, "activity"),
        agent_is_guess=newest.get("agent_is_guess") is True,
        wake=next((state for state in WakeState if state == newest.get("wake")), None),
        reported_by_helper=has_ended and newest.get("herdr") not in (None, _NOTHING_TO_SHOW),
        end_was_not_shown=newest.get("herdr") == {"state": "unavailable"},
    )


def read_turns(status: Json, agent: str) -> list[Turn]:
    """The turns in a task's status, oldest first."""
    entries = _entries(status)
    return [
        Turn(
            number=entry["turn_number"],
            job_id=entry["turn_id"],
            agent=_text(entry, "agent") or agent,
            outcome=_outcome(entry, status if entry is entries[-1] else None),
            log_truncated=entry.get("log_truncated") is True,
            started_at_millis=_number(entry, "started_at_millis"),
            ended_at_millis=_number(entry, "ended_at_millis"),
            notes=decode_leniently(TurnNotes, entry.get("notes")),
            auto_continued=entry.get("auto_continue") is True,
        )
        for entry in entries
    ]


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
    return Job(*[_number(status, key) for key in Job._fields])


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


def _work(status: Json) -> Work | None:
    """A worktree that is misread could be taken for an empty one, so here no key may be of another shape."""
    try:
        work = decode(Work, status["worktree"]) if "worktree" in status else None
    except ShapeError:
        raise RecordError(f"{STATUS} has no usable worktree") from None
    if work and work.is_tidied and not work.merged_after_turn:
        # An earlier release merged it, and would have cleared `is_tidied` had a later turn run to its end.
        ran = [entry["turn_number"] for entry in status["turns"] if _ran_to_its_end(entry)]
        return work._replace(merged_after_turn=max(ran, default=0))
    return work


def _ran_to_its_end(entry: Json) -> bool:
    return (
        entry.get("terminal") is not None and not decode_leniently(QueuePlace, entry.get("queue")).waiting_for
    )


def _text(record: Json, key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""


def _number(record: Json, key: str) -> int:
    value = record.get(key)
    return value if type(value) is int and value > 0 else 0


# Writing


def task_meta(place: TaskPlace, ids: TurnIds, agent: str, title: str, labels: Labels) -> Json:
    return {
        _VERSION_KEY: VERSION,
        "task_id": place.task_id,
        "project_id": ids.project_id,
        "worktree_id": ids.worktree_id,
        "agent": agent,
        "title": title,
        **encode_sparsely(labels),
        "close_policy": "never",
        "created_at_millis": now_millis(),
    }


def meta_for_another_turn(meta: Json, title: str) -> Json:
    """Without a `title`, the task keeps the one that it has."""
    return meta | {_VERSION_KEY: VERSION} | ({"title": title, "default_title": False} if title else {})


def job_meta(ids: TurnIds, task_id: str) -> Json:
    return {
        "project_id": ids.project_id,
        "worktree_id": ids.worktree_id,
        "job_id": ids.job_id,
        "task_id": task_id,
        "created_at_millis": now_millis(),
    }


def running_job(job: Job) -> Json:
    return {"state": "running", **encode_sparsely(job), "updated_at_millis": now_millis()}


def ended_job(job: Job, kind: str, exit_status: int) -> Json:
    """`exit_status` is negative for a signal."""
    how = {"exit_code": exit_status} if exit_status >= 0 else {"terminating_signal": -exit_status}
    return running_job(Job(job.supervisor_pid)) | {"state": _terminal(kind), **how}


def begin_turn(status: Json, job_id: str, agent: str, start: TurnStart, *, wakes: bool) -> int:
    """Add a running turn to `status`, which is empty for a new task, and return the turn's number."""
    entries = status.setdefault("turns", [])
    if entries:
        _close_newest_turn(status)
        if work := _work(status):  # It has to be stored while the turn of its merge is still the newest.
            set_work(status, work)
    entry = {
        "turn_number": entries[-1]["turn_number"] + 1 if entries else 1,
        "turn_id": job_id,
        "agent": agent,
        **({"agent_is_guess": True} if start.agent_is_guess else {}),
        **({"wake": WakeState.PENDING} if wakes else {}),
        **({"notes": encode_sparsely(TurnNotes(start.origin))} if start.origin else {}),
        **({"queue": encode_sparsely(start.queue)} if start.queue else {}),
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
    entry, outcome = _entry(status, job_id), _stored_outcome(end)
    entry.pop("agent_is_guess", None)
    entry.pop("activity", None)
    entry.update(
        terminal=_terminal(end.kind),
        outcome=outcome,
        agent=end.agent,
        log_truncated=end.log_truncated,
        ended_at_millis=now_millis(),
    )
    set_notes(
        status, job_id, end.notes._replace(origin=decode_leniently(TurnNotes, entry.get("notes")).origin)
    )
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


def amend_outcome(status: Json, end: TurnEnd) -> None:
    """Give the newest turn another outcome, summary and check. Its times and its cost stay."""
    entry, outcome = status["turns"][-1], _stored_outcome(end)
    entry.update(terminal=_terminal(end.kind), outcome=outcome)
    status.update(last_outcome=outcome, summary=end.summary or None)
    notes = decode_leniently(TurnNotes, entry.get("notes"))
    set_notes(status, entry["turn_id"], notes._replace(check=end.notes.check, is_flaky=end.notes.is_flaky))


def _stored_outcome(end: TurnEnd) -> Json:
    return {"kind": end.kind, **({"reason": end.reason} if end.reason else {})}


def note(status: Json, job_id: str, **facts: object) -> None:
    """Set `agent`, `activity`, `herdr` or `wake` in a turn's entry."""
    _entry(status, job_id).update(facts)


def set_notes(status: Json, job_id: str, notes: TurnNotes) -> None:
    entry = _entry(status, job_id)
    if stored := encode_sparsely(notes, over=entry.pop("notes", None)):
        entry["notes"] = stored


def set_queue_place(status: Json, job_id: str, place: QueuePlace) -> None:
    """The turn's time starts when it waits no longer. One that has ended meanwhile is left as it is."""
    if (entry := _entry(status, job_id)).get("terminal") is None:
        entry.update(queue=encode_sparsely(place, over=entry.get("queue")), started_at_millis=now_millis())


def set_work(status: Json, work: Work) -> None:
    status["worktree"] = encode(work, over=status.get("worktree"))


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
