"""The driver for this machine: `mw-cli` runs a scripted agent named codex, and herdr is private."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import orjson

from mw_herdr_client import Client
from mw_herdr_client.testing import FakeHerdr

from .driver import Driver, Json, StepError, output_of
from .private_herdr import PrivateHerdr, herdr_binary
from .recorder import Recorder

_CONFIG = 'version = 1\n[[workers]]\nname = "here"\nssh = "here"\nslots = 1\nherdr = true\n'
# `doctor` and `setup` reach this machine as their one worker, by running what they would send to it.
_SSH = "#!/bin/sh\nexec sh -s\n"
_FAKE_BINARY = "#!/bin/sh\necho herdr 0.9.0\n"
_PROJECT = shlex.quote(str(Path(__file__).parent.parent))
_CODEX = f'#!/bin/sh\ncd {_PROJECT} && exec {shlex.quote(sys.executable)} -m acceptance.agent "$@"\n'
# `mw-cli wait` tells the turn's outcome by its exit code, which the steps read from the record instead.
_WAIT_CODES = (0, 1, 2)


class LocalDriver(Driver):
    def __init__(self, *, fake: bool) -> None:
        self.home = tempfile.mkdtemp(prefix="mw-", dir="/tmp")  # A socket's path has to be short.
        self._env = self._make_home()
        folder = f"{self.home}/.config/herdr"
        binary = None if fake else herdr_binary()
        self._herdr: PrivateHerdr | FakeHerdr
        if binary:
            Path(self.home, "bin/herdr").symlink_to(binary)
            self._herdr = PrivateHerdr(binary, self._env, f"{folder}/behind.sock")
        else:
            self._write("bin/herdr", _FAKE_BINARY)
            self._herdr = FakeHerdr(f"{folder}/behind.sock", pane_env=self._env)
        self._recorder = Recorder(f"{folder}/herdr.sock", self._herdr.socket_path)
        self._runs: dict[str, subprocess.Popen[bytes]] = {}
        self._gate = Path(self.home, "gate")
        self.start_herdr()
        # With a workspace of the operator's in view, ours is in the background, as it would really be.
        self.herdr("workspace.create", {"label": "mine", "focus": True})
        server = f"a private herdr {self.herdr('ping', {})['version']}" if binary else "the fake herdr"
        self.against = f"this machine ({sys.platform}), {server}, a scripted agent, and a local shell for ssh"

    def submit(self, title: str, prompt: str) -> str:
        return self._run(f"--title={title}", prompt)

    def say(self, task_id: str, prompt: str) -> None:
        if self._tasks()[task_id]["turns"][-1]["state"] == "lost":
            self.cancel(task_id)  # No turn starts beside an agent that has outlived its supervisor.
        self._run(f"--task={task_id}", prompt)

    def reply(self, task_id: str, message: str) -> None:
        self._gate.unlink(missing_ok=True)
        self.cli("reply", task_id, message)

    def cancel(self, task_id: str) -> None:
        self.cli("cancel", task_id)

    def let_it_end(self, task_id: str) -> None:
        self._gate.touch()

    def wait(self, task_id: str) -> Json:
        self.let_it_end(task_id)
        output_of(["mw-cli", "wait", task_id, "--timeout=60s"], self._env, codes=_WAIT_CODES)
        # `run` exits once it has reported and pinged, which is after the turn's end is on record.
        self._runs[task_id].wait(60)
        return dict(self._record(f"tasks/*/{task_id}")["turns"][-1])

    def close(self, task_id: str) -> None:
        self.cli("close", task_id)

    def kill_supervisor(self, task_id: str) -> None:
        self._runs[task_id].kill()
        self._runs[task_id].wait()

    def herdr(self, method: str, params: Json) -> Json:
        return Client(self._herdr.socket_path).call(method, params)

    def may_stop_herdr(self) -> bool:
        return True

    def stop_herdr(self) -> None:
        self._recorder.stop()
        self._herdr.stop()

    def start_herdr(self) -> None:
        self._herdr.start()
        self._recorder.start()

    def cli(self, command: str, *options: str) -> str:
        return output_of(["mw-cli", command, *options], self._env)

    def requests(self) -> list[Json]:
        return self._recorder.requests

    def records(self) -> list[str]:
        paths = [path for name in ("meta", "status") for path in Path(self.home).glob(f"**/*/{name}.json")]
        return [*(path.read_text() for path in paths), output_of(["mw-cli", "list", "--json"], self._env)]

    def clean_up(self) -> None:
        for task_id, run in self._runs.items():
            with contextlib.suppress(StepError):
                self.cancel(task_id)
            run.terminate()
            run.wait()
        self.stop_herdr()
        shutil.rmtree(self.home)

    def _make_home(self) -> dict[str, str]:
        self._write("bin/ssh", _SSH)
        self._write("bin/codex", _CODEX)
        self._write(".config/mac-worker/config.toml", _CONFIG)
        foreign = ("HERDR_", "XDG_", "MW_", "MAC_WORKER_")
        env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        path = os.pathsep.join([f"{self.home}/bin", os.path.dirname(sys.executable), *os.get_exec_path()])
        return env | {"HOME": self.home, "PATH": path}

    def _write(self, name: str, text: str) -> None:
        path = Path(self.home, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o700)

    def _run(self, option: str, prompt: str) -> str:
        """Start a turn, and return its task's id once it is on record."""
        known = {turn["job_id"] for task in self._tasks().values() for turn in task["turns"]}
        self._gate.unlink(missing_ok=True)
        run = subprocess.Popen(
            ["mw-cli", "run", option, "--", "codex", "exec", "--json", prompt],
            env=self._env,
            cwd=Path(__file__).parent.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while run.poll() is None:
            for task_id, task in self._tasks().items():
                if task["turns"][-1]["job_id"] not in known:
                    self._runs[task_id] = run
                    return task_id
        raise StepError(f"mw-cli run exited {run.returncode} before its turn began")

    def _tasks(self) -> dict[str, Json]:
        listed = orjson.loads(output_of(["mw-cli", "list", "--json"], self._env))["tasks"]
        return {task["task_id"]: task for task in listed}

    def _record(self, pattern: str) -> Json:
        (path,) = Path(self.home).glob(f"**/mw-herdr/{pattern}/status.json")
        return dict(orjson.loads(path.read_bytes()))
