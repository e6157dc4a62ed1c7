"""What a helper, or a person, waits for on every turn."""

import sys
import time

from mw_herdr_client import Client
from tests.bench.measuring import against_the_release, medians, ratio, real_herdr, seconds_until, timed
from tests.support.machine import needs
from tests.support.records import PoolTask


def bare_python(machine):
    return timed(machine, sys.executable, "-c", "import socket, orjson, docopt")


def _terminal(machine, count):
    root = machine.home / f"root-{count}"
    tasks, env = [PoolTask(root) for _ in range(count)], {"MW_ROOT": str(root)}

    def trial():
        """Another task each time, since where it lies in its folder decides how soon it is found."""
        task = tasks.pop()
        machine.run("mw-reporter", "start", *task.ids, env=env)
        task.end(summary="Leap days now parse in src/dates.py.")
        time.sleep(0.2)  # For the new follower to finish starting.
        seconds = timed(machine, "mw-reporter", "terminal", *task.ids, expecting=b"attached", env=env)()
        machine.run("mw-reporter", "close", task.id)
        return seconds

    return trial


def hooks(machine):
    def terminal_on(machine, stack):
        stack.enter_context(real_herdr(machine))
        return _terminal(machine, 200)

    yield against_the_release("`mw-reporter terminal`, 200 tasks", 41, terminal_on)
    texts = ("--title=Fix the date parser", "--summary=Leap days now parse in src/dates.py.")
    with real_herdr(machine):
        bare, few, many, notify = medians(
            41,
            bare_python(machine),
            _terminal(machine, 200),
            _terminal(machine, 2000),
            timed(machine, "mw-notify", "a" * 32, "done", *texts, expecting=b'"disabled"'),
        )
    yield ratio("`mw-notify`", notify, "A bare start", bare, 1.5)
    yield ratio("`mw-reporter terminal`, 2,000 tasks", many, "With 200", few, 2)


def first_line(_):
    def trial_on(machine, stack):
        machine.write(".zshrc", "sleep 0.5\n")
        client = Client(stack.enter_context(real_herdr(machine, SHELL=needs("zsh"))).socket_path)
        machine.run("mw-reporter", "start", *PoolTask(machine.host_root).ids)  # This makes the workspace.

        def trial():
            task = PoolTask(machine.host_root, agent="command").log("first line\n")
            began = time.perf_counter()
            pane_id = machine.json("mw-reporter", "start", *task.ids)["pane_id"]
            seconds_until(lambda: "first line" in client.read_pane(pane_id), pause=0.01)
            seconds = time.perf_counter() - began
            client.close_pane(pane_id)
            return seconds

        return trial

    yield against_the_release("From `mw-reporter start` to the pane's first line", 21, trial_on)


def run(_):
    def trial_on(machine, stack):
        stack.enter_context(real_herdr(machine))
        alone, wrapped = timed(machine, "sleep", "1"), timed(machine, "mw-cli", "run", "--", "sleep", "1")
        return lambda: wrapped() - alone()

    yield against_the_release("What `mw-cli run` adds to `sleep 1`", 21, trial_on)
