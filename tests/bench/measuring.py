"""Clocks and counters, and the row of the table that they end up in."""

import statistics
import subprocess
import time
from typing import NamedTuple

import psutil
import pytest

from acceptance.private_herdr import herdr_binary
from tests.support.real_herdr import RealHerdr


class Figure(NamedTuple):
    what: str
    measured: str
    baseline: str
    target: str
    met: bool | None


def ms(seconds):
    return f"{seconds * 1000:,.0f} ms"


def ratio(what, seconds, baseline, baseline_seconds, at_most):
    times = seconds / baseline_seconds
    measured = f"{ms(seconds)}, {times:.2f}×"
    return Figure(what, measured, f"{baseline}: {ms(baseline_seconds)}", f"≤ {at_most}×", times <= at_most)


def medians(rounds, *trials):
    """Each trial returns its seconds. They take turns, so that a slow spell falls on all alike."""
    results = [[trial() for trial in trials] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*results[1:], strict=True)]  # The first warms up.


def timed(machine, *argv, expecting=None, env=None, cwd=None):
    """A trial: the whole process, from spawn to exit."""

    def trial():
        output = subprocess.PIPE if expecting else subprocess.DEVNULL
        began = time.perf_counter()
        done = subprocess.run(
            argv,
            env=machine.env | (env or {}),
            cwd=cwd or machine.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            check=True,
        )
        seconds = time.perf_counter() - began
        assert not expecting or expecting in done.stdout, done.stdout
        return seconds

    return trial


def seconds_until(condition, pause=0.002):
    began = time.perf_counter()
    while not condition():
        assert time.perf_counter() - began < 120
        time.sleep(pause)
    return time.perf_counter() - began


def activity(pid, seconds):
    """The share of a core that a process uses over the next seconds, and how often it wakes."""
    process = psutil.Process(pid)

    def counters():
        return sum(process.cpu_times()[:2]), sum(process.num_ctx_switches())

    before = counters()
    time.sleep(seconds)
    after = counters()
    return (after[0] - before[0]) / seconds, after[1] - before[1]


def megabytes(pid):
    return psutil.Process(pid).memory_info().rss / 1e6


def real_herdr(machine, **env):
    return RealHerdr(machine, **env) if herdr_binary() else pytest.skip("there is no herdr")
