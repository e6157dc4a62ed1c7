"""The messages that we ourselves send to an agent."""

import re
from collections.abc import Sequence

from mw_follow_turn.transcript import clean

_MEND = (
    "Mend the cause. Leave the check as strict as it is: do not weaken, skip or delete a test to make it "
    'pass. If the cause is not in your work, end with the status "blocked" and the reason.'
)


def to_repair(check: str, output: bytes) -> bytes:
    return _encoded(f"The operator's check failed on your work.\n\n{_report(check, output)}\n\n{_MEND}")


def to_fix_check(target: str, check: str, output: bytes) -> bytes:
    opening = (
        f"The branch {target} has been merged into this folder, and the operator's check fails on the result."
    )
    return _encoded(f"{opening}\n\n{_report(check, output)}\n\n{_MEND}")


def to_fix_conflict(target: str, files: Sequence[str]) -> bytes:
    listing = _quoted("\n".join(files))
    return _encoded(
        f"The branch {target} has been merged into this folder, and these files conflict with your work:\n\n"
        f"{listing}\n\nEdit them so that the purpose of both sides is kept, and leave no conflict marker. "
        "Your side of a conflict comes first. "
        "The paths start at the repository's root. Run no git command that changes anything, since we commit."
    )


def _report(check: str, output: bytes) -> str:
    printed = _quoted(output.decode(errors="replace"))
    return f"The command:\n\n{_quoted(check)}\n\nThe end of its output:\n\n{printed}"


def _quoted(text: str) -> str:
    """The fence is longer than any run of backticks inside, so that the text cannot pass for our words."""
    text = clean(text).strip("\n")
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}\n{text}\n{fence}"


def _encoded(message: str) -> bytes:
    return message.encode(errors="replace")
