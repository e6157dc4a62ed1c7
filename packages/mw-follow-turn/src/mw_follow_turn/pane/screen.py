"""The terminal of a pane: its modes, the text that scrolls, and the footer that stays below that text."""

import contextlib
import os
import termios

from mw_herdr_client.program import write_all

KEYBOARD, DISPLAY = 0, 1

_CLEAR_SCREEN_AND_SCROLLBACK = "\x1b[H\x1b[2J\x1b[3J"
_ERASE_FOOTER = "\r\x1b[K\x1b[A"
_HIDE_CURSOR, _SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"
_MARK_PASTES, _UNMARK_PASTES = "\x1b[?2004h", "\x1b[?2004l"
# A program that crashed may have left its own screen, its styles, and mouse, focus or key reports on.
_UNDO_A_PROGRAMS_MODES = "\x1b[?1049l\x1b[0m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[<9u"


def write(text: str) -> None:
    write_all(DISPLAY, text.encode(errors="replace"))


class Screen:
    """It is no full-screen program, so scrollback, selection and search remain the terminal's own."""

    def __init__(self) -> None:
        self.has_keyboard = os.isatty(KEYBOARD)
        self._settings_found = termios.tcgetattr(KEYBOARD) if self.has_keyboard else None
        self._footer = ""
        self._is_blank = True
        self._text_kept_back: list[str] | None = None

    @property
    def width(self) -> int:
        return os.get_terminal_size(DISPLAY).columns

    @property
    def is_lent(self) -> bool:
        return self._text_kept_back is not None

    def take(self, *, after_a_crash: bool = False) -> None:
        """Read keys one by one and unseen, and show the text that came while the terminal was lent."""
        if self._settings_found:
            inputs, outputs, controls, local, *speeds, characters = self._settings_found
            inputs &= ~(termios.IXON | termios.ICRNL)
            # Ctrl-C would take the row with it. On macOS, IEXTEN lets Ctrl-O and Ctrl-Y stop the output.
            local &= ~(termios.ECHO | termios.ISIG | termios.ICANON | termios.IEXTEN)
            characters = list(characters)
            characters[termios.VMIN], characters[termios.VTIME] = 1, 0
            termios.tcsetattr(
                KEYBOARD, termios.TCSANOW, [inputs, outputs, controls, local, *speeds, characters]
            )
        kept_back, self._text_kept_back = self._text_kept_back or [], None
        write((_UNDO_A_PROGRAMS_MODES if after_a_crash else "") + _HIDE_CURSOR + _MARK_PASTES)
        write("".join(kept_back))

    def lend(self, *, keep_keys_unseen: bool) -> None:
        """Give the terminal to another program, until `take`."""
        write(self._without_footer() + _SHOW_CURSOR + ("\n" if keep_keys_unseen else _UNMARK_PASTES))
        if not keep_keys_unseen:
            self._restore_settings()
        self._text_kept_back = []

    def leave(self) -> None:
        """Put the terminal back as it was found. A signal's handler calls this, so it never waits."""
        with contextlib.suppress(OSError, termios.error):  # The terminal may have gone.
            self._restore_settings()
        with contextlib.suppress(OSError):
            was_blocking = os.get_blocking(DISPLAY)
            os.set_blocking(DISPLAY, False)
            try:
                os.write(DISPLAY, (self._without_footer() + _SHOW_CURSOR + _UNMARK_PASTES).encode())
            finally:
                os.set_blocking(DISPLAY, was_blocking)

    def clear(self) -> None:
        if not self._is_blank:
            write(_CLEAR_SCREEN_AND_SCROLLBACK)
        self._footer, self._is_blank = "", True

    def add(self, text: str) -> None:
        """Add whole lines to the text. The footer is gone until it is next shown."""
        if self._text_kept_back is not None:
            self._text_kept_back += [text] if text else []
        elif text:
            self._is_blank = False
            write(self._without_footer() + text)

    def show_footer(self, footer: str) -> None:
        """`footer` must be narrower than the terminal, or it could not be erased as one line."""
        if footer != self._footer and not self.is_lent:
            previous, self._footer = self._footer, footer
            write(f"\r{footer}\x1b[K" if previous else f"\n{footer}")

    def _without_footer(self) -> str:
        footer, self._footer = self._footer, ""
        return _ERASE_FOOTER if footer else ""

    def _restore_settings(self) -> None:
        if self._settings_found:
            termios.tcsetattr(KEYBOARD, termios.TCSANOW, self._settings_found)
