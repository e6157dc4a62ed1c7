"""Find the jobs in a file's text, and a name for each."""

import re
import textwrap
import unicodedata
from collections.abc import Container, Iterator
from itertools import count

from markdown_it import MarkdownIt

from mw_herdr_client import scrub

NAME_WORDS = 4
NAME_CHARACTERS = 26

_FRONT_MATTER = r"(?s)\A---\n\w+:.*?\n---\n"
# A word processor makes these of a list's dashes.
_DRAWN_BULLET = r"(?m)^([ \t]*)[•◦▪‣●·\u2013\u2014][ \t]+"
_MARKER = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]*(?:\[(?P<tick>[ xX])\](?:[ \t]+|$))?"
_HEADING = r"#{1,6}(?:\s|$)"
_FILLERS = {"a", "an", "the", "to", "of", "for", "in", "on", "and", "path", "token"}


def jobs_in(text: str) -> list[str]:
    """A job is a top-level item of a list, or in a file without a list, a line."""
    text = re.sub(_FRONT_MATTER, "", re.sub(r"\r\n?", "\n", text))
    lines = text.split("\n")
    # Without indented code blocks, a list that is indented as a whole is still a list.
    tokens = MarkdownIt().disable(["code", "inline"]).parse(re.sub(_DRAWN_BULLET, r"\1- ", text))
    items = [
        token.map for token in tokens if token.type == "list_item_open" and token.level == 1 and token.map
    ]
    if items:
        return list(filter(None, map(_job_of, _with_what_is_indented(items, lines))))
    return [line for line in map(str.strip, lines) if line and not re.match(_HEADING, line)]


def name_for(job: str, taken: Container[str]) -> str:
    """A name goes to herdr and into a branch's name, so it is made from the scrubbed text."""
    letters = (
        unicodedata.normalize("NFKD", scrub(job.partition("\n")[0][:1000]))
        .encode("ascii", "ignore")
        .decode()
        .lower()
    )
    words = [word for word in re.findall("[a-z0-9]+", letters.replace("'", "")) if word not in _FILLERS]
    stem = next(iter(textwrap.wrap(" ".join(words[:NAME_WORDS]), NAME_CHARACTERS)), "job").replace(" ", "-")
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)


def _with_what_is_indented(items: list[list[int]], lines: list[str]) -> Iterator[list[str]]:
    """Markdown ends the item `1. Fix` at a line that is indented by only two spaces, but people do not."""
    taken_up_to = 0
    for start, end in items:
        if start >= taken_up_to:
            taken_up_to, depth = end, _indentation(lines[start]) + 1
            while taken_up_to < len(lines) and _is_under(lines[taken_up_to], depth):
                taken_up_to += 1
            yield lines[start:taken_up_to]


def _is_under(line: str, depth: int) -> bool:
    return not line.strip() or _indentation(line) > depth


def _indentation(line: str) -> int:
    return len(line := line.expandtabs(4)) - len(line.lstrip())


def _job_of(lines: list[str]) -> str:
    """It is empty for an item that is ticked."""
    first = re.sub(_DRAWN_BULLET, "- ", lines[0])
    marker = re.match(_MARKER, first)
    if not marker or marker["tick"] in ("x", "X"):
        return ""
    rest = textwrap.dedent("\n".join(lines[1:]))
    return f"{first[marker.end() :].rstrip()}\n{rest}".strip()
