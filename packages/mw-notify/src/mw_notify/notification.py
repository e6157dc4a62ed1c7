"""What a notification says, and how it sounds."""

from typing import NamedTuple

from mw_follow_turn.turn import Outcome
from mw_follow_turn.turn.ids import task_name
from mw_herdr_client import scrub

BODY_CHARACTERS = 240
# However long the detail, this much of the title shows.
TITLE_CHARACTERS = 80
NAME_CHARACTERS = 32

_SOUNDS = {"done": "done", "needs_input": "request", "blocked": "request"}
_DASH = " — "


class Notification(NamedTuple):
    title: str
    body: str
    sound: str


def notification_for(task_id: str, name: str, title: str, outcome: Outcome) -> Notification:
    title, detail = scrub(title), scrub(outcome.detail)
    if title and detail:
        title = _shortened(title, max(TITLE_CHARACTERS, BODY_CHARACTERS - len(_DASH) - len(detail)))
    body = _shortened(_DASH.join(filter(None, (title, detail))), BODY_CHARACTERS)
    subject = _shortened(scrub(name), NAME_CHARACTERS) or task_name(task_id)
    return Notification(f"{subject}: {outcome.kind}", body, _SOUNDS.get(outcome.kind, "none"))


def _shortened(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1]}…"
