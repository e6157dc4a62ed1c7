"""The options that `run` and `start` share, checked once."""

import os
import re
from typing import NamedTuple

from mw_herdr_client.program import Options, UsageError
from mw_records import Details, Private, WakeTarget, find_named, is_name
from mw_records.store import NewTask
from mw_records.stored_text import TITLE_BYTES, storable

from ..environment import session_socket, working_folder
from ..tasks.refusals import name_is_taken

OPTIONS_HELP = """\
  --name=NAME         What to call the task in other commands: up to 32 of a-z, 0-9, - and _.
  --timeout=DURATION  End the turn after, say, 90s, 10m or 1h30m.
  --group=NAME        Share a tab with the other tasks of this group.
  --beside            Put the pane beside the herdr pane that you are in.
  --wake              When a turn ends, prompt the agent in the herdr pane that you are in."""

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"(\d{1,7}(?:\.\d{1,6})?)(ms|[smhd]|$)"
_LONGEST_SECONDS = 365 * 86400
_GROUP_BYTES = 64


class TurnOptions(NamedTuple):
    title: str
    name: str
    timeout: float | None
    group: str
    beside: str
    """The caller's pane, if the task's is to be beside it."""
    wake: WakeTarget | None
    folder: str
    socket: str

    @classmethod
    def parse(cls, options: Options) -> "TurnOptions":
        socket = session_socket()
        return cls(
            storable(options["--title"] or "", TITLE_BYTES),
            _free_name(options["--name"]),
            timeout_of(options),
            group_of(options),
            _callers_pane() if options["--beside"] else "",
            _caller_to_wake(socket) if options["--wake"] else None,
            working_folder(),
            socket,
        )

    @property
    def folder_name(self) -> str:
        return storable(os.path.basename(self.folder), TITLE_BYTES) or "the root folder"

    @property
    def private(self) -> Private:
        return Private(self.folder, self.socket, self.beside, self.wake, project=self.folder)

    def new_task(self, private: Private, default_title: str) -> NewTask:
        title = self.title or storable(default_title, TITLE_BYTES)
        return NewTask(
            title,
            Details(self.name, self.group, self.folder_name, has_default_title=not self.title),
            private,
        )


def timeout_of(options: Options) -> float | None:
    if (duration := options["--timeout"]) is None:
        return None
    parts = re.findall(_DURATION_PART, duration) if re.fullmatch(f"(?:{_DURATION_PART})+", duration) else []
    seconds: float = sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise UsageError("--timeout must be a duration such as 90s, 10m or 1h30m, of at most 365d")
    return seconds


def group_of(options: Options) -> str:
    """A group's name goes to herdr as a tab's, so it must be one that scrubbing leaves as it is."""
    group: str | None = options["--group"]
    if group is not None and (not group or storable(group, _GROUP_BYTES) != group):
        raise UsageError(f"--group must be a plain name of up to {_GROUP_BYTES} bytes, and not a path")
    return group or ""


def _free_name(name: str | None) -> str:
    if name is None:
        return ""
    if not is_name(name):
        raise UsageError("--name must be up to 32 of a-z, 0-9, - and _, and must not start with -")
    if find_named(name):
        raise name_is_taken(name)
    return name


def _callers_pane() -> str:
    if not (pane_id := os.environ.get("HERDR_PANE_ID")):
        raise UsageError("--beside works only in a herdr pane; leave it out, or use --group")
    return pane_id


def _caller_to_wake(socket: str) -> WakeTarget:
    from ..wake.delivery import caller_to_wake  # It loads psutil, which is slow to import.

    return caller_to_wake(socket)
