"""Take the operator to a task's pane, and choose the next task that needs them."""

import contextlib
import os

from mw_herdr_client import Client, HerdrError
from mw_herdr_client.program import ExitError
from mw_herdr_client.siblings import Hook
from mw_records import Action, Task, stage_of, writable_root
from mw_records.files import replace_file

from ..environment import session_socket, socket_of
from ..locating.naming import called, handle_of


def visit(task: Task) -> None:
    if not task.turns:
        raise ExitError(f"{called(task)} is queued, and has no pane before its first turn", os.EX_TEMPFAIL)
    ids = task.ids(task.turns[-1])
    reporter = Hook("mw-reporter", "open", *ids, root=task.place.root, socket=socket_of(task.place))
    if reporter.answer()["state"] != "attached":
        way_out = f"run mw-cli doctor, or read it with: mw-cli logs {handle_of(task)}"
        raise ExitError(f"herdr did not show {called(task)}; {way_out}", os.EX_UNAVAILABLE)
    with contextlib.suppress(OSError):
        replace_file(_last_opened_path(), ids.job_id.encode(), durable=False)


def next_in_need(tasks: list[Task]) -> Task | None:
    """The first, unless the operator is still looking at the turn that was opened last: then the next."""
    in_need = [task for task in tasks if stage_of(task).allows(Action.VISIT)]
    in_need.sort(key=lambda task: stage_of(task).rank)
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
