"""Draw a task up to the present in a moment, however long its logs are, by leaving out their oldest parts."""

import time
from collections.abc import Iterator

from mw_records import Task, Turn

from ..activity import Activity
from ..follow import Follower, heading_of
from ..transcript import Look
from ..transcript.figures import counted
from ..transcript.look import paint

FIRST_SCREEN_BYTES = 4 * 1024 * 1024
FIRST_SCREEN_CPU_SECONDS = 0.2
# The terminal takes longer to scroll many short rows than we take to make them.
FIRST_SCREEN_ROWS = 10_000
ALWAYS_AFFORDABLE_BYTES = 48 * 1024
MAX_TURNS = 30
# Even an old turn keeps this much of its log, which is enough for a last message.
BYTES_OF_EVERY_TURN = 4 * 1024


class History:
    """The turns up to `turn`, within `budget` bytes of their logs. `follower` goes on from where it ends."""

    def __init__(self, task: Task, turn: Turn, look: Look, budget: int) -> None:
        self.activity = Activity()
        self.follower = Follower(task, turn, look, on_events=self.activity.observe)
        self._task, self._look, self._budget = task, look, budget
        self._newest_bytes_at_first = 0
        self._earlier = [each for each in task.turns if each.number < turn.number]
        self._followers = [Follower(task, each, look) for each in self._earlier[-MAX_TURNS:]] + [
            self.follower
        ]

    @property
    def bytes_drawn(self) -> int:
        return sum(follower.bytes_read for follower in self._followers)

    def budget_to_draw_it_again(self) -> int:
        """Return the budget, grown by all that `follower` has read since."""
        return self._budget + self.follower.bytes_read - self._newest_bytes_at_first

    def pieces(self) -> Iterator[str]:
        if (hidden := len(self._earlier) - MAX_TURNS) > 0:
            yield self._left_out(counted(hidden, "earlier turn"))
        for follower, share in zip(self._followers, self._shares(), strict=True):
            if self._earlier:
                yield heading_of(self._task, follower.turn, self._look)
            if skipped := follower.skip_to_last(share):
                yield self._left_out(f"the first {_size_text(skipped)} of this turn's output")
            yield from follower.new_text()
            if follower is not self.follower:
                yield "\n"
        self._newest_bytes_at_first = self.follower.bytes_read

    def _shares(self) -> list[int]:
        """The newest turn is served first, but leaves up to a quarter of the budget to those before it."""
        *earlier, _ = sizes = [follower.log_bytes() for follower in self._followers]
        shares = [self._budget - min(sum(earlier), self._budget // 4)]
        left = self._budget - min(shares[0], sizes[-1])
        for size in reversed(earlier):
            shares.append(max(left, BYTES_OF_EVERY_TURN))
            left -= size
        return shares[::-1]

    def _left_out(self, what: str) -> str:
        text = f"… Left out: {what}. Press o to see everything."
        return self._look.hang("", "  ", paint(self._look.dim, text)) + "\n"


def first_screen(task: Task, turn: Turn, look: Look) -> tuple[History, list[str]]:
    """Markdown costs far more to draw than a tool's output, so a first try finds the affordable budget."""
    history, pieces = History(task, turn, look, FIRST_SCREEN_BYTES), []
    give_up_at = time.process_time() + FIRST_SCREEN_CPU_SECONDS
    rows = 0
    for piece in history.pieces():
        pieces.append(piece)
        rows += piece.count("\n")
        is_too_costly = rows > FIRST_SCREEN_ROWS or time.process_time() > give_up_at
        if is_too_costly and history.bytes_drawn > ALWAYS_AFFORDABLE_BYTES:
            history = History(task, turn, look, history.bytes_drawn)
            return history, list(history.pieces())
    return history, pieces


def _size_text(size: int) -> str:
    return f"{size / 2**20:,.1f} MiB" if size >= 2**20 else f"{max(size // 1024, 1)} KiB"
