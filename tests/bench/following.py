"""The follower as a pane's process, on a pseudo-terminal of 80 columns."""

import os
import random
import select
import signal
import statistics
import termios
import time

import psutil

from mw_records import find_tasks, read_task
from tests.bench.measuring import Figure, activity, medians, megabytes, ms, real_herdr
from tests.bench.rendering import MIB, repeated
from tests.support.machine import wait_for
from tests.support.records import PoolTask
from tests.support.streams import codex_says, lines


class Screen:
    def __init__(self, machine, ids):
        self._screen, device = os.openpty()
        termios.tcsetwinsize(device, (24, 80))
        self.process = machine.start(
            "mw-follow-turn", *ids, env={"MW_HERDR_PANE": "1"}, stdin=device, stdout=device
        )
        os.close(device)

    def type(self, keys):
        os.write(self._screen, keys.encode())

    def close(self):
        self.process.terminate()
        self.process.wait()
        os.close(self._screen)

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
    screen = Screen(machine, task.ids)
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
        # The log grows under the pane, since a pane that opens on a long one reads only its end.
        task = PoolTask(machine.host_root, agent="claude")
        screen = Screen(machine, task.ids)
        screen.read_until("full log")
        task.log(repeated("claude", size)).end()
        samples = []
        screen.read_until("turn 1: done", lambda: samples.append(megabytes(screen.process.pid)))
        return max(samples)

    small, large = peak(MIB), peak(256 * MIB)
    what = "The follower's memory on a 256 MiB log"
    yield Figure(what, f"{large:.0f} MB", f"On 1 MiB: {small:.0f} MB", "≤ 40 MB", large <= 40)


def idle(machine):
    task = running_task(machine)
    screen = Screen(machine, task.ids)
    screen.read_until("begun")
    time.sleep(4)
    share, _ = activity(screen.process.pid, 30)
    yield Figure("Its CPU while the agent is silent", f"{share:.2%}", "", "< 0.5%", share < 0.005)


def ten_silent_tasks(machine, seconds=30):
    with real_herdr(machine) as herdr:
        runs = [machine.start("mw-cli", "run", "--", "sleep", "600") for _ in range(10)]
        wait_for(lambda: len(_our_processes(machine, "mw-follow-turn")) == len(runs), 60)
        wait_for(lambda: len(herdr.call("agent.list")["agents"]) == len(runs))
        time.sleep(5)
        ours = _our_processes(machine, "mw-")
        before = _cpu_seconds(ours)
        time.sleep(seconds)
        share = (_cpu_seconds(ours) - before) / seconds
    what = f"Ten running, silent tasks: the CPU of all our {len(ours)} processes"
    yield Figure(what, f"{share:.1%}", "", "< 3%", share < 0.03)


def finished_pane(machine):
    """The transcript has Markdown and wide characters, so that both libraries have been loaded."""
    screen = Screen(machine, _finished_task(machine, repeated("codex", MIB)))
    screen.read_until("full log")
    time.sleep(1)
    _, wakings = activity(screen.process.pid, 10)
    size = megabytes(screen.process.pid)
    yield Figure("A finished task's pane: wake-ups in 10 s", str(wakings), "", "0", wakings == 0)
    yield Figure("Its memory", f"{size:.1f} MB", "", "≤ 30 MB", size <= 30)


def first_screen(machine):
    for agent in ("claude", "codex"):
        task, log = PoolTask(machine.host_root, agent=agent), repeated(agent, 5 * MIB)
        for _ in range(19):
            task.log(log).end().begin()
        task.log(log).end()

        def until_the_footer(ids=task.ids):
            began = time.perf_counter()
            screen = Screen(machine, ids)
            screen.read_until("full log")
            seconds = time.perf_counter() - began
            screen.close()
            return seconds

        (seconds,) = medians(5, until_the_footer)
        what = f"A pane's first screen, for 20 turns and 100 MiB of {agent.title()}"
        yield Figure(what, ms(seconds), "", "< 1 s", seconds < 1)


def _finished_task(machine, stream):
    """Returns the ids of a turn of our own that can be replied to."""
    machine.program("codex", f"cat {machine.write('stream.jsonl', stream)}")
    machine.run("mw-cli", "run", "--", "codex", "exec", "--json", "Fix it")
    (place,) = find_tasks(str(machine.own_root))[0]
    task = read_task(place)
    return task.ids(task.turns[-1])


def _our_processes(machine, name):
    return [
        process
        for process in psutil.process_iter(["cmdline", "environ"])
        if (process.info["environ"] or {}).get("HOME") == str(machine.home)
        and any(os.path.basename(word).startswith(name) for word in process.info["cmdline"][:2])
    ]


def _cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def hangup(machine):
    backlog, delays = repeated("codex", 4 * MIB), []
    for _ in range(20):
        task = PoolTask(machine.host_root)
        screen = Screen(machine, task.ids)
        screen.read_until("full log")
        task.log(backlog)
        screen.read_until("tokens in")
        began = time.perf_counter()
        screen.process.send_signal(signal.SIGHUP)
        assert screen.process.wait() == 0
        delays.append(time.perf_counter() - began)
    what = "From SIGHUP to its exit in mid-backlog, worst of 20"
    yield Figure(what, ms(max(delays)), "", "< 50 ms", max(delays) < 0.05)
