"""Measure, cut and wrap text by the columns that it takes on a terminal. The text may hold our styles."""

import re
from collections.abc import Iterator

_STYLE = re.compile(r"(\x1b\[[\d;]+m)")
# Loading wcwidth costs as much as the rest of the follower, so it is asked only about other characters than
# these: Latin, Greek and Cyrillic letters, punctuation, arrows, and the signs that we draw with.
_MAYBE_NOT_ONE_COLUMN = re.compile(
    "[^\x00-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027€\u2190-\u22ff\u2500-\u25fc✓✗]"
)
_LIST_MARKER = re.compile(r" {0,8}(?:[-*+] |\d{1,2}[.)] )?")


def columns(text: str) -> int:
    """Return how many columns one line of text takes."""
    if "\x1b" in text:
        text = _STYLE.sub("", text)
    if _is_narrow(text):
        return len(text)
    from wcwidth import width

    return width(text)


def start_of(line: str, room: int) -> str:
    """Return as much of an unstyled `line` as fits in `room` columns."""
    return line[:room] if _is_narrow(line) else next(_slices(line, room, room))


def wrap(line: str, room: int) -> list[str]:
    """Break `line` between words into rows of at most `room` columns, each of which ends its own styles.

    `wcwidth.wrap` would not do: it takes seconds over a long word, or a long line in a script with no spaces.
    """
    if len(line) * 2 <= room or columns(line) <= room:
        return [line]
    # The later rows of a list item line up under its text.
    marker = _LIST_MARKER.match(line)
    indent = marker.end() if marker and marker.end() * 2 <= room else 0
    if "\x1b" not in line and _is_narrow(line):
        return _wrap_by_length(line, room, indent)
    rows, row, used, gap = [], line[:indent], indent, ""
    for word in line[indent:].split(" "):
        width = len(word) if word.isascii() and "\x1b" not in word else columns(word)
        if used + len(gap) + width <= room:
            row += gap + word
            used += len(gap) + width
        elif width <= room - indent and (width <= len(word) or width < 10):
            rows.append(row)
            row, used = " " * indent + word, indent + width
        else:  # The word is longer than a row, or is a run of text in a script that has no spaces.
            first, *others = _slices(word, room - used - len(gap), room - indent)
            if columns(first) or not others:
                row += gap + first
            else:  # Only a style or a joiner would fit, and the gap before it might not.
                others[0] = first + others[0]
            for piece in others:
                rows += [row] if row else []
                row = " " * indent + piece
            used = columns(row)
        gap = " "
    rows.append(row)
    if "\x1b" not in line:
        return rows
    from wcwidth import propagate_sgr

    # A style that ran on would colour the margin or the next cell, and a pager would drop it.
    return propagate_sgr(rows)


def fold(line: str, room: int) -> list[str]:
    """Break a line of code or of output, in which every space counts, at the last column of each row."""
    return [line] if columns(line) <= room else list(_slices(line, room, room))


def _wrap_by_length(line: str, room: int, indent: int) -> list[str]:
    """Most lines have one character in each column, and their breaks can be found without measuring words."""
    rows, margin, start = [], line[:indent], indent
    while len(line) > (end := start + room - indent):
        space = line.rfind(" ", start + 1, end + 1)
        rows.append(margin + line[start : end if space < 0 else space])
        margin, start = " " * indent, end if space < 0 else space + 1
    return [*rows, margin + line[start:]]


def _slices(text: str, first_room: int, room: int) -> Iterator[str]:
    """Cut `text` anywhere but inside a style or a character, to `first_room` columns and then to `room`."""
    piece, left = "", first_room
    for unit, width in _units(text):
        if width and width > left:
            yield piece
            piece, left = "", room
        piece += unit
        left -= width
    yield piece


def _is_narrow(text: str) -> bool:
    return text.isascii() or not _MAYBE_NOT_ONE_COLUMN.search(text)


def _units(text: str) -> Iterator[tuple[str, int]]:
    """Yield each style and each character as a reader sees it, such as a whole flag, with its columns."""
    for index, part in enumerate(_STYLE.split(text)):
        if index % 2:
            yield part, 0
        elif _is_narrow(part):
            yield from ((character, 1) for character in part)
        else:
            from wcwidth import iter_graphemes, width

            yield from ((grapheme, width(grapheme)) for grapheme in iter_graphemes(part))
