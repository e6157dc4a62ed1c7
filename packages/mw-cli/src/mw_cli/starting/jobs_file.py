"""Find the jobs in a file's text, and a name for each."""

import re
import textwrap
import unicodedata
from collections.abc import Container, Iterator
from itertools import count
from typing import NamedTuple

from markdown_it import MarkdownIt

from mw_herdr_client import scrub

NAME_WORDS = 4
NAME_CHARACTERS = 26

_FRONT_MATTER = r"(?s)\A---\n\w+:.*?\n---\n"
_COMMENT = r"(?ms)^<!--.*?-->"
# A word processor makes these of a list's dashes.
_DRAWN_BULLET = r"(?m)^([ \t]*)[•◦▪‣●·\u2013\u2014][ \t]+"
_LEAD = r"(?m)^[^\S\n]*(?:(?:[-*+•◦▪‣●·\u2013\u2014]|\d+[.)])[^\S\n]+)?(?:\[[^]\n]{1,3}\])?"
_BULLET = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]*"
_OPEN_BOX = r"^(?:\[ ?\]|☐)(?:\s+|$)"
_DONE = r"\[ ?[xX✓✔-] ?\](?:\s|$)|[✅☑✓✔]|~~.*~~$"
_NO_PROSE = r"#{1,6}(?:\s|$)|[-=*_ ]*$|</?\w+>"
_FILLERS = {"a", "an", "the", "to", "of", "for", "in", "on", "and"}


class Listing(NamedTuple):
    jobs: list[str]
    prose: list[int]
    """The numbers of the lines that have words, and are neither in an item nor a heading."""


def jobs_in(text: str) -> Listing:
    """A job is a top-level item of a list, or in a file without a list, a line. It may raise `ValueError`."""
    text = re.sub(r"\r\n?", "\n", text)
    # A list that was copied from a web page has no-break spaces around its bullets.
    text = re.sub(_LEAD, lambda lead: re.sub(r"[^\S\t]", " ", lead[0]), text)
    for aside in (_FRONT_MATTER, _COMMENT):
        text = re.sub(aside, lambda found: "\n" * found[0].count("\n"), text)
    lines = list(_with_code_kept_in_its_item(text.split("\n")))
    # Without indented code blocks, a list that is indented as a whole is still a list.
    parser = MarkdownIt().disable(["code", "html_block", "inline"])
    tokens = parser.parse(re.sub(_DRAWN_BULLET, r"\1- ", "\n".join(lines)))
    items = [
        token.map for token in tokens if token.type == "list_item_open" and token.level == 1 and token.map
    ]
    spans = list(_with_what_is_indented(items, lines))
    taken = {at for span in spans for at in span} | {
        at - 1 for at, line in enumerate(lines) if re.fullmatch(r"=+\s*", line)
    }
    rest = [at for at, line in enumerate(lines) if at not in taken and not re.match(_NO_PROSE, line.strip())]
    if spans:
        return Listing(
            list(filter(None, (_job_of(lines[span.start : span.stop]) for span in spans))),
            [at + 1 for at in rest],
        )
    return Listing(list(filter(None, (_unless_done(lines[at]) for at in rest))), [])


def _with_code_kept_in_its_item(lines: list[str]) -> Iterator[str]:
    """In Markdown a pasted line that is not indented ends the item, and its fence then swallows the rest."""
    fence, indent, opened_in = "", "", 0
    for number, line in enumerate(lines, 1):
        yield line if not fence or line.startswith(indent) or not line.strip() else indent + line
        if fence:
            fence = "" if re.fullmatch(rf"\s*{fence}+\s*", line) else fence
        elif opening := re.match(r"([ \t]*)(`{3,}(?!.*`)|~{3,})", line):
            (indent, fence), opened_in = opening.groups(), number
    if fence:
        raise ValueError(f"the code block that begins in line {opened_in} never ends")


def name_for(job: str, taken: Container[str]) -> str:
    """A name goes to herdr and into a branch's name, so it is made from the scrubbed text."""
    letters = (
        unicodedata.normalize("NFKD", scrub(job.partition("\n")[0][:1000]))
        .encode("ascii", "ignore")
        .decode()
        .lower()
    )
    letters = re.sub(r"'|\[(?:path|token)\]", "", letters)
    words = [word for word in re.findall("[a-z0-9]+", letters) if word not in _FILLERS]
    stem = next(iter(textwrap.wrap(" ".join(words[:NAME_WORDS]), NAME_CHARACTERS)), "job").replace(" ", "-")
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)


def _with_what_is_indented(items: list[list[int]], lines: list[str]) -> Iterator[range]:
    """Markdown ends the item `1. Fix` at a line that is indented by only two spaces, but people do not."""
    taken_up_to = 0
    for start, end in items:
        if start >= taken_up_to:
            taken_up_to, depth = end, _indentation(lines[start]) + 1
            while taken_up_to < len(lines) and _is_under(lines[taken_up_to], depth):
                taken_up_to += 1
            yield range(start, taken_up_to)


def _is_under(line: str, depth: int) -> bool:
    return not line.strip() or _indentation(line) > depth


def _indentation(line: str) -> int:
    return len(line := line.expandtabs(4)) - len(line.lstrip())


def _job_of(lines: list[str]) -> str:
    first = re.sub(f"^{_BULLET}", "", re.sub(_DRAWN_BULLET, "- ", lines[0]))
    rest = textwrap.dedent("\n".join(lines[1:]))
    return "" if re.match(_DONE, first.strip()) else f"{_unless_done(first)}\n{rest}".strip()


def _unless_done(line: str) -> str:
    return "" if re.match(_DONE, line.strip()) else re.sub(_OPEN_BOX, "", line.strip())
