import re

import pytest

from mw_records import KINDS
from tests.support import views
from tests.support.machine import needs, wait_for
from tests.support.real_herdr import RealHerdr, needs_herdr
from tests.support.records import PoolTask
from tests.support.shared import RECORDINGS, SHARED, needs_shared, recording, replay_command
from tests.support.terminals import Tmux

pytestmark = [pytest.mark.live, needs_herdr]

SHOWN_AS = {"done": "done", "needs_input": "blocked", "blocked": "blocked"}


@needs_shared
@pytest.mark.parametrize("kind", KINDS)
def test_mac_workers_own_records_from_start_to_close(machine, real_herdr, kind):
    def example(name):
        return (SHARED / f"mac-worker/records/{name}.json").read_text()

    project, worktree, task_id, job = (
        re.search(rf'"{key}_id":"(\w+)"', example("task-meta") + example("job-meta"))[1]
        for key in ("project", "worktree", "task", "job")
    )
    task = f"{machine.host_root}/tasks/{project}/{task_id}"
    machine.write(f"{task}/meta.json", example("task-meta"))
    machine.write(f"{machine.host_root}/jobs/{project}/{worktree}/{job}/stdout.log", recording("codex/done"))
    for command, state in (("start", "running"), ("terminal", kind)):
        machine.write(f"{task}/status.json", example(f"task-status-{state}"))
        machine.run("mw-reporter", command, project, worktree, job)
        shown_as = "working" if command == "start" else SHOWN_AS.get(kind, "unknown")
        assert views.rows(real_herdr) == [(f"task {task_id[:12]} · turn 1", shown_as, state)]
    (pane,) = views.our_panes(real_herdr)
    wait_for(lambda: re.search(f"3 passed.*turn 1: {kind}", views.pane_text(real_herdr, pane), re.DOTALL))
    assert views.our_panes(real_herdr)[0]["terminal_title"] == f"task {task_id[:12]} · Fix the date parser"

    second = (
        example("task-status-running").replace(job, "2" * 32).replace('"turn_number":1', '"turn_number":2')
    )
    machine.write(f"{task}/status.json", second)
    machine.write(f"{machine.host_root}/jobs/{project}/{worktree}/{'2' * 32}/stdout.log", "")
    assert machine.run("mw-reporter", "start", project, worktree, "2" * 32).stderr == ""
    assert views.rows(real_herdr) == [(f"task {task_id[:12]} · turn 2", "working", "running")]
    machine.run("mw-reporter", "close", task_id)
    assert views.workspaces(real_herdr) == ["mine"]


@needs_shared
def test_run_replays_every_recording(machine, real_herdr):
    for name, (_, outcome) in RECORDINGS.items():
        machine.run(
            "mw-cli", "run", f"--agent={name.split('/')[0]}", f"--title={name}", "--", *replay_command(name)
        )
        pane = views.our_panes(real_herdr)[-1]
        assert (pane["tokens"]["mw_title"], pane["agent_status"]) == (name, SHOWN_AS.get(outcome, "unknown"))
        wait_for(lambda: f"turn 1: {outcome}" in views.pane_text(real_herdr, pane))  # noqa: B023
        assert views.our_panes(real_herdr)[-1]["terminal_title"].endswith(name)


@pytest.mark.parametrize("rc", ["read -k 1 '?Update? [y/n] '", "sleep 1.5"])
def test_a_zshrc_that_asks_or_dawdles_is_no_obstacle_even_after_a_restart(machine, rc):
    machine.write(".zshrc", rc)
    with RealHerdr(machine, SHELL=needs("zsh")) as herdr:
        task = PoolTask(machine.host_root, agent="command").log("first line\n")
        for command in (["start", *task.ids], ["sync"]):
            machine.run("mw-reporter", *command)
            wait_for(lambda: "first line" in views.pane_text(herdr, views.pane_of(herdr, task)))
            assert views.tabs(herdr) == [task.label]
            herdr.restart()


def test_five_failures_at_once_are_five_toasts_on_the_screen(machine, real_herdr):
    machine.run("mw-cli", "setup", "--local", "--yes")
    with Tmux(machine, "herdr") as screen:
        screen.shows("mine")
        for number in range(5):
            machine.start("mw-cli", "run", f"--title=Job {number}", "--", "false")
        seen = set()

        def all_seen():
            seen.update(re.findall(r"Job (\d) — exited 1", screen.screen()))
            return len(seen) == 5

        wait_for(all_seen, seconds=45)
