"""The commands that run once. Each returns the object to print."""

from mw_follow_turn.turn import RecordError, TaskPlace, TurnIds, find_tasks, find_turn, read_task
from mw_herdr_client import Deadline

from .lock import locked_sidebar
from .sidebar import Sidebar
from .sweep import Sweep

Answer = dict[str, str | int]

DISABLED: Answer = {"state": "disabled"}


def report_turn(ids: TurnIds, socket_path: str, deadline: Deadline, *, titled: bool) -> Answer:
    """Both `start` and `terminal`: the record, not the caller, says how the turn stands."""
    place = find_turn(ids).place
    with locked_sidebar(socket_path, deadline) as sidebar:
        task = read_task(place)
        if task.turn(ids.job_id) is not task.turns[-1]:
            return DISABLED
        pane = sidebar.show(task, titled=titled, may_open=not task.closed)
    return {"state": "attached", "pane_id": pane.pane_id} if pane else DISABLED


def close(task_ids: list[str], socket_path: str, deadline: Deadline) -> Answer:
    with locked_sidebar(socket_path, deadline) as sidebar:
        ours = sidebar.tabs.ours()
        sidebar.remove([pane for task_id in task_ids for pane in ours.pop(task_id[:12], [])])
    return _counts(sidebar)


def collect_garbage(socket_path: str, deadline: Deadline) -> Answer:
    with locked_sidebar(socket_path, deadline) as sidebar:
        places, complete = find_tasks()
        Sweep(sidebar, places, complete=complete).collect_garbage()
    return _counts(sidebar)


def sync(socket_path: str, deadline: Deadline, *, titled: bool) -> Answer:
    running = [place for place in find_tasks()[0] if deadline.left() and _is_running(place)]
    with locked_sidebar(socket_path, deadline) as sidebar:
        places, complete = find_tasks()  # Again, or a row made while we waited would pass for an orphan.
        Sweep(sidebar, places, complete=complete).repair(running, titled=titled)
    return _counts(sidebar)


def _is_running(place: TaskPlace) -> bool:
    try:
        return read_task(place).running
    except RecordError:
        return False


def _counts(sidebar: Sidebar) -> Answer:
    return {"state": "attached", "opened": sidebar.opened, "closed": sidebar.closed}
