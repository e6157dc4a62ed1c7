"""How soon the sidebar tells the truth."""

import random
import time

from mw_herdr_client import HerdrError
from mw_herdr_client.testing import FakeHerdr
from mw_records import find_tasks, read_task
from tests.bench.measuring import Figure, ms, real_herdr, seconds_until
from tests.support import views
from tests.support.own_tasks import OwnTask
from tests.support.streams import lines

TURNS = 50


def _log_command(task, event):
    item = {
        "id": "1",
        "type": "command_execution",
        "command": "make",
        "aggregated_output": "",
        "exit_code": 0,
    }
    task.log(lines({"type": f"item.{event}", "item": item}))


def _start(machine):
    task = OwnTask(machine.own_root, folder=str(machine.folder))
    machine.run("mw-reporter", "start", *task.ids)
    return task


def activity(machine):
    def shows_a_command():
        return "running a command" in views.two_lines(herdr, task)[1]

    with real_herdr(machine) as herdr:
        task, pauses, delays = _start(machine), random.Random(1), []
        for running in [True, False] * 6:
            time.sleep(pauses.choice([0, 0.3, 2]))
            _log_command(task, "started" if running else "completed")
            delays.append(seconds_until(lambda wanted=running: shows_a_command() == wanted, pause=0.02))
        task.end()
    yield Figure(
        "A change of activity reaches the sidebar, at worst", ms(max(delays)), "", "≤ 3 s", max(delays) <= 3
    )

    # Only the fake can count the requests. Each one's `seq` is the time at which it was made.
    with FakeHerdr(str(machine.socket), pane_env=machine.env) as fake:
        task = _start(machine)
        fake.requests.clear()
        for event in ["started", "completed"] * 30:
            _log_command(task, event)
            time.sleep(0.13)
        moments = [request["params"]["seq"] / 1e9 for request in fake.requests]
    rate = (len(moments) - 1) / (moments[-1] - moments[0])
    yield Figure(
        "Requests from a task that keeps changing", f"{rate:.2f} a second", "", "≤ 1 a second", rate <= 1
    )


def fifty(machine):
    def tasks():
        return [read_task(place) for place in find_tasks(str(machine.own_root))[0]]

    def right_rows():
        try:
            return sum(outcome == "done" for _, _, outcome in views.rows(herdr))
        except HerdrError:  # Under this load, herdr can take too long to answer us as well.
            return 0

    with real_herdr(machine) as herdr:
        starts = [machine.start("mw-cli", "run", "--detach", "--", "sleep", "3") for _ in range(TURNS)]
        assert {process.wait() for process in starts} == {0}
        seconds_until(lambda: not any(task.is_active for task in tasks()), pause=0.2)
        last_end = max(task.turns[-1].ended_at_millis for task in tasks()) / 1000
        while (right := right_rows()) < TURNS and time.time() < last_end + 30:
            time.sleep(0.25)
        seconds, is_exact = time.time() - last_end, right == len(views.rows(herdr)) == TURNS
    what = f"{TURNS} detached turns at once: rows right with no `sync`"
    measured = f"{right}, {seconds:.1f} s after the last end"
    yield Figure(what, measured, "", f"{TURNS}, within 10 s", is_exact and seconds <= 10)
