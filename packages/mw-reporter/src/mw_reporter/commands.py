"""The commands that run once. Each returns the object to print."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from mw_follow_turn.turn import Task, TaskPlace, TurnIds, find_tasks, find_turn, read_task
from mw_herdr_client import Deadline, HerdrError

from .launch import RowOptions
from .observe import readable_task
from .sidebar import Sidebar, locked_sidebar
from .wanted import wanted_row

Answer = dict[str, str | int]

DISABLED: Answer = {"state": "disabled"}


class Work(NamedTuple):
    """What a command is to do: show the task at `place`, remove the `unwanted` id12s' rows, or repair all."""

    place: TaskPlace | None = None
    options: RowOptions = RowOptions()
    unwanted: tuple[str, ...] = ()
    is_sync: bool = False


def report_turn(ids: TurnIds, socket_path: str, deadline: Deadline, options: RowOptions) -> Answer:
    """This is both `start` and `terminal`, because the record, not the caller, says how the turn stands."""
    place = find_turn(ids).place
    with _catching_up(Work(place, options), socket_path), locked_sidebar(socket_path, deadline) as sidebar:
        task = read_task(place)
        if task.turn(ids.job_id) is not task.turns[-1]:
            return DISABLED
        sidebar.reconcile([wanted_row(task, options, may_open=not task.closed)])
    pane_id = sidebar.shown.get(place.task_id[:12])
    return {"state": "attached", "pane_id": pane_id} if pane_id else DISABLED


def close(task_ids: list[str], socket_path: str, deadline: Deadline) -> Answer:
    unwanted = tuple(dict.fromkeys(task_id[:12] for task_id in task_ids))
    with _catching_up(Work(unwanted=unwanted), socket_path), locked_sidebar(socket_path, deadline) as sidebar:
        sidebar.reconcile([], unwanted)
    return _counts(sidebar)


def collect_garbage(socket_path: str, deadline: Deadline) -> Answer:
    from .sweep import Sweep

    with locked_sidebar(socket_path, deadline) as sidebar:
        sidebar.reconcile([], Sweep(sidebar.view).finished)
    return _counts(sidebar)


def sync(socket_path: str, deadline: Deadline, options: RowOptions) -> Answer:
    with _catching_up(Work(options=options, is_sync=True), socket_path):
        return repair_all(socket_path, deadline, options)


def repair_all(socket_path: str, deadline: Deadline, options: RowOptions) -> Answer:
    from .sweep import Sweep

    # Reading every record can be slow, so it is done before taking the lock.
    tasks = (readable_task(place) for place in find_tasks()[0] if deadline.left())
    to_open = [task.place for task in tasks if task and (task.running or _has_an_unseen_question(task))]
    with locked_sidebar(socket_path, deadline) as sidebar:
        sweep = Sweep(sidebar.view)
        sidebar.reconcile(sweep.wanted(to_open, socket_path, options), sweep.finished)
    return _counts(sidebar)


def _has_an_unseen_question(task: Task) -> bool:
    """Such a turn ended while herdr was down, and nothing else would ever tell the operator."""
    return task.ours and task.waits_for_operator and task.details.end_was_not_shown


@contextlib.contextmanager
def _catching_up(work: Work, socket_path: str) -> Iterator[None]:
    """If the block runs out of time, its work goes on in the background."""
    try:
        yield
    except HerdrError as error:
        if error.kind == "timeout":
            from . import catch_up  # It is slow to import, and a call that succeeds does not need it.

            with contextlib.suppress(OSError, TypeError):  # The disk is full, or a path is not UTF-8.
                catch_up.leave(work, socket_path)
        raise


def _counts(sidebar: Sidebar) -> Answer:
    return {"state": "attached", "opened": sidebar.opened, "closed": sidebar.closed}
