"""Follow one turn into a pipe or on someone else's terminal. No key is read, and nothing is erased."""

import os
import signal

from mw_records import RecordError, Task, Turn

from ..follow import Follower
from ..transcript import Look
from ..transcript.headings import task_heading
from .announcements import status_sequence, title_sequence
from .live_row import LiveRow
from .screen import DISPLAY, write


def follow_plainly(task: Task, turn: Turn, *, stay: bool) -> None:
    look, on_terminal = Look.of(DISPLAY), os.isatty(DISPLAY)
    if on_terminal:
        write(title_sequence(task) + status_sequence(task, turn) + task_heading(task, turn, look))
    follower = Follower(task, turn, look)
    try:
        for piece in follower.follow():
            write(piece)
    except RecordError as error:
        write(f"\n{error}\n")
    if on_terminal and follower.turn.outcome != turn.outcome:
        write(status_sequence(task, follower.turn))
    if follower.turn.outcome:
        LiveRow(task, turn).settle()
    while stay:
        signal.pause()
