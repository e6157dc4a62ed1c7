"""What can go wrong. Each message is one line for the operator."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class WorktreeError(Exception):
    """`way_out` tells the operator what to do before they try again."""

    def __init__(self, message: str, files: Sequence[str] = (), *, way_out: str = "mend that") -> None:
        self.files, self.way_out = tuple(files), way_out
        if files:
            message += ": " + ", ".join(files[:5]) + (f" and {len(files) - 5} more" if files[5:] else "")
        super().__init__("".join(each if each.isprintable() else ascii(each)[1:-1] for each in message))


class NoRepositoryError(WorktreeError):
    """The folder is in no repository, or its repository has been moved or deleted."""


class ConflictError(WorktreeError):
    """`files` conflict, or still hold conflict markers."""


class CommitRefusedError(WorktreeError):
    """`git commit` failed, because of a hook, signing or a missing identity."""

    def __init__(self, output: str) -> None:
        super().__init__(
            "git commit was refused", way_out="mend that in the work, the message or your settings"
        )
        self.output = output


class InTheWayError(WorktreeError):
    """The operator's `files`, or a rebase or merge of theirs, keep the target from moving."""


class RemoteError(WorktreeError):
    """The remote is absent, refuses or hangs. `output` is the end of what git printed."""

    def __init__(self, message: str, output: str = "", *, way_out: str = "mend that") -> None:
        super().__init__(message, way_out=way_out)
        self.output = output


class LeftOutError(WorktreeError):
    """The folder holds something that no commit has."""


class HalfWrittenError(WorktreeError):
    """git died while it wrote `files` in the operator's checkout. `way_out` is a line for the shell."""


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WorktreeError(str(error)) from error
