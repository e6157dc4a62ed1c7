import signal
import time
from pathlib import Path

import psutil
import pytest

from tests.support import views
from tests.support.machine import wait_for
from tests.support.terminals import Pty, Tmux

OUTCOMES = ("done — Leap days now parse.", "needs input — Which time zone?", "failed — Rate limit reached.")
TOUR_END = "Press Enter here"


def traces(machine):
    """The files and the processes that there are in this home."""
    files = {path: path.read_bytes() for path in machine.home.rglob("*") if path.is_file()}
    return files, {process.pid for process in machine.processes()}


def folder_of(demo):
    """The demo's temporary folder, as soon as it has started a command there."""

    def root():
        try:
            roots = [child.environ().get("MW_ROOT") for child in psutil.Process(demo.pid).children()]
        except psutil.Error:
            return None
        return next(filter(None, roots), None)

    return Path(wait_for(root)).parent


def row_titled(herdr, title):
    return next(
        (pane for pane in views.our_panes(herdr) if pane.get("tokens", {}).get("mw_title") == title), {}
    )


def test_without_herdr_it_draws_the_fake(machine):
    machine.program("claude", "touch ~/the-real-one-ran")
    before = traces(machine)
    done = machine.run("mw-cli", "demo")
    assert (done.returncode, done.stderr, traces(machine)) == (0, "", before)
    assert done.stdout.startswith("No herdr is running")
    assert all(outcome in done.stdout for outcome in OUTCOMES)
    drawn = [line.partition("│ ") for line in done.stdout.splitlines() if "│" in line]
    sidebar, pane = ([line[side].strip(" │") for line in drawn] for side in (0, 2))
    assert sidebar[2:4] == ["● ↳ mw-demo · Add CSV export", "Which time zone?"]
    assert sum(line.endswith("↳ mw-demo · demo-grid") for line in sidebar) == 4
    assert "Soak · 0m · running a command" in sidebar
    assert {"-    raise NotImplementedError", "total   order.total      19.90", "1. UTC"} <= set(pane)
    assert pane[-1].count("r reply") == 1


def test_with_herdr_the_tasks_appear_there_and_only_they_go(machine, herdr):
    machine.run("mw-cli", "run", "--", "true")
    before = (views.rows(herdr), views.workspaces(herdr), traces(machine))
    assert machine.run("mw-cli", "demo").returncode == 0
    reported = {params["tokens"].get("mw_outcome") for params in views.sent(herdr, "pane.report_metadata")}
    assert reported >= {"running", "done", "needs_input", "failed"}
    assert (views.rows(herdr), views.workspaces(herdr), traces(machine)) == before


@pytest.mark.parametrize(
    ("number", "rows"), [(signal.SIGINT, 0), (signal.SIGINT, 5), (signal.SIGTERM, 2), (signal.SIGHUP, 4)]
)
def test_a_signal_leaves_nothing_behind(machine, herdr_with_panes, number, rows):
    before = traces(machine)
    terminal = Pty(machine, "mw-cli", "demo")
    demo = terminal.process
    folder = folder_of(demo)
    wait_for(lambda: len(views.our_panes(herdr_with_panes)) >= rows)
    while demo.poll() is None:  # An impatient operator does it again and again.
        demo.send_signal(number)
        time.sleep(0.05)
    assert (views.workspaces(herdr_with_panes), traces(machine), folder.exists()) == (["mine"], before, False)


@pytest.mark.live
def test_the_question_is_answered_with_r_on_a_real_herdr(machine, real_herdr):
    with Tmux(machine, "herdr", columns=130, lines=35) as tmux:
        tmux.shows("mine")
        processes = traces(machine)[1]
        # The pane lacks this credential, which must not make `reply` refuse.
        demo = Pty(machine, "mw-cli", "demo", env={"ANTHROPIC_API_KEY": "sk-ant-of-this-shell"})
        wait_for(lambda: TOUR_END in demo.read())
        grid = [pane for pane in views.our_panes(real_herdr) if pane["tokens"].get("mw_group")]
        assert views.shape(real_herdr, grid) == views.GRID_SHAPES[4]
        views.visit(real_herdr, row_titled(real_herdr, "Add CSV export"))
        tmux.shows("r reply")
        tmux.press("r")
        tmux.shows("Enter sends")
        tmux.press("1", "Enter")
        tmux.shows("turn 2: done — Went with UTC")
        tmux.press("a")
        tmux.shows("The real claude would show its own screen")
        demo.type("\n")
        assert demo.process.wait(30) == 0
        assert (views.workspaces(real_herdr), traces(machine)[1]) == (["mine"], processes)
    assert not list(machine.home.rglob("mw-herdr"))
