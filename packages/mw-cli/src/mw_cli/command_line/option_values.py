"""The options that several commands share, checked once."""

from mw_herdr_client.program import Options, UsageError
from mw_records.stored_text import storable

from .. import durations

_GROUP_BYTES = 64


def timeout_of(options: Options) -> float | None:
    if options["--timeout"] is None:
        return None
    if (seconds := durations.seconds_in(options["--timeout"])) is None:
        raise UsageError(f"--timeout must be {durations.EXPECTED}")
    return seconds


def group_of(options: Options) -> str:
    """A group's name goes to herdr as a tab's, so it must be one that scrubbing leaves as it is."""
    group: str | None = options["--group"]
    if group is not None and (not group or storable(group, _GROUP_BYTES) != group):
        raise UsageError(f"--group must be a plain name of up to {_GROUP_BYTES} bytes, and not a path")
    return group or ""


def refuse_both(options: Options, first: str, second: str) -> None:
    if options.get(first) and options.get(second):
        raise UsageError(f"{first} does not go with {second}")
