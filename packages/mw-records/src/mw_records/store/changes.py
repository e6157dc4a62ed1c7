"""Change a stored task, one process at a time."""

import contextlib
import fcntl
import os
import threading
from collections.abc import Callable, Iterator

import orjson

from .. import Attachment, OutcomeKind, Private, Task, TaskPlace, TurnEnd, WakeState, format
from ..codec import encode
from ..decoding import Json
from ..files import make_folder, replace_file
from ..private import ATTACHMENT, MAX_PRIVATE_BYTES, REPORTED, require_private
from ..progress import Check, QueuePlace, Work, WorkState
from ..reading import job_folder, read_record, read_task, status_path
from ..search import name_link
from ..task import Turn

Guard = Callable[[Task], None]
"""It is called with the task as it stands under the lock, and raises to refuse the change."""


class NameTakenError(Exception):
    """A stored task has the name already."""


_held: set[tuple[int, str]] = set()


@contextlib.contextmanager
def locked(folder: str) -> Iterator[None]:
    """A thread may take a lock that it holds already, so that it can make several changes as one."""
    if (holding := (threading.get_ident(), folder)) in _held:
        yield
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        _held.add(holding)
        yield
    finally:
        _held.discard(holding)
        os.close(descriptor)


@contextlib.contextmanager
def edited_status(place: TaskPlace, *, draft: str = "") -> Iterator[Json]:
    """The task's status, which is written back when the block ends without an error."""
    with locked(place.folder):
        format.is_ours(read_record(f"{place.folder}/{format.META}"))  # This raises for a newer format.
        status = read_record(status_path(place))
        yield status
        replace_file(status_path(place), format.encode_status(status), draft=draft)


def write_private(place: TaskPlace, private: Private) -> None:
    """It raises `RecordError` rather than write over a file that cannot be read."""
    path = f"{place.folder}/{format.PRIVATE}"
    require_private(place)
    stored = read_record(path, MAX_PRIVATE_BYTES) if os.path.exists(path) else {}
    replace_file(path, orjson.dumps(encode(private, over=stored)))


def change_private(place: TaskPlace, change: Callable[[Private], Private]) -> None:
    with locked(place.folder):
        write_private(place, change(require_private(place)))


def set_wake_state(place: TaskPlace, job_id: str, state: WakeState) -> None:
    with edited_status(place) as status:
        format.note(status, job_id, wake=state)


def record_dismissed(task: Task) -> None:
    """The operator wants no row for the newest turn, though herdr never got to show its end."""
    with edited_status(task.place) as status:
        format.dismiss(status, task.turns[-1].job_id)


def record_reported(task: Task) -> None:
    """It is a file of its own, so that the task's time of change stays as it is."""
    replace_file(f"{job_folder(task.place.root, task.ids(task.turns[-1]))}/{REPORTED}", b"", durable=False)


def record_work(place: TaskPlace, work: Work, *, is_checked: bool = False) -> None:
    """A check that has passed says nothing of other files, such as a person's later edits."""
    with edited_status(place) as status:
        task = read_task(place)
        has_changed = (
            task.turns
            and task.work
            and task.work.tree not in ("", work.tree)
            and work.state != WorkState.MERGED
        )
        if has_changed and not is_checked and (turn := task.turns[-1]).notes.check == Check.PASSED:
            format.set_notes(status, turn.job_id, turn.notes._replace(check="", is_flaky=False))
        format.set_work(status, work)


def record_check(place: TaskPlace, end: TurnEnd) -> None:
    """The newest turn's work has been checked again, and that decides the turn's outcome afresh."""
    with edited_status(place) as status:
        format.amend_outcome(status, end)


def record_queue_place(task: Task, place: QueuePlace) -> None:
    with edited_status(task.place) as status:
        format.set_queue_place(status, task.all_turns[-1].job_id, place)


def record_limit_lifted(task: Task, turn: Turn) -> None:
    with edited_status(task.place) as status:
        format.set_notes(status, turn.job_id, turn.notes._replace(limit_was_lifted=True))


def record_reporter_answer(place: TaskPlace, job_id: str, answer: Json) -> None:
    with edited_status(place) as status:
        format.note(status, job_id, herdr=answer)


def end_lost_turn(task: Task, kind: OutcomeKind) -> None:
    """End the newest turn on behalf of a supervisor that has crashed, unless that has been done since."""
    turn = task.turns[-1]
    with edited_status(task.place) as status:
        if read_task(task.place).turn(turn.job_id).state == OutcomeKind.LOST:
            format.end_turn(status, turn.job_id, TurnEnd(kind, turn.agent))


@contextlib.contextmanager
def attached(place: TaskPlace, where: Attachment, guard: Guard) -> Iterator[int]:
    """Mark the task as open on the agent's own screen, or as being merged.

    It yields the mark's lock for the agent to inherit, so that the mark holds even if we are killed.
    """
    with locked(place.folder):
        guard(read_task(place))
        replace_file(f"{place.folder}/{ATTACHMENT}", where.encode())
        descriptor = os.open(f"{place.folder}/{ATTACHMENT}", os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    try:
        yield descriptor
    finally:
        # Closing alone would leave it locked by any daemon that the agent has started.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


@contextlib.contextmanager
def claimed_name(place: TaskPlace, name: str) -> Iterator[None]:
    """The task must appear within this block: a link to a folder that is not there is a free name."""
    link = name_link(place.root, name)
    make_folder(os.path.dirname(link))
    with locked(os.path.dirname(link)):
        if os.path.exists(link):
            raise NameTakenError(name)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(link)
        os.symlink(f"../tasks/{place.project_id}/{place.task_id}", link)
        yield


def out_of_sight(place: TaskPlace) -> TaskPlace:
    """Where a task is while it is being made or deleted. Readers skip a name that is not an id."""
    return place._replace(task_id=f".{place.task_id}")
