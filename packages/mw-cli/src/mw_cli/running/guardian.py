"""Tell the operator of a turn whose supervisor was killed before it could.

Beside each supervisor, a shell waits to read one line from it. If the pipe ends without one, the shell runs
this module. It costs next to no memory, and needs neither herdr nor an open pane.
"""

import contextlib
import subprocess
import sys

from mw_records import OutcomeKind, RecordError, TaskPlace, read_private, read_task
from mw_records.store import end_lost_turn, record_reporter_answer

from ..queue.dispatching import Queue
from ..reporting import ping, show_row
from ..resuming.drafts import keep_left_messages_as_draft
from ..wake.background import wake_in_background


class Guardian:
    def __init__(self, place: TaskPlace) -> None:
        self._shell: subprocess.Popen[bytes] | None = None
        with contextlib.suppress(OSError):
            self._shell = subprocess.Popen(
                [
                    "/bin/sh",
                    "-c",
                    'read -r _ || exec "$@"',
                    "sh",
                    sys.executable,
                    "-P",
                    "-m",
                    __name__,
                    *place,
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )

    def dismiss(self) -> None:
        if self._shell:
            self._shell.communicate(b"\n")


def _announce_end(place: TaskPlace) -> None:
    Queue(place.root).dispatch()
    if (task := read_task(place)).is_active:
        return
    keep_left_messages_as_draft(place)
    if task.ended_as == OutcomeKind.LOST:
        with contextlib.suppress(OSError):  # It reads as lost even if the disk is full.
            end_lost_turn(task, OutcomeKind.LOST)
        task = read_task(place)
    turn = task.turns[-1]
    row = show_row(task)
    if turn.outcome:
        ping(task, turn.outcome, read_private(place).socket).answer()
    wake_in_background(task)
    record_reporter_answer(place, turn.job_id, row.answer())


if __name__ == "__main__":
    with contextlib.suppress(OSError, RecordError):  # The task has been closed meanwhile.
        _announce_end(TaskPlace(*sys.argv[1:]))
