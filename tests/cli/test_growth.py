"""Work that must grow in step with its input. Function calls are counted, since times vary."""

import shutil
import sys

import pytest

from mw_records import Session, read_task
from mw_records.store import change_private
from tests.support.own_tasks import OwnTask

COUNTING = """
import itertools, sys
from mw_cli.__main__ import main
calls = itertools.count()
sys.setprofile(lambda *_: next(calls))
main()
print(next(calls), file=sys.stderr)
"""


def wait_on_many_among_many(root, count):
    return ["wait", *(OwnTask(root, name=f"task-{number}").end().id12 for number in range(count))]


def logs_of_many_turns(root, count):
    task = OwnTask(root, name="t").end()
    for _ in range(count - 1):
        task.begin().end()
    sessions = {turn.job_id: Session("s1", {"input_tokens": 1}) for turn in read_task(task.place).turns}
    change_private(task.place, lambda private: private._replace(sessions=sessions))
    return ["logs", "t", "--all"]


@pytest.mark.parametrize("scene", [wait_on_many_among_many, logs_of_many_turns])
def test_each_further_one_costs_the_same(machine, scene):
    def calls(count):
        shutil.rmtree(machine.own_root, ignore_errors=True)
        done = machine.run(sys.executable, "-c", COUNTING, *scene(machine.own_root, count))
        assert done.stdout.count("done") == count
        return int(done.stderr)

    few, some, many = map(calls, (1, 31, 61))
    assert many - some < 1.2 * (some - few)
