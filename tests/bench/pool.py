"""A worker's watcher, and a laptop that asks its pool."""

import os
import random
import time

from mw_herdr_client.testing import FakeHerdr
from tests.bench.measuring import Figure, activity, medians, megabytes, ms, real_herdr, seconds_until, timed
from tests.support import views
from tests.support.machine import Machine
from tests.support.records import PoolTask
from tests.support.sshd import Pool


def watch(machine):
    ended = [PoolTask(machine.host_root).end() for _ in range(1992)]
    running = [PoolTask(machine.host_root, supervisor=os.getpid()) for _ in range(8)]
    rng = random.Random(1)

    def until_shown(task, outcome):
        return seconds_until(lambda: views.outcome_of(herdr, task) == outcome, pause=0.02)

    with real_herdr(machine) as herdr:
        watcher = machine.start("mw-reporter", "watch")
        for task in running:
            until_shown(task, "running")
        share, _ = activity(watcher.pid, 30)
        delays = []
        for task in rng.sample(ended, 15):
            time.sleep(rng.random())
            delays.append(until_shown(task.begin(), "running"))
            time.sleep(rng.random())
            delays.append(until_shown(task.end(), "done"))
    with FakeHerdr(str(machine.socket)) as herdr:  # The fake can count requests.
        for task in running:
            until_shown(task, "running")
        time.sleep(2)
        herdr.requests.clear()
        time.sleep(20)
        rate = len(herdr.requests) / 20
    size = megabytes(watcher.pid)
    what = "`watch`, 2,000 tasks and 8 running: a change shows, worst of 30"
    yield Figure(what, ms(max(delays)), "", "≤ 1 s", max(delays) <= 1)
    yield Figure("Its CPU", f"{share:.1%}", "", "< 2%", share < 0.02)
    yield Figure("Its memory", f"{size:.0f} MB", "", "< 40 MB", size < 40)
    yield Figure("Its requests when nothing changes", f"{rate:.2f} a second", "", "≤ 1", rate <= 1)


def workers(machine):
    with Machine() as laptop:
        Pool(laptop, machine).configure(*(f"w{number}" for number in range(30)))
        machine.program("mw-facts", """sleep 1; echo '{"state": "available"}'""")
        everyone = "".join(f"w{number}\n  herdr: available\n" for number in range(30)).encode()
        one, thirty = medians(
            3,
            timed(laptop, "ssh", "w0", "sleep", "1"),
            timed(laptop, "mw-cli", "workers", expecting=everyone),
        )
    what = "`mw-cli workers`, 30 that take 1 s each"
    yield Figure(what, ms(thirty), f"One `ssh`: {ms(one)}", "< 5 s", thirty < 5)
