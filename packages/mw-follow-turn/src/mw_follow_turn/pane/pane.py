"""Be the process of a pane that the reporter opened: draw the task, follow its turn, and answer keys."""

import contextlib
import os
import select
import signal
import time
from dataclasses import replace

from mw_records import RecordError, Task, Turn, read_private, read_task

from ..transcript import Look
from ..transcript.headings import task_heading
from .announcements import status_sequence, title_sequence
from .controls import Controls
from .footer import ended_status, footer_line, keys_offered, running_status, worker_command
from .history import FIRST_SCREEN_BYTES, History, first_screen
from .keys import CANCEL, REPLY
from .live_row import LiveRow
from .screen import DISPLAY, Screen, write

# A redraw shows again all that was shown, up to this much of the logs.
MAX_REDRAW_BYTES = 8 * 1024 * 1024


class Pane:
    def __init__(self, task: Task, turn: Turn) -> None:
        self._task, self._turn = task, turn
        self._screen = Screen()
        self._controls = Controls(task, self._screen)
        self._row = LiveRow(task, turn)
        self._look = Look.of(DISPLAY)
        self._history = History(task, turn, self._look, FIRST_SCREEN_BYTES)
        self._is_following = True
        self._step, self._step_began_at = -1, 0.0

    def show(self, *, stay: bool) -> None:
        signals = self._catch_signals()
        try:
            self._begin()
            self._update()
            while stay or self._is_following:
                self._controls.update(self._wait(signals))
                self._update()
        finally:
            self._screen.leave()

    def _catch_signals(self) -> int:
        """Return a descriptor that becomes readable when the terminal is resized or a command ends."""

        def leave(*_: object) -> None:
            self._screen.leave()
            os._exit(0)

        reading, writing = os.pipe()
        os.set_blocking(writing, False)
        signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, leave)
        # The last three come from keys that are meant for a command which shares our process group.
        # A handler, unlike `SIG_IGN`, is not passed on to that command.
        for number in (signal.SIGWINCH, signal.SIGCHLD, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
            signal.signal(number, lambda *_: None)
        return reading

    def _begin(self) -> None:
        task, turn = self._task, self._turn
        self._screen.take()
        write(title_sequence(task) + status_sequence(task, turn))
        self._screen.add(task_heading(task, turn, self._look))
        if task.ours and (folder := read_private(task.place).folder):
            if os.environ.get("MW_ROOT"):
                os.environ["MW_ROOT"] = os.path.abspath(os.environ["MW_ROOT"])
            with contextlib.suppress(OSError):  # A split of this pane opens where its process works.
                os.chdir(folder)
        self._history, pieces = first_screen(task, turn, self._look)
        self._screen.add("".join(pieces))

    def _update(self) -> None:
        while not self._screen.is_lent and (self._controls.wants_redraw or self._is_resized()):
            self._redraw()
        if self._is_following:
            self._follow()
        self._screen.show_footer(self._controls.footer(self._look) or self._footer())

    def _is_resized(self) -> bool:
        return self._screen.width != self._look.width

    def _redraw(self) -> None:
        """Lines are broken to fit, so a new width means starting over."""
        self._look, self._controls.wants_redraw = Look.of(DISPLAY), False
        if not os.path.isdir(self._task.place.folder):  # Only the screen still has the transcript.
            return
        task, turn = self._history.follower.task, self._history.follower.turn
        with contextlib.suppress(RecordError):  # A key's command may have pushed the work, or been refused.
            self._task = task = replace(task, work=read_task(task.place).work)
        budget = min(self._history.budget_to_draw_it_again(), MAX_REDRAW_BYTES)
        self._history = History(task, turn, self._look, budget)
        self._screen.clear()
        write(title_sequence(task))
        self._screen.add(task_heading(task, turn, self._look))
        for piece in self._history.pieces():
            self._screen.add(piece)
        self._screen.add(self._controls.notes_text(self._look))
        self._step = self._history.activity.step

    def _follow(self) -> None:
        follower, activity = self._history.follower, self._history.activity
        try:
            for piece in follower.poll():
                self._screen.add(piece)
        except RecordError as error:
            self._is_following = False
            self._screen.add(f"\n{error}\n")
            return
        announced, self._task, self._turn = self._turn, follower.task, follower.turn
        if self._turn.outcome != announced.outcome:
            write(status_sequence(self._task, self._turn))
        if follower.is_finished:
            self._is_following = False
            self._screen.show_footer(self._footer())
            self._row.settle()
            return
        if activity.step != self._step:
            self._step, self._step_began_at = activity.step, follower.last_output_at
        self._row.show(self._task.activity or activity.words, max(time.time() - follower.last_output_at, 0))

    def _footer(self) -> str:
        task, turn = self._task, self._turn
        if self._is_following:
            status = running_status(
                turn,
                time.time(),
                doing=task.activity or self._history.activity.detail,
                doing_since=self._step_began_at,
                last_output_at=self._history.follower.last_output_at,
            )
        else:
            status = ended_status(task, turn)
        on_the_laptop = (
            "" if task.ours or task.closed else worker_command(task, REPLY if turn.outcome else CANCEL)
        )
        return footer_line(status, keys_offered(task), self._look, extra=on_the_laptop)

    def _wait(self, signals: int) -> list[int]:
        """Sleep until there is something to do. Once the turn has ended, that is only a key or a signal."""
        pauses = [self._history.follower.pause] if self._is_following else []
        if (deadline := self._controls.deadline) is not None:
            pauses.append(max(deadline - time.monotonic(), 0))
        readable = select.select([signals, *self._controls.descriptors], [], [], min(pauses, default=None))[0]
        if signals in readable:
            os.read(signals, 4096)
        return readable
