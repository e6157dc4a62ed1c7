"""Ask for a reply at a terminal, with editing, paste and several lines."""

import os
import select
import time

from prompt_toolkit import PromptSession, prompt
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from mw_herdr_client.text import printable
from mw_records import Question

from ..viewing.questions import numbered_options

# A sentence meant for another pane may happen to start with the key that opens this prompt. Its keys come
# before anyone could have seen the prompt, and its Enter follows them without a pause.
REACTION_SECONDS = 0.3
SAME_TYPING_SECONDS = 0.5
# Keys that come closer together than this are a program's, which has seen the prompt.
BURST_SECONDS = 0.1
# Esc is also how Alt-Enter and the arrow keys begin, so the rest of such a key gets this long to arrive.
ESCAPE_SECONDS = 0.1

_HELP = "Enter sends · Alt-Enter adds a line · Esc leaves"
_HELP_WHILE_RUNNING = "Enter queues it for after this turn · Ctrl-T interrupts and sends it now · Esc leaves"
_CONFIRM = "Press Enter again to send · Esc leaves"


class CutShortError(Exception):
    """Ctrl-C, or the end of input, came while the prompt held this text. Only Esc means to drop it."""

    def __init__(self, text: str) -> None:
        self.text = text


def ask_for_reply(
    questions: list[Question], draft: str, *, offers_queue: bool, pasted: str = ""
) -> tuple[str, bool]:
    """The message, and whether it is to interrupt. It raises `KeyboardInterrupt` if the operator leaves."""
    asking = _ReplyPrompt(questions, offers_queue=offers_queue, began_unseen=bool(pasted))
    return asking.ask("\n\n".join(filter(None, [draft, pasted]))), asking.interrupts


def confirmed(question: str) -> bool:
    """It takes a whole line, so that a stray key is no answer."""
    try:
        return prompt(f"{printable(question)}\n[y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


class _ReplyPrompt:
    def __init__(self, questions: list[Question], *, offers_queue: bool, began_unseen: bool) -> None:
        self.interrupts, self._offers_queue = False, offers_queue
        self._questions, self._options = questions, numbered_options(questions)
        self._began_unseen = began_unseen
        self._opened_at = self._last_key_at = time.monotonic()
        self._first_key_at = float("inf")
        self._filled_by, self._is_left = "", False
        self._help = _HELP_WHILE_RUNNING if offers_queue else _HELP

    def ask(self, draft: str) -> str:
        session: PromptSession[str] = PromptSession(
            self._heading,
            multiline=True,
            key_bindings=self._keys(),
            prompt_continuation="  ",
            erase_when_done="MW_HERDR_PANE" in os.environ,
        )
        session.app.timeoutlen = session.app.ttimeoutlen = ESCAPE_SECONDS

        def opening() -> None:
            self._began_unseen |= bool(select.select([0], [], [], 0)[0])
            self._opened_at = self._last_key_at = time.monotonic()
            session.default_buffer.on_text_changed += lambda _: self._note_a_key()

        try:
            return session.prompt(default=draft, pre_run=opening)
        except (EOFError, KeyboardInterrupt):
            text = session.default_buffer.text
            raise CutShortError(text) if text.strip() and not self._is_left else KeyboardInterrupt from None

    def _leave(self, event: KeyPressEvent) -> None:
        self._is_left = True
        event.app.exit(exception=KeyboardInterrupt)

    def _heading(self) -> StyleAndTextTuples:
        lines: StyleAndTextTuples = []
        for question in self._questions:
            lines.append(("bold", f"? {printable(question.text)}\n"))
            lines += [
                ("", f"  {number}. {printable(option)}\n")
                for number, option in enumerate(question.options, 1)
            ]
        return [*lines, ("dim", f"{self._help}\n"), ("bold", "> ")]

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        keys.add("enter")(self._send)
        keys.add("c-j")(self._send)  # The terminal has turned an Enter that was typed ahead into this.
        keys.add("c-t", filter=self._offers_queue)(self._interrupt)
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline(copy_margin=False))
        keys.add("escape")(self._leave)
        for character in map(chr, range(ord(" "), ord("~") + 1)):
            keys.add(character)(self._type)
        return keys

    def _note_a_key(self) -> None:
        self._last_key_at = time.monotonic()
        self._first_key_at = min(self._first_key_at, self._last_key_at)

    def _may_be_a_slip(self) -> bool:
        now = time.monotonic()
        began_at_once = self._first_key_at - self._opened_at < REACTION_SECONDS
        is_blind = self._began_unseen or (began_at_once and now - self._first_key_at > BURST_SECONDS)
        return is_blind and now - self._last_key_at < SAME_TYPING_SECONDS

    def _send(self, event: KeyPressEvent) -> None:
        if self._may_be_a_slip():
            self._help = _CONFIRM
            self._note_a_key()
        elif event.current_buffer.text.strip():
            event.current_buffer.validate_and_handle()

    def _interrupt(self, event: KeyPressEvent) -> None:
        if event.current_buffer.text.strip():
            self.interrupts = True
            event.current_buffer.validate_and_handle()

    def _type(self, event: KeyPressEvent) -> None:
        """An option's number fills the option in. If the typing goes straight on, it was only a number."""
        buffer = event.current_buffer
        number, self._filled_by = self._filled_by, ""
        if number and buffer.text == self._options[number] and not buffer.document.text_after_cursor:
            buffer.text, buffer.cursor_position = number, len(number)
        elif buffer.text:
            number = ""
        buffer.insert_text(event.data)
        if buffer.text == number + event.data and buffer.text in self._options:
            self._filled_by = buffer.text
            buffer.text = self._options[self._filled_by]
            buffer.cursor_position = len(buffer.text)
