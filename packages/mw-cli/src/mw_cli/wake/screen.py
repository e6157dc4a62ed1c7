"""Read a pane's screen so that what was typed can be told from what is only shown faintly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

# Behind an open dialog, OpenCode darkens every colour to at most this level out of 255.
_DARKENED = 105
# A half block and a rule are not text. They draw the edge of an input box, often in a dark colour.
_TEXT = re.compile(r"[^▀─\n]")
_STYLE_CHANGE = re.compile(r"\x1b\[([0-9;:]*)m")


@dataclass(frozen=True)
class _Style:
    """`ink` and `paper` are the strongest of a colour's red, green and blue, or 255 if it is not given so."""

    dim: bool = False
    inverse: bool = False
    ink: int = 255
    paper: int = 255

    @property
    def faint(self) -> bool:
        return self.dim or max(self.ink, self.paper) <= _DARKENED


def legible_lines(screen: str) -> list[str]:
    """The lines of a screen that herdr gave with its colours, where all faint text is made blank."""
    runs = list(_runs(screen))
    pieces = []
    for (text, style), (_, following) in zip(runs, [*runs[1:], ("", _Style())], strict=False):
        # An agent that draws its own cursor puts it on the first letter of the placeholder.
        is_cursor_on_faint_text = style.inverse and len(text) == 1 and following.faint
        pieces.append(_TEXT.sub(" ", text) if style.faint or is_cursor_on_faint_text else text)
    return [line.rstrip() for line in "".join(pieces).rstrip().split("\n")]


def _runs(screen: str) -> Iterator[tuple[str, _Style]]:
    """Each stretch of text, with the style that it is drawn in."""
    style = _Style()
    for index, piece in enumerate(_STYLE_CHANGE.split(screen)):
        if index % 2:
            style = _restyled(style, [int(code or 0) for code in re.split("[;:]", piece)])
        elif piece:
            yield piece, style


def _restyled(style: _Style, codes: list[int]) -> _Style:
    """herdr resets the style before each stretch of text, and then sets one attribute at a time."""
    match codes:
        case [0]:
            return _Style()
        case [2]:
            return replace(style, dim=True)
        case [7]:
            return replace(style, inverse=True)
        case [38, 2, red, green, blue]:
            return replace(style, ink=max(red, green, blue))
        case [48, 2, red, green, blue]:
            return replace(style, paper=max(red, green, blue))
    return style
