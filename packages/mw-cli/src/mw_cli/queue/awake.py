"""Keep the machine from falling asleep while any task needs it.

One inhibitor serves all tasks. It runs `cat` on a FIFO that each supervisor holds open, and so it ends
with the last of them, however that one ends.
"""

import contextlib
import fcntl
import os
import subprocess
import sys

from mw_records.files import make_folder
from mw_records.spool import state_home, try_lock

# Outside a desktop's session, a user may be allowed to inhibit only the reaction to idleness.
_ON_LINUX = """for what in idle:sleep idle; do
    systemd-inhibit --what=$what --who=mw-herdr --why='Tasks are under way' cat && break
done"""
_INHIBITOR = ["caffeinate", "-i", "cat"] if sys.platform == "darwin" else ["/bin/sh", "-c", _ON_LINUX]


class Wakefulness:
    """One supervisor's share in that. Where there is no inhibitor, nothing happens."""

    def __init__(self, *, is_allowed: bool) -> None:
        self._is_allowed = is_allowed
        self._held: contextlib.ExitStack | None = None

    def want(self, is_wanted: bool) -> None:
        if self._held and not is_wanted:
            self._held.close()
            self._held = None
        elif is_wanted and self._is_allowed and not self._held:
            self._held = contextlib.ExitStack()
            with contextlib.suppress(OSError):
                self._join(self._held)

    def _join(self, held: contextlib.ExitStack) -> None:
        make_folder(folder := f"{state_home()}/mw-herdr")
        fifo = f"{folder}/awake"
        with contextlib.suppress(FileExistsError):
            os.mkfifo(fifo, 0o600)
        held.callback(os.close, os.open(fifo, os.O_RDWR))
        held.callback(os.close, lock := os.open(f"{fifo}.lock", os.O_RDONLY | os.O_CREAT, 0o600))
        if try_lock(lock):  # Nobody else has a share, so any earlier inhibitor is on its way out.
            with open(fifo, "rb") as reading:
                quiet = subprocess.DEVNULL
                subprocess.Popen(
                    _INHIBITOR, stdin=reading, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
                )
        fcntl.flock(lock, fcntl.LOCK_SH)
