"""How soon the queue moves on, and what its sleeping processes cost."""

import random
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.bench.measuring import Figure, medians, ratio, seconds_until, timed
from tests.cli import shell_claude
from tests.support.machine import needs
from tests.support.repository import Repository

JOBS = 31
PUEUE_CONFIG = """shared:
  pueue_directory: {folder}
  runtime_directory: {folder}
  use_unix_socket: true
  unix_socket_path: {folder}/socket
"""


def _one_at_a_time(machine):
    shell_claude.install(machine)
    machine.write(".config/mw-herdr/config.toml", "max_running = 1")


def _median_gap(machine, name, *add):
    """`add` queues a line of shell. The jobs differ in length, so that none keeps step with a poll."""
    marks, rng = machine.home / f"marks-{name}", random.Random(1)
    marks.mkdir()
    timed(machine, *add, f"until [ -e {marks}/go ]; do sleep 0.2; done")()
    for job in range(JOBS):
        timed(
            machine,
            *add,
            f": >{marks}/began-{job}; sleep {rng.uniform(0.2, 0.5):.3f}; : >{marks}/ended-{job}",
        )()
    (marks / "go").touch()
    seconds_until((marks / f"ended-{JOBS - 1}").exists, pause=0.5)
    at = {path.name: path.stat().st_mtime for path in marks.iterdir()}
    return statistics.median(at[f"began-{job + 1}"] - at[f"ended-{job}"] for job in range(JOBS - 1))


def gap(machine):
    folder = machine.home / "pueue"
    config = f"--config={machine.write('pueue/pueue.yml', PUEUE_CONFIG.format(folder=folder))}"
    machine.start(needs("pueued"), config, stdout=subprocess.DEVNULL)
    seconds_until((folder / "socket").exists, pause=0.05)
    theirs = _median_gap(machine, "pueue", needs("pueue"), config, "add", "--")
    _one_at_a_time(machine)
    ours = _median_gap(machine, "ours", "mw-cli", "start", "claude")
    yield ratio("From one queued job's end to the next one's start", ours, "pueue", theirs, 0.5)


def jobs(machine):
    """The first four jobs get their worktrees and hold their slots, as under the settings of `init`."""
    Repository(machine)
    shell_claude.install(machine)
    machine.settings("max_running = 4")

    def trial(count, *, from_a_file):
        prompts = [f"exec sleep 3600 # Job {number}" for number in range(count)]
        path = machine.write("TODO.md", "".join(f"- {prompt}\n" for prompt in prompts))
        commands = [[f"--jobs={path}"]] if from_a_file else [[prompt, "--worktree"] for prompt in prompts]
        seconds = sum(timed(machine, "mw-cli", "start", "claude", *words)() for words in commands)
        assert len(shell_claude.stored_tasks(machine)) == count or not from_a_file
        timed(machine, "mw-cli", "cancel", "--running", "--queued")()
        timed(machine, "mw-cli", "close", "--finished", "--discard")()
        shell_claude.settle(machine)
        return seconds

    trials = [(20, False), (20, True), (200, True)]
    one_by_one, twenty, many = medians(3, *(partial(trial, count, from_a_file=how) for count, how in trials))
    yield ratio("`start --jobs` with twenty jobs", twenty, "Twenty `start`s", one_by_one, 0.5)
    yield ratio("With two hundred", many, "With twenty", twenty, 12)


def _cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def long_queue(machine):
    def enqueue(count):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda _: timed(machine, "mw-cli", "start", "claude", "true")(), range(count)))
        time.sleep(2)

    def arriving(env):
        def trial():
            seconds = timed(machine, "mw-cli", "start", "claude", "true", "--name=t", env=env)()
            timed(machine, "mw-cli", "close", "t", env=env)()
            time.sleep(0.3)
            return seconds

        return trial

    _one_at_a_time(machine)
    elsewhere = {"MW_ROOT": str(machine.home / "empty")}
    for env in ({}, elsewhere):
        timed(machine, "mw-cli", "start", "claude", "exec sleep 3600", env=env)()
    time.sleep(1)
    holders = set(machine.processes())
    enqueue(200)
    sleepers = set(machine.processes()) - holders
    assert len(sleepers) >= 200
    size = sum(process.memory_full_info().uss for process in sleepers) / 200 / 1e6
    yield Figure(
        "A queued task's memory (USS), with 200 waiting", f"{size:.1f} MB", "", "≤ 15 MB", size <= 15
    )
    before = _cpu_seconds(sleepers)
    time.sleep(30)
    share = (_cpu_seconds(sleepers) - before) / 30
    yield Figure("The CPU of all 200 together", f"{share:.1%}", "", "< 2%", share < 0.02)
    enqueue(200)
    empty, full = medians(7, arriving(elsewhere), arriving({}))
    yield ratio("`start` into a queue of 400", full, "Into an empty one", empty, 1.5)
