"""Call the reporter and the notifier by fixed argv. Nothing here raises."""

import os
import subprocess
import sys

import orjson

from mw_follow_turn.siblings import notifier_arguments, sibling
from mw_follow_turn.turn import Json, Outcome
from mw_herdr_client import current_socket

# Each program keeps to a shorter budget of its own, so this only ever stops one that is broken.
BACKSTOP_SECONDS = 11.0
IDS_IN_ONE_CALL = 2000


class Hook:
    """A program that starts at once, and runs beside us until we ask for its `answer`.

    It reports to `socket`, or without one to the current session.
    """

    def __init__(self, program: str, *arguments: str, root: str = "", socket: str = "") -> None:
        self.diagnostic = b""
        self._process: subprocess.Popen[bytes] | None = None
        try:
            self._process = subprocess.Popen(
                [sibling(program), *arguments, f"--socket={socket or current_socket()}"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=_environment() | ({"MW_ROOT": root} if root else {}),
                start_new_session=True,  # Ctrl-C is meant for the command, whose end we still report.
            )
        except OSError as error:
            self.diagnostic = f"{program}: {error.strerror}\n".encode()

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def answer(self, within_seconds: float = BACKSTOP_SECONDS) -> Json:
        if self._process:
            try:
                output, self.diagnostic = self._process.communicate(timeout=within_seconds)
                return dict(orjson.loads(output))
            except (subprocess.TimeoutExpired, ValueError, TypeError):
                self._process.kill()
        return {"state": "unavailable"}


def reporter(*arguments: str, root: str = "", socket: str = "") -> Hook:
    """Naming a turn's `root` spares the reporter a search through the others."""
    return Hook("mw-reporter", *arguments, root=root, socket=socket)


def notifier(
    task_id: str, title: str, outcome: Outcome, *options: str, name: str = "", socket: str = ""
) -> Hook:
    return Hook("mw-notify", *notifier_arguments(task_id, title, outcome, name), *options, socket=socket)


def remove_rows(task_ids_by_socket: dict[str, list[str]]) -> list[Hook]:
    return [
        reporter("close", *task_ids[at : at + IDS_IN_ONE_CALL], socket=socket)
        for socket, task_ids in task_ids_by_socket.items()
        for at in range(0, len(task_ids), IDS_IN_ONE_CALL)
    ]


def _environment() -> dict[str, str]:
    """A virtual environment is not on herdr's `PATH`, so its panes must be told where the follower is."""
    in_virtual_environment = sys.prefix != sys.base_prefix
    if in_virtual_environment and not os.environ.get("MW_FOLLOW_TURN"):
        return {**os.environ, "MW_FOLLOW_TURN": sibling("mw-follow-turn")}
    return dict(os.environ)
