"""The slow steps of a merge, for a caller that shows them."""

from typing import Protocol


class Progress(Protocol):
    def waiting(self) -> None:
        """Another merge has to end first."""

    def waiting_for_a_check(self) -> None:
        """Another task's check has the check folder."""

    def checking(self) -> None: ...

    def refused_with(self, output: str) -> None:
        """A check or a hook has printed this, and failed."""

    def mending(self, fault: str, notice: str) -> None:
        """The task's agent is asked to mend this, in a turn whose transcript opens with any `notice`."""
