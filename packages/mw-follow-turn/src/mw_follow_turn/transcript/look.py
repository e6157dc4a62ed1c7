"""Colour and width, which are what differs between a terminal and a file."""

import os

from .columns import columns, start_of, wrap

Style = tuple[str, str]

# The pane sets this to its width for a command whose output goes to a pager, and so to a terminal after all.
PAGER_COLUMNS = "MW_HERDR_PAGER_COLUMNS"
# In a file, a line is shortened as if rows were this long.
FILE_ROW_CHARACTERS = 200
# One wide character has to fit, however little room there is.
NARROWEST = 2


class Look:
    """With a `width` of 0, lines are left whole. Each style is a pair of texts, to start it and to end it."""

    def __init__(self, *, colour: bool = False, width: int = 0) -> None:
        def style(start: int, end: int) -> Style:
            return (f"\x1b[{start}m", f"\x1b[{end}m") if colour else ("", "")

        self.colour = colour
        self.width = width
        self.bold, self.dim = style(1, 22), style(2, 22)
        self.italic, self.underlined, self.struck = style(3, 23), style(4, 24), style(9, 29)
        # These are the terminal's own colours, so they follow its theme, whether dark or light.
        self.red, self.green, self.yellow, self.cyan = (style(code, 39) for code in (31, 32, 33, 36))

    @classmethod
    def of(cls, descriptor: int) -> "Look":
        """Return the look that suits what `descriptor` writes to."""
        if os.isatty(descriptor):
            width = os.get_terminal_size(descriptor).columns
        elif os.environ.get(PAGER_COLUMNS, "").isdecimal():
            width = int(os.environ[PAGER_COLUMNS])
        else:
            return cls()
        return cls(colour=not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb", width=width)

    def hang(self, first: str, rest: str, text: str, style: Style = ("", "")) -> str:
        """Break `text` between words, and put `first` before its first row and `rest` before the others.

        `rest` is plain spaces, as wide as `first`.
        """
        start, end = style
        if self.width:
            room = max(self.width - len(rest), NARROWEST)
            rows = [row for line in text.expandtabs(4).split("\n") for row in wrap(line, room)]
        elif "\n" in text:
            rows = text.split("\n")
        else:
            return f"{first}{start}{text}{end}\n"
        others = [f"{rest}{start}{row}{end}\n" if row else "\n" for row in rows[1:]]
        return f"{first}{start}{rows[0]}{end}\n{''.join(others)}"

    def clip(self, line: str, used: int, rows: int = 1) -> str:
        """Return the start of `line` that fits in `rows` rows, of which `used` columns each are taken."""
        if not self.width:
            limit = FILE_ROW_CHARACTERS * rows
            return line if len(line) <= limit else f"{line[: limit - 1]}…"
        room = max(self.width - used, NARROWEST) * rows
        line = line[: room * 8].expandtabs(4)
        if (len(line) if line.isascii() else columns(line)) <= room:
            return line
        start = start_of(line, room - 1)
        # Prose that runs over several rows reads better when it stops between words.
        return f"{start.rpartition(' ')[0] if rows > 1 and ' ' in start[-20:] else start}…"


def paint(style: Style, text: str) -> str:
    return f"{style[0]}{text}{style[1]}"
