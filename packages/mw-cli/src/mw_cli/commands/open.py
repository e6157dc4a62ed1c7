"""`mw-cli open`."""

import contextlib
import os

from mw_herdr_client import Client, HerdrError
from mw_herdr_client.program import ExitError, Options, complain
from mw_herdr_client.siblings import Hook
from mw_records import Task, writable_root
from mw_records.files import replace_file

from ..environment import session_socket, socket_of
from ..tasks.describing import say, state_line
from ..tasks.lookup import Lookup
from ..tasks.refusals import called, handle_of
from ..tasks.selection import Urgency, urgency

USAGE = """Go to a task's pane in herdr, making its row if it has none.

Usage:
  mw-cli open [<task>]

Without <task>, it goes to the next that needs you: one that waits, has failed or is ready to merge.
Repeat it to visit them all.

Options:
  -h --help  Show this text.

Examples:
  mw-cli open
  mw-cli open dates
"""


def act(options: Options) -> int:
    lookup = Lookup()
    if not (task := lookup.task(options["<task>"]) if options["<task>"] else _next_in_need(lookup)):
        complain("mw-cli: no task needs you")
        return 0
    if not task.turns:
        raise ExitError(f"{called(task)} is queued, and has no pane before its first turn", os.EX_TEMPFAIL)
    ids = task.ids(task.turns[-1])
    if (
        Hook("mw-reporter", "open", *ids, root=task.place.root, socket=socket_of(task.place)).answer()[
            "state"
        ]
        != "attached"
    ):
        way_out = f"run mw-cli doctor, or read it with: mw-cli logs {handle_of(task)}"
        raise ExitError(f"herdr did not show {called(task)}; {way_out}", os.EX_UNAVAILABLE)
    with contextlib.suppress(OSError):
        replace_file(_last_opened_path(), task.turns[-1].job_id.encode(), durable=False)
    say(f"{handle_of(task)}: {state_line(task)}")
    return 0


def _next_in_need(lookup: Lookup) -> Task | None:
    """The first, unless the operator is still looking at the turn that was opened last: then the next."""
    in_need = [task for task in sorted(lookup.all_tasks(), key=urgency) if urgency(task) <= Urgency.TO_MERGE]
    session = os.path.realpath(session_socket())
    here = [task for task in in_need if os.path.realpath(socket_of(task.place)) == session] or in_need
    focused, last_opened = _focused_task(), _last_opened()
    for index, task in enumerate(here):
        if task.place.task_id[:12] == focused:
            has_moved_on = task.turns[-1].job_id != last_opened and index > 0
            return here[0 if has_moved_on else (index + 1) % len(here)]
    return next(iter(here), None)


def _last_opened_path() -> str:
    return f"{writable_root()}/opened"


def _last_opened() -> str:
    with contextlib.suppress(OSError), open(_last_opened_path(), errors="replace") as file:
        return file.read()
    return ""


def _focused_task() -> str:
    with contextlib.suppress(HerdrError):
        snapshot, layouts = Client(session_socket()).snapshot_with_layouts()
        focused = [
            layouts[tab.tab_id].focused_pane_id
            for tab in snapshot.tabs
            if tab.focused and tab.tab_id in layouts
        ]
        return next((pane.tokens.get("task", "") for pane in snapshot.panes if pane.pane_id in focused), "")
    return ""
