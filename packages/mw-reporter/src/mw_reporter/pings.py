"""Have `mw-notify` announce each of a pool's turns that ends, for `watch --notify`."""

import os
import queue
import threading
import time

from mw_herdr_client.siblings import notify
from mw_records import WAITING_KINDS, Outcome, OutcomeKind, Task, Turn

from .observe import readable_task

# mac-worker may answer a question by itself, with a turn that it starts from the laptop. We wait this long
# for that turn before calling the operator.
AUTO_CONTINUE_SECONDS = 4.0


class Pings:
    """The calls are made one at a time, in a thread, so that a slow herdr never holds up the rows."""

    def __init__(self, socket_path: str) -> None:
        self._socket_path = socket_path
        self._held: list[tuple[float, Task, Turn]] = []
        self._due: queue.SimpleQueue[tuple[Task, Outcome]] = queue.SimpleQueue()
        threading.Thread(target=self._call_notifier, daemon=True).start()

    def poll(self, ended: list[tuple[Task, Turn]]) -> None:
        """Take the turns that have ended since the last poll, and announce those that are due."""
        now = time.monotonic()
        for task, turn in ended:
            if not task.ours:  # `mw-cli` announces its own.
                delay = AUTO_CONTINUE_SECONDS if turn.state == OutcomeKind.NEEDS_INPUT else 0
                self._held.append((now + delay, task, turn))
        due = [(task, turn) for due_at, task, turn in self._held if due_at <= now]
        self._held = [entry for entry in self._held if entry[0] > now]
        for task, turn in sorted(due, key=lambda entry: entry[1].state not in WAITING_KINDS):
            if turn.outcome and not _was_answered_by_pool(task, turn):
                self._due.put((task, turn.outcome))

    def _call_notifier(self) -> None:
        # The operator asked for these pings with `--notify`, so no config may switch them off.
        ignoring_config = f"--config={os.devnull}"
        while True:
            task, outcome = self._due.get()
            notify(
                task.place.task_id, task.title, outcome, ignoring_config, socket=self._socket_path
            ).answer()


def _was_answered_by_pool(task: Task, turn: Turn) -> bool:
    if turn.state != OutcomeKind.NEEDS_INPUT or not (now := readable_task(task.place)):
        return False
    return any(each.number == turn.number + 1 and each.auto_continued for each in now.turns)
