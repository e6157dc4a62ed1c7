"""The plan is a pure function, so these tests need no server, no records and no clock."""

import pytest

from mw_herdr_client import Foreground, Pane, Process, Snapshot, Tab, Workspace
from mw_records import Outcome, Task, TaskPlace, Turn
from mw_reporter.launch import RowOptions
from mw_reporter.pane_contents import classify
from mw_reporter.plan import plan
from mw_reporter.view import View
from mw_reporter.wanted import wanted_row


def want(digit="1", turn=1, outcome=None, **changes):
    newest = Turn(turn, "c" * 32, "codex", outcome and Outcome.of(outcome))
    place = TaskPlace("/root", "a" * 64, digit * 32)
    task = Task(place=place, worktree_id="b" * 64, title="Fix", agent="codex", ours=False, turns=[newest])
    return wanted_row(task, RowOptions(), may_open=True)._replace(**changes)


def showing(task, pane_id="p1", tab_id="t1"):
    row = task.row
    texts = (row.label, row.agent, row.state, row.title, row.display_agent)
    return Pane(pane_id, tab_id, "w2", *texts, row.state_labels, row.tokens)


def bare(label, pane_id="p1", tab_id="t1"):
    return Pane(pane_id, tab_id, "w2", label, "", "unknown", "", "", {}, {})


def view_of(*panes, **contents):
    tabs = {pane.tab_id: Tab(pane.tab_id, "w2", pane.label, False) for pane in reversed(panes)}
    workspaces = [Workspace("w2", "mac-worker")] if panes else []
    view = View(Snapshot(workspaces, list(tabs.values()), list(panes)), {})
    view.contents.update(contents)
    return view


def kinds(result):
    return [type(step).__name__ for change in result.changes for step in change.steps]


REPLACED = ["OpenPane", "MovePane", "ClosePane", "Report"]


@pytest.mark.parametrize(
    ("view", "task", "expected"),
    [
        (view_of(), want(), ["OpenPane", "Report"]),
        (view_of(), want(may_open=False), []),
        (view_of(showing(want())), want(), []),
        (view_of(showing(want())), want(elapsed="3m"), ["SetTokens"]),
        (view_of(showing(want())), want(outcome="done"), ["Report"]),
        (view_of(showing(want())), want(needs_new_pane=True), REPLACED),
        (
            view_of(showing(want())),
            want(turn=2),
            ["OpenPane", "MovePane", "RenameTab", "ClosePane", "Report"],
        ),
        (view_of(bare(want().row.label), p1="shell"), want(may_open=False), REPLACED),
        (view_of(bare(want().row.label), p1="stand-in"), want(), ["Report"]),
    ],
)
def test_only_what_is_missing_is_planned(view, task, expected):
    result = plan(view, [task])
    assert (kinds(result), result.postponed) == (expected, [])


def test_a_pane_that_the_operator_uses_is_given_up_before_another_is_opened():
    result = plan(view_of(bare(want().row.label), p1="program"), [want()])
    assert (kinds(result), result.postponed) == (["RenameTab", "DisownPane"], [want()])


def test_a_second_task_waits_for_the_workspace_but_not_for_a_tab():
    tasks = [want("1"), want("2")]
    assert plan(view_of(), tasks).postponed == tasks[1:]
    assert kinds(plan(view_of(showing(want("3"))), tasks)) == ["OpenPane", "Report"] * 2


def test_of_two_panes_the_one_that_follows_the_turn_stays():
    old, new = showing(want()), showing(want(turn=2), "p2", "t2")
    result = plan(view_of(old, new), [want(turn=2)])
    assert [(type(step).__name__, step.pane) for step in result.changes[0].steps] == [
        ("Release", old),
        ("ClosePane", old),
    ]
    assert result.changes[1].pane == new


def test_a_shared_tab_loses_our_label_before_our_pane_goes():
    result = plan(view_of(showing(want()), bare("", "p2")), [], [want().id12])
    assert kinds(result) == ["Release", "RenameTab", "ClosePane"]


def test_many_rows_go_in_one_plan():
    tasks = [want(digit) for digit in "123456789"]
    view = view_of(*(showing(task, f"p{number}", f"t{number}") for number, task in enumerate(tasks)))
    assert kinds(plan(view, [], [task.id12 for task in tasks])) == ["Release", "ClosePane"] * 9


@pytest.mark.parametrize(
    ("line", "content"),
    [("-zsh", "shell"), ("/bin/bash -l", "shell"), ("bash deploy.sh", "program"), ("vim", "program")],
)
def test_a_login_shell_is_idle_and_a_script_is_the_operators_program(line, content):
    assert classify(Foreground(7, 7, [Process(7, "", line.split())])) == content
