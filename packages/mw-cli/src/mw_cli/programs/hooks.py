"""Call the reporter and the notifier, by fixed argv, for the current session. Nothing here raises."""

import os
import subprocess
import sys

import orjson

from mw_follow_turn.siblings import sibling
from mw_follow_turn.turn import Json, Outcome
from mw_herdr_client import current_socket

# Each program keeps to a shorter budget of its own. This is for one that is broken.
BACKSTOP_SECONDS = 11.0


class Hook:
    """A program that starts at once, and runs beside us until we ask for its `answer`."""

    def __init__(self, program: str, *arguments: str, root: str | None = None) -> None:
        self.diagnostic = b""
        self._process: subprocess.Popen[bytes] | None = None
        try:
            self._process = subprocess.Popen(
                [sibling(program), *arguments, f"--socket={current_socket()}"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=_environment() | ({"MW_ROOT": root} if root else {}),
                start_new_session=True,  # Ctrl-C is meant for the command, whose end we still report.
            )
        except OSError as error:
            self.diagnostic = f"{program}: {error.strerror}\n".encode()

    def answer(self) -> Json:
        if self._process:
            try:
                output, self.diagnostic = self._process.communicate(timeout=BACKSTOP_SECONDS)
                return dict(orjson.loads(output))
            except (subprocess.TimeoutExpired, ValueError, TypeError):
                self._process.kill()
        return {"state": "unavailable"}


def reporter(*arguments: str, root: str | None = None) -> Hook:
    """Naming a turn's `root` spares the reporter a search through the others."""
    return Hook("mw-reporter", *arguments, root=root)


def notifier(task_id: str, title: str, outcome: Outcome, *options: str) -> Hook:
    """The texts must have been scrubbed already, since anyone on the machine can read an argv."""
    name = {"needs_input": "--question", "failed": "--reason"}.get(outcome.kind, "--summary")
    return Hook("mw-notify", task_id, outcome.kind, f"--title={title}", f"{name}={outcome.detail}", *options)


def _environment() -> dict[str, str]:
    """A virtual environment is not on herdr's `PATH`, so its panes must be told where the follower is."""
    in_virtual_environment = sys.prefix != sys.base_prefix
    if in_virtual_environment and not os.environ.get("MW_FOLLOW_TURN"):
        return {**os.environ, "MW_FOLLOW_TURN": sibling("mw-follow-turn")}
    return dict(os.environ)
