"""`cancel` and `--timeout` leave no process, and touch no other."""

import json
import os
import signal

import pytest

from tests.support import views
from tests.support.machine import assert_refused, is_alive, wait_for


def its_processes(cli):
    tools = cli.machine.home / "tools"
    wait_for(lambda: tools.exists() and len(tools.read_text().split()) == 2)
    return [cli.calls()[0]["pid"], *map(int, tools.read_text().split())]


@pytest.mark.parametrize("how", ["cancel", "timeout", "SIGTERM", "cancel after a crash"])
def test_all_that_a_turn_started_is_ended(cli, herdr, how):
    cli.start("spawn", *["--timeout=4s"] * (how == "timeout"))
    processes = its_processes(cli)
    if how == "SIGTERM":
        os.kill(cli.supervisor(), signal.SIGTERM)
    if how == "cancel after a crash":
        os.kill(cli.supervisor(), signal.SIGKILL)
        cli("wait", "t")
        for words in (["reply", "t", "more"], ["run", "--task=t", "--", "true"]):
            assert_refused(cli(*words), 75, "mw-cli cancel t")
    if how.startswith("cancel"):
        assert cli("cancel", "t").stdout == "cancelled task t\n"
    outcome = "timed_out" if how == "timeout" else "cancelled"
    assert cli("wait", "t").stdout == f"t: {outcome.replace('_', ' ')}\n"
    assert not list(filter(is_alive, processes))
    wait_for(lambda: [row[2] for row in views.rows(herdr)] == [outcome])


def test_a_turn_in_the_foreground_is_cancelled_from_elsewhere(cli, machine):
    tool = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    run = machine.start("mw-cli", "run", "--name=t", "--", "sh", "-c", 'python -c "$0"; :', tool)
    tool_pid = int(run.stdout.readline())
    run.send_signal(signal.SIGSTOP)
    assert cli("cancel", "t").returncode == 0
    assert (run.wait(20), cli.status()["state"], is_alive(tool_pid)) == (143, "cancelled", False)


def test_no_signal_goes_to_a_process_that_inherited_the_id(cli, machine):
    cli.start("hold")
    supervisor = cli.supervisor()
    for pid in (supervisor, cli.calls()[0]["pid"]):
        os.kill(pid, signal.SIGKILL)
    innocent = machine.start("sleep", "60", start_new_session=True)
    job = cli.job()
    job.write_text(
        json.dumps(json.loads(job.read_text()) | {"supervisor_pid": innocent.pid, "child_pid": innocent.pid})
    )
    assert cli("cancel", "t").stdout == "task t had ended already\n"
    assert (innocent.poll(), cli.status()["state"]) == (None, "lost")
    assert cli("reply", "t", "more", "--wait").returncode == 0


def test_one_bad_task_does_not_stop_the_others(cli):
    cli.start("hold")
    cli.finish("hi", name="over")
    done = cli("cancel", "nope", "t", "over")
    assert (done.returncode, done.stdout) == (64, "cancelled task t\ntask over had ended already\n")
    assert cli.status("over")["state"] == "done"


def test_a_command_that_exits_0_when_it_is_cancelled_is_not_done(cli, machine):
    cli("run", "--detach", "--name=t", "--", "sh", "-c", "trap 'exit 0' TERM; touch ready; sleep 60 & wait")
    wait_for((machine.folder / "ready").exists)
    assert (cli("cancel", "t").stdout, cli.status()["state"]) == ("cancelled task t\n", "cancelled")


def test_an_agent_that_outlives_its_launcher_and_its_supervisor_still_keeps_others_out(cli, machine):
    run = machine.start("mw-cli", "run", "--name=t", "--", "sh", "-c", "sleep 600 & echo $$ $!; wait")
    launcher, agent = map(int, run.stdout.readline().split())
    run.kill()
    os.kill(launcher, signal.SIGKILL)
    wait_for(lambda: not is_alive(launcher))
    assert_refused(cli("run", "--task=t", "--", "true"), 75, "mw-cli cancel t")
    assert (cli("cancel", "t").stdout, is_alive(agent)) == ("cancelled task t\n", False)


def test_a_turn_that_the_cancelled_one_started_is_cancelled_and_not_lost(cli):
    cli("run", "--detach", "--name=outer", "--", "sh", "-c", "mw-cli start claude spawn --name=t; sleep 600")
    processes = its_processes(cli)
    cli("cancel", "outer")
    assert cli("wait", "t").stdout == "t: cancelled\n"
    assert not list(filter(is_alive, processes))


def test_a_time_out_in_the_foreground_also_ends_a_tool_that_has_lost_its_parent(cli):
    assert cli("run", "--timeout=4s", "--", "claude", "-p", stdin="spawn").returncode == 124
    assert not list(filter(is_alive, its_processes(cli)))


def test_an_interrupt_that_comes_after_the_turn_has_ended_signals_nobody(cli, machine):
    cli.start("hold")
    reply = machine.start("mw-cli", "reply", "t", "--interrupt", stdin=-1)
    reply.stdin.write(b"more " * 100_000)  # This is more than a pipe holds, so the task has been read.
    cli.let_go()
    cli("wait", "t")
    innocent, job = machine.start("sleep", "60"), cli.job()
    job.write_text(json.dumps(json.loads(job.read_text()) | {"supervisor_pid": innocent.pid}))
    reply.communicate()
    assert (reply.returncode, innocent.poll()) == (0, None)
