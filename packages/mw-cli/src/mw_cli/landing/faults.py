"""Why a task that was in a batch has not landed, where git itself had no objection."""

from mw_records import Task
from mw_worktrees import ConflictError

from ..supervisor.ending import Ending


class CheckFailedError(Exception):
    """The setup or the check fails once this work is there. With a `fault`, its agent could mend that."""

    def __init__(self, ending: Ending, whose: str = "") -> None:
        super().__init__(whose + ending.verdict.reason)
        self.fault = ending.to_repair and ending.to_repair._replace(was_on_a_commit=True)


class BrokenTargetError(Exception):
    """It fails without any work too, so nobody is blamed. The log of the task `logged_in` has the output."""

    def __init__(self, reason: str, logged_in: Task) -> None:
        super().__init__(reason)
        self.logged_in = logged_in


class HeldUpError(Exception):
    """The task starts from the work of `earlier`, which has not landed."""

    def __init__(self, earlier: Task) -> None:
        self.earlier = earlier


def can_be_mended(fault: Exception | None) -> bool:
    """Whether the task's agent could do something about it."""
    return isinstance(fault, ConflictError) or (isinstance(fault, CheckFailedError) and bool(fault.fault))
