"""How a command's process ended."""

from typing import NamedTuple

TIMED_OUT_CODE = 124


class Exit(NamedTuple):
    status: int
    """The exit code, or the negated number of the signal that killed it."""
    timed_out: bool = False
    interrupted: bool = False
    """It was sent a signal such as Ctrl-C's, whether or not it died of that."""
    launch_error: str = ""
    cancelled: bool = False
    """`mw-cli cancel` ended it."""
    lingered: bool = False
    """The agent gave its result and did not exit, so we ended it. That counts as exit code 0."""

    @property
    def code(self) -> int:
        """The exit code as a shell, or `timeout`, would give it."""
        if self.timed_out:
            return TIMED_OUT_CODE
        if self.lingered:
            return 0
        return self.status if self.status >= 0 else 128 - self.status
