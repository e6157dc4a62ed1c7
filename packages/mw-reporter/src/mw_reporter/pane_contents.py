"""Tell what a pane holds, before closing or replacing it."""

import os
import time
from collections.abc import Iterator
from typing import Literal

from mw_herdr_client import Client, Deadline, Foreground, Pane
from mw_herdr_client.polling import polls
from mw_records import PROJECT_DIGITS, TASK_DIGITS, is_id

from .launch import STAND_IN
from .rows import has_follower

RESTORED_SHELL_SECONDS = 3.0
NEW_PROCESS_SECONDS = 0.2
# Every wait leaves this much of the budget, so that there is still time to report the states.
RESERVE_SECONDS = 1.0
POLL_SECONDS = 0.05

_ID_DIGITS = (PROJECT_DIGITS, PROJECT_DIGITS, TASK_DIGITS)
_SHELLS = {"sh", "bash", "zsh", "fish", "dash", "ksh", "mksh", "csh", "tcsh", "nu", "elvish", "pwsh", "xonsh"}

# A `stand-in` keeps a pane open when the follower was not found. A `program` is the operator's own.
Content = Literal["follower", "stand-in", "shell", "program"]


class PaneInspector:
    """Asks herdr about a pane's processes, and waits while the answer is about to change."""

    def __init__(self, client: Client, socket_path: str, deadline: Deadline) -> None:
        self._client, self._socket_path, self._deadline = client, socket_path, deadline

    def content_of(self, pane: Pane) -> Content:
        """A process that cannot be made out is taken for the operator's, unless the pane shows our report."""
        found = None
        for _ in self._polls(NEW_PROCESS_SECONDS):
            if found := self._classify(pane):
                break
        # After a restart, zsh gives the foreground to each command of its rc file, which then looks like a
        # program of the operator's.
        for _ in self._polls(RESTORED_SHELL_SECONDS):
            if found != "program" or pane.agent or not self._herdr_is_new():
                break
            found = self._classify(pane) or found
        return found or ("follower" if has_follower(pane) else "program")

    def _classify(self, pane: Pane) -> Content | None:
        return classify(self._client.process_info(pane.pane_id))

    def _polls(self, seconds: float) -> Iterator[None]:
        return polls(POLL_SECONDS, within=min(seconds, self._deadline.left() - RESERVE_SECONDS))

    def _herdr_is_new(self) -> bool:
        try:
            return time.time() - os.stat(self._socket_path).st_mtime < RESTORED_SHELL_SECONDS
        except OSError:
            return False


def classify(foreground: Foreground) -> Content | None:
    """The answer is `None` when herdr cannot see the process, as happens for a moment while one starts."""
    if foreground.group_id and foreground.group_id != foreground.first_pid:
        return "program"
    first = next((process for process in foreground.processes if process.pid == foreground.first_pid), None)
    if first is None or not first.argv:
        return None
    if first.argv == STAND_IN:
        return "stand-in"
    if len(first.argv) > 3 and all(map(is_id, first.argv[-3:], _ID_DIGITS)):
        return "follower"
    # A login shell's name starts with a dash. A shell with an operand is running a script.
    is_shell = os.path.basename(first.argv[0]).removeprefix("-") in _SHELLS
    return "shell" if is_shell and all(word.startswith("-") for word in first.argv[1:]) else "program"
