"""How each agent's own screen looks when its input box is empty and would take a prompt."""

import itertools
import re
from collections.abc import Callable

_CLAUDE_BOX = re.compile(
    r"""
    ^ ─+ (?: [ ][^@\n]+[ ]─+ )? \n   # The upper rule may name the session. An @ names a subagent in view.
    ❯ \n
    ─+ \n
    (?P<footer> [^❯─]* ) \Z          # A later pointer or rule belongs to a menu or a dialog.
    """,  # noqa: RUF001
    re.VERBOSE | re.MULTILINE,
)
_CLAUDE_BUSY = re.compile(r"\b(esc|enter) to\b|search prompts|for commands", re.IGNORECASE)


def claude(lines: list[str]) -> bool:
    box = _CLAUDE_BOX.search("\n".join(lines) + "\n")
    return box is not None and not _CLAUDE_BUSY.search(box["footer"])


_CODEX_BOX = re.compile(
    r"""
    ^ ─* \n
    › \n
    ─* \n
    [^›─]* for[ ](?:shortcuts|agents) [^›─]* \Z   # A search, a question and a draft each replace these hints.
    """,  # noqa: RUF001
    re.VERBOSE | re.MULTILINE,
)


def codex(lines: list[str]) -> bool:
    return _CODEX_BOX.search("\n".join(lines)) is not None


def opencode(lines: list[str]) -> bool:
    """Its empty box is three blank rows and then its mode, with a bar on their left and an edge below.

    While a dialog is open the box is still there, but faint.
    """
    edges = [(row, edge) for row, line in enumerate(lines) if (edge := re.search("╹▀+", line))]
    if not edges:
        return False
    bottom, edge = edges[-1]
    upwards = (line[edge.start() : edge.end()] for line in reversed(lines[:bottom]))
    box = [row[1:].strip() for row in itertools.takewhile(lambda row: row.startswith("┃"), upwards)][::-1]
    typed, mode = box[:3], box[3:]  # In a narrow pane the mode takes several rows.
    return bool(mode) and all(mode) and not any(typed) and not mode[0].startswith("Shell")


AWAITS_PROMPT: dict[str, Callable[[list[str]], bool]] = {
    "claude": claude,
    "codex": codex,
    "opencode": opencode,
}
