"""Groups and `--beside`. Both servers leave 94 by 39 cells for the panes of a tab."""

import contextlib

import pytest

from mw_herdr_client import Deadline, HerdrError
from mw_herdr_client.testing import FakeHerdr
from mw_records import TakenBack, Work, WorkState, read_task
from mw_records.row import row_for
from mw_reporter import commands
from mw_reporter.launch import RowOptions
from tests.support import views
from tests.support.machine import wait_for
from tests.support.terminals import Tmux
from tests.support.views import focus, layout_of, pane_of, rect_of, rows, shape, tabs, two_lines

CALLER = {"pane_id": "w1:p1", "tab_id": "w1:t1"}


def shape_of(server, tasks):
    return shape(server, [pane_of(server, task) for task in tasks])


def test_a_group_grows_and_shrinks_through_each_shape(server, report, started):
    tasks = []
    for count in range(1, 5):
        tasks.append(started(group="audit", folder=f"/work/{count}"))
        assert shape_of(server, tasks) == views.GRID_SHAPES[count]
    assert (tabs(server), views.workspaces(server)) == (["audit"], ["mine", "↳ 1"])
    while len(tasks) > 1:
        tallest = max(tasks, key=lambda task: rect_of(server, pane_of(server, task))["height"])
        tasks.remove(tallest)
        report("close", tallest.delete().id)
        assert shape_of(server, tasks) == views.GRID_SHAPES[len(tasks)]
    assert (tabs(server), focus(server)) == (["audit"], "w1:p1")


def test_a_full_group_gains_a_tab_and_gives_it_up_again(server, report, started):
    tasks = [started(group="audit") for _ in range(7)]
    rects = [rect_of(server, pane_of(server, task)) for task in tasks]
    assert [(rect["width"], rect["height"]) for rect in rects[4:]] == [(47, 10), (47, 10), (94, 39)]
    assert tabs(server) == ["audit", "audit 2"]
    report("close", *(task.delete().id for task in tasks[:3]))
    assert (tabs(server), shape_of(server, tasks[3:])) == (["audit"], views.GRID_SHAPES[4])


def test_a_further_tab_takes_the_lowest_free_number(herdr, report, started):
    herdr.resize(80, 20)
    tasks = [started(group="audit") for _ in range(9)]
    assert tabs(herdr) == ["audit", "audit 2", "audit 3"]
    report("close", *(task.delete().id for task in tasks[4:8]))
    for _ in range(4):
        started(group="audit")
    assert tabs(herdr) == ["audit", "audit 3", "audit 2"]


def test_a_further_tab_loses_its_label_with_its_last_task(herdr, report, started):
    herdr.resize(80, 20)
    *_, last = (started(group="audit") for _ in range(5))
    views.split(herdr, pane_of(herdr, last))
    report("close", last.delete().id)
    assert tabs(herdr) == ["audit", "2"]


@pytest.mark.parametrize(
    ("name", "ending", "expected"),
    [
        ("", {}, f"working · {'Long ' * 7}Long…"),
        ("upgrade-httpx", {"kind": "failed", "reason": "no disk"}, "failed · upgrade-httpx · no disk"),
        ("csv", {"kind": "needs_input", "question": "Which time zone?"}, "csv · Which time zone?"),
        (
            "add-csv-export",
            {"kind": "needs_input", "question": "Which time zone?"},
            "add-csv-… Which time zone?",
        ),
    ],
)
def test_a_members_row_has_both_its_name_and_its_status_near_the_start(
    herdr, report, started, name, ending, expected
):
    task = started("Long " * 30, group="audit", name=name)
    if ending:
        report("terminal", *task.end(**ending).ids)
    assert two_lines(herdr, task) == ("↳ shop · audit", expected)


@pytest.mark.parametrize(
    ("kind", "more", "alone", "in_a_grid"),
    [
        ("done", {}, "+4 −2 · Did it.", "+4 −2 · csv · Did it."),
        ("needs_input", {}, "Did it. · +4 −2", "Did it. · csv · +4 −2"),
        ("done", {"refusal": "a.py"}, "conflict: a.py · +4 −2", "conflict · csv · a.py · +4 −2"),
        (
            "done",
            {"taken_back": TakenBack.UNDONE},
            "held: its merge was undone · +4 −2",
            "held · csv · its merge was undone · +4 −2",
        ),
    ],
)
def test_the_size_leads_only_if_nothing_is_amiss(own_task, kind, more, alone, in_a_grid):
    work = Work(state=WorkState.UNMERGED, files=1, insertions=4, deletions=2, **more)
    task = read_task(own_task(name="csv").end(kind, summary="Did it.", work=work).place)
    lines = [row_for(task, titled=False, beside=beside).display_agent for beside in (False, True)]
    assert lines == [alone, in_a_grid]


@pytest.fixture
def wide(machine, server):
    """The panes of a tab get 174 columns. A real herdr takes its size from a client."""
    if isinstance(server, FakeHerdr):
        server.resize(174, 39)
        yield
        return
    with Tmux(machine, "herdr", columns=200, lines=40):
        wait_for(lambda: rect_of(server, CALLER)["width"] == 174)
        yield


def test_beside_takes_a_tab_sooner_than_make_a_pane_under_40_columns(server, report, started):
    beside, *in_a_tab = (started(beside="w1:p1") for _ in range(4))
    assert (rect_of(server, pane_of(server, beside))["width"], tabs(server)) == (47, ["tasks"])
    assert shape_of(server, in_a_tab) == views.GRID_SHAPES[3]
    report("close", in_a_tab.pop().delete().id)
    assert [rect_of(server, pane)["width"] for pane in views.our_panes(server)] == [47, 47, 47]


@pytest.mark.parametrize(("columns", "expected"), [(79, ["tasks", "tasks 2"]), (80, ["tasks"]), (160, [])])
def test_beside_leaves_a_narrow_caller_whole(herdr, started, columns, expected):
    herdr.resize(columns, 39)
    for _ in range(2):
        started(beside="w1:p1")
    assert tabs(herdr) == expected


def test_beside_takes_the_right_half_of_the_callers_place_and_gives_it_back(server, wide, report, started):
    theirs = server.call("pane.split", {"target_pane_id": "w1:p1", "direction": "down"})["pane"]
    before = layout_of(server, CALLER)
    place, their_place = rect_of(server, CALLER), rect_of(server, theirs)
    tasks = [started(f"Part {number}", beside="w1:p1") for number in range(3)]
    assert rect_of(server, CALLER) == place | {"width": 87}
    assert (rect_of(server, theirs), focus(server), tabs(server)) == (their_place, "w1:p1", [])
    assert shape_of(server, tasks) == views.GRID_SHAPES[3]
    first_line, second_line = two_lines(server, tasks[1])
    # On a real herdr, the follower soon puts the turn's time and activity in place of `working`.
    assert (first_line, second_line.split(" · ")[1]) == ("mine · 1", "Part 1")
    report("close", tasks.pop(0).delete().id)
    assert shape_of(server, tasks) == views.GRID_SHAPES[2]
    report("close", *(task.delete().id for task in tasks))
    assert layout_of(server, CALLER) == before


def test_without_its_caller_a_grid_gets_a_tab(herdr, started):
    tasks = [started(beside="w9:p9") for _ in range(2)]
    assert (tabs(herdr), shape_of(herdr, tasks)) == (["tasks"], views.GRID_SHAPES[2])


def test_a_grid_survives_a_restart(server, report, started):
    tasks = [started(group="audit") for _ in range(3)]
    before = [rect_of(server, pane_of(server, task)) for task in tasks]
    server.restart()
    assert report("sync")["opened"] == 3
    assert [rect_of(server, pane_of(server, task)) for task in tasks] == before
    assert {state for _, state, _ in rows(server)} == {"working"}
    assert shape_of(server, [*tasks, started(group="audit")]) == views.GRID_SHAPES[4]


def test_a_grid_that_the_operator_has_resized_is_not_rearranged(server, report, started):
    column, *halves = (started(group="audit") for _ in range(3))
    tab_id = pane_of(server, column)["tab_id"]
    server.call("layout.set_split_ratio", {"tab_id": tab_id, "path": [True], "ratio": 0.75})
    report("close", column.delete().id)
    assert shape_of(server, halves) == [(1, 0.25), (1, 0.75)]


def test_a_member_that_the_operator_moved_away_stays_there_alone(herdr, report, started):
    moved = started(group="audit")
    place = {"type": "tab", "tab_id": "w1:t1", "split": "down"}
    herdr.call("pane.move", {"pane_id": pane_of(herdr, moved)["pane_id"], "destination": place})
    started(group="audit")
    report("start", *moved.end().begin().ids)
    assert (tabs(herdr), pane_of(herdr, moved)["tab_id"]) == (["audit"], "w1:t1")


@pytest.mark.parametrize("zoomed", [False, True])
@pytest.mark.parametrize("change", ["its new turn", "another's new turn", "a start", "a close"])
@pytest.mark.sampled(6)
def test_the_focus_and_the_zoom_stay(server, report, started, zoomed, change):
    column, upper, watched = (started(group="audit") for _ in range(3))
    server.call("pane.zoom" if zoomed else "pane.focus", {"pane_id": pane_of(server, watched)["pane_id"]})
    if change == "a start":
        started(group="audit")
    elif change == "a close":
        report("close", column.delete().id)
    else:
        report("start", *(watched if change == "its new turn" else upper).end().begin().ids)
    pane = pane_of(server, watched)
    assert (focus(server), layout_of(server, pane)["zoomed"], tabs(server)) == (
        pane["pane_id"],
        zoomed,
        ["audit"],
    )


def test_a_zoom_in_another_tab_stays_and_so_does_the_operator(server, report, started):
    zoomed, _ = (started(group="audit") for _ in range(2))
    server.call("pane.zoom", {"pane_id": pane_of(server, zoomed)["pane_id"]})
    views.visit(server)
    report("start", *zoomed.end().begin().ids)
    pane = pane_of(server, zoomed)
    layout = layout_of(server, pane)
    assert (focus(server), layout["zoomed"], layout["focused_pane_id"]) == ("w1:p1", True, pane["pane_id"])


@pytest.mark.parametrize("zoomed", [False, True])
def test_the_way_back_from_such_a_tab_keeps_the_operators_zoom_and_asks_for_no_focus(
    server, report, started, zoomed
):
    away, _ = (started(group="audit") for _ in range(2))
    server.call("pane.zoom", {"pane_id": pane_of(server, away)["pane_id"]})
    theirs = views.split(server, CALLER)
    server.call("pane.zoom", {"pane_id": theirs["pane_id"], "mode": "on" if zoomed else "off"})
    report("start", *away.end().begin().ids)
    assert (focus(server), layout_of(server, theirs)["zoomed"]) == (theirs["pane_id"], zoomed)
    assert not isinstance(server, FakeHerdr) or "pane.focus" not in views.methods(server)


@pytest.mark.parametrize("fault", ["fail", "hang_up"])
@pytest.mark.parametrize("grid", [{"group": "audit"}, {"beside": "w1:p1"}], ids=str)
@pytest.mark.parametrize("change", ["a start", "a new turn"])
def test_whichever_request_fails_the_next_report_mends_the_grid(
    machine, herdr, own_task, monkeypatch, fault, grid, change
):
    monkeypatch.setattr("os.environ", machine.env)
    herdr.resize(174, 39)

    def show(task):
        commands.report_turn(task.ids, herdr.socket_path, Deadline(10), RowOptions())

    for step in range(5 if change == "a start" else 7):
        tasks = [own_task(**grid) for _ in range(3)]
        for task in tasks[change == "a start" :]:
            show(task)
        changing = tasks[0] if change == "a start" else tasks[0].end().begin()
        herdr.script(fault, skip=step)
        herdr.requests.clear()
        with contextlib.suppress(HerdrError):  # A refused `layout.apply` has its fallback.
            show(changing)
        assert len(herdr.requests) > step
        show(changing)
        assert shape_of(herdr, tasks) == views.GRID_SHAPES[3]
        assert rows(herdr) == sorted((task.label, "working", "running") for task in tasks)
        assert tabs(herdr) == ["audit"] * ("group" in grid)
        commands.close([task.delete().id for task in tasks], herdr.socket_path, Deadline(10))
