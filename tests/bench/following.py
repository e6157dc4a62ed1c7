"""The follower as a pane's process, on a pseudo-terminal of 80 columns."""

import os
import random
import select
import signal
import statistics
import termios
import time

from tests.bench.measuring import Figure, activity, megabytes, ms
from tests.bench.rendering import MIB, repeated
from tests.support.records import PoolTask
from tests.support.streams import codex_says, lines


class Screen:
    def __init__(self, machine, task):
        self._screen, device = os.openpty()
        termios.tcsetwinsize(device, (24, 80))
        self.process = machine.start("mw-follow-turn", *task.ids, env={"MW_HERDR_PANE": "1"}, stdout=device)
        os.close(device)

    def read(self):
        assert select.select([self._screen], [], [], 60)[0]
        return os.read(self._screen, 65536)

    def read_until(self, text, meanwhile=lambda: None):
        seen = b""
        while text.encode() not in seen:
            seen = seen[-100:] + self.read()
            meanwhile()


def running_task(machine):
    return PoolTask(machine.host_root, supervisor=os.getpid()).log(lines(codex_says("begun")))


def latency(machine):
    task, rng, delays = running_task(machine), random.Random(1), []
    screen = Screen(machine, task)
    screen.read_until("begun")
    for number in range(200):
        time.sleep(rng.uniform(0, 0.1))
        began = time.perf_counter()
        task.log(lines(codex_says(f"line {number}")))
        screen.read_until(f"line {number}")
        delays.append(time.perf_counter() - began)
    p95 = statistics.quantiles(delays, n=20)[-1]
    yield Figure("From a line in a busy log to the terminal, p95", ms(p95), "", "≤ 60 ms", p95 <= 0.06)


def memory(machine):
    def peak(size):
        screen = Screen(
            machine, PoolTask(machine.host_root, agent="claude").log(repeated("claude", size)).end()
        )
        samples = []
        screen.read_until("turn 1: done", lambda: samples.append(megabytes(screen.process.pid)))
        return max(samples)

    small, large = peak(MIB), peak(256 * MIB)
    what = "The follower's memory on a 256 MiB log"
    yield Figure(what, f"{large:.0f} MB", f"On 1 MiB: {small:.0f} MB", "≤ 40 MB", large <= 40)


def idle(machine):
    task = running_task(machine)
    screen = Screen(machine, task)
    screen.read_until("begun")
    time.sleep(4)
    share, _ = activity(screen.process.pid, 30)
    yield Figure("Its CPU while the agent is silent", f"{share:.2%}", "", "< 0.5%", share < 0.005)
    task.end()
    screen.read_until("turn 1: done")
    time.sleep(1)
    _, wakings = activity(screen.process.pid, 10)
    yield Figure("Its wake-ups after the outcome, in 10 s", str(wakings), "", "0", wakings == 0)


def hangup(machine):
    task, delays = PoolTask(machine.host_root).log(repeated("codex", 64 * MIB)), []
    for _ in range(20):
        screen = Screen(machine, task)
        screen.read_until("tokens in")
        began = time.perf_counter()
        screen.process.send_signal(signal.SIGHUP)
        assert screen.process.wait() == 0
        delays.append(time.perf_counter() - began)
    what = "From SIGHUP to its exit in mid-backlog, worst of 20"
    yield Figure(what, ms(max(delays)), "", "< 50 ms", max(delays) < 0.05)
