"""Take a denied command apart as the agents do, so that rules can allow it and nothing else."""

import re
from itertools import pairwise

_QUOTED = r"""'[^']*+' | "(?:[^"\\]|\\.)*+" | \\."""
# One command of a list or a pipeline. The `&` of `2>&1` does not end it.
_SIMPLE_COMMAND = rf"(?sx) (?: {_QUOTED} | \$\([^()]*+\) | [<>]& | &> | [^;&|\n] )++"
_WORD = rf"(?sx) >>? | (?: {_QUOTED} | [^\s>] )++"
_LONGEST_COMMAND = 4000


def simple_commands(command: str) -> list[str]:
    """The agents want a rule for each of these. A script, or a command with a here-document, gives none."""
    if len(command) > _LONGEST_COMMAND or "<<" in re.sub(_QUOTED, "", command, flags=re.VERBOSE):
        return []
    return [part.strip() for part in re.findall(_SIMPLE_COMMAND, command) if part.strip()]


def is_redirected(command: str) -> bool:
    return re.search("[<>]", re.sub(_QUOTED, "", command, flags=re.VERBOSE)) is not None


def written_files(command: str, writers: tuple[str, ...] = ()) -> list[str]:
    """The files that a simple command redirects to, or all its operands if it is one of `writers`."""
    words = re.findall(_WORD, command)
    files = [
        word.strip("'\"")
        for before, word in pairwise(words)
        if before in (">", ">>") or (words[0] in writers and word[0] not in "->")
    ]
    return [file for file in files if file and not file.startswith(("&", "/dev/"))]


def path_pattern(path: str) -> str:
    """A path as Claude's and Qwen's rules take it, where `//` is the root and `[id]` would be a pattern."""
    path = re.sub(r"[][*?()]", r"\\\g<0>", path.removeprefix("./"))
    return f"/{path}" if path.startswith("/") else path if path.startswith("~/") else f"./{path}"
