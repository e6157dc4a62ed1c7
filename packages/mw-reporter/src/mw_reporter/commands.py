"""The commands that run once. Each returns the object to print."""

from mw_follow_turn.turn import RecordError, TaskPlace, TurnIds, find_tasks, find_turn, read_task
from mw_herdr_client import Deadline

from .sidebar import Sidebar, locked_sidebar
from .sweep import Sweep
from .wanted import wanted_row

Answer = dict[str, str | int]

DISABLED: Answer = {"state": "disabled"}


def report_turn(ids: TurnIds, socket_path: str, deadline: Deadline, *, titled: bool) -> Answer:
    """Both `start` and `terminal`: the record, not the caller, says how the turn stands."""
    place = find_turn(ids).place
    with locked_sidebar(socket_path, deadline) as sidebar:
        task = read_task(place)
        if task.turn(ids.job_id) is not task.turns[-1]:
            return DISABLED
        sidebar.reconcile([wanted_row(task, titled=titled, may_open=not task.closed)])
    pane_id = sidebar.shown.get(place.task_id[:12])
    return {"state": "attached", "pane_id": pane_id} if pane_id else DISABLED


def close(task_ids: list[str], socket_path: str, deadline: Deadline) -> Answer:
    with locked_sidebar(socket_path, deadline) as sidebar:
        named = {task_id[:12] for task_id in task_ids}
        sidebar.reconcile([], [id12 for id12 in sidebar.view.ours if id12 in named])
    return _counts(sidebar)


def collect_garbage(socket_path: str, deadline: Deadline) -> Answer:
    with locked_sidebar(socket_path, deadline) as sidebar:
        sidebar.reconcile([], Sweep(sidebar.view).finished)
    return _counts(sidebar)


def sync(socket_path: str, deadline: Deadline, *, titled: bool) -> Answer:
    running = [place for place in find_tasks()[0] if deadline.left() and _is_running(place)]
    with locked_sidebar(socket_path, deadline) as sidebar:
        sweep = Sweep(sidebar.view)
        sidebar.reconcile(sweep.wanted(running, titled=titled), sweep.finished)
    return _counts(sidebar)


def _is_running(place: TaskPlace) -> bool:
    try:
        return read_task(place).running
    except RecordError:
        return False


def _counts(sidebar: Sidebar) -> Answer:
    return {"state": "attached", "opened": sidebar.opened, "closed": sidebar.closed}
