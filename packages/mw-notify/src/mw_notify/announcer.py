"""The one process that shows a backlog of pings, because herdr refuses a toast while another is showing."""

import sys

from mw_herdr_client import Client, HerdrError

from .backlog import Backlog, WaitingPing, pings_in
from .ping import Ping, ping_that_counts

# Of the turns that end together, this many get a ping of their own, and one more ping counts the rest.
OWN_PINGS = 5
PAUSE_SECONDS = 0.25
# The ping that counts the rest is held until none has arrived for this long, so that it covers them all.
QUIET_SECONDS = 2.0
LONGEST_WAIT_FOR_QUIET_SECONDS = 30.0

# These are herdr's reasons for refusing a toast that it would take a little later.
OCCUPIED = ("busy", "rate_limited")
NO_ANSWER = "timeout"


def show(client: Client, ping: Ping) -> tuple[bool, str]:
    """Whether herdr showed the ping, and its reason or the kind of the error."""
    try:
        return client.show_notification(ping.title, ping.body, ping.sound)
    except HerdrError as error:
        return False, error.kind


class Announcer:
    def __init__(self, socket_path: str) -> None:
        self._client, self._backlog = Client(socket_path), Backlog(socket_path)
        self._own_pings_shown = 0
        self._maybe_shown: list[list[WaitingPing]] = []
        self._seen: set[str] = set()

    def run(self, claim: int) -> None:
        self._own_pings_shown = int(self._backlog.one_was_just_shown())
        for notes in self._backlog.spool.rounds(claim, PAUSE_SECONDS):
            if waiting := pings_in(notes):
                self._offer_next(waiting)

    def _offer_next(self, waiting: list[WaitingPing]) -> None:
        self._note_unanswered(waiting)
        is_own = self._own_pings_shown < OWN_PINGS
        if not is_own and _more_may_come(waiting):
            return
        batch = waiting[:1] if is_own else waiting
        pings = [entry.ping for entry in batch]
        _, reason = show(self._client, ping_that_counts(pings) if pings[1:] else pings[0])
        if reason == NO_ANSWER:
            if not any(earlier[0].note.path == batch[0].note.path for earlier in self._maybe_shown):
                self._maybe_shown.append(batch)
            return
        if reason not in OCCUPIED:
            self._finish(batch)
        elif len(self._maybe_shown) == 1:
            # herdr has recovered and is showing a toast, which must be the ping that it left unanswered. Had
            # it left several unanswered, we could not tell which, and would send them all again.
            self._finish(self._maybe_shown[0])
        self._maybe_shown.clear()

    def _note_unanswered(self, waiting: list[WaitingPing]) -> None:
        self._maybe_shown += [
            [entry] for entry in waiting if entry.unanswered and entry.note.path not in self._seen
        ]
        self._seen = {entry.note.path for entry in waiting}

    def _finish(self, batch: list[WaitingPing]) -> None:
        for entry in batch:
            entry.note.remove()
        self._own_pings_shown = (self._own_pings_shown + 1) % (OWN_PINGS + 1)


def _more_may_come(waiting: list[WaitingPing]) -> bool:
    ages = [entry.note.age_seconds for entry in waiting]
    return min(ages) < QUIET_SECONDS and max(ages) < LONGEST_WAIT_FOR_QUIET_SECONDS


if __name__ == "__main__":
    Announcer(sys.argv[1]).run(claim=int(sys.argv[2]))
