"""Finish the deleting of tasks, whether this command began it or one that was killed did."""

from mw_records import own_root, read_private, writable_root
from mw_records.store import half_deleted, purge

from ..environment import session_socket
from ..reporting import remove_rows


def finish_closing() -> None:
    """The rows go after the tasks are out of sight, because a reporter would otherwise open them again."""
    hidden = [place for root in {writable_root(), own_root()} for place in half_deleted(root)]
    by_socket: dict[str, list[str]] = {}
    for place in hidden:
        socket = read_private(place).socket or session_socket()
        by_socket.setdefault(socket, []).append(place.task_id.removeprefix("."))
    remove_rows(by_socket)
    purge(hidden)
