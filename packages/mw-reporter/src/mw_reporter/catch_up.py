"""Finish the work of commands that ran out of time, as soon as herdr answers again.

A command that times out leaves a note, and one detached process for each socket works through the notes.
A note names tasks and nothing of their state, so the records remain the only truth. The process ends when
the notes are done or have expired.
"""

import os
import sys
from collections import Counter

from mw_herdr_client import Deadline, HerdrError
from mw_records import TaskPlace, find_tasks
from mw_records.spool import Note, Spool

from .launch import RowOptions
from .observe import by_id12, readable_task
from .sidebar import Sidebar, locked_sidebar
from .sweep import repair_all
from .wanted import Errand, WantedRow, wanted_row

ATTEMPT_SECONDS = 20.0
PAUSE_SECONDS = 0.5
# herdr may still act on a request that timed out, even after a newer one. A second pass puts that right.
PASSES = 2

_KIND = "catch-up"


def leave(errand: Errand, socket_path: str) -> None:
    content = [errand.place and list(errand.place), list(errand.options), errand.unwanted, errand.is_sync]
    Spool(_KIND, socket_path).add(content, worker=__name__)


def _errand_in(note: Note) -> Errand:
    try:
        place, options, unwanted, is_sync = note.content
        return Errand(place and TaskPlace(*place), RowOptions(*options), tuple(unwanted), is_sync)
    except (ValueError, TypeError):
        return Errand()


def _catch_up(socket_path: str, claim: int) -> None:
    passes = Counter[str]()
    for notes in Spool(_KIND, socket_path).rounds(claim, PAUSE_SECONDS):
        if _attempt(socket_path, notes):
            for note in notes:
                passes[note.path] += 1
                if passes[note.path] == PASSES:
                    note.remove()


def _attempt(socket_path: str, notes: list[Note]) -> bool:
    """Return false if herdr is still stalled. On macOS, a stalled herdr soon refuses connections too."""
    try:
        with locked_sidebar(socket_path, Deadline(ATTEMPT_SECONDS)) as sidebar:
            _reconcile(sidebar, notes)
        for options in {errand.options for errand in map(_errand_in, notes) if errand.is_sync}:
            repair_all(socket_path, Deadline(ATTEMPT_SECONDS), options)
    except HerdrError as error:
        return error.kind not in ("timeout", "refused")
    return True


def _reconcile(sidebar: Sidebar, notes: list[Note]) -> None:
    # This request waits for as long as herdr stalls, so records that were read before it would be stale.
    with_rows = sidebar.view.ours
    places = by_id12(find_tasks()[0]) if any(_errand_in(note).unwanted for note in notes) else {}
    rows: dict[str, WantedRow | None] = {}
    for note in notes:
        errand = _errand_in(note)
        for id12 in {*with_rows, *rows}.intersection(errand.unwanted):
            task = readable_task(places.get(id12))
            # A turn that began after the close was asked for keeps its row.
            if not (task and task.turns and task.turns[-1].started_at_millis > note.written_at * 1000):
                rows[id12] = None
        if errand.place and (task := readable_task(errand.place)) and task.turns:
            rows[errand.place.task_id[:12]] = wanted_row(task, errand.options, may_open=not task.closed)
        elif errand.place and not os.path.exists(errand.place.folder):
            rows[errand.place.task_id[:12]] = None
    sidebar.reconcile([row for row in rows.values() if row], [id12 for id12 in rows if not rows[id12]])


if __name__ == "__main__":
    _catch_up(sys.argv[1], int(sys.argv[2]))
