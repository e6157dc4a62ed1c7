"""Draw an agent's Markdown for a terminal. markdown-it-py parses it, and is loaded when first needed."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .cleaning import clean
from .columns import columns, wrap
from .look import NARROWEST, Look, Style, paint
from .tables import table_rows

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# The parser takes seconds over a longer text, and drops whatever is nested deeper. A text beyond either limit
# is shown as plain Markdown.
MAX_CHARACTERS = 64 * 1024
MAX_NESTING = 30
# With less room than this, nested lists and quotes are no longer indented.
NARROWEST_INDENTED = 8
RULE_COLUMNS = 40

_ANY_MARK = re.compile(r"[*`|\[<\\&]|~~|(?<!\w)_|^ *(?:[-+#>=]|\d+[.)] )", re.MULTILINE)


def markdown_block(first: str, rest: str, text: str, look: Look) -> str:
    """Like `Look.hang`, for clean Markdown. In a file or a pipe, the text keeps its marks."""
    if not look.width or len(text) > MAX_CHARACTERS or not _ANY_MARK.search(text):
        return look.hang(first, rest, text)
    tokens = parser().parse(text)
    if not tokens or any(token.level >= MAX_NESTING - 2 for token in tokens):
        return look.hang(first, rest, text)
    head, *rows = _Page(tokens, look).blocks(max(look.width - len(rest), NARROWEST)) or [""]
    return f"{first}{head}\n" + "".join([f"{rest}{row}\n" if row else "\n" for row in rows])


@functools.cache
def parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        """A link's address is only ever shown, so it stays as the agent wrote it."""

        def normalizeLink(self, url: str) -> str:  # noqa: N802
            return url

        def normalizeLinkText(self, link: str) -> str:  # noqa: N802
            return link

        def validateLink(self, url: str) -> bool:  # noqa: N802
            return True

    # HTML and definitions of links stay as text, or `List<T>` and `[1]: a note` would vanish.
    options = {"html": False, "maxNesting": MAX_NESTING}
    return Parser("commonmark", options).enable(["table", "strikethrough"]).disable("reference")


class _Page:
    """Reads the parser's tokens once, from first to last. Each method takes those of its own block."""

    def __init__(self, tokens: list[Token], look: Look) -> None:
        self._tokens: Iterator[Token] = iter(tokens)
        self._look = look
        self._styles = {"strong": look.bold, "em": look.italic, "s": look.struck}

    def blocks(self, room: int) -> list[str]:
        """Draw blocks up to the end of the one that holds them, with a blank row where the text had one."""
        rows: list[str] = []
        is_tight = True
        for token in self._tokens:
            if token.nesting < 0:
                break
            if not (is_tight or token.hidden):
                rows.append("")
            is_tight = token.hidden  # The parser hides the paragraphs of a list that has no blank lines.
            rows += self._block(token, room)
        return rows

    def _block(self, token: Token, room: int) -> list[str]:
        match token.type:
            case "paragraph_open":
                return [row for line in self._inline() for row in wrap(line, room)]
            case "heading_open":
                marks = "" if self._look.colour else "#" * int(token.tag[1]) + " "
                return wrap(paint(self._look.bold, marks + " ".join(self._inline())), room)
            case "bullet_list_open" | "ordered_list_open":
                return self._list(token, room)
            case "blockquote_open":
                bar = paint(self._look.dim, "▎ ")
                return self._indented(bar, bar, room)
            case "table_open":
                return self._table(room)
            case "hr":
                return [paint(self._look.dim, "─" * min(room, RULE_COLUMNS))]
            case _:
                return self._code(token, room)

    def _list(self, opening: Token, room: int) -> list[str]:
        rows = []
        number = int(opening.attrs.get("start", 1))
        while next(self._tokens).nesting > 0:
            marker = f"{number}. " if opening.tag == "ol" else "- "
            rows += self._indented(marker, " " * len(marker), room)
            number += 1
        return rows

    def _indented(self, first: str, rest: str, room: int) -> list[str]:
        if room - columns(first) < NARROWEST_INDENTED:
            return [*wrap(first.rstrip(), room), *self.blocks(room)]
        head, *rows = self.blocks(room - columns(first)) or [""]
        return [first + head, *[rest + row if row else rest.rstrip() for row in rows]]

    def _code(self, token: Token, room: int) -> list[str]:
        lines = token.content.expandtabs(4).removesuffix("\n").split("\n")
        # Without colour, only the fences set the code apart from the prose around it.
        if not self._look.colour:
            lines = [f"```{token.info}", *lines, "```"]
        rows = [row for line in lines for row in wrap(line, room)]
        return [paint(self._look.cyan, row) if row else "" for row in rows]

    def _table(self, room: int) -> list[str]:
        cells: list[list[str]] = []
        alignments = []
        for token in self._tokens:
            if token.type == "table_close":
                break
            if token.type == "tr_open":
                cells.append([])
            elif token.type == "th_open":
                alignments.append(str(token.attrs.get("style", "")).removeprefix("text-align:"))
            if token.type in ("th_open", "td_open"):
                cells[-1].append(" ".join(self._inline()))
        return table_rows(cells, alignments, room, self._look)

    def _inline(self) -> list[str]:
        """Take a block's text and its closing token, and return the text's lines."""
        text = self._spans(next(self._tokens).children or [])
        next(self._tokens)
        return text.expandtabs(4).split("\n")

    def _spans(self, tokens: list[Token]) -> str:
        look = self._look
        parts: list[str] = []
        styles: list[Style] = []
        address, label_at = "", 0
        for token in tokens:
            if token.type == "text":
                parts.append(_decoded(token.content))
            elif token.type == "code_inline":
                parts.append(paint(look.cyan if look.colour else ("`", "`"), token.content))
            elif token.type == "link_open":
                address, label_at = str(token.attrs["href"]), len(parts)
            elif token.type == "link_close":
                parts[label_at:] = [self._link("".join(parts[label_at:]), address)]
            elif token.type == "image":
                parts.append(self._link(_decoded(token.content), str(token.attrs["src"])))
            elif token.nesting > 0:
                styles.append(self._style(token))
                parts.append(styles[-1][0])
            elif token.nesting < 0:
                parts.append(styles.pop()[1])
            else:  # Agents mean their line breaks, so a soft one is kept too.
                ends, starts = [end for _, end in styles], [start for start, _ in styles]
                parts += [*ends, "\n", *starts] if look.colour else ["\n"]
        return "".join(parts)

    def _style(self, opening: Token) -> Style:
        """Return the style for an emphasis, or its own marks where there is no colour.

        Two underscores always stay, because an agent more often means `__init__` by them than bold.
        """
        if self._look.colour and opening.markup != "__":
            return self._styles[opening.tag]
        return opening.markup, opening.markup

    def _link(self, label: str, address: str) -> str:
        """The address is shown, so that a label cannot hide where it leads and the terminal can open it."""
        address = _decoded(address)
        shown = paint(self._look.underlined, address)
        return shown if label in ("", address) else f"{label} ({shown})"


def _decoded(text: str) -> str:
    """The parser turns an entity such as `&#13;` into its character, so its text has to be cleaned again."""
    return clean(text).replace("\n", " ")
