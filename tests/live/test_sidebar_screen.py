"""What a client that is attached to a real herdr draws, with herdr's default sidebar."""

import re

import pytest

from mw_herdr_client import Client
from mw_records import Attachment, TakenBack, Work, WorkState
from tests.cli.conftest import Operator
from tests.support import views
from tests.support.machine import PROJECT, wait_for
from tests.support.own_tasks import OwnTask
from tests.support.repository import Repository
from tests.support.terminals import Tmux
from tests.support.toasts import client_with_toasts, toasts

pytestmark = pytest.mark.live


@pytest.fixture
def started(machine, real_herdr):
    def start(title, **options):
        task = OwnTask(machine.own_root, title, folder=str(machine.folder), **options)
        machine.run("mw-reporter", "start", *task.ids)
        return task

    return start


def test_the_rows_and_a_grid(machine, real_herdr, started):
    with Tmux(machine, "herdr", columns=130, lines=45) as screen:
        screen.shows("mine")
        asking, failing = started("Add CSV"), started("Upgrade")
        group = [
            started(f"Audit {name}", name=name, group="audit") for name in ("cart", "tax", "mail", "api")
        ]
        machine.run("mw-reporter", "terminal", *asking.end("needs_input", question="Which time zone?").ids)
        machine.run("mw-reporter", "terminal", *failing.end("failed", reason="401 bad key").ids)
        views.visit(real_herdr, views.pane_of(real_herdr, group[0]))
        for text in (
            "↳ shop · Add CSV",
            "Which time zone?",
            "failed: 401 bad key",
            "↳ shop · audit",
            "0m · tax · ",
        ):
            screen.shows(text)
        print(screen.screen())
        borders = [line for line in screen.screen().splitlines() if "┌" in line]
        assert [line.count("┌ task ") for line in borders] == [2, 2]


def test_a_batch_in_a_small_window_shows_who_asks_and_how_each_ended(machine, real_herdr):
    assert machine.run("mw-cli", "setup", "--local", "--yes").returncode == 0
    work = Work(state=WorkState.UNMERGED, files=1, insertions=42, deletions=7)
    endings = [
        *[{"work": work}] * 9,
        {"kind": "needs_input", "question": "Which time zone?", "work": work},
        {"work": work},
        {"work": work._replace(taken_back=TakenBack.UNDONE)},
        {"work": work._replace(refusal="a.py conflicts")},
    ]
    with Tmux(machine, "herdr", columns=130, lines=35) as screen:
        screen.shows("priority")
        for number, ending in enumerate(endings, 1):
            task = OwnTask(machine.own_root, name=f"job-{number}-of-the-night", group="g")
            machine.run("mw-reporter", "terminal", *task.end(**ending).ids)
        for text in ("job-10-o… Which time", "+42 −7 · job-11-of", "held · job-12-of", "conflict · job-13"):
            screen.shows(text)
        views.visit(real_herdr, views.pane_of(real_herdr, task))
        wait_for(lambda: screen.lines()[0].partition("│")[2].split()[:7] == [*"gg2g3g4"])


@pytest.mark.parametrize("key", ["Enter", "C-c"])
def test_the_plugin_opens_review_in_a_tab_that_outlasts_its_last_lines(machine, real_herdr, key):
    assert machine.run("mw-cli", "setup", "--local", "--yes").returncode == 0
    (machine.own_root / "plugin/bin").unlink()
    machine.program("mw-cli", 'trap : INT; echo "$* in $(stty size)?"; head -n1; echo "2 tasks landed"')
    with Tmux(machine, "herdr", columns=130, lines=35) as screen:
        screen.shows("mine")
        real_herdr.call("plugin.action.invoke", {"plugin_id": "mw-herdr", "action_id": "review"})
        wait_for(lambda: re.search(r"review --all in 3\d 10\d\?", screen.screen()))
        screen.press(key)
        screen.shows("Press Enter to close")
        assert ("2 tasks landed" in screen.screen(), views.tabs(real_herdr)) == (True, ["review"])
        screen.press("Enter")
        wait_for(lambda: not views.tabs(real_herdr))


def test_herdrs_own_toast_is_cancelled_at_an_end_and_after_each_repair(machine, real_herdr, started):
    with client_with_toasts(machine, real_herdr) as screen:
        done, asking = started("One").end(), started("Two").end("needs_input", question="Zone?")
        for task in (done, asking):
            machine.run("mw-reporter", "terminal", *task.ids)
        assert toasts(screen, first_within=2.5) == []

        with asking.attached(Attachment.IN_HERDR):
            machine.run("mw-reporter", "terminal", *asking.ids)
        client = Client(real_herdr.socket_path)
        client.report_agent(views.pane_of(real_herdr, done)["pane_id"], "codex", "working")
        machine.run("mw-reporter", "sync")
        assert sorted(state for _, state, _ in views.rows(real_herdr)) == ["blocked", "done"]
        assert toasts(screen, first_within=2.5) == []

        # This shows that the silence above means something.
        client.report_agent(views.pane_of(real_herdr, done)["pane_id"], "codex", "blocked")
        wait_for(lambda: "needs attention" in screen.screen())


def test_the_row_comes_back_after_an_agent_has_run_and_exited_in_its_pane(machine, real_herdr):
    """This stand-in for the follower runs a program that herdr takes for Codex, when it is told to."""
    codex = machine.program("codex", "read line")
    follower = machine.program("follower", f"while read line; do {codex}; done")
    task = OwnTask(machine.own_root).end("needs_input", question="Zone?")
    machine.run("mw-reporter", "terminal", *task.ids, env={"MW_FOLLOW_TURN": str(follower)})
    pane = views.pane_of(real_herdr, task)
    with task.attached(Attachment.IN_HERDR):
        machine.run("mw-reporter", "terminal", *task.ids)
        views.type_line(real_herdr, pane, "attach")
        (detected,) = wait_for(lambda: views.snapshot(real_herdr)["agents"])
        assert (detected["agent"], detected.get("display_agent")) == ("codex", None)
        views.type_line(real_herdr, pane, "leave")
        wait_for(lambda: not views.snapshot(real_herdr)["agents"])
    machine.run("mw-reporter", "terminal", *task.ids)
    assert views.rows(real_herdr) == [(task.label, "blocked", "needs_input")]
    assert views.two_lines(real_herdr, task) == ("↳ shop · Fix the parser", "Zone?")


def test_a_key_for_the_plugins_action_brings_a_task_into_view(machine, real_herdr, started):
    started("First")
    task = OwnTask(machine.own_root, "Second").end("needs_input", question="Zone?")
    binding = re.search(r"```toml\n(\[\[keys.*?)```", (PROJECT / "docs/sidebar.md").read_text(), re.DOTALL)[1]
    with open(machine.socket.with_name("config.toml"), "a") as config:
        config.write(f"\n{binding}")
    assert machine.run("mw-cli", "setup", "--local", "--yes").returncode == 0
    # This stands in for the choice of a task, so that only the way from the key to the screen is tested.
    (machine.own_root / "plugin/bin").unlink()
    machine.program("mw-cli", f'[ "$*" = open ] && exec mw-reporter open {" ".join(task.ids)}')
    with Tmux(machine, "herdr", columns=130, lines=45) as screen:
        screen.shows("First")
        assert "full log" not in screen.screen()
        screen.press("C-b", "a")
        screen.shows("turn 1: needs")
    assert views.focus(real_herdr) == views.pane_of(real_herdr, task)["pane_id"]


def test_work_lands_from_the_plugins_review(machine, real_herdr):
    cli, repository = Operator(machine), Repository(machine)
    assert cli("setup", "--local", "--yes").returncode == 0
    cli.finish("do echo new >c.txt", "--worktree", "--title=Count on")
    with Tmux(machine, "herdr", columns=130, lines=35) as screen:
        screen.shows("Count on")
        real_herdr.call("plugin.action.invoke", {"plugin_id": "mw-herdr", "action_id": "review"})
        screen.shows("c.txt")
        screen.press("y", "Enter")
        screen.shows("Press Enter to close")
        assert "merged" in screen.screen().lower()
    assert repository.subjects() == ["Count on"]
