"""A temporary folder in which scripted agents run as real tasks, and which takes all of them with it."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from mw_agents import AGENTS
from mw_herdr_client.program import ExitError
from mw_herdr_client.siblings import sibling
from mw_records import TaskPlace, find_tasks

from ..reporting import remove_rows
from . import stand_in
from .scenes import Scene
from .scripts import Claude, Codex

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """From here on, any signal to stop acts as Ctrl-C, and none can cut the tidying short."""
    for number in _STOPPING:
        signal.signal(number, _interrupt_once)
    # The default temporary folder's path, on macOS, leaves little room for a socket's.
    with tempfile.TemporaryDirectory(prefix="mw-demo-", dir="/tmp") as folder:
        yield Path(folder).resolve()


def _interrupt_once(*_: object) -> None:
    _disregard_signals()
    raise KeyboardInterrupt


def _disregard_signals() -> None:
    for number in _STOPPING:
        signal.signal(number, lambda *_: None)


class Stage:
    """Its tasks have a root and a state folder of their own, and report to the herdr at `socket`."""

    def __init__(self, folder: Path, socket: str, environ: Mapping[str, str]) -> None:
        self._folder, self._socket = folder, socket
        self._root, self._state, self._programs = (str(folder / name) for name in ("root", "state", "bin"))
        self._commands: list[subprocess.Popen[str]] = []
        # A pane lacks this shell's credentials, and `reply` refuses to go on without one that a task had.
        credentials = {name for agent in AGENTS.values() for name in agent.credentials_in(environ)}
        self._env = {name: value for name, value in environ.items() if name not in credentials} | {
            "PATH": self._programs,  # No real agent can be found there.
            "HERDR_SOCKET_PATH": socket,
            "MW_HERDR_REPORT": "1",
            "MW_ROOT": self._root,
            "MW_FOLLOW_TURN": f"{self._programs}/mw-follow-turn",
            "XDG_STATE_HOME": self._state,
        }

    def __enter__(self) -> "Stage":
        os.mkdir(self._programs)
        for agent in (Claude.agent, Codex.agent):
            self._install(agent, sys.executable, "-P", "-m", stand_in.__name__, agent)
        self._install("mw-follow-turn", sibling("mw-follow-turn"))
        return self

    def __exit__(self, *_: object) -> None:
        _disregard_signals()
        try:
            for command in self._commands:
                command.wait()
            self._remove_tasks()
        finally:
            self._end_processes()

    def start(self, scene: Scene) -> TaskPlace:
        folder = self._folder / "work" / scene.folder
        folder.mkdir(parents=True, exist_ok=True)
        options = [f"--title={scene.title}", *([f"--group={scene.group}"] if scene.group else [])]
        command = self._cli(folder, "start", scene.script.agent, scene.script.encode().decode(), *options)
        id12, complaint = command.communicate()
        if command.returncode:
            raise ExitError(f"a scripted agent did not start ({complaint.strip()})")
        return next(place for place in find_tasks(self._root)[0] if place.task_id.startswith(id12.strip()))

    def _install(self, name: str, *argv: str) -> None:
        """herdr starts the follower, so this is also how a pane, and what its keys run, gets our state."""
        path = Path(self._programs, name)
        setting = shlex.quote(f"XDG_STATE_HOME={self._state}")
        path.write_text(f'#!/bin/sh\nexport {setting}\nexec {shlex.join(argv)} "$@"\n')
        path.chmod(0o700)

    def _cli(self, folder: Path, *arguments: str) -> subprocess.Popen[str]:
        """Ctrl-C does not reach the command, so that it is never cut off with a task half made."""
        command = subprocess.Popen(
            [sibling("mw-cli"), *arguments],
            cwd=folder,
            env=self._env | {"PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._commands.append(command)
        return command

    def _remove_tasks(self) -> None:
        """`mw-cli close` would not do, because it refuses a task whose agent's screen is still open."""
        task_ids = [place.task_id for place in find_tasks(self._root)[0]]
        if task_ids:
            self._cli(self._folder, "cancel", *task_ids).communicate()
            shutil.rmtree(self._root, ignore_errors=True)
            remove_rows({self._socket: task_ids})

    def _end_processes(self) -> None:
        """What is left, such as the process that shows waiting pings, is known by our state folder."""
        while ours := [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("XDG_STATE_HOME") == self._state
        ]:
            for process in ours:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
