import json

import pytest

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
