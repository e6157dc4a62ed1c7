import json

import pytest

from tests.support.own_tasks import OwnTask
from tests.support.records import PoolTask


@pytest.fixture
def new_task(machine):
    return lambda **options: PoolTask(machine.host_root, **options)


@pytest.fixture
def task(new_task):
    return new_task()


@pytest.fixture
def report(machine):
    """Runs the reporter, which must not complain, and returns its answer."""

    def run(*arguments, **options):
        done = machine.run("mw-reporter", *arguments, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


@pytest.fixture(params=["herdr", pytest.param("real_herdr", marks=pytest.mark.live)])
def server(request):
    """A test that uses this runs on the fake, and on a real herdr where there is one."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def own_task(machine):
    return lambda *title, **options: OwnTask(machine.own_root, *title, **options)


@pytest.fixture
def started(own_task, report):
    """Makes a task of ours, and gives it its row."""

    def start(*title, **options):
        task = own_task(*title, **options)
        report("start", *task.ids)
        return task

    return start
