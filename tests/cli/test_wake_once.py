"""However a series of turns ends, the agent that started it with `--wake` is woken once."""

import os
import re
import signal
import subprocess

import pytest

from tests.cli.shell_claude import lives, stored_tasks
from tests.cli.test_wake import AgentPane
from tests.support.machine import wait_for


@pytest.fixture
def pane(herdr):
    return AgentPane(herdr)


def delegate(machine, pane, words):
    """A script in the pane's foreground starts the task, and stays, as an interactive agent would."""
    script = machine.program(
        "interactive/claude", f"read go; mw-cli start claude {words} --wake --name=t; read stay"
    )
    agent = machine.start(
        script, env={"HERDR_PANE_ID": "w1:p1"}, stdin=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0
    )
    pane.pid = agent.pid
    agent.stdin.write(b"go\n")
    assert re.fullmatch(rb"\w{12}\n", agent.stdout.readline())


def all_wakes(machine, pane):
    """The outcomes that they name, once no process is left that could send another."""
    wait_for(lambda: pane.prompts, 60)
    while others := [process for process in machine.processes() if process.pid != pane.pid]:
        wait_for(lambda: not any(map(lives, others)), 60)
    return re.findall(r"task t \(\w{12}\): (\w+)", "\n".join(pane.prompts))


def test_once_for_a_series_of_repairs(cli, machine, pane):
    machine.write("mend", "echo x >>tries")
    delegate(machine, pane, "hi --check='grep -c x tries | grep -x 2'")
    assert all_wakes(machine, pane) == ["done"]
    assert [turn.state for turn in stored_tasks(machine)["t"].turns] == ["failed", "failed", "done"]


def test_once_when_the_supervisor_is_killed(cli, machine, pane):
    delegate(machine, pane, "hold")
    os.kill(cli.supervisor(), signal.SIGKILL)
    cli.let_go()
    assert all_wakes(machine, pane) == ["lost"]
