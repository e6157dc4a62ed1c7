"""A temporary folder with a repository, in which a scripted agent runs real tasks, which go with it."""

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
from mw_records import Task, find_tasks, read_task

from ..confinement.confining import can_confine
from ..reporting import remove_rows
from . import stand_in
from .scenes import FILES, FOLDER, TEST_ARGUMENTS, todo_list
from .scripts import Script

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# With these, git reads none of the user's settings, and needs no identity of theirs.
_GIT_VARIABLES = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "mw-demo"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "mw-demo@localhost"),
}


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


class Playground:
    """Its tasks have records, settings and worktrees of their own, and report to the herdr at `socket`."""

    def __init__(self, folder: Path, socket: str, environ: Mapping[str, str], project: str = FOLDER) -> None:
        self.project, self._scripts, self._socket = folder / project, folder / "scripts", socket
        self._root, self._state, self._programs = (str(folder / name) for name in ("root", ".state", "bin"))
        self._commands: list[subprocess.Popen[str]] = []
        self._users_path = environ.get("PATH", os.defpath)
        self._isolation = _GIT_VARIABLES | {
            f"XDG_{name.upper()}_HOME": str(folder / f".{name}")
            for name in ("cache", "config", "data", "state")
        }
        # A pane lacks this shell's credentials, and `reply` refuses to go on without one that a task had.
        dropped = {name for agent in AGENTS.values() for name in agent.credentials_in(environ)}
        dropped |= {name for name in environ if name.startswith(("GIT_", "MW_"))}
        self.env = {name: value for name, value in environ.items() if name not in dropped} | {
            **self._isolation,
            "PATH": self._programs,  # No real agent can be found there.
            "PWD": str(self.project),
            "HERDR_SOCKET_PATH": socket,
            "MW_ROOT": self._root,
            "MW_FOLLOW_TURN": f"{self._programs}/mw-follow-turn",
        }

    def __enter__(self) -> "Playground":
        if not (git := shutil.which("git", path=self._users_path)):
            raise ExitError("the demo needs git 2.38 or later, and there is no git on PATH")
        for folder in (self._programs, self._scripts, self.project):
            os.mkdir(folder)
        self._install("claude", sys.executable, "-P", "-m", stand_in.__name__, str(self._scripts))
        self._install("mw-follow-turn", sibling("mw-follow-turn"))
        self._install("git", os.path.abspath(git))
        # Of the checks that `init` can find, only make's needs no download, and make may not be installed.
        self._install("make", sys.executable, "-B", "-E", *TEST_ARGUMENTS)
        os.symlink("/bin/sh", f"{self._programs}/sh")
        self._write_settings()
        for name, text in FILES.items():
            (self.project / name).write_text(text)
        try:
            self.run("git", "-c", "init.defaultBranch=main", "init")
            self._commit("Open the shop")
        except BaseException:  # After a Ctrl-C, git may still be writing in the folder.
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        _disregard_signals()
        try:
            for command in self._commands:
                if command.stdin:  # A review would otherwise wait for its answers for ever.
                    command.stdin.close()
                command.wait()
            self._remove_tasks()
        finally:
            self._end_processes()

    def write_jobs(self, jobs: Mapping[str, Script]) -> None:
        """List them in TODO.md, and give the stand-in its scripts."""
        (self.project / "TODO.md").write_text(todo_list(jobs))
        for prompt, script in jobs.items():
            (self._scripts / prompt).write_bytes(script.encode())
        self._commit("List the jobs")

    def tasks(self) -> list[Task]:
        return list(map(read_task, find_tasks(self._root)[0]))

    def review_at_terminal(self) -> None:
        """Ctrl-C is the review's own to handle, and the operator's editor has to be found."""
        env = self.env | {"PATH": f"{self._programs}{os.pathsep}{self._users_path}"}
        before = signal.signal(signal.SIGINT, lambda *_: None)
        subprocess.run([sibling("mw-cli"), "review"], cwd=self.project, env=env, check=False)
        signal.signal(signal.SIGINT, before)

    def run(self, *argv: str, typed: str = "") -> str:
        """Ctrl-C does not reach the command, so that it is never cut off with a task half made."""
        command = subprocess.Popen(
            [sibling(argv[0]) if argv[0] == "mw-cli" else argv[0], *argv[1:]],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.PIPE if typed else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._commands.append(command)
        output, complaint = command.communicate(typed)
        if command.returncode:
            raise ExitError(
                f"the demo cannot go on: {(complaint or output).strip().removeprefix('mw-cli: ')}"
            )
        return output

    def _commit(self, subject: str) -> None:
        self.run("git", "add", ".")
        self.run("git", "commit", f"--message={subject}")

    def _write_settings(self) -> None:
        """The check is our own script, which can do without confinement, and the stand-in has no sandbox."""
        (folder := Path(self._isolation["XDG_CONFIG_HOME"], "mw-herdr")).mkdir(parents=True)
        confine = "true" if can_confine() else "false"
        (folder / "config.toml").write_text(
            f'agents.claude.flags = ["--permission-mode=acceptEdits"]\n[projects."/"]\nconfine = {confine}\n'
        )

    def _install(self, name: str, *argv: str) -> None:
        """herdr starts the follower, so this is also how a pane, and what its keys run, is kept apart."""
        path = Path(self._programs, name)
        variables = self._isolation | {"PATH": self._users_path}
        settings = shlex.join(f"{variable}={value}" for variable, value in variables.items())
        path.write_text(f'#!/bin/sh\nexport {settings}\nexec {shlex.join(argv)} "$@"\n')
        path.chmod(0o700)

    def _remove_tasks(self) -> None:
        """`mw-cli close` would not do, because it refuses a task whose agent's screen is still open."""
        task_ids = [place.task_id for place in find_tasks(self._root)[0]]
        if task_ids:
            with contextlib.suppress(ExitError):
                self.run("mw-cli", "cancel", *task_ids)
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
