"""A task as JSON, and the words in which the commands speak of it."""

import sys

from mw_herdr_client import scrub
from mw_herdr_client.text import printable
from mw_records import Json, Task, now_millis


def as_json(task: Task) -> Json:
    """JSON gets stored and passed around, so it is scrubbed even if a pool's record was not."""
    return {
        "task_id": task.place.task_id,
        "title": scrub(task.title),
        "agent": agent_of(task),
        "state": task.state,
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
            }
            for turn in task.turns
        ],
        "name": task.details.name or None,
        "group": task.details.group or None,
        "folder_name": task.details.folder_name or None,
        "wake": task.details.wake,
    }


def say(line: str) -> None:
    """Print a line about work that has to go on, though its reader has had enough, as `head` has."""
    try:
        print(printable(line))
    except BrokenPipeError:
        sys.stdout = None


def agent_of(task: Task) -> str:
    return task.turns[-1].agent if task.turns else task.agent


def in_words(state: str) -> str:
    return state.replace("_", " ")


def time_since(millis: int) -> str:
    seconds = (now_millis() - millis) // 1000
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length}{unit}"
    return f"{max(seconds, 0)}s"
