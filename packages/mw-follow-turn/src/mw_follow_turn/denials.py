"""The lines that list what a turn was denied. The pane and `mw-cli` show the same ones."""

import shlex

from mw_records import Denial, Task, read_private


def denial_lines(task: Task) -> list[str]:
    return list(map(denial_line, read_private(task.place).denials)) if task.ours else []


def denial_line(denial: Denial) -> str:
    """The call comes last, so that none of its words can pass for ours."""
    if denial.has_rule:
        return f"Denied: {denial.call}"
    wider = f" ({shlex.join(denial.wider_flags)} allows it, and more)" if denial.wider_flags else ""
    return f"Denied, with no narrow rule{wider}: {denial.call}"
