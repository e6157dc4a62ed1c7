"""Find why a command failed, among the warnings, usage texts and stack traces on its stderr."""

import re

from mw_herdr_client.text import printable

from ..streams.errors import error_sentence

_MOST_LINES = 400
_LONGEST_LINE = 4000

_NO_REASON = r"""(?ix)
      \W*+$ | \s++at\s | Traceback\s | Node\.js\sv\d                   # Blank, or part of a stack trace
    | \W*+(?:\S+Z\s+)? (?:\w*warning|warn|info|debug|note|tip|hint)\b | \(node:\d+\) | \(Use\s`node
    | (?:for\smore\sinformation|try\s\S+.*--help|run\s.*--help|see\s.*--help)
    | \s+--?\w | .*\[(?:boolean|string|array|number)\]               # A flag in a usage text
    | npm\s(?:notice|warn|error\sA\scomplete\slog)
    | reading\s.*from\sstdin | yolo\smode\sis | .*falling\sback\sto | loaded\scached  # Said on every run
"""
# A usage text lists flags and commands, and the reason comes before it or on an unindented line after it.
_USAGE = r"(?i)usage:|(?:options|commands|positionals):$"
_ERROR_LABEL = r"(?i)(?:^|\W)(?:\w*error|\w*exception|fatal|panic(?:ked)?)(?:\[\w+\])?(?::| at )"
_ERROR_WORD = r"""(?ix)
    \b(?:error|fail(?:ed|ure)?|cannot|can't|could\snot|unable|denied|invalid|unknown|missing|refused|required
      |not\s\w+|no\s\w+|unauthorized|expired|exceeded)\b
"""
# A build tool's last line only repeats that a step failed, as in `make: *** [test] Error 1`.
_ECHO = r"g?make\S*: \*\*\* \[|error Command failed|npm (?:error|ERR!) (?:code|path|command|Lifecycle)"
# Codex breaks its line after `Error loading config.toml:`, and again before "in `model`".
_CONTINUED = r"(?im)(^error\b[^\n]{0,200}:)\r?\n\s*+|\r?\n(?=in `)"
_LOG_PREFIX = r"^(?:\d{4}-\d\d-\d\dT\S+\s+)?(?:ERROR\s+[\w:]+:\s+|(?i:error|fatal):\s+)?"


def most_telling_line(stderr: str) -> str:
    """The most specific line, or an empty string if none could be a reason."""
    raw_lines = re.sub(_CONTINUED, r"\1 ", stderr).split("\n")[-_MOST_LINES:]
    lines = [printable(line.rstrip("\r").rpartition("\r")[2][:_LONGEST_LINE]).rstrip() for line in raw_lines]
    usage = next((index for index, line in enumerate(lines) if re.match(_USAGE, line)), None)
    if usage is not None:
        before, after = lines[:usage], lines[usage:]
        lines = [line for line in before if re.search(_ERROR_WORD, line)]
        lines += [line for line in after if line[:1].strip() and re.search(_ERROR_LABEL, line)]
    lines = [line for line in lines if not re.match(_NO_REASON, line)]
    return error_sentence(re.sub(_LOG_PREFIX, "", max(reversed(lines), key=_weight, default="").strip()))


def _weight(line: str) -> tuple[bool, bool, bool]:
    """Of the lines that weigh the same, the last is taken."""
    says_error = re.search(_ERROR_WORD, line) is not None and not re.match(_ECHO, line)
    return re.search(_ERROR_LABEL, line) is not None, says_error, not line[0].isspace()
