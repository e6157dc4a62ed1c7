"""What can go wrong. Each message is one line for the operator."""

from collections.abc import Sequence


class WorktreeError(Exception):
    """Raised as it is when git or the disk fails."""

    def __init__(self, message: str, files: Sequence[str] = ()) -> None:
        self.files = tuple(files)
        if files:
            message += ": " + ", ".join(files[:5]) + (f" and {len(files) - 5} more" if files[5:] else "")
        super().__init__("".join(each if each.isprintable() else ascii(each)[1:-1] for each in message))


class GitTooOldError(WorktreeError):
    """git is older than 2.38, or is not installed."""


class NoRepositoryError(WorktreeError):
    """The folder is in no repository, or its repository has been moved or deleted."""


class NoCommitError(WorktreeError):
    """The branch that is checked out has no commit yet."""


class DetachedHeadError(WorktreeError):
    """No branch is checked out that could be the target."""


class UnknownBaseError(WorktreeError):
    """The base names no commit."""


class TargetGoneError(WorktreeError):
    """The target branch has been deleted or renamed."""


class ConflictError(WorktreeError):
    """`files` conflict, or still hold conflict markers."""


class CheckFailedError(WorktreeError):
    """The message is the reason that the check gave."""


class CommitRefusedError(WorktreeError):
    """`git commit` failed, because of a hook, signing or a missing identity."""


class InTheWayError(WorktreeError):
    """The operator's `files`, or a rebase or merge of theirs, keep the target from moving."""


class LeftOutError(WorktreeError):
    """The folder holds something that no commit has."""


class HalfWrittenError(WorktreeError):
    """git died while it wrote `files` in the operator's checkout. The shell line `command` finishes it."""

    def __init__(self, message: str, files: Sequence[str], command: str) -> None:
        super().__init__(message, files)
        self.command = command
