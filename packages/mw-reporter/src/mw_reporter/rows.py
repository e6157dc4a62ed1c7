"""Read our own marks back from a pane: whose it is, and whether it shows a row."""

from mw_herdr_client import Pane
from mw_records import is_id
from mw_records.row import Row, as_shown

ELAPSED_TOKEN = "mw_elapsed"
# This marks a pane whose row we have released, because the agent's own screen is open in this herdr.
ATTACHED_TOKEN = "mw_attached"

# Tokens merge, so one that no longer applies has to be removed by name.
_PASSING_TOKENS = ("mw_detail", "mw_row_title", "mw_row_status", ELAPSED_TOKEN, ATTACHED_TOKEN)


def labelled_task(label: str) -> str | None:
    """The id12 in a label of ours."""
    match label.split(" "):
        case ["task", id12, "·", "turn", number] if is_id(id12, 12) and number.isdigit():
            return id12
    return None


def has_our_report(pane: Pane) -> bool:
    return bool(pane.agent) and "mw_outcome" in pane.tokens


def has_follower(pane: Pane) -> bool:
    """Whether the pane still runs our follower, judging by its tokens.

    They can be trusted, because a pane closes when its process ends, and a restart of herdr clears them.
    """
    return has_our_report(pane) or ATTACHED_TOKEN in pane.tokens


def tokens_to_send(row: Row, pane: Pane) -> dict[str, str]:
    """The row's tokens, with an empty value for each that `pane` should lose."""
    kept = (ELAPSED_TOKEN,) if row.state == "working" else ()
    return {name: "" for name in _PASSING_TOKENS if name in pane.tokens and name not in kept} | row.tokens


def shows_state(pane: Pane, row: Row) -> bool:
    return bool(pane.agent) and row.state == ("idle" if pane.agent_status == "done" else pane.agent_status)


def shows(pane: Pane, row: Row) -> bool:
    texts = [
        (pane.title, row.title),
        (row.display_agent if _has_live_line(pane, row) else pane.display_agent, row.display_agent),
        *((pane.state_labels.get(state, ""), label) for state, label in row.state_labels.items()),
        *((pane.tokens.get(name, ""), value) for name, value in tokens_to_send(row, pane).items()),
    ]
    # A turn starts as the agent `command` until its stream reveals the real one, and the follower cannot
    # change that name. Other names are not compared, because herdr respells some.
    is_unnamed = pane.agent == "command" != row.agent
    return (
        not is_unnamed
        and shows_state(pane, row)
        and all(as_shown(found) == as_shown(wanted) for found, wanted in texts)
    )


def _has_live_line(pane: Pane, row: Row) -> bool:
    """Whether the pane shows the follower's time and activity, which are newer than any record."""
    if row.live_lead is None or not pane.display_agent.startswith(row.live_lead):
        return False
    return pane.display_agent.removeprefix(row.live_lead)[:1].isdigit()
