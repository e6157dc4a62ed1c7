"""The messages that we ourselves send to an agent."""

import re
from collections.abc import Sequence

from mw_follow_turn.transcript import clean

from ..supervisor.ending import Fault

TO_GO_ON = b"The service failed during your last turn. Go on with the job from where you were."

_MEND = (
    "Mend the cause. Leave the check as strict as it is: do not weaken, skip or delete a test to make it "
    'pass. If the cause is not in your work, end with the status "blocked" and the reason.'
)
_ON_A_COMMIT = (
    "It ran in a clean checkout of your work. That lacks the files which git ignores, so if your work needs "
    "one of those, change the rule that ignores it, or add it with `git add -f`."
)
_ON_THE_BASE = "It fails without your work too."


def to_repair(fault: Fault) -> bytes:
    if fault.left_out:
        return _encoded(
            f"The work could not be saved whole:\n\n{_quoted(fault.left_out)}\n\n"
            "Finish or abort a git command that is under way, and resolve any conflict so that the purpose "
            "of both sides is kept. Changes inside a submodule or another repository cannot be saved, and "
            "neither can very much new content, so move what is needed into this repository's own files, "
            "and have git ignore the rest. "
            'If the job cannot be done so, end with the status "blocked" and the reason.'
        )
    return _encoded(f"The operator's check failed on your work.\n\n{_report(fault)}\n\n{_MEND}")


def to_fix_check(target: str, fault: Fault) -> bytes:
    opening = (
        f"The branch {target} has been merged into this folder, and the operator's check fails on the result."
    )
    return _encoded(f"{opening}\n\n{_report(fault)}\n\n{_MEND}")


def to_fix_conflict(target: str, files: Sequence[str]) -> bytes:
    listing = _quoted("\n".join(files))
    return _encoded(
        f"The branch {target} has been merged into this folder, and these files conflict with your work:\n\n"
        f"{listing}\n\nEdit them so that the purpose of both sides is kept, and leave no conflict marker. "
        "Your side of a conflict comes first. "
        "The paths start at the repository's root. Run no git command that changes anything, since we commit."
    )


def _report(fault: Fault) -> str:
    printed = _quoted(fault.output.decode(errors="replace"))
    report = f"The command:\n\n{_quoted(fault.command)}\n\nThe end of its output:\n\n{printed}"
    return "\n\n".join(
        [report, *[_ON_A_COMMIT] * fault.was_on_a_commit, *[_ON_THE_BASE] * fault.fails_on_base]
    )


def _quoted(text: str) -> str:
    """The fence is longer than any run of backticks inside, so that the text cannot pass for our words."""
    text = clean(text).strip("\n")
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}\n{text}\n{fence}"


def _encoded(message: str) -> bytes:
    return message.encode(errors="replace")
