import os
import signal
import time

import psutil
import pytest

from tests.support import views
from tests.support.machine import wait_for
from tests.support.records import PoolTask

pytestmark = pytest.mark.live


@pytest.fixture(autouse=True)
def herdr(request):
    """When the test ends, herdr must have no more tabs, processes or descriptors than it began with."""
    if not request.config.getoption("--load"):
        pytest.skip("the load tests run with --load, as in `nox -s live`")
    herdr = request.getfixturevalue("real_herdr")
    server = psutil.Process(herdr.pid)
    descriptors = server.num_fds()
    yield herdr
    assert views.pane_ids(herdr) == {"w1:p1"}
    wait_for(lambda: len(server.children(recursive=True)) == 1 and server.num_fds() <= descriptors)


def test_fifty_turns_at_once(machine, herdr):
    tasks = [PoolTask(machine.host_root) for _ in range(50)]
    for command, state, outcome in (("start", "working", "running"), ("terminal", "done", "done")):
        reporters = [machine.start("mw-reporter", command, *task.ids) for task in tasks]
        attached = [b"attached" in reporter.communicate()[0] for reporter in reporters]
        rows = views.rows(herdr)
        assert {reporter.returncode for reporter in reporters} == {0}
        assert all(
            (task.label, state, outcome) in rows for task, ok in zip(tasks, attached, strict=True) if ok
        )
        print(f"{command}: {sum(attached)} of 50 attached, on {os.cpu_count()} cores")
        assert machine.json("mw-reporter", "sync")["state"] == "attached"
        assert views.rows(herdr) == sorted((task.label, state, outcome) for task in tasks)
        for task in tasks:
            task.end()
    for task in tasks:
        task.close()
    assert machine.json("mw-reporter", "sync")["closed"] == 50


def test_five_hundred_turns_in_a_row(machine, herdr):
    for _ in range(100):
        task = PoolTask(machine.host_root)
        for number in range(5):
            machine.run("mw-reporter", "start", *(task.begin() if number else task).ids)
            machine.run("mw-reporter", "terminal", *task.end().ids)
            assert views.rows(herdr) == [(task.label, "done", "done")]
        machine.run("mw-reporter", "close", task.id)


def test_thirty_runs_race_with_two_closers(machine, herdr):
    loop = "while [ ! -e stop ]; do mw-cli close --finished >/dev/null || exit; done"
    closers = [machine.start("sh", "-c", loop) for _ in range(2)]
    runs = [machine.start("mw-cli", "run", "--", "true") for _ in range(30)]
    assert {run.wait() for run in runs} == {0}
    (machine.folder / "stop").touch()
    assert [closer.wait() for closer in closers] == [0, 0]
    machine.run("mw-cli", "close", "--finished")
    wait_for(lambda: not views.our_panes(herdr))


def test_a_herdr_that_is_stopped_for_ten_seconds_across_a_start_an_end_and_a_close(machine, herdr):
    machine.run("mw-cli", "run", "--name=closing", "--", "true")
    machine.run("mw-cli", "run", "--detach", "--", "sh", "-c", "until [ -e stop ]; do sleep 0.1; done")
    wait_for(lambda: len(views.rows(herdr)) == 2)
    os.kill(herdr.pid, signal.SIGSTOP)
    try:
        (machine.folder / "stop").touch()
        machine.start("mw-cli", "close", "closing")
        machine.start("mw-cli", "run", "--", "false")
        time.sleep(10)
    finally:
        os.kill(herdr.pid, signal.SIGCONT)
    wait_for(
        lambda: sorted(str(outcome) for *_, outcome in views.rows(herdr)) == ["done", "failed"], seconds=5
    )
    machine.run("mw-cli", "close", "--finished")
