"""What a task's row says. The reporter sends it, and the follower keeps it current."""

import re
from typing import NamedTuple

from mw_herdr_client import scrub
from mw_herdr_client.text import cut

from . import OutcomeKind, Stage, Standing, Task, hindrance_of, stage_of, task_name

POOL_NAME = "mac-worker"
MESSAGE_BYTES = 1024
# herdr keeps this much of any text.
SHOWN_CHARACTERS = 80
# A pool's title leads the second line, and is cut to this so that the status after it is never lost.
LEAD_CHARACTERS = 40
# herdr's default sidebar has 21 columns for the second line. Whatever comes first in it has to leave
# about half of them to what follows.
GRID_NAME_CHARACTERS, GRID_STATUS_CHARACTERS = 9, 11

# These outcomes have no detail on record, so the row has words of its own for them.
_FIXED_DETAILS = {
    OutcomeKind.UNKNOWN: "agent reported no structured result",
    OutcomeKind.CANCELLED: "cancelled",
    OutcomeKind.TIMED_OUT: "timed out",
    OutcomeKind.LOST: "lost",
}


class Row(NamedTuple):
    """`label` is the pane's, and `display_agent` is the row's second line in herdr's default sidebar."""

    label: str
    agent: str
    state: str
    message: str
    title: str
    display_agent: str
    state_labels: dict[str, str]
    tokens: dict[str, str]
    # While the follower keeps the second line current, this is the part of it that stays the same.
    live_lead: str | None


def row_for(task: Task, *, titled: bool, beside: bool = False, status: str = "") -> Row:
    """`beside` says that the task shares its caller's tab. A `status` replaces that of the record."""
    stage, turn = stage_of(task), task.turns[-1]
    turn_state = str(stage if stage is Stage.QUEUED else turn.state)
    name, title = task_name(task.place.task_id), _sendable(task.title)
    agent = _sendable(turn.agent) or "command"
    detail = _FIXED_DETAILS.get(turn.outcome.kind) or _sendable(turn.outcome.detail) if turn.outcome else ""
    detail = f"waiting for {task.waiting_for}" if stage is Stage.QUEUED else detail
    hindrance = _sendable(hindrance_of(task))
    detail = hindrance or detail
    activity = task.activity if stage is Stage.RUNNING else ""
    marks = sorted(task.marks, key=lambda mark: not mark.startswith("+"))
    words = activity or _status(turn_state, "" if detail == title else detail)
    # A narrow sidebar shows only the start of the line, so the size leads only if nothing is amiss.
    is_amiss = hindrance or stage.standing is not Standing.DONE
    status = status or " · ".join([words, *marks] if is_amiss else [*marks, words])
    # The second line names the task only where the tab does not.
    if task.ours and (beside or task.group):
        status = _with_name(status, _sendable(task.name) or title or name)
    lead = "" if task.ours else f"{_shortened(title or name, LEAD_CHARACTERS)} · "
    shows_status = task.ours or titled
    tokens = {
        "task": task.place.task_id[:12],
        "turn": str(turn.number),
        "mw_title": title,
        "mw_agent": agent,
        "mw_outcome": turn_state,
        "mw_detail": detail,
        "mw_group": _sendable(task.group),
        # These two hold only what the two lines leave out, so a sidebar that adds them repeats nothing.
        "mw_row_title": "" if shows_status else title,
        "mw_row_status": "" if shows_status or not turn.outcome else status,
    }
    return Row(
        label=label_for(task.place.task_id, turn.number),
        agent=agent,
        state=stage.herdr_state,
        message=detail if turn.outcome else title,
        title=f"{name} · {title}" if title else name,
        display_agent=lead + status if shows_status else POOL_NAME,
        state_labels={
            "working": f"turn {turn.number}",
            "blocked": "needs input",
            "idle": "done",
            "done": "done",
            "unknown": turn.state,
        },
        tokens={token: value for token, value in tokens.items() if value},
        live_lead=lead if shows_status and not turn.outcome else None,
    )


def label_for(task_id: str, turn_number: int | str) -> str:
    return f"{task_name(task_id)} · turn {turn_number}"


def elapsed_text(seconds: float) -> str:
    hours, minutes = divmod(max(int(seconds), 0) // 60, 60)
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m"


def as_shown(text: str) -> str:
    return text[:SHOWN_CHARACTERS].strip()


def _status(state: str, detail: str) -> str:
    """A question or a summary speaks for itself. Any other detail needs its outcome, but only once."""
    word = "working" if state == "running" else state.replace("_", " ")
    if state in ("done", "needs_input") or detail.lower().startswith(word):
        return detail or word
    return f"{word}: {detail}" if detail else word


def _with_name(status: str, name: str) -> str:
    """The name follows a size, a time or a word such as `held`. Ahead of a sentence, it is cut short."""
    first, *rest = re.split(" · |: ", status, maxsplit=1)
    if len(first) <= GRID_STATUS_CHARACTERS:
        return " · ".join([first, _shortened(name, LEAD_CHARACTERS), *rest])
    short = _shortened(name, GRID_NAME_CHARACTERS)
    return f"{name} · {status}" if short == name else f"{short} {status}"


def _shortened(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1].rstrip()}…"


def _sendable(text: str) -> str:
    # The text is scrubbed first, because a cut could leave too little of a secret to recognise.
    return cut(scrub(text), MESSAGE_BYTES)
