"""Stopping a turn ends the agent and all that its tool started, even in a session of its own."""

import sys

import psutil
import pytest

from tests.real_agents.tasks import stored_tasks, succeed, transcripts
from tests.support.machine import is_alive, wait_for

_STUBBORN_TOOL = """
import os, pathlib, signal, time

for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
    signal.signal(number, signal.SIG_IGN)
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:  # Like a server that puts itself in the background, this one loses its parent.
        if os.fork():
            os._exit(0)
        pathlib.Path("orphan.pid").write_text(str(os.getpid()))
        time.sleep(600)
    while not os.path.exists("orphan.pid"):
        time.sleep(0.05)
    pathlib.Path("draft").write_text(str(os.getpid()))
    os.rename("draft", "tool.pid")
time.sleep(600)
"""
# The time-out has to pass after the tool has started, and these CLIs are slow to start.
_TIMEOUT_SECONDS = {"opencode": 45, "gemini": 30, "qwen": 30}


@pytest.mark.parametrize("outcome", ["cancelled", "timed_out"])
def test_no_process_is_left(machine, model, cli, outcome):
    model.on(
        "Run the server", cli.shell(f"{sys.executable} {machine.write('tool.py', _STUBBORN_TOOL)}"), "Up."
    )
    limit = [f"--timeout={_TIMEOUT_SECONDS.get(cli.name, 12)}s"] if outcome == "timed_out" else []
    succeed(machine, "start", cli.name, "Run the server", "--name=job", *limit, "--", *cli.permissive)
    wait_for((machine.folder / "tool.pid").exists, 90)
    tool = psutil.Process(int((machine.folder / "tool.pid").read_text()))
    ours = [process for process in tool.parents() if "mw-cli" in " ".join(process.cmdline())]
    started = ours[0].children(recursive=True)
    started.append(psutil.Process(int(wait_for((machine.folder / "orphan.pid").read_text))))
    assert tool in started

    if outcome == "cancelled":
        succeed(machine, "cancel", "job")
    assert machine.run("mw-cli", "wait", "job").returncode == 1

    assert stored_tasks(machine)["job"].ended_as == outcome, transcripts(machine)
    wait_for(lambda: not any(is_alive(process.pid) for process in (*ours, *started)), 10)
