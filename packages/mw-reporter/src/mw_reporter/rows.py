"""The state table: what herdr should show for a turn."""

from typing import NamedTuple

from mw_follow_turn.turn import Task, Turn, is_id, task_name
from mw_herdr_client import Pane, scrub
from mw_herdr_client.text import cut

WORKSPACE_LABEL = DISPLAY_AGENT = "mac-worker"
ELAPSED_TOKEN = "mw_elapsed"
# Marks a row whose pane holds a shell that never became ready for the follower's command.
NO_FOLLOWER_TOKEN = "mw_no_follower"
MESSAGE_BYTES = 1024

# herdr's state for each of a turn's states, and the message where the record has no say in it.
_STATES = {
    "running": ("working", ""),
    "done": ("idle", ""),
    "needs_input": ("blocked", ""),
    "blocked": ("blocked", ""),
    "unknown": ("unknown", "agent reported no structured result"),
    "failed": ("unknown", ""),
    "cancelled": ("unknown", "cancelled"),
    "timed_out": ("unknown", "timed out"),
    "lost": ("unknown", "lost"),
}
# Tokens merge, so one that no longer applies has to be removed by name.
_PASSING_TOKENS = ("mw_detail", ELAPSED_TOKEN)
_SHOWN_CHARACTERS = 80


class Row(NamedTuple):
    label: str
    agent: str
    state: str
    message: str
    title: str
    display_agent: str
    state_labels: dict[str, str]
    tokens: dict[str, str]

    def tokens_for(self, pane: Pane) -> dict[str, str]:
        """The tokens to send, with an empty value for each that `pane` should lose."""
        kept = (ELAPSED_TOKEN,) if self.state == "working" else ()
        return {
            name: "" for name in _PASSING_TOKENS if name in pane.tokens and name not in kept
        } | self.tokens

    def is_shown_by(self, pane: Pane) -> bool:
        texts = [
            (pane.title, self.title),
            (pane.display_agent, self.display_agent),
            *((pane.state_labels.get(state, ""), label) for state, label in self.state_labels.items()),
            *((pane.tokens.get(name, ""), value) for name, value in self.tokens_for(pane).items()),
        ]
        state = "idle" if pane.agent_status == "done" else pane.agent_status
        return bool(pane.agent) and state == self.state and all(_kept(a) == _kept(b) for a, b in texts)


def row_for(task: Task, turn: Turn, *, titled: bool) -> Row:
    state, fixed_message = _STATES[turn.state]
    name, title = task_name(task.place.task_id), _sendable(task.title)
    agent = _sendable(turn.agent) or "command"
    detail = fixed_message or _sendable(turn.outcome.detail) if turn.outcome else ""
    display_agent = DISPLAY_AGENT
    if titled or task.ours:
        display_agent = f"{turn.state}: {title or name}" if state == "unknown" else title or name
    tokens = {
        "task": task.place.task_id[:12],
        "turn": str(turn.number),
        "mw_title": title,
        "mw_agent": agent,
        "mw_outcome": turn.state,
        "mw_detail": detail,
    }
    return Row(
        label=label_for(task.place.task_id, turn.number),
        agent=agent,
        state=state,
        message=detail if turn.outcome else title,
        title=f"{name} · {title}" if title else name,
        display_agent=display_agent,
        state_labels={
            "working": f"turn {turn.number}",
            "blocked": "needs input",
            "idle": "done",
            "done": "done",
            "unknown": turn.state,
        },
        tokens={token: value for token, value in tokens.items() if value},
    )


def label_for(task_id: str, turn_number: int | str) -> str:
    return f"{task_name(task_id)} · turn {turn_number}"


def labelled_task(label: str) -> str | None:
    """The id12 in a label of ours."""
    match label.split(" "):
        case ["task", id12, "·", "turn", number] if is_id(id12, 12) and number.isdigit():
            return id12
    return None


def elapsed_text(seconds: float) -> str:
    hours, minutes = divmod(max(int(seconds), 0) // 60, 60)
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m"


def _sendable(text: str) -> str:
    # Scrubbed first: a cut could leave too little of a secret to recognise.
    return cut(scrub(text), MESSAGE_BYTES)


def _kept(text: str) -> str:
    return text[:_SHOWN_CHARACTERS].strip()
