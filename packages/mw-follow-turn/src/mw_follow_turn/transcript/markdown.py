"""Just enough Markdown to make an agent's prose easy on the eye."""

import re

from .look import Look, paint

_HEADING = re.compile(r"#{1,6} +")
_INLINE = re.compile(r"`([^`]++)`|\*\*([^*\s][^*]*+)\*\*")


def styled(text: str, look: Look) -> str:
    """Without colour the marks carry the meaning, so they stay."""
    if not look.colour:
        return text

    def inline(found: re.Match[str]) -> str:
        return paint(look.cyan, found[1]) if found[1] else paint(look.bold, found[2])

    lines, in_code = [], False
    for line in text.split("\n"):
        if line.lstrip().startswith("```"):
            in_code = not in_code
            lines.append(paint(look.dim, line))
        elif in_code:
            lines.append(paint(look.cyan, line))
        elif heading := _HEADING.match(line):
            lines.append(paint(look.bold, line[heading.end() :]))
        else:
            lines.append(_INLINE.sub(inline, line))
    return "\n".join(lines)
