"""The commands that run once. Each returns the object to print."""

import contextlib
from collections.abc import Iterator

from mw_herdr_client import Deadline, HerdrError
from mw_records import TurnIds, find_turn, read_task

from .launch import RowOptions
from .sidebar import Sidebar, locked_sidebar
from .wanted import Errand, wanted_row

Answer = dict[str, str | int]

DISABLED: Answer = {"state": "disabled"}


def report_turn(
    ids: TurnIds, socket_path: str, deadline: Deadline, options: RowOptions, *, focus: bool = False
) -> Answer:
    """Show the turn as its record stands. This is all of `start`, `terminal` and `open`."""
    place = find_turn(ids).place
    with _catching_up(Errand(place, options), socket_path), locked_sidebar(socket_path, deadline) as sidebar:
        task = read_task(place)
        if task.turn(ids.job_id) is not task.turns[-1]:
            return DISABLED
        sidebar.reconcile([wanted_row(task, options, may_open=not task.closed)])
        pane_id = sidebar.shown.get(place.task_id[:12])
        if pane_id and focus:
            sidebar.focus(pane_id)
    return {"state": "attached", "pane_id": pane_id} if pane_id else DISABLED


def close(task_ids: list[str], socket_path: str, deadline: Deadline) -> Answer:
    unwanted = tuple(dict.fromkeys(task_id[:12] for task_id in task_ids))
    with (
        _catching_up(Errand(unwanted=unwanted), socket_path),
        locked_sidebar(socket_path, deadline) as sidebar,
    ):
        sidebar.reconcile([], unwanted)
    return _counts(sidebar)


def collect_garbage(socket_path: str, deadline: Deadline) -> Answer:
    from .sweep import Sweep

    with locked_sidebar(socket_path, deadline) as sidebar:
        sidebar.reconcile([], Sweep(sidebar.view).finished)
    return _counts(sidebar)


def sync(socket_path: str, deadline: Deadline, options: RowOptions) -> Answer:
    from .sweep import repair_all

    with _catching_up(Errand(options=options, is_sync=True), socket_path):
        return _counts(repair_all(socket_path, deadline, options))


@contextlib.contextmanager
def _catching_up(errand: Errand, socket_path: str) -> Iterator[None]:
    """If the block runs out of time, its work goes on in the background."""
    try:
        yield
    except HerdrError as error:
        if error.kind == "timeout":
            from . import catch_up  # It is slow to import, and a call that succeeds does not need it.

            with contextlib.suppress(OSError, TypeError):  # The disk is full, or a path is not UTF-8.
                catch_up.leave(errand, socket_path)
        raise


def _counts(sidebar: Sidebar) -> Answer:
    answer: Answer = {"state": "attached", "opened": sidebar.opened, "closed": sidebar.closed}
    return answer | ({"kept_shell": True} if sidebar.kept_a_shell else {})
