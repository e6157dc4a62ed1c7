"""All that the verdict may know of what a command printed."""

from typing import NamedTuple

from .events import Attempt, Result, Usage


class StreamSummary(NamedTuple):
    """A reader gives this once it is closed. Without `has_events`, all that follows it has its default."""

    agent: str
    """The kind that the events showed, or else the one that was expected."""
    stderr: str = ""
    """The end of it."""
    stray_line: str = ""
    """The last line of stdout, if that held no JSON at all."""
    has_events: bool = False

    session_id: str = ""
    account: str = ""
    usage: Usage = Usage()
    totals: dict[str, float] = {}  # noqa: RUF012 (it is never changed in place)
    """The figures that the agent counts from the start of its session."""

    closed_normally: bool = False
    was_aborted: bool = False
    error: str = ""
    has_outlived_an_error: bool = False
    """It went on to its answer, and may exit with 1 all the same."""
    limit_resets_at: float | None = None
    """If an event says that the usage limit is reached, the second at which that ends, or 0."""
    obstacle: str = ""
    """What kept the agent from working although it reports success, such as a hook."""

    last_message: str = ""
    commit_message: str = ""
    """The newest description of its change that it has given in a `commit` block."""
    earlier_answers: tuple[str, ...] = ()
    """The messages with which it had meant to end before it was made to go on, newest first."""
    result: Result | None = None
    """Its own account of the ending, or else an earlier one that still waits for the operator."""
    asked: Result | None = None
    """What it asked through a tool, if it has called no other since."""

    proposal: Attempt | None = None
    """The call that `asked` came from, if it offered a plan for approval."""
    denials: tuple[Attempt, ...] = ()
    """The calls that were denied, but for those that were then allowed."""
    standing_denial: Attempt | None = None
    """The last denial that it did not work around."""

    has_acted: bool = False
    """It called a tool, or ran a command of its own."""
    ran_own_command: bool = False
    """It took the prompt for one, such as `/login` or `/compact`."""
    has_changed_files: bool = False
    has_stopped_a_task: bool = False
    reader_fault: str = ""
    """The first event on which the reader failed. Its shape has changed, or the reader has a bug."""
