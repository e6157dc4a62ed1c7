"""Colour and width: what differs between a terminal and a file."""

import os
import re
import unicodedata
from collections.abc import Iterator

_STYLE = re.compile(r"\x1b\[\d+m")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_NARROWEST = 20


class Look:
    """With a `width` of 0, lines are left whole. Each style is a pair of texts, to start it and to end it."""

    def __init__(self, *, colour: bool = False, width: int = 0) -> None:
        def style(start: int, end: int) -> tuple[str, str]:
            return (f"\x1b[{start}m", f"\x1b[{end}m") if colour else ("", "")

        self.colour = colour
        self.width = width
        self.bold, self.dim = style(1, 22), style(2, 22)
        self.red, self.green, self.yellow, self.cyan = (style(code, 39) for code in (31, 32, 33, 36))

    @classmethod
    def of(cls, descriptor: int) -> "Look":
        if not os.isatty(descriptor):
            return cls()
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(colour=colour, width=os.get_terminal_size(descriptor).columns)

    def hang(self, first: str, rest: str, text: str) -> str:
        """Lines of `text` broken between words, the first after `first` and the others after `rest`."""
        if self.width:
            room = max(self.width - _columns(rest), _NARROWEST)
            text = "\n".join([part for line in text.split("\n") for part in _wrap(line.expandtabs(4), room)])
        if "\n" not in text:
            return f"{first}{text}\n"
        head, *lines = text.split("\n")
        return f"{first}{head}\n" + "".join([f"{rest}{line}\n" if line else "\n" for line in lines])

    def clip(self, line: str, used: int, rows: int = 1) -> str:
        """The start of `line` that fits in `rows` rows, of which `used` columns each are taken."""
        if not self.width:
            return line if len(line) <= 200 * rows else f"{line[: 200 * rows - 1]}…"
        room = max(self.width - used, _NARROWEST) * rows
        line = line[: room * 2].expandtabs(4)
        if _columns(line) <= room:
            return line
        start = next(_slices(line, room - 1))
        # Prose that runs over several rows reads better when it stops between words.
        return f"{start.rpartition(' ')[0] if rows > 1 and ' ' in start[-20:] else start}…"


def paint(style: tuple[str, str], text: str) -> str:
    return f"{style[0]}{text}{style[1]}"


def _columns(text: str) -> int:
    if "\x1b" in text:
        text = _STYLE.sub("", text)
    if text.isascii():
        return len(text)
    others = _NOT_ASCII.findall(text)
    return len(text) - len(others) + sum(map(_character_columns, others))


def _character_columns(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _wrap(line: str, room: int) -> Iterator[str]:
    if _columns(line) <= room:
        yield line
        return
    # A list item's later rows line up under its text.
    marker = re.match(r" {0,8}(?:[-*+] |\d{1,2}[.)] )?", line)
    indent = marker.end() if marker else 0
    row, used = line[:indent], indent
    gap = ""
    for word in line[indent:].split(" "):
        for piece in _slices(word, room - indent):
            columns = _columns(piece)
            if used + len(gap) + columns > room:
                yield row
                row, used, gap = " " * indent, indent, ""
            row += gap + piece
            used += len(gap) + columns
            gap = ""
        gap = " "
    yield row


def _slices(word: str, room: int) -> Iterator[str]:
    """`word` in pieces of at most `room` columns, never cut inside a style."""
    if len(word) * 2 <= room or _columns(word) <= room:
        yield word
        return
    start = used = 0
    for unit in re.finditer(r"\x1b\[\d+m|.", word):
        columns = _columns(unit[0])
        if used + columns > room:
            yield word[start : unit.start()]
            start, used = unit.start(), 0
        used += columns
    yield word[start:]
