"""Start our other programs, by fixed argv, without ever waiting long for them."""

import os
import subprocess
import sys

import orjson

from .places import current_socket
from .protocol import Json
from .text import scrub

# Each program has a shorter time limit of its own, so this one is reached only if the program is broken.
BACKSTOP_SECONDS = 11.0
_TEXT_CHARACTERS = 1024


def sibling(name: str) -> str:
    """The program installed beside this one, so that versions match; else `name`, for `PATH` to find."""
    for script in (os.path.realpath(sys.argv[0]), sys.executable):
        path = os.path.join(os.path.dirname(script), name)
        if os.access(path, os.X_OK):
            return path
    return name


class Hook:
    """A program that starts at once, and runs beside us until we ask for its `answer`. Nothing here raises.

    It reports to `socket`, or without one to the current session. Naming a turn's `root` spares it a search.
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
                # It has to outlive a Ctrl-C that is meant for the turn, and the closing of our own pane.
                start_new_session=True,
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


def notify(
    task_id: str,
    title: str,
    outcome: tuple[str, str],
    *options: str,
    name: str = "",
    held: str = "",
    socket: str = "",
) -> Hook:
    """The texts are scrubbed here already, because anyone on the machine can read an argv."""
    kind, detail = outcome
    detail_option = {"needs_input": "--question", "failed": "--reason"}.get(kind, "--summary")
    texts = {"--title": title, detail_option: detail, "--name": name, "--held": held}
    scrubbed = [f"{option}={scrub(text)[:_TEXT_CHARACTERS]}" for option, text in texts.items() if text]
    return Hook("mw-notify", task_id, kind, *scrubbed, *options, socket=socket)


def start_in_background(module: str, *arguments: str, claim: int | None = None) -> None:
    """Run one of our modules in a process that holds none of our descriptors, so that nobody waits for it.

    It does get `claim`, a descriptor that holds a lock, whose number is then its last argument.
    """
    passed, quiet = [] if claim is None else [claim], subprocess.DEVNULL
    subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments, *map(str, passed)],
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        pass_fds=passed,
        cwd="/",
        start_new_session=True,
    )


def _environment() -> dict[str, str]:
    """A virtual environment is not on herdr's `PATH`, so its panes must be told where the follower is."""
    in_virtual_environment = sys.prefix != sys.base_prefix
    if in_virtual_environment and not os.environ.get("MW_FOLLOW_TURN"):
        return {**os.environ, "MW_FOLLOW_TURN": sibling("mw-follow-turn")}
    return dict(os.environ)
