"""Many commands at once. The full numbers are for `--rounds` above 1, as each start costs a Python."""

import contextlib
import time

import psutil
import pytest

from mw_records import read_newest_job
from tests.cli import shell_claude
from tests.cli.shell_claude import settle, stored_tasks
from tests.support.machine import CRASH, wait_for

PATIENCE_SECONDS = 600
# While it works, an agent has a folder in `live`. It notes how many are there, or that its own was.
COUNTED_WORK = (
    "mkdir ~/live/{name} || echo {name} >>~/twice; set -- ~/live/*; echo {name} $# >>~/runs; "
    "until [ -e ~/go ]; do sleep 0.3; done; sleep 0.3; rmdir ~/live/{name}"
)


@pytest.fixture(autouse=True)
def _cheap_agent(cli, machine):
    shell_claude.install(machine)


def ended(process):
    output, complaints = (each.decode() for each in process.communicate(timeout=PATIENCE_SECONDS))
    assert not CRASH.search(complaints), complaints
    return process.returncode, output, complaints


def kill_a_supervisor(machine, rng, state):
    """Returns the name of its task, in a set that is empty if no task is in that state."""
    ours = {process.pid: process for process in machine.processes()}
    found = [task for _, task in sorted(stored_tasks(machine).items()) if task.state == state]
    for task in rng.sample(found, len(found)):
        with contextlib.suppress(KeyError, psutil.NoSuchProcess):
            ours[read_newest_job(task).supervisor_pid].kill()
            return {task.details.name}
    return set()


def test_racing_starts_keep_to_the_cap_while_supervisors_are_killed(cli, machine, rng, rounds):
    def kill_some():
        for state in ["queued", "running"] * (len(names) // 12):
            time.sleep(rng.uniform(0, 0.3))
            killed.update(kill_a_supervisor(machine, rng, state))

    def states():
        cli("wait", timeout=PATIENCE_SECONDS)
        settle(machine)
        return {name: task.state for name, task in stored_tasks(machine).items()}

    cli.settings("max_running = 4")
    (machine.home / "live").mkdir()
    names, killed = [f"t{number}" for number in range(100 if rounds > 1 else 24)], set()
    starts = {
        name: machine.start("mw-cli", "start", "claude", COUNTED_WORK.format(name=name), f"--name={name}")
        for name in names
    }
    wait_for(lambda: len(list(machine.home.glob("live/*"))) >= 4, PATIENCE_SECONDS)
    kill_some()
    assert {name for name, start in starts.items() if ended(start)[0]} <= killed
    cli.let_go()
    kill_some()

    first = states()
    lost = {name for name in names if first[name] != "done"}
    assert ({first[name] for name in lost}, lost - killed) == ({"lost"}, set())
    retried = cli("retry", "--failed", timeout=PATIENCE_SECONDS)
    assert retried.returncode == 0, retried.stderr
    assert states() == dict.fromkeys(names, "done")
    runs = [line.split() for line in (machine.home / "runs").read_text().splitlines()]
    assert max(int(count) for _, count in runs) == 4
    assert {name for name, _ in runs} == set(names)
    assert sorted(name for name, _ in runs if name not in lost) == sorted(set(names) - lost)
    assert not (machine.home / "twice").exists()


def test_twenty_worktrees_at_once_and_then_two_merges(cli, machine, repository, rounds):
    names = [f"t{number:02}" for number in range(20)]
    to_merge = names if rounds > 1 else names[:4]
    start = ("mw-cli", "start", "claude", "--worktree")
    starts = [
        machine.start(*start, f"echo {name} >{name}", f"--name={name}", f"--group=g{name in to_merge:d}")
        for name in names
    ]
    assert [ended(each)[0] for each in starts] == [0] * 20
    assert cli("wait", *names, timeout=PATIENCE_SECONDS).returncode == 0
    assert [repository("diff", "--name-only", "main", f"mw/{name}") for name in names] == names

    racing = [machine.start("mw-cli", "merge", "--done", "--group=g1") for _ in range(2)]
    merges = [ended(each) for each in racing]
    assert [code for code, _, _ in merges] == [0, 0], merges
    lines = [line for _, output, _ in merges for line in output.splitlines()]
    assert sorted(line.partition(":")[0] for line in lines if ": merged into main" in line) == to_merge
    assert sorted(repository.subjects()) == [f"echo {name} >{name}" for name in to_merge]
    assert (repository("status", "--short"), repository("ls-files", "t*").split()) == ("", to_merge)
    assert repository.branches() == ["main", *(f"mw/{name}" for name in names if name not in to_merge)]
