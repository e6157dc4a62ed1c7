import shutil

import pytest

from tests.support.records import now_millis
from tests.support.views import methods, outcome_of, pane_of, rows, tabs, visit, workspaces


def counts(opened=0, closed=0):
    return {"state": "attached", "opened": opened, "closed": closed}


@pytest.fixture
def shown(herdr, report, new_task):
    def make(kind=None, **options):
        task = new_task(**options)
        report("start", *(task.end(kind) if kind else task).ids)
        return task

    return make


def test_gc_removes_closed_tasks_and_orphans_only(herdr, report, shown):
    running, waiting, unreadable, working_orphan = shown(), shown("needs_input"), shown("done"), shown()
    shown("done").close()
    for task in (working_orphan, shown("failed")):
        shutil.rmtree(task.folder)
    (unreadable.folder / "status.json").write_text("{")
    assert report("gc") == counts(closed=2)
    assert tabs(herdr) == [task.label for task in (running, waiting, unreadable, working_orphan)]


def test_nothing_is_an_orphan_while_a_root_cannot_be_read(machine, herdr, report, shown):
    shutil.rmtree(shown("done").folder)
    assert report("gc", env={"MW_ROOT": str(machine.write("a-file", ""))}) == counts()
    assert report("gc", env={"MW_ROOT": str(machine.home / "missing")}) == counts(closed=1)


def test_close_and_gc_create_nothing(herdr, report, task):
    assert report("gc") == report("close", task.id) == counts()
    assert set(methods(herdr)) == {"session.snapshot"}


def test_a_task_that_closed_itself_stays_until_it_was_seen_and_left(herdr, report, shown):
    task = shown("done", close_policy="done")
    task.end(turn={"ended_at_millis": now_millis() - 11 * 60_000}).close()
    assert report("gc") == counts()
    visit(herdr, pane_of(herdr, task))
    assert report("gc") == counts()
    visit(herdr)
    assert report("gc") == counts(closed=1)
    assert workspaces(herdr) == ["mine"]


def test_but_for_ten_minutes_at_least_since_herdr_may_call_it_seen_by_mistake(herdr, report, shown):
    task = shown("done", close_policy="done")
    task.end(turn={"ended_at_millis": now_millis() - 9 * 60_000}).close()
    visit(herdr, pane_of(herdr, task))
    visit(herdr)
    assert (report("gc"), rows(herdr)) == (counts(), [(task.label, "idle", "done")])


def test_or_for_a_day(herdr, report, shown):
    task = shown("done", close_policy="done")
    task.end(turn={"ended_at_millis": now_millis() - 25 * 3600_000}).close()
    assert report("gc") == counts(closed=1)


def test_sync_repairs_after_a_restart_and_reopens_no_finished_turn(herdr, report, shown, new_task):
    running, ended_unseen, dismissed = shown(), shown(close_policy="done"), shown("done")
    never_shown = new_task()
    new_task().end()
    herdr.call("tab.close", {"tab_id": pane_of(herdr, dismissed)["tab_id"]})
    herdr.restart()
    ended_unseen.end().close()
    assert report("sync") == counts(opened=3)
    assert tabs(herdr) == [running.label, ended_unseen.label, never_shown.label]
    assert (ended_unseen.label, "done", "done") in rows(herdr)
    herdr.requests.clear()
    assert report("sync") == counts()
    assert methods(herdr) == ["session.snapshot"]


def test_sync_keeps_a_row_titled(herdr, report, task):
    report("start", *task.ids, "--titled")
    task.end("failed")
    report("sync")
    assert pane_of(herdr, task)["display_agent"] == "Fix the parser · failed"


def test_one_refusal_costs_one_row(machine, herdr, new_task):
    tasks = [new_task() for _ in range(3)]
    herdr.script("fail", method="pane.report_agent")
    assert machine.json("mw-reporter", "sync") == {"state": "unavailable"}
    assert [outcome_of(herdr, task) for task in tasks].count("running") == 2
