"""A task as JSON, and the words in which the commands speak of it."""

from typing import NamedTuple

from mw_herdr_client import scrub
from mw_records import Json, OutcomeKind, Stage, Task, hindrance_of, now_millis, stage_of

from ..locating.naming import agent_of

_WORK_KEYS = ("branch", "target", "state", "files", "insertions", "deletions")


def as_json(task: Task) -> Json:
    """JSON gets stored and passed around, so it is scrubbed even if a pool's record was not."""
    work, spent = task.work, spending(task)
    return {
        "task_id": task.place.task_id,
        "title": scrub(task.title),
        "agent": agent_of(task),
        "stage": stage_of(task),
        "state": state_of(task),
        "closed": task.closed,
        "source": "run" if task.ours else "pool",
        "updated_at_millis": task.updated_at_millis or None,
        "questions": [
            {"text": scrub(question.text), "options": list(map(scrub, question.options))}
            for question in task.questions
        ],
        "turns": [
            {
                "turn_number": turn.number,
                **task.ids(turn)._asdict(),
                "state": turn.state,
                "detail": scrub(turn.outcome.detail) if turn.outcome else "",
                "started_at_millis": turn.started_at_millis or None,
                "ended_at_millis": turn.ended_at_millis or None,
                "check": turn.notes.check or None,
                "flaky": turn.notes.is_flaky,
                "resets_at_millis": turn.notes.resets_at_millis or None,
            }
            for turn in task.turns
        ],
        "name": task.name or None,
        "group": task.group or None,
        "folder_name": task.folder_name or None,
        "wake": task.wake,
        "worktree": work
        and {key: getattr(work, key) for key in _WORK_KEYS} | {"commit": work.commit or None},
        "holds": work.holds if work else [],
        "refusal": (work.refusal if work else "") or None,
        "waiting_for": task.waiting_for or None,
        "cost_usd": spent.dollars or None,
        "tokens": spent.tokens if any(spent.tokens.values()) else None,
        "cost_is_partial": bool(spent.dollars) and spent.is_partial,
    }


class Spending(NamedTuple):
    dollars: float
    tokens: dict[str, int]
    is_partial: bool
    """A turn of an agent has no cost on record: it is still running, or its agent names none."""


def spending(task: Task) -> Spending:
    notes = [turn.notes for turn in task.turns if turn.agent != "command"]
    tokens = {
        kind: sum(getattr(each, f"{kind}_tokens") for each in notes) for kind in ("input", "cached", "output")
    }
    return Spending(
        round(sum(each.cost_usd for each in notes), 6), tokens, not all(each.cost_usd for each in notes)
    )


def state_of(task: Task) -> str:
    """The newest turn's state, in the word that the JSON has for it."""
    return task.turns[-1].state if task.turns and not task.queued_turn else Stage.QUEUED


def detail_of(task: Task) -> str:
    """What the newest turn said, or what the task is waiting for."""
    if task.waiting_for:
        needs_you = (
            ", which cannot be done without you"
            if task.is_stuck_in_queue and not task.is_held_in_queue
            else ""
        )
        return f"waiting for {task.waiting_for}{needs_you}"
    outcome = task.turns[-1].outcome if task.turns else None
    return hindrance_of(task) or (outcome.detail if outcome else task.activity)


def state_line(task: Task) -> str:
    """Such as `done, checked, +42 −7 — Leap days now parse.`"""
    if was_merged_unfinished(task):
        return ", ".join(task.marks)
    return " — ".join(filter(None, [", ".join([in_words(state_of(task)), *task.marks]), detail_of(task)]))


def was_merged_unfinished(task: Task) -> bool:
    """The operator has merged its work although its turn failed or asked, which is then no longer news."""
    return stage_of(task) is Stage.MERGED and task.ended_as != OutcomeKind.DONE


def in_words(state: str) -> str:
    return state.replace("_", " ")


def time_since(millis: int) -> str:
    seconds = (now_millis() - millis) // 1000
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length}{unit}"
    return f"{max(seconds, 0)}s"
