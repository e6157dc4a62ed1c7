"""What the follower tells its terminal about a turn. It reaches herdr, so all of it is scrubbed."""

import binascii

from mw_herdr_client import scrub
from mw_records import Task, Turn

MAX_MESSAGE_CHARACTERS = 240

_STATES = {"running": "working", "done": "done", "needs_input": "blocked", "blocked": "blocked"}


def title_sequence(task: Task) -> str:
    return f"\x1b]0;{scrub(task.heading)}\x07"


def status_sequence(task: Task, turn: Turn) -> str:
    """OSC 7501 is the only way in which herdr-core learns a program's state."""
    message = scrub(turn.outcome.detail or turn.outcome.kind if turn.outcome else task.title)
    encoded = binascii.b2a_base64(message[:MAX_MESSAGE_CHARACTERS].encode(), newline=False).decode()
    app = turn.agent if turn.agent.isascii() and turn.agent.isalnum() else "agent"
    return f"\x1b]7501;state={_STATES.get(turn.state, 'error')}:app={app}:msg={encoded}\x1b\\"
