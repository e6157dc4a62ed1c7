"""Turn a captured screen into an SVG that needs no other file."""

import io

from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from rich.text import Text

# These are the colours of Catppuccin Mocha, which is herdr's default theme.
_BACKGROUND, _FOREGROUND = "1e1e2e", "cdd6f4"
_ANSI = ("45475a", "f38ba8", "a6e3a1", "f9e2af", "89b4fa", "f5c2e7", "94e2d5", "bac2de")

# Rich's own template fetches a font from the web.
_TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font-family: "DejaVu Sans Mono", Menlo, monospace; font-size: {char_height}px; }}
.{unique_id}-title {{ font-family: sans-serif; font-size: 18px; font-weight: bold; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def as_svg(screen: str, columns: int) -> str:
    console = Console(file=io.StringIO(), width=columns, record=True, color_system="truecolor")
    text = Text.from_ansi(screen.removesuffix("\n"))
    # A row's second line is both grey and faint, and Rich would fade that until it could not be read.
    for start, end, style in list(text.spans):
        if isinstance(style, Style) and style.dim and style.color and not style.color.is_default:
            text.stylize("not dim", start, end)
    console.print(text, no_wrap=True, overflow="crop")
    theme = TerminalTheme(_rgb(_BACKGROUND), _rgb(_FOREGROUND), list(map(_rgb, _ANSI)))
    return console.export_svg(title="herdr", theme=theme, code_format=_TEMPLATE, unique_id="herdr")


def _rgb(digits: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(digits)
    return red, green, blue
