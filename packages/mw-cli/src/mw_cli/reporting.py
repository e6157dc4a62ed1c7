"""Have the reporter show the tasks of `mw-cli`, each in the herdr session where it started."""

from mw_herdr_client.siblings import Hook
from mw_records import Task, read_private

IDS_IN_ONE_CALL = 2000


def show_row(task: Task) -> Hook:
    """The reporter reads the records afresh, so this serves after any change to them."""
    ids, socket = task.ids(task.turns[-1]), read_private(task.place).socket
    return Hook(
        "mw-reporter", "start" if task.running else "terminal", *ids, root=task.place.root, socket=socket
    )


def remove_rows(task_ids_by_socket: dict[str, list[str]]) -> list[Hook]:
    return [
        Hook("mw-reporter", "close", *task_ids[at : at + IDS_IN_ONE_CALL], socket=socket)
        for socket, task_ids in task_ids_by_socket.items()
        for at in range(0, len(task_ids), IDS_IN_ONE_CALL)
    ]
