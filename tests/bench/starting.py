"""What a helper, or a person, waits for on every turn."""

import sys
import time

from mw_herdr_client import Client
from tests.bench.measuring import medians, ratio, real_herdr, seconds_until, timed
from tests.support.machine import needs
from tests.support.records import PoolTask


def bare_python(machine):
    return timed(machine, sys.executable, "-c", "import socket, orjson, docopt")


def hooks(machine):
    def terminal(count):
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

    texts = ("--title=Fix the date parser", "--summary=Leap days now parse in src/dates.py.")
    with real_herdr(machine):
        bare, few, many, notify = medians(
            41,
            bare_python(machine),
            terminal(200),
            terminal(2000),
            timed(machine, "mw-notify", "a" * 32, "done", *texts, expecting=b'"disabled"'),
        )
    yield ratio("`mw-reporter terminal`, 200 tasks", few, "A bare start", bare, 1.2)
    yield ratio("`mw-notify`", notify, "The same", bare, 1.5)
    yield ratio("`mw-reporter terminal`, 2,000 tasks", many, "With 200", few, 2)


def first_line(machine):
    machine.write(".zshrc", "sleep 0.5\n")
    with real_herdr(machine, SHELL=needs("zsh")) as herdr:
        client = Client(herdr.socket_path)

        def until_it_shows(open_pane):
            def trial():
                task = PoolTask(machine.host_root, agent="command").log("first line\n")
                began = time.perf_counter()
                pane_id = open_pane(task)
                seconds_until(lambda: "first line" in client.read_pane(pane_id), pause=0.01)
                seconds = time.perf_counter() - began
                client.close_pane(pane_id)
                return seconds

            return trial

        def start(task):
            return machine.json("mw-reporter", "start", *task.ids)["pane_id"]

        (first,) = medians(11, until_it_shows(start))
        start(PoolTask(machine.host_root))
        ours, bare = medians(21, until_it_shows(start), bare_python(machine))
    yield ratio("From `mw-reporter start` to the pane's first line", ours, "Two bare starts", 2 * bare, 1.15)
    figure = ratio("The same, when it makes the workspace too", first, "Two bare starts", 2 * bare, 1.15)
    yield figure._replace(target="", met=None)


def run(machine):
    with real_herdr(machine):
        machine.run("mw-cli", "run", "--", "true")
        alone, wrapped, bare = medians(
            21,
            timed(machine, "sleep", "1"),
            timed(machine, "mw-cli", "run", "--", "sleep", "1"),
            bare_python(machine),
        )
    yield ratio("What `mw-cli run` adds to `sleep 1`", wrapped - alone, "A bare start", bare, 2.4)
