"""What the keys do: ask for confirmation, lend the terminal to a command, and report how it went."""

import contextlib
import os
import time
from typing import TYPE_CHECKING

from mw_records import RecordError, Stage, Task, Work, read_task, stage_of

from ..transcript import Look
from ..transcript.cleaning import clean, clean_line
from ..transcript.look import paint
from .footer import meaning_of, question_line, worker_command
from .keys import (
    ATTACH,
    CANCEL,
    CLOSE,
    CONFIRMED,
    DIFF,
    MERGE,
    OPEN,
    PAGED,
    PASTE,
    PUSH,
    REPLY,
    STRAY,
    YES,
    Keys,
)
from .screen import DISPLAY, KEYBOARD, Screen
from .zoom import zoom_in, zoom_out

if TYPE_CHECKING:
    from .actions import KeyCommand

QUESTION_SECONDS = 10.0
MAX_NOTES = 5

_LEFT_BY_THE_OPERATOR = 130
_UNDER_WAY = {CANCEL: "Cancelling…", CLOSE: "Closing…", MERGE: "Merging…", PUSH: "Pushing…"}


class Controls:
    """`wants_redraw` is set when a command has drawn over the transcript. The pane clears it."""

    def __init__(self, task: Task, screen: Screen) -> None:
        self.wants_redraw = False
        self._task, self._screen = task, screen
        self._keys = Keys()
        self._action: KeyCommand | None = None
        self._asking_about, self._asking_until = "", 0.0
        self._saw_stray_keys = self._lacks_credential = self._has_zoomed = False
        self._held_work: Work | None = None
        self._notes: list[str] = []

    @property
    def descriptors(self) -> list[int]:
        listening = [KEYBOARD] if self._screen.has_keyboard and not self._screen.is_lent else []
        return listening + (self._action.descriptors if self._action else [])

    @property
    def deadline(self) -> float | None:
        """When `update` has to be called though nothing has happened, by the monotonic clock."""
        return self._keys.deadline or (self._asking_until if self._asking_about else None)

    def footer(self, look: Look) -> str:
        """Return what takes the footer's place just now, if anything does."""
        if self._action:
            return look.clip(_UNDER_WAY.get(self._action.key, ""), 1)
        if self._asking_about:
            is_held, lacks_credential = self._held_work is not None, self._lacks_credential
            return question_line(self._asking_about, look, is_held=is_held, lacks_credential=lacks_credential)
        if self._saw_stray_keys and self._keys.is_ignoring and not self._keys.has_paste:
            return look.clip("Typing is ignored here. Pause, then press one key.", 1)
        return ""

    def notes_text(self, look: Look) -> str:
        """Return the refusals so far. They outlast a redraw, because one may hold a typed reply."""
        return "".join([_note(text, look) for text in self._notes])

    def update(self, readable: list[int]) -> None:
        now = time.monotonic()
        if self._action and (code := self._action.poll()) is not None:
            self._finish(self._action, code)
        elif KEYBOARD in readable:
            self._press(self._keys.feed(self._read_keys(), now))
        else:
            self._press(self._keys.settle(now))
        if now >= self._asking_until:
            self._asking_about = ""

    def _read_keys(self) -> bytes:
        try:
            data = os.read(KEYBOARD, self._keys.bytes_to_read)
        except BlockingIOError:
            return b""
        except OSError:
            data = b""
        self._screen.has_keyboard = bool(data)  # A terminal that has gone would be readable for ever.
        return data

    def _press(self, key: str) -> None:
        if not key or self._action:
            return
        asked_about, self._asking_about = self._asking_about, ""
        self._saw_stray_keys = key == STRAY and not asked_about
        if asked_about and key == YES:
            self._start(asked_about, any_account=self._lacks_credential)
        elif asked_about or key in (STRAY, YES) or (key in (DIFF, MERGE) and not self._task.work):
            self._keys.ignore_until_quiet(time.monotonic())
        elif key != OPEN and not self._task.ours:
            self._say(f"This task belongs to a pool. On your laptop, type: {worker_command(self._task, key)}")
        elif key in CONFIRMED:
            self._held_work = self._work_if_held() if key == MERGE else None
            if self._held_work:
                self._say("\n".join(f"held: {clean_line(hold)}" for hold in self._held_work.holds))
                self.wants_redraw = True  # The files on the screen may be those of earlier work.
            self._ask(meaning_of(key, self._task))
        elif key == PASTE:
            self._start(REPLY, pasted=self._keys.pasted)
        else:
            self._start(key)

    def _work_if_held(self) -> Work | None:
        """It is read anew, because a finished pane sleeps through the commands that are typed elsewhere."""
        with contextlib.suppress(RecordError):
            task = read_task(self._task.place)
            return task.work if stage_of(task) is Stage.HELD else None
        return None

    def _accepted_tree(self) -> str:
        """A yes covers the holds that were shown, and only while the task is still held for just those."""
        shown, present = self._held_work, self._work_if_held()
        return shown.tree if shown and present and present.holds == shown.holds else ""

    def _ask(self, key: str, *, lacks_credential: bool = False) -> None:
        self._asking_about, self._lacks_credential = key, lacks_credential
        self._asking_until = time.monotonic() + QUESTION_SECONDS

    def _start(self, key: str, *, any_account: bool = False, pasted: bytes = b"") -> None:
        from .actions import KeyCommand  # It loads `subprocess`, which a pane that is only read never needs.

        if key == ATTACH:  # An agent may take many seconds to draw anything.
            self._screen.add("\nOpening the agent's own screen…\n")
        if key in (REPLY, ATTACH, *PAGED):
            self._screen.lend(keep_keys_unseen=key == REPLY)
        self._has_zoomed = key in PAGED and zoom_in()
        try:
            self._action = KeyCommand(
                key,
                self._task.place.task_id,
                width=self._screen.width,
                any_account=any_account,
                accepted_tree=self._accepted_tree() if key in (MERGE, PUSH) else "",
                pasted=pasted,
            )
        except OSError as error:
            self._take_back()
            self._refuse(f"mw-cli could not be run: {error.strerror}. Is it installed beside mw-follow-turn?")

    def _finish(self, action: "KeyCommand", code: int) -> None:
        self._action = None
        # `attach` writes its refusal to the terminal itself, where a redraw would wipe it out.
        refusal_is_on_screen = 0 < code < 128 and action.key == ATTACH
        self.wants_redraw = not refusal_is_on_screen
        if self._screen.is_lent:
            self._take_back(after_a_crash=code < 0 or code > _LEFT_BY_THE_OPERATOR)
        if code == 0 and action.key not in PAGED:
            self._notes.clear()
        elif code == os.EX_NOPERM and action.key in (MERGE, PUSH):
            self._say(action.complaint)
            self._ask(action.key, lacks_credential=True)
        elif code not in (0, _LEFT_BY_THE_OPERATOR):
            program = f"The pager, {os.environ.get('PAGER') or 'less'}," if action.key in PAGED else "mw-cli"
            self._refuse(
                "" if refusal_is_on_screen else action.complaint or f"{program} ended with status {code}."
            )

    def _take_back(self, *, after_a_crash: bool = False) -> None:
        self._screen.take(after_a_crash=after_a_crash)
        if self._has_zoomed:
            zoom_out()

    def _refuse(self, text: str) -> None:
        # What was typed for the command is now ours to read, and must not be taken for keys.
        self._keys.ignore_until_quiet(time.monotonic())
        if text:
            self._say(text)

    def _say(self, text: str) -> None:
        self._notes = [*[note for note in self._notes if note != text], text][-MAX_NOTES:]
        self._screen.add(_note(text, Look.of(DISPLAY)))


def _note(text: str, look: Look) -> str:
    return "\n" + look.hang(paint(look.yellow, "! "), "  ", clean(text))
