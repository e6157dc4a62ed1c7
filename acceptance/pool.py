"""The driver for a worker of a pool: turns go through the `worker` command, and looking goes through ssh."""

import contextlib
import shlex
import sys
from collections.abc import Callable

import orjson

from mw_cli.pool.config import load_config
from mw_cli.pool.remote import shell_on

from .driver import Driver, Json, StepError, output_of

_PREAMBLE = """PATH="$HOME/.local/bin:$PATH:/opt/homebrew/bin:/usr/local/bin"
root="${XDG_DATA_HOME:-$HOME/.local/share}/mac-worker/host"
"""
# What a script prints comes after this, and any banner of the login before it.
_MARKER = "\nacceptance-output\n"
# `worker task wait` tells the turn's outcome by its exit code, which the steps read from the status instead.
_WAIT_CODES = (0, 1, 70)


class PoolDriver(Driver):
    def __init__(self, name: str, config: str | None, ask: Callable[[str], bool | None]) -> None:
        (self._worker,) = load_config(config, print).named([name])
        self._config = ["--config", config] if config else []
        self._ask = ask
        self._may_stop: bool | None = None
        self._stopped = False
        self._submitted: list[str] = []
        self._open: set[str] = set()
        self.home = self._ssh('printf %s "$HOME"')
        system, version = self._ssh("uname -sr").strip(), self.herdr("ping", {})["version"]
        self.against = (
            f"the worker {name} ({system}) with herdr {version}, from {sys.platform} through `worker`"
        )

    def submit(self, title: str, prompt: str) -> str:
        task = ["--agent", "codex", "--title", title, "--prompt", prompt, "--worker", self._worker.name]
        # Without the last two, a done task would close at once, and the pool would answer its own question.
        printed = self._run("--json", "task", "submit", *task, "--close-on", "never", "--questions", "ask")
        task_id: str = orjson.loads(printed)["task_id"]
        self._submitted.append(task_id)
        self._open.add(task_id)
        return task_id

    def say(self, task_id: str, prompt: str) -> None:
        self._run("task", "reconcile")  # A turn whose supervisor was killed is active until then.
        self._wait_until_free(task_id)
        self._run("task", "say", task_id, "--message", prompt)

    def reply(self, task_id: str, message: str) -> None:
        self._expect_refusal(["reply", task_id, "yes"], f"worker task say {task_id}")
        self.say(task_id, message)

    def cancel(self, task_id: str) -> None:
        self._expect_refusal(["cancel", task_id], f"worker task cancel {task_id}")
        self._run("task", "cancel", task_id)

    def let_it_end(self, task_id: str) -> None:
        return

    def wait(self, task_id: str) -> Json:
        self._wait_until_free(task_id)
        return dict(orjson.loads(self._run("--json", "task", "status", task_id))["status"]["turns"][-1])

    def close(self, task_id: str) -> None:
        self._wait_until_free(task_id)
        self._run("task", "close", task_id)
        self._open.discard(task_id)

    def kill_supervisor(self, task_id: str) -> None:
        turn = orjson.loads(self._ssh(shlex.join(["mw-cli", "status", task_id, "--json"])))["turns"][-1]
        job = shlex.quote(f"jobs/{turn['project_id']}/{turn['worktree_id']}/{turn['job_id']}/status.json")
        pid = orjson.loads(self._ssh(f'cat "$root"/{job}')).get("supervisor_pid")
        if type(pid) is not int or pid <= 1:
            raise StepError("the job's status names no supervisor")
        self._ssh(f"kill -9 {pid}")

    def herdr(self, method: str, params: Json) -> Json:
        call = ["mw-herdr-client", "call", method, orjson.dumps(params).decode()]
        return dict(orjson.loads(self._ssh(shlex.join(call))))

    def may_stop_herdr(self) -> bool:
        if self._may_stop is None:
            self._may_stop = bool(
                self._ask(f"Stop herdr on {self._worker.name}, ending all its panes, and restart it?")
            )
        return self._may_stop

    def stop_herdr(self) -> None:
        self._stopped = True
        self._ssh("herdr server stop")

    def start_herdr(self) -> None:
        # macOS's nohup can refuse to run where there is no terminal, so the shell ignores the signal.
        self._ssh(
            "(trap '' HUP; exec herdr server) >/dev/null 2>&1 &\n"
            "for _ in 1 2 3 4 5 6 7 8 9 10; do mw-herdr-client ping && exit; sleep 1; done; exit 1"
        )
        self._stopped = False

    def cli(self, command: str, *options: str) -> str:
        names = [self._worker.name] if command == "setup" else []
        printed = output_of(["mw-cli", command, *names, *options, *self._config])
        if command == "doctor" and not options:  # It has a section for each worker, and we want ours.
            lines = f"\n{printed}".partition(f"\n{self._worker.name}\n")[2].split("\n")
            return "\n".join(lines[: next(i for i, line in enumerate(lines) if not line.startswith(" "))])
        return printed

    def requests(self) -> None:
        return None

    def records(self) -> list[str]:
        return [self._ssh(shlex.join(["mw-cli", "status", task_id, "--json"])) for task_id in self._submitted]

    def clean_up(self) -> None:
        for task_id in list(self._open):
            with contextlib.suppress(StepError):
                self._run("task", "cancel", task_id)
            with contextlib.suppress(StepError):
                self.close(task_id)
        if self._stopped:
            self.start_herdr()

    def _wait_until_free(self, task_id: str) -> None:
        """A task is busy for a while after its row shows the outcome, and refuses `say` and `close`."""
        output_of(["worker", *self._config, "task", "wait", "--task-id", task_id], codes=_WAIT_CODES)

    def _expect_refusal(self, arguments: list[str], command_to_type: str) -> None:
        said = self._ssh(f"! {shlex.join(['mw-cli', *arguments])} 2>&1")
        if command_to_type not in said:
            raise StepError(f"expected mw-cli {arguments[0]} to name the worker command, but it said: {said}")

    def _run(self, *arguments: str) -> str:
        return output_of(["worker", *self._config, *arguments])

    def _ssh(self, script: str) -> str:
        whole = f"{_PREAMBLE}printf %s '{_MARKER}'\n{{ {script}\n}} </dev/null\n"
        return output_of(shell_on(self._worker), stdin=whole).partition(_MARKER)[2]
