import re
import signal
import time
from pathlib import Path

import psutil
import pytest

from tests.support import views
from tests.support.machine import SCRIPTS, needs, wait_for
from tests.support.terminals import Pty, Tmux

TOUR_END = "Press Enter to review"
# One wait can span `init` and every job, which takes seconds even on an idle machine.
PATIENCE_SECONDS = 90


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


def test_without_herdr_it_shows_the_three_commands_whatever_the_settings(machine):
    for program in ("claude", "make"):
        machine.program(program, "touch ~/the-real-one-ran")
    spoil_the_settings(machine)
    before = traces(machine)
    done = machine.run("mw-cli", "demo", env={"GIT_DIR": str(machine.folder), "GIT_AUTHOR_NAME": ""})
    assert (done.returncode, done.stderr, traces(machine)) == (0, "", before)
    commands = re.findall(r"^\$ mw-cli (.*)", done.stdout, re.MULTILINE)
    assert commands == ["init --yes", "start claude --jobs=TODO.md", "list", "review"]
    assert "\n  check: make test\n" in done.stdout
    assert "\n1 waiting, 1 held, 2 ready\n" in done.stdout
    drawn = [line.partition("│ ") for line in done.stdout.splitlines() if "│" in line]
    sidebar, pane = ("\n".join(line[side] for line in drawn) for side in (0, 2))
    assert all(words in sidebar for words in ("↳ mw-demo · add-csv-export", "Which time zone?"))
    assert all(words in pane for words in ("check passed", "dates.py +2 −1", "d diff  m merge"))
    assert "\nYour reply: 1\nSent." in done.stdout
    assert re.search(r"\nHeld .* test_shop.py\n.*\n.*\] d\n", done.stdout)
    assert "\n+assert prices.total([0.1, 0.2]) > 0\n" in done.stdout
    assert "\n2 merged, after 1 check\n" in done.stdout
    subjects = [line.partition(" ")[2] for line in done.stdout.partition("--oneline\n")[2].splitlines()]
    assert subjects[:2] == ["Say how to run the tests", "Give February 29 days in a leap year"]


def test_at_a_terminal_the_operator_reviews_and_an_answered_job_comes_back(machine):
    before = traces(machine)
    demo = Pty(machine, "mw-cli", "demo")

    def answer(question, times, line):
        wait_for(lambda: demo.read().count(question) >= times, seconds=PATIENCE_SECONDS)
        demo.type(f"{line}\n")

    answer(TOUR_END, 1, "")
    answer("Reply, close or skip?", 1, "r")
    answer("Enter sends", 1, "1")
    answer("Merge this work?", 1, "q")
    answer(TOUR_END, 2, "")
    for times, line in enumerate("syyy", 2):
        answer("Merge this work?", times, line)
    answer(TOUR_END, 3, "q")
    assert "3 merged, after 1 check" in demo.read_to_end()
    assert (demo.process.returncode, traces(machine)) == (0, before)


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
    wait_for(lambda: len(views.our_panes(herdr_with_panes)) >= rows, seconds=PATIENCE_SECONDS)
    while demo.poll() is None:  # An impatient operator does it again and again.
        demo.send_signal(number)
        time.sleep(0.05)
    assert (views.workspaces(herdr_with_panes), traces(machine), folder.exists()) == (["mine"], before, False)


def test_a_signal_during_the_review_leaves_nothing_behind(machine):
    before = traces(machine)
    terminal = Pty(machine, "mw-cli", "demo")
    folder = folder_of(terminal.process)
    terminal.type("\n")
    wait_for(lambda: "Reply, close or skip?" in terminal.read(), seconds=PATIENCE_SECONDS)
    terminal.process.terminate()
    terminal.read_to_end()
    assert (traces(machine), folder.exists()) == (before, False)


@pytest.mark.live
def test_the_tour_can_be_followed_on_a_real_herdr(machine, real_herdr):
    needs("less")
    spoil_the_settings(machine)
    with Tmux(machine, "herdr", columns=130, lines=35) as tmux:
        tmux.shows("mine")
        processes = traces(machine)[1]
        # The pane lacks this credential, which must not make `reply` refuse.
        demo = Pty(machine, "mw-cli", "demo", env={"ANTHROPIC_API_KEY": "sk-ant-of-this-shell"})
        wait_for(lambda: TOUR_END in demo.read(), seconds=PATIENCE_SECONDS)
        views.visit(real_herdr, row_titled(real_herdr, "Fix leap days"))
        tmux.shows("d diff")
        tmux.press("d")
        tmux.shows("diff --git a/dates.py")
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
        tmux.press("a")
        tmux.shows("The real claude would show its own screen")
        demo.type("q\n")
        assert demo.process.wait(30) == 0
        assert (views.workspaces(real_herdr), traces(machine)[1]) == (["mine"], processes)
    assert list(machine.home.rglob("mw-herdr")) == [machine.home / ".config/mw-herdr"]
