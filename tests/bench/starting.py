"""What a helper, or a person, waits for on every turn."""

import sys
import time

from tests.bench.measuring import medians, ratio, real_herdr, timed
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
