"""What the follower tells the sidebar while a turn runs. The clock is the test's own."""

import time

import pytest

from mw_follow_turn.pane import live_row
from mw_records import TurnIds, find_turn
from tests.support.machine import wait_for
from tests.support.views import methods, pane_of, pane_text, rows, two_lines


class Clock:
    ahead = 0.0

    def time(self):
        return time.time() + self.ahead

    def monotonic(self):
        return time.monotonic() + self.ahead


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(live_row, "time", clock := Clock())
    return clock


@pytest.fixture
def follow(machine, herdr, monkeypatch, clock):
    def start(task, **env):
        pane = {"HERDR_PANE_ID": pane_of(herdr, task)["pane_id"], "HERDR_SOCKET_PATH": herdr.socket_path}
        monkeypatch.setattr("os.environ", machine.env | pane | (env or {"MW_HERDR_PANE": "1"}))
        found = find_turn(TurnIds(*task.ids))
        herdr.requests.clear()
        return live_row.LiveRow(found, found.turns[-1])

    return start


def test_it_says_the_time_and_the_activity_at_most_once_a_second(herdr, started, follow, clock):
    task = started()
    row, before = follow(task), pane_of(herdr, task)
    for ahead, activity, quiet, line, requests in [
        (0, "thinking", 0, "0m · thinking", 1),
        (0, "editing", 0, "0m · thinking", 1),
        (2, "editing", 0, "0m · editing", 2),
        (9, "editing", 7, "0m · editing", 2),
        (31 * 60, "editing", 6 * 60, "31m · quiet for 6m", 3),
    ]:
        clock.ahead = ahead
        row.show(activity, quiet)
        assert pane_of(herdr, task) == before | {"display_agent": line}
        assert len(herdr.requests) == requests


def test_the_reporter_leaves_the_followers_line_alone(herdr, report, started, follow):
    task = started(name="csv", group="audit")
    follow(task).show("plan 2/5", 0)
    report("sync")
    assert (two_lines(herdr, task)[1], methods(herdr)[1:]) == ("0m · csv · plan 2/5", ["session.snapshot"])


def test_an_end_that_comes_between_reading_and_sending_is_not_overwritten(
    herdr, report, started, follow, monkeypatch
):
    task = started()
    row, read_task = follow(task), live_row.read_task

    def read_then_end(place):
        running = read_task(place)
        report("terminal", *task.end(summary="All done.").ids)
        return running

    monkeypatch.setattr(live_row, "read_task", read_then_end)
    row.show("thinking", 0)
    assert herdr.requests[-1]["params"]["display_agent"] == "0m · thinking"
    assert (two_lines(herdr, task)[1], rows(herdr)) == ("All done.", [(task.label, "done", "done")])


def test_a_stalled_herdr_costs_little_and_is_told_later(herdr, started, follow, clock):
    task = started()
    row = follow(task)
    herdr.script("stall")
    row.show("thinking", 0)
    clock.ahead = 2
    row.show("thinking", 0)
    assert two_lines(herdr, task)[1] == "0m · thinking"


def test_a_pools_row_is_live_only_when_titled(herdr, report, task, follow):
    report("start", *task.ids, "--titled")
    follow(task).show("thinking", 0)
    assert herdr.requests == []
    follow(task, MW_HERDR_PANE="1", MW_HERDR_TITLED="1").show("thinking", 0)
    assert two_lines(herdr, task) == (f"mac-worker · {task.label}", "Fix the parser · 0m · thinking")


def test_it_is_silent_after_the_end_and_in_a_pane_that_is_not_ours(herdr, started, follow):
    task = started()
    follow(task, TERM="xterm").show("thinking", 0)
    assert herdr.requests == []
    row = follow(task)
    task.end()
    row.show("thinking", 0)
    row.settle()
    assert herdr.requests == []


def test_the_pane_shows_a_crash_also_after_a_restart_and_leaves_the_ping_to_the_guardian(
    herdr_with_panes, report, started
):
    herdr, task = herdr_with_panes, started(name="csv")
    wait_for(lambda: "0m" in two_lines(herdr, task)[1])
    task.crash()
    wait_for(lambda: two_lines(herdr, task)[1] == "lost")
    herdr.restart()
    herdr.requests.clear()
    report("sync")
    wait_for(lambda: methods(herdr).count("session.snapshot") >= 2)
    assert "turn 1: lost" in pane_text(herdr, pane_of(herdr, task))
    assert herdr.notifications == []
