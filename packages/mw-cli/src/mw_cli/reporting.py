"""Have the reporter and the notifier show our tasks, each in the herdr session where it started."""

from contextlib import suppress

from mw_herdr_client import current_socket
from mw_herdr_client.siblings import Hook, notify
from mw_notify.backlog import Backlog
from mw_records import Outcome, RecordError, Stage, Task, read_private, read_task, stage_of

IDS_IN_ONE_CALL = 2000


def show_row(task: Task) -> Hook:
    """The reporter reads the records afresh, so this serves after any change to them."""
    ids, socket = task.ids(task.turns[-1]), read_private(task.place).socket
    command = "start" if stage_of(task) is Stage.RUNNING else "terminal"
    return Hook("mw-reporter", command, *ids, root=task.place.root, socket=socket)


def ping(task: Task, outcome: Outcome, socket: str) -> Hook:
    """`task` is as it was when the turn began, so its holds are read afresh."""
    held = ""
    with suppress(RecordError):  # A turn that could not be recorded still gets its ping.
        held = "; ".join(work.holds) if (work := read_task(task.place).work) else ""
    return notify(task.place.task_id, task.title, outcome, name=task.name, held=held, socket=socket)


def remove_rows(task_ids_by_socket: dict[str, list[str]]) -> bool:
    """Their waiting pings go too. Returns whether a shell had to be left in a workspace of ours."""
    for socket, task_ids in task_ids_by_socket.items():
        Backlog(socket or current_socket()).withdraw(set(task_ids))
    hooks = [
        Hook("mw-reporter", "close", *task_ids[at : at + IDS_IN_ONE_CALL], socket=socket)
        for socket, task_ids in task_ids_by_socket.items()
        for at in range(0, len(task_ids), IDS_IN_ONE_CALL)
    ]
    answers = [hook.answer() for hook in hooks]
    return any(answer.get("kept_shell") for answer in answers)
