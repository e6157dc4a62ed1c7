"""What the watcher's very next poll notices, once it has stopped looking at every task."""

import time

import pytest

from mw_records import TaskPlace
from mw_reporter import record_changes as changes
from tests.support.records import PROJECT_ID


@pytest.fixture
def oldest(new_task):
    task = new_task().end()
    time.sleep(0.02)  # File times come from a coarse clock.
    return task


@pytest.fixture
def newest(oldest, new_task):
    return [new_task().end() for _ in range(changes.NEWEST_OPEN_TASKS)][-1]


@pytest.fixture
def quiet(machine, monkeypatch, newest):
    monkeypatch.setattr("os.environ", machine.env)
    monkeypatch.setattr(changes, "SCAN_SECONDS", 600)
    watched = changes.RecordChanges()
    assert not any(watched.poll(()) for _ in range(changes.SETTLING_SCANS))
    return watched


def test_a_new_task(quiet, new_task):
    new_task()
    assert quiet.poll(())


def test_a_follow_up_to_an_old_task(quiet, oldest):
    oldest.begin()
    assert quiet.poll(())


def test_any_change_to_a_recent_task_though_no_folder_grows(quiet, newest):
    newest.close()
    assert quiet.poll(())


def test_the_close_of_an_old_task_only_if_it_has_a_row(quiet, oldest):
    oldest.close()
    assert not quiet.poll(())
    assert quiet.poll([TaskPlace(str(oldest.root), PROJECT_ID, oldest.id)])
