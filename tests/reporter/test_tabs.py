"""Only what is ours. Each test runs on the fake, and on a real herdr where there is one."""

import pytest

from tests.support import views
from tests.support.machine import wait_for
from tests.support.views import foreground, pane_ids, pane_of, rows, tabs, workspaces


def test_eight_turns_at_once_make_one_workspace(machine, server, new_task):
    tasks = [new_task() for _ in range(8)]
    for process in [machine.start("mw-reporter", "start", *task.ids) for task in tasks + tasks[:2]]:
        assert b"attached" in process.communicate()[0]
    assert workspaces(server) == ["mine", "mac-worker"]
    assert sorted(tabs(server)) == sorted(task.label for task in tasks)
    assert views.snapshot(server)["workspaces"][0]["focused"]


def test_a_new_turn_takes_its_tasks_place_and_a_late_call_leaves_it(server, report, new_task):
    tasks = [new_task() for _ in range(3)]
    for task in tasks:
        report("start", *task.ids)
    for task in tasks:
        earlier = task.end().ids
        report("start", *task.begin().ids)
        assert report("terminal", *earlier) == {"state": "disabled"}
        assert tabs(server) == [task.label for task in tasks]
    assert {state for _, state, _ in rows(server)} == {"working"}


def test_a_missing_tab_is_made_again_and_the_workspace_goes_with_it(server, report, task):
    report("start", *task.ids)
    server.call("tab.close", {"tab_id": pane_of(server, task)["tab_id"]})
    report("terminal", *task.end().ids)
    assert rows(server) == [(task.label, "done", "done")]
    assert report("close", task.id) == {"state": "attached", "opened": 0, "closed": 1}
    assert report("close", task.id) == {"state": "attached", "opened": 0, "closed": 0}
    assert workspaces(server) == ["mine"]


def test_a_closed_task_gets_its_outcome_but_no_tab(server, report, new_task):
    shown, unshown = new_task(), new_task()
    report("start", *shown.ids)
    assert report("terminal", *unshown.end().close().ids) == {"state": "disabled"}
    report("terminal", *shown.end().close().ids)
    assert rows(server) == [(shown.label, "done", "done")]


def test_the_idle_shell_of_a_restart_becomes_the_follower_again(server, report, task):
    report("start", *task.ids)
    server.restart()
    report("terminal", *task.end().ids)
    assert (tabs(server), rows(server)) == ([task.label], [(task.label, "done", "done")])
    wait_for(lambda: tuple(foreground(server, pane_of(server, task))["argv"][-3:]) == task.ids)


@pytest.mark.parametrize("command", ["close", "gc"])
def test_the_operators_own_workspace_of_the_same_name_survives(server, report, task, command):
    server.call("workspace.create", {"label": "mac-worker"})
    theirs = pane_ids(server)
    report("start", *task.ids)
    assert workspaces(server) == ["mine", "mac-worker"]
    task.end().close()
    report(command, *[task.id] * (command == "close"))
    assert pane_ids(server) == theirs


@pytest.mark.parametrize("zoomed", [False, True])
def test_in_a_split_tab_only_our_pane_is_replaced_or_closed(server, report, task, zoomed):
    report("start", *task.ids)
    theirs = views.split(server, pane_of(server, task))
    if zoomed:
        server.call("pane.zoom", {"pane_id": theirs["pane_id"]})
    report("start", *task.end().begin().ids)
    assert rows(server) == [(task.label, "working", "running")]
    assert (tabs(server), views.layout_of(server, theirs)["zoomed"]) == ([task.label], zoomed)
    report("close", task.id)
    assert (pane_ids(server), tabs(server)) == ({"w1:p1", theirs["pane_id"]}, ["1"])


@pytest.mark.parametrize("command", ["terminal", "close"])
def test_our_pane_is_the_operators_once_they_run_a_program_in_it(server, report, task, command):
    report("start", *task.ids)
    server.restart()
    taken = pane_of(server, task)
    views.type_line(server, taken, "sleep 60")
    wait_for(lambda: foreground(server, taken)["argv"] == ["sleep", "60"])
    report(command, *(task.end().ids if command == "terminal" else [task.id]))
    assert foreground(server, taken)["argv"] == ["sleep", "60"]
    assert tabs(server) == ["1", *[task.label] * (command == "terminal")]
    assert len(rows(server)) == (command == "terminal")


def test_a_finished_task_keeps_a_row_when_sync_finds_its_pane_taken(server, report, task):
    report("start", *task.ids)
    report("terminal", *task.end("needs_input").ids)
    server.restart()
    taken = pane_of(server, task)
    views.type_line(server, taken, "sleep 60")
    wait_for(lambda: foreground(server, taken)["argv"] == ["sleep", "60"])
    report("sync")
    assert foreground(server, taken)["argv"] == ["sleep", "60"]
    assert rows(server) == [(task.label, "blocked", "needs_input")]


@pytest.mark.parametrize("change", ["tab", "workspace", "pane", "move"])
def test_after_a_rename_or_a_move_there_is_still_one_row(server, report, task, change):
    report("start", *task.ids)
    pane = pane_of(server, task)
    if change == "move":
        place = {"type": "tab", "tab_id": "w1:t1", "split": "right"}
        server.call("pane.move", {"pane_id": pane["pane_id"], "destination": place})
    else:
        server.call(f"{change}.rename", {f"{change}_id": pane[f"{change}_id"], "label": "theirs"})
    report("terminal", *task.end().ids)
    report("start", *task.begin().ids)
    assert rows(server) == [(task.label, "working", "running")]
    assert tabs(server) == {"tab": ["theirs"], "move": []}.get(change, [task.label])
    report("close", task.id)
    assert pane_ids(server) == {"w1:p1"}


def test_a_tab_with_our_label_is_not_ours_without_our_pane(server, report, task):
    theirs = server.call("tab.create", {"workspace_id": "w1", "label": task.label})["root_pane"]
    report("start", *task.ids)
    report("close", task.id)
    assert pane_ids(server) == {"w1:p1", theirs["pane_id"]}


def test_a_new_turn_stays_in_view(server, report, task):
    report("start", *task.ids)
    views.visit(server, pane_of(server, task))
    report("start", *task.end().begin().ids)
    assert [tab["label"] for tab in views.snapshot(server)["tabs"] if tab["focused"]] == [task.label]


def test_a_pane_that_is_split_off_while_we_work_survives(herdr, report, task):
    report("start", *task.ids)
    ours, theirs = pane_of(herdr, task), []
    herdr.script(lambda: theirs.append(views.split(herdr, ours)["pane_id"]), method="session.snapshot")
    report("start", *task.end().begin().ids)
    assert theirs[0] in pane_ids(herdr)


@pytest.mark.parametrize("after", ["session.snapshot", "layout.apply", "pane.move"])
def test_a_pane_that_goes_while_it_is_being_replaced_costs_no_row(herdr, report, task, after):
    report("start", *task.ids)
    old = pane_of(herdr, task)
    herdr.script(lambda: herdr.call("pane.close", {"pane_id": old["pane_id"]}), method=after)
    assert report("start", *task.end().begin().ids)["state"] == "attached"
    assert (tabs(herdr), rows(herdr)) == ([task.label], [(task.label, "working", "running")])
