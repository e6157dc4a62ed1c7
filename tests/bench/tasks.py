"""The commands that act on tasks: how soon they return, and how they grow with the number of tasks."""

import random
import shutil
import statistics
import time

from mw_records import Labels, Private, TurnEnd
from mw_records.store import NewTask, TurnRecorder
from tests.bench.measuring import (
    Figure,
    activity,
    medians,
    megabytes,
    ms,
    ratio,
    real_herdr,
    seconds_until,
    timed,
)
from tests.bench.starting import bare_python
from tests.support import views
from tests.support.own_tasks import store_tasks

INIT = '{"type": "system", "subtype": "init", "session_id": "s"}'


def _start(machine, env=None):
    """A trial that lets the turn and its reports end, so that they do not slow the next."""

    def trial():
        seconds = timed(machine, "mw-cli", "start", "claude", "Fix the date parser", env=env)()
        seconds_until(lambda: not _ours(machine, "mw-cli"), pause=0.05)
        return seconds

    return trial


def _ours(machine, *programs):
    return [
        each
        for each in machine.processes()
        if any(f"/{name}" in " ".join(each.info["cmdline"]) for name in programs)
    ]


def start(machine):
    machine.program("claude", f"sleep 0.3; echo '{INIT}'")
    with real_herdr(machine) as herdr:
        bare, seconds = medians(21, bare_python(machine), _start(machine))
        machine.run("mw-cli", "close", "--finished")
        machine.program("claude", f"echo '{INIT}'; sleep 60")
        machine.run("mw-cli", "start", "claude", "Wait")
        seconds_until(lambda: views.rows(herdr), pause=0.05)
        time.sleep(2)
        sizes = [
            megabytes(each.pid)
            for each in _ours(machine, "mw-")
            if "python" in each.info["cmdline"][0].lower()
        ]
    yield ratio("`mw-cli start` returns", seconds, "A bare start", bare, 2)
    what = f"Memory of our {len(sizes)} processes for one running task"
    yield Figure(what, f"{sum(sizes):.0f} MB", "", "≤ 60 MB", sum(sizes) <= 60)


def wait(machine):
    def waiting():
        place = TurnRecorder.new_place(str(machine.own_root), str(machine.folder))
        recorder = TurnRecorder(place, place.project_id, "command")
        recorder.begin_task(NewTask("A task", Labels(), Private()))
        return recorder, machine.start("mw-cli", "wait", place.task_id)

    rng, delays = random.Random(1), []
    for _ in range(40):
        recorder, process = waiting()
        time.sleep(rng.uniform(0.4, 0.7))
        recorder.record_end(TurnEnd("done", "command"), 0)
        began = time.perf_counter()
        process.communicate()
        delays.append(time.perf_counter() - began)
        assert process.returncode == 0
    _, process = waiting()
    time.sleep(1)
    share, _ = activity(process.pid, 30)
    p95 = statistics.quantiles(delays, n=20)[-1]
    yield Figure("`wait` returns after the record is written, p95", ms(p95), "", "≤ 250 ms", p95 <= 0.25)
    yield Figure("Its CPU meanwhile", f"{share:.2%}", "", "< 0.5%", share < 0.005)


def many(machine):
    envs = {count: {"MW_ROOT": f"{machine.home}/root-{count}"} for count in (50, 500, 5000)}
    for count, env in envs.items():
        store_tasks(env["MW_ROOT"], count, str(machine.folder))
        machine.run("mw-cli", "run", "--name=dates", "--", "true", env=env)
    machine.program("claude", f"sleep 0.3; echo '{INIT}'")

    def close(count):
        def trial():
            shutil.rmtree(envs[count]["MW_ROOT"])
            store_tasks(envs[count]["MW_ROOT"], count)
            return timed(machine, "mw-cli", "close", "--finished", expecting=b"closed", env=envs[count])()

        return trial

    def command(*words):
        return lambda count: timed(machine, "mw-cli", *words, env=envs[count])

    for what, trial_for, few, rounds, at_most in [
        ("`wait`", command("wait"), 500, 5, 12),  # It would report the failed tasks that `start` leaves.
        ("`start`", lambda count: _start(machine, envs[count]), 50, 11, 1.5),
        ("`status` by name", command("status", "dates"), 50, 11, 1.5),
        ("`list`", command("list"), 500, 5, 12),
        ("`close --finished`", close, 500, 3, 12),
    ]:
        small, large = medians(rounds, trial_for(few), trial_for(5000))
        yield ratio(f"{what} with 5,000 tasks", large, f"With {few}", small, at_most)
