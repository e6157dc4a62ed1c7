"""The pane of a task that has work: its keys on a real herdr's screen, with the real `mw-cli` behind them."""

import contextlib
import time

import pytest

from mw_cli.command_line.reply_prompt import SAME_TYPING_SECONDS
from mw_follow_turn.pane.keys import PAUSE_SECONDS, QUIET_AFTER_STRAY_SECONDS
from tests.cli.conftest import Operator
from tests.support import views
from tests.support.machine import needs, wait_for
from tests.support.repository import Repository
from tests.support.terminals import Tmux

pytestmark = pytest.mark.live


@pytest.fixture
def cli(machine, real_herdr):
    return Operator(machine)


@contextlib.contextmanager
def looking_at_the_task(machine, herdr):
    with Tmux(machine, "herdr", columns=150, lines=45) as screen:
        screen.shows("mine")
        views.visit(herdr, wait_for(lambda: views.our_panes(herdr))[0])
        yield screen


def footer(screen):
    return next((line for line in screen.lines() if "full log" in line), "")


def until(name):
    """A shell line that runs until the test makes this file."""
    return f"until test -e ~/{name}; do sleep 0.05; done"


def test_from_setup_to_a_merge(machine, real_herdr, cli):
    needs("less")
    repository = Repository(machine)
    cli.settings(f'[projects."~/shop"]\nsetup = "{until("set-up")}"\ncheck = "{until("checked")}"\n')
    cli.start("do echo new >c.txt; echo four >>a.txt", "--worktree", "--title=Count on")
    with looking_at_the_task(machine, real_herdr) as screen:
        for activity, release in (("setting up", "set-up"), ("checking", "checked")):
            wait_for(lambda activity=activity: activity in footer(screen))
            screen.shows(f"0m · {activity}")  # This is the row.
            machine.write(release, "")
        for text in ("d diff  m merge", "+2 −0 in 2 files, on mw/t", "a.txt +1 −0", "c.txt +1 −0"):
            screen.shows(text)

        screen.press("d")
        screen.shows("+four")
        screen.shows("(END)")
        screen.press("q")
        screen.shows("m merge")

        repository.write({"c.txt": "mine\n"})
        screen.press("m")
        screen.shows("Merge this work?")
        screen.press("y")
        screen.shows("! mw-cli: t was not merged")
        assert "c.txt" in screen.screen().partition("was not merged")[2]
        assert (repository.subjects(), (machine.folder / "c.txt").read_text()) == ([], "mine\n")

        (machine.folder / "c.txt").unlink()
        time.sleep(QUIET_AFTER_STRAY_SECONDS)  # Keys are ignored for this long after a refusal.
        screen.press("m")
        screen.shows("Merge this work?")
        assert repository.subjects() == []
        screen.press("y")
        wait_for(lambda: not views.our_panes(real_herdr))
    assert (repository.subjects(), repository("show", "HEAD:c.txt")) == (["Count on"], "new")


def test_m_asks_before_a_check_runs_without_its_credential(machine, real_herdr, cli):
    repository = Repository(machine)
    cli.finish("do echo new >c.txt", "--worktree", "--check=true", env={"DB_PASSWORD": "hunter22"})
    repository.commit({"later.txt": "later\n"})
    with looking_at_the_task(machine, real_herdr) as screen:
        screen.shows("m merge")
        for key, question in (
            ("m", "Merge this work?"),
            ("y", "Check it with only this pane's credentials?"),
        ):
            screen.press(key)
            screen.shows(question)
        assert ("DB_PASSWORD" in screen.screen(), cli.stages()) == (True, {"t": "ready"})
        screen.press("y")
        wait_for(lambda: cli.stages() == {"t": "merged"})


def test_m_pushes_where_the_project_lands_so(machine, real_herdr, cli):
    (repository := Repository(machine)).add_remote()
    cli.settings('[projects."~/shop"]\nland = "push"')
    cli.finish("do echo new >c.txt", "--worktree")
    with looking_at_the_task(machine, real_herdr) as screen:
        screen.shows("d diff  m push")
        screen.press("m")
        screen.shows("Push this work?")
        screen.press("y")
        for text in ("in 1 file, pushed, on mw/t", "d diff  r reply", "+1 −0 · pushed"):
            screen.shows(text)
    assert (repository("show", "origin/mw/t:c.txt"), repository.subjects()) == ("new", [])


@pytest.mark.parametrize(("key", "first_ending"), [("Enter", "done"), ("C-t", "cancelled")])
def test_r_on_a_running_task_queues_or_interrupts(machine, real_herdr, cli, key, first_ending):
    cli.start("hold")
    with looking_at_the_task(machine, real_herdr) as screen:
        screen.shows("r reply")
        screen.press("r")
        screen.shows("Enter queues it for after this turn · Ctrl-T interrupts")
        screen.press("Use UTC")
        screen.shows("> Use UTC")
        time.sleep(SAME_TYPING_SECONDS)  # An Enter that came sooner might have to be confirmed.
        screen.press(key)
        if key == "Enter":
            screen.shows("c cancel")
            assert len(cli.calls()) == 1
            cli.let_go()
        screen.shows("turn 2: done")
        assert f"turn 1: {first_ending}" in screen.screen()
    assert cli.calls(2)[1]["prompt"] == "Use UTC"


def test_d_and_m_do_nothing_without_a_worktree(machine, real_herdr, cli):
    cli.finish("Hello")
    with looking_at_the_task(machine, real_herdr) as screen:
        screen.shows("│ r reply  a attach")
        for key in "dm":
            screen.press(key)
            time.sleep(PAUSE_SECONDS + 0.3)
            assert "│ r reply  a attach" in footer(screen)
            assert "mw-cli" not in screen.screen()
            time.sleep(QUIET_AFTER_STRAY_SECONDS)
        screen.press("x")
        screen.shows("Close the task")


def test_a_task_whose_reply_is_queued_offers_the_keys_of_that_stage(machine, real_herdr, cli):
    Repository(machine)
    cli.settings("max_running = 1")
    cli.finish("do echo new >c.txt", "--worktree")
    with looking_at_the_task(machine, real_herdr) as screen:
        screen.shows("m merge")
        cli.start("hold", name="other")
        cli("reply", "t", "more")
        screen.shows("turn 2 is queued │ d diff  r reply  c cancel  x close")
        cli.let_go()
        screen.shows("turn 2: done")
        screen.shows("m merge")


def test_m_shows_the_holds_and_then_lands_the_work(machine, real_herdr, cli):
    repository = Repository(machine)
    cli.finish("do echo new >c.txt", "--worktree")
    assert [cli(verb, "t").returncode for verb in ("merge", "undo")] == [0, 0]
    with looking_at_the_task(machine, real_herdr) as screen:
        for text in ("held: its merge was", "d diff  m merge"):
            screen.shows(text)
        screen.press("m")
        screen.shows("Merge this work anyway?")
        screen.shows("! held: its merge was undone")
        screen.press("y")
        wait_for(lambda: cli.stages() == {"t": "merged"})
    assert repository("show", "HEAD:c.txt") == "new"


@pytest.mark.parametrize(("key", "text"), [("d", f"+{'wide ' * 20}end"), ("o", f"{'wide ' * 20}end")])
def test_a_pager_has_the_whole_tab_while_it_is_open(machine, real_herdr, cli, key, text):
    needs("less")
    Repository(machine)
    for name in ("t", "other"):
        cli.finish(f"do echo {'wide ' * 20}end | tee c.txt", "--worktree", "--group=g", name=name)
    with looking_at_the_task(machine, real_herdr) as screen:
        wait_for(lambda: screen.screen().count("d diff") == 2)
        screen.press(key)
        screen.shows(text)
        assert "d diff" not in screen.screen()
        screen.press("q")
        wait_for(lambda: screen.screen().count("d diff") == 2)


@pytest.mark.parametrize("sender", ["the operator", "a plugin"])
def test_a_paste_opens_the_reply_prompt_and_is_not_sent(machine, real_herdr, cli, sender):
    cli.finish("Hello")
    comments = "a.py:3 is wrong\nx\ny\nSo is 茶.py\n"
    with looking_at_the_task(machine, real_herdr) as screen:
        screen.shows("r reply")
        if sender == "a plugin":
            views.type_line(real_herdr, views.our_panes(real_herdr)[0], comments)
        else:
            screen.paste(comments)
        for text in ("Enter sends", "> a.py:3 is wrong", "  So is 茶.py"):
            screen.shows(text)
        time.sleep(SAME_TYPING_SECONDS)  # An Enter that came sooner would have to be confirmed.
        assert (len(cli.calls()), "Enter sends" in screen.screen()) == (1, True)
        screen.press("Enter")
        call = cli.calls(2)[1]
    assert (call["prompt"], "MW_HERDR_PASTE_FD" in call["env"]) == (comments.strip(), False)
