"""Racing starts under a cap, with supervisors killed. There are 100 with `--rounds` above 1, else 12."""

import contextlib
import os
import time

import psutil

from mw_cli.viewing.describing import state_of
from mw_records import Labels, Private, TurnEnd, TurnStart, read_newest_job, read_task, read_unsent
from mw_records.store import NewTask, TurnRecorder
from tests.cli import shell_claude
from tests.cli.shell_claude import settle, stored_tasks
from tests.cli.test_races import PATIENCE_SECONDS, ended
from tests.support.machine import wait_for

# While it works, an agent has a folder in `live`. It notes how many are there, or that its own was.
COUNTED_WORK = (
    "mkdir ~/live/{name} || echo {name} >>~/twice; set -- ~/live/*; echo {name} $# >>~/runs; "
    "until [ -e ~/go ]; do sleep 0.3; done; sleep 0.3; rmdir ~/live/{name}"
)


def kill_a_supervisor(machine, rng, state):
    """Returns the name of its task, in a set that is empty if no task is in that state."""
    ours = {process.pid: process for process in machine.processes()}
    found = [task for _, task in sorted(stored_tasks(machine).items()) if state_of(task) == state]
    for task in rng.sample(found, len(found)):
        with contextlib.suppress(KeyError, psutil.NoSuchProcess):
            ours[read_newest_job(task).supervisor_pid].kill()
            return {task.name}
    return set()


def test_racing_starts_keep_to_the_cap_while_supervisors_are_killed(cli, machine, rng, rounds):
    def kill_some():
        for state in ["queued", "running"] * (len(names) // 12):
            time.sleep(rng.uniform(0, 0.3))
            killed.update(kill_a_supervisor(machine, rng, state))

    def states():
        cli("wait", timeout=PATIENCE_SECONDS)
        settle(machine)
        return {name: state_of(task) for name, task in stored_tasks(machine).items()}

    shell_claude.install(machine)
    cli.settings("max_running = 4")
    (machine.home / "live").mkdir()
    names, killed = [f"t{number}" for number in range(100 if rounds > 1 else 12)], set()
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


def test_a_kill_while_the_end_is_being_recorded_leaves_the_prompt_for_retry(machine):
    place = TurnRecorder.new_place(str(machine.own_root), "/shop")
    if not (supervisor := os.fork()):
        try:
            recorder = TurnRecorder(place, place.project_id, "claude", TurnStart(message=b"the prompt"))
            recorder.begin_task(NewTask("A task", Labels(), Private()))
            replace = os.replace
            os.replace = lambda old, new: (
                os._exit(9) if new == f"{place.folder}/status.json" else replace(old, new)
            )
            recorder.record_end(TurnEnd("done", "claude"), 0)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(supervisor, 0)[1]) == 9
    assert (read_task(place).ended_as, read_unsent(place)) == ("lost", b"the prompt")
