"""What a task's row says. The reporter sends it, and the follower keeps it current."""

from typing import NamedTuple

from mw_herdr_client import scrub
from mw_herdr_client.text import cut

from . import OutcomeKind, Stage, Task, hindrance_of, stage_of, task_name

POOL_NAME = "mac-worker"
MESSAGE_BYTES = 1024
# herdr keeps this much of any text.
SHOWN_CHARACTERS = 80
# A title that leads the second line is cut to this, so that the status after it is never lost.
LEAD_CHARACTERS = 40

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
    detail = _sendable(hindrance_of(task)) or detail
    activity = task.activity if stage is Stage.RUNNING else ""
    marks = sorted(task.marks, key=lambda mark: not mark.startswith("+"))
    status = status or " · ".join(
        [*marks, activity or _status(turn_state, "" if detail == title else detail)]
    )
    # The second line names the task only where the tab does not.
    has_own_tab = task.ours and not (beside or task.group)
    lead = "" if has_own_tab else _lead(_sendable(task.name) or title or name)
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


def _lead(name: str) -> str:
    return f"{name} · " if len(name) <= LEAD_CHARACTERS else f"{name[: LEAD_CHARACTERS - 1].rstrip()}… · "


def _sendable(text: str) -> str:
    # The text is scrubbed first, because a cut could leave too little of a secret to recognise.
    return cut(scrub(text), MESSAGE_BYTES)
