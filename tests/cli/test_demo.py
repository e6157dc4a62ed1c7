import re
import signal
import time
from pathlib import Path

import psutil
import pytest

from tests.support import views
from tests.support.machine import SCRIPTS, needs, wait_for
from tests.support.terminals import Pty, Tmux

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


def spoil_the_settings(machine):
    """Each of these would stop a task or its merge, if the demo heeded it."""
    machine.write(".config/mw-herdr/config.toml", "max_running = [")
    machine.program("pre-commit", "exit 1")
    machine.write(".config/git/ignore", "*.py\n")
    machine.write(
        ".gitconfig",
        "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[core]\nhooksPath = ~/bin\n"
        "[diff]\nexternal = false\n",
    )


def test_without_herdr_it_shows_the_whole_job_whatever_the_settings(machine):
    for agent in ("claude", "codex"):
        machine.program(agent, "touch ~/the-real-one-ran")
    spoil_the_settings(machine)
    before = traces(machine)
    done = machine.run("mw-cli", "demo", env={"GIT_DIR": str(machine.folder), "GIT_AUTHOR_NAME": ""})
    assert (done.returncode, done.stderr, traces(machine)) == (0, "", before)
    assert done.stdout.startswith("No herdr is running")
    assert "\n1 waiting, 1 ready, 1 running, 1 queued\n" in done.stdout
    drawn = [line.partition("│ ") for line in done.stdout.splitlines() if "│" in line]
    sidebar, pane = ([line[side].strip(" │") for line in drawn] for side in (0, 2))
    assert {"● ↳ mw-demo · csv", "Which time zone? · +3 −1", "0m · running a command"} <= set(sidebar)
    assert {"FAILED: 1900 was no leap year", "check passed", "dates.py +3 −1"} <= set(pane)
    assert "d diff  m merge" in pane[-1]
    assert "\n+    return 29 if isleap(year) else 28\n" in done.stdout
    assert re.search(r"merged into main as (\w{7}).*\n\n.*\n\1 Change dates.py\n", done.stdout)


@pytest.mark.parametrize("version", ["", "2.30.2"])
def test_it_says_when_git_is_missing_or_too_old(machine, version):
    if version:
        real = needs("git")
        machine.program(
            "git", f'case "$*" in *version) echo git version {version};; *) exec {real} "$@"; esac'
        )
    before = traces(machine)
    done = machine.run("mw-cli", "demo", env={"PATH": f"{machine.home}/bin:{SCRIPTS}"})
    assert (done.returncode, done.stderr.count("\n"), traces(machine)) == (1, 1, before)
    assert "git 2.38 or later" in done.stderr
    assert (version or "no git") in done.stderr


def test_with_herdr_the_tasks_appear_there_and_only_they_go(machine, herdr):
    machine.run("mw-cli", "run", "--", "true")
    before = (views.rows(herdr), views.workspaces(herdr), traces(machine))
    assert machine.run("mw-cli", "demo").returncode == 0
    reported = {params["tokens"].get("mw_outcome") for params in views.sent(herdr, "pane.report_metadata")}
    assert reported >= {"running", "done", "needs_input"}
    assert (views.rows(herdr), views.workspaces(herdr), traces(machine)) == before


@pytest.mark.parametrize(
    ("number", "rows"), [(signal.SIGINT, 0), (signal.SIGINT, 3), (signal.SIGTERM, 1), (signal.SIGHUP, 2)]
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
def test_the_tour_can_be_followed_on_a_real_herdr(machine, real_herdr):
    needs("less")
    spoil_the_settings(machine)
    with Tmux(machine, "herdr", columns=130, lines=35) as tmux:
        tmux.shows("mine")
        processes = traces(machine)[1]
        # The pane lacks this credential, which must not make `reply` refuse.
        demo = Pty(machine, "mw-cli", "demo", env={"ANTHROPIC_API_KEY": "sk-ant-of-this-shell"})
        wait_for(lambda: TOUR_END in demo.read())
        views.visit(real_herdr, row_titled(real_herdr, "Fix leap days"))
        tmux.shows("d diff")
        tmux.press("d")
        tmux.shows("+from calendar import isleap")
        tmux.press("q")
        tmux.shows("m merge")
        tmux.press("m")
        tmux.shows("Merge this work?")
        tmux.press("y")
        wait_for(lambda: not row_titled(real_herdr, "Fix leap days"))
        views.visit(real_herdr, row_titled(real_herdr, "Add CSV export"))
        tmux.shows("2. the customer's own")
        tmux.press("r")
        tmux.shows("Enter sends")
        tmux.press("1", "Enter")
        tmux.shows("turn 2: done — Went with UTC")
        wait_for(lambda: row_titled(real_herdr, "Document it"))
        tmux.press("a")
        tmux.shows("The real claude would show its own screen")
        demo.type("\n")
        assert demo.process.wait(30) == 0
        assert (views.workspaces(real_herdr), traces(machine)[1]) == (["mine"], processes)
    assert list(machine.home.rglob("mw-herdr")) == [machine.home / ".config/mw-herdr"]
