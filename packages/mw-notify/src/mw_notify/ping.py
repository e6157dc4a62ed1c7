"""What a ping says, how it sounds, and which one goes first when several wait."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mw_herdr_client import scrub
from mw_records import WAITING_KINDS, Outcome, OutcomeKind, Stage, task_name

# herdr cuts a body to this length.
BODY_CHARACTERS = 240
# However long the detail is, this much of the task's title shows.
TITLE_CHARACTERS = 80
NAME_CHARACTERS = 32

_DASH = " — "


class Ping(NamedTuple):
    """One notification. `kind` is the kind of the outcome that it announces, or `held`."""

    title: str
    body: str
    kind: str

    @property
    def waits_for_the_operator(self) -> bool:
        return self.kind in WAITING_KINDS

    @property
    def sound(self) -> str:
        if self.waits_for_the_operator:
            return "request"
        return "done" if self.kind in (OutcomeKind.DONE, Stage.HELD) else "none"

    @property
    def rank(self) -> int:
        """The lowest goes first: a turn that waits for the operator, then one that failed or is held."""
        if self.waits_for_the_operator:
            return 0
        return 2 if self.kind == OutcomeKind.DONE else 1


def ping_for(task_id: str, name: str, title: str, outcome: Outcome, hold: str = "") -> Ping:
    """Of work that is held, the agent's own summary is the last thing to go by."""
    kind, detail = (Stage.HELD.value, hold) if hold and outcome.kind == OutcomeKind.DONE else outcome
    subject = _shortened(scrub(name), NAME_CHARACTERS) or task_name(task_id)
    title, detail = scrub(title), scrub(detail)
    if title and detail:
        title = _shortened(title, max(TITLE_CHARACTERS, BODY_CHARACTERS - len(_DASH) - len(detail)))
    body = _shortened(_DASH.join(filter(None, (title, detail))), BODY_CHARACTERS)
    return Ping(f"{subject}: {kind}", body, kind)


def ping_that_counts(pings: Sequence[Ping]) -> Ping:
    """One ping in place of `pings`, which are in order of rank. It sounds like the first of them."""
    counts = Counter(ping.kind for ping in pings)
    body = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    return Ping(f"{len(pings)} more turns ended", body, pings[0].kind)


def _shortened(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1]}…"
