"""Say in a few words why a setup or a check has failed."""

import re

from mw_agents.verdict import most_telling_line
from mw_herdr_client.text import printable

# Test runners end on a mere count, or on `FAIL`.
_FAILING_TEST = r"""(?mx) ^ [ ]*+ (?:
      (?:FAILED|ERROR)[ ] (\S+\.py (?: ::.+ | [ ]-[ ].+ )? ) $  # pytest
    | ---[ ]FAIL:[ ] (\S+)                                # Go
    | (\S+\.go:\d+:\d+:[ ].+)                             # Go's compiler
    | test[ ] (.+) [ ]\.\.\.[ ]FAILED                     # Cargo
    | (?:FAIL|ERROR):[ ] (test\w*) [ ]\(                  # unittest
    | FAIL[ ]++ (\S++) .*+\n [ ]++ ●[ ]Test[ ]suite        # Jest, if a file cannot be loaded
    | (?<=[ ][ ]) ●[ ] (?!Console$) (.+)                  # Jest
    | FAIL[ ]++ (\S+[ ]>[ ].+)                            # Vitest
    | not[ ]ok[ ]\d+[ ]-[ ] ([^#\n]+) $                   # Node's own runner, and others that write TAP
    | \d+[ ]failing \s++ 1\)[ ] ((?:.+\n){0,8}?.+) : $    # Mocha
)"""


def failure_line(output: bytes) -> str:
    """It is the name of the first test that failed, if that can be told."""
    text = output.decode(errors="replace")
    found = re.search(_FAILING_TEST, "\n".join(map(printable, text.splitlines())))
    return " ".join(found[found.lastindex or 0].split()) if found else most_telling_line(text)
