"""Finish the work of commands that ran out of time, as soon as herdr answers again.

A command that times out leaves a note, and one detached process for each socket works through the notes.
A note names tasks and nothing of their state, so the records remain the only truth. The process ends when
the notes are done or have expired.
"""

import contextlib
import os
import sys
import time

import orjson

from mw_herdr_client import Deadline, HerdrError
from mw_herdr_client.siblings import start_in_background
from mw_records import TaskPlace, find_tasks
from mw_records.files import make_folder, replace_file

from . import instance
from .launch import RowOptions
from .observe import by_id12, readable_task
from .sidebar import Sidebar, locked_sidebar
from .sweep import repair_all
from .wanted import WantedRow, Work, wanted_row

NOTE_SECONDS = 300.0
ATTEMPT_SECONDS = 20.0
PAUSE_SECONDS = 0.5
# herdr may still act on a request that timed out, even after a newer one. A second pass puts that right.
PASSES = 2

_NAME = "catch-up"


def leave(note: Work, socket_path: str) -> None:
    """The process holds none of our caller's descriptors, so nobody who reads our output waits for it."""
    socket_path = os.path.abspath(socket_path)
    make_folder(folder := _folder(socket_path))
    content = [note.place and list(note.place), list(note.options), note.unwanted, note.is_sync]
    replace_file(f"{folder}/{time.time_ns()}-{os.getpid()}", orjson.dumps(content))
    # We take the claim and hand it on, or commands that time out together would each start a process.
    if (claim := instance.try_claim(_NAME, socket_path)) is not None:
        start_in_background(__name__, socket_path, claim=claim)
        os.close(claim)


def _work(socket_path: str, claim: int | None) -> None:
    folder = _folder(socket_path)
    passes: dict[str, int] = {}
    while claim is not None:
        while notes := _read_notes(folder):
            succeeded = _attempt(socket_path, notes)
            for name in notes:
                passes[name] = passes.get(name, 0) + succeeded
                if passes[name] == PASSES or abs(time.time() - _written_at(name)) > NOTE_SECONDS:
                    os.unlink(f"{folder}/{name}")
            time.sleep(PAUSE_SECONDS)
        os.close(claim)
        # Whoever left a note just now found the claim taken, and counts on us.
        claim = instance.try_claim(_NAME, socket_path) if _read_notes(folder) else None


def _attempt(socket_path: str, notes: dict[str, Work]) -> bool:
    """Whether there is no more to wait for. macOS refuses connections to a stalled herdr once many wait."""
    try:
        with locked_sidebar(socket_path, Deadline(ATTEMPT_SECONDS)) as sidebar:
            _reconcile(sidebar, notes)
        for options in {note.options for note in notes.values() if note.is_sync}:
            repair_all(socket_path, Deadline(ATTEMPT_SECONDS), options)
    except HerdrError as error:
        return error.kind not in ("timeout", "refused")
    return True


def _reconcile(sidebar: Sidebar, notes: dict[str, Work]) -> None:
    with_rows = sidebar.view.ours  # This is the request that waits, so the records are read after it.
    places = by_id12(find_tasks()[0]) if any(note.unwanted for note in notes.values()) else {}
    rows: dict[str, WantedRow | None] = {}
    for name, note in notes.items():
        for id12 in {*with_rows, *rows}.intersection(note.unwanted):
            task = readable_task(places.get(id12))
            # A turn that began after the close was asked for keeps its row.
            if not (task and task.turns and task.turns[-1].started_at_millis > _written_at(name) * 1000):
                rows[id12] = None
        if note.place and (task := readable_task(note.place)) and task.turns:
            rows[note.place.task_id[:12]] = wanted_row(task, note.options, may_open=not task.closed)
        elif note.place and not os.path.exists(note.place.folder):
            rows[note.place.task_id[:12]] = None
    sidebar.reconcile([row for row in rows.values() if row], [id12 for id12 in rows if not rows[id12]])


def _read_notes(folder: str) -> dict[str, Work]:
    """They come in the order in which they were written. A draft's name starts with a dot."""
    notes = {}
    for name in sorted(name for name in os.listdir(folder) if name.partition("-")[0].isdigit()):
        notes[name] = Work()
        with open(f"{folder}/{name}", "rb") as file, contextlib.suppress(ValueError, TypeError):
            place, options, unwanted, is_sync = orjson.loads(file.read())
            notes[name] = Work(place and TaskPlace(*place), RowOptions(*options), tuple(unwanted), is_sync)
    return notes


def _written_at(name: str) -> float:
    return int(name.partition("-")[0]) / 1e9


def _folder(socket_path: str) -> str:
    return instance.state_path(_NAME, socket_path)


if __name__ == "__main__":
    _work(sys.argv[1], int(sys.argv[2]))
