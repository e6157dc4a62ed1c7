import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.cli import shell_claude
from tests.support.machine import SCRIPTS, wait_for
from tests.support.repository import Repository
from tests.support.streams import lines

ONLY_WITH_A_HERDR = """for last; do :; done
case $last in --socket=*) [ -S "${last#*=}" ] || exec echo '{"state": "unavailable"}' ;; esac"""


@pytest.fixture
def agent(machine):
    """Puts an agent on PATH that prints these events, and returns its name."""

    def install(kind, events, then=""):
        stream = machine.write(f"{kind}.jsonl", events if isinstance(events, bytes) else lines(*events))
        name = "cursor-agent" if kind == "cursor" else kind
        machine.program(name, f"cat {stream}\n{then}")
        return name

    return install


@pytest.fixture
def newest(machine):
    """The task that was updated last."""
    return lambda: next(iter(machine.json("mw-cli", "list", "--json")["tasks"]), None)


@pytest.fixture
def status(machine):
    """The status record of the only task."""

    def read():
        (path,) = machine.own_root.glob("tasks/*/*/status.json")
        return json.loads(path.read_text())

    return read


class Operator:
    """Types `mw-cli` commands, with a scripted `claude` installed."""

    def __init__(self, machine):
        self.machine = machine
        machine.program("claude", f'exec {sys.executable} -S {Path(__file__).parent}/scripted_claude.py "$@"')

    def __call__(self, *words, **options):
        return self.machine.run("mw-cli", *words, **options)

    def start(self, prompt, *more, name="t", **options):
        done = self("start", "claude", prompt, f"--name={name}", *more, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def finish(self, prompt, *more, name="t", **options):
        """Start a task, and return what waiting for it gave."""
        self.start(prompt, *more, name=name, **options)
        return self("wait", name)

    def status(self, name="t"):
        return self.machine.json("mw-cli", "status", name, "--json")

    def calls(self, count=1):
        """How the agent has been called, once it has been that many times."""
        path = self.machine.home / "calls.jsonl"
        wait_for(lambda: path.exists() and path.read_text().count("\n") >= count)
        return [json.loads(line) for line in path.read_text().splitlines()]

    def job(self, name="t"):
        (path,) = self.machine.own_root.glob(
            f"jobs/*/*/{self.status(name)['turns'][-1]['job_id']}/status.json"
        )
        return path

    def supervisor(self, name="t"):
        """Its pid, once it has recorded the agent's session."""
        job_id = self.status(name)["turns"][-1]["job_id"]
        wait_for(
            lambda: any(job_id in path.read_text() for path in self.machine.own_root.rglob("private.json"))
        )
        return json.loads(self.job(name).read_text())["supervisor_pid"]

    def settings(self, text):
        self.machine.settings(text)

    def states(self):
        return {
            task["name"]: task["state"] for task in self.machine.json("mw-cli", "list", "--json")["tasks"]
        }

    def stages(self):
        tasks = self.machine.json("mw-cli", "list", "--json")["tasks"]
        return {task["name"]: task["stage"] for task in tasks}

    def let_go(self):
        (self.machine.home / "go").touch()


@pytest.fixture
def cli(machine):
    """The reporter and the notifier start only if there is a herdr for them.

    Starting them to find none would take a quarter of these tests' time, and `test_run.py` and the scenarios
    do that. `mw-cli` is copied because it runs the programs that are beside it.
    """
    for name in ("mw-reporter", "mw-notify"):
        machine.program(name, f'{ONLY_WITH_A_HERDR}\nexec "{SCRIPTS / name}" "$@"')
    shutil.copy(SCRIPTS / "mw-cli", machine.home / "bin")
    return Operator(machine)


@pytest.fixture
def jobs(cli, machine, repository):
    """Gives each named task a worktree, in which the cheap agent runs that line, and waits for them all."""
    shell_claude.install(machine)

    def run(*options, **lines):
        for name, line in lines.items():
            cli.start(line, "--worktree", *options, name=name)
        cli("wait", *lines)

    return run


@pytest.fixture
def repository(machine):
    return Repository(machine)
