"""Beside a stock mac-worker, with no hook ever called."""

import pytest

from mw_herdr_client import HerdrError
from tests.support import views
from tests.support.machine import wait_for
from tests.support.records import PoolTask, now_millis
from tests.support.streams import codex_says, lines
from tests.support.terminals import Tmux
from tests.support.views import outcome_of, pane_of

pytestmark = pytest.mark.live


def restart_and_see_all_come_back(herdr, tasks):
    def is_back():
        try:
            texts = [views.pane_text(herdr, pane_of(herdr, task)) for task in tasks]
        except (HerdrError, ValueError):  # A pane is being replaced just now.
            return False
        return views.rows(herdr) == rows and all("At work" in text for text in texts)

    rows, tabs = views.rows(herdr), views.tabs(herdr)
    herdr.restart()
    wait_for(lambda: is_back() and views.tabs(herdr) == tabs, seconds=5)


def test_the_watcher_and_then_the_plugin_keep_every_row_true(machine, real_herdr):
    herdr, watcher = real_herdr, machine.start("mw-reporter", "watch")
    supervisor = machine.start("sleep", "600")
    crashing, asking, finishing = tasks = [
        PoolTask(machine.host_root, title="Upgrade deps", supervisor=supervisor.pid),
        PoolTask(machine.host_root, title="Add CSV export"),
        PoolTask(machine.host_root, title="Fix the date parser", close_policy="done"),
    ]
    for task in tasks:
        task.log(lines(codex_says("At work.")))
    wait_for(lambda: all(outcome_of(herdr, task) == "running" for task in tasks))
    theirs = views.split(herdr, pane_of(herdr, asking))
    restart_and_see_all_come_back(herdr, tasks)

    supervisor.kill()
    supervisor.wait()
    wait_for(lambda: outcome_of(herdr, crashing) == "lost", seconds=5)
    asking.end("needs_input", questions=["Which time zone?"])
    finishing.end(summary="Leap days now parse.").close()
    assert machine.run("mw-cli", "setup", "--local", "--yes").returncode == 0
    with Tmux(machine, "herdr") as screen:
        for text in ("Upgrade deps", "  lost", "Which time zone?", "Leap days now parse."):
            screen.shows(text)
        print(screen.screen())
        views.visit(herdr, pane_of(herdr, finishing))
        screen.shows("turn 1: done — Leap days now parse.")
        assert machine.json("mw-reporter", "gc")["closed"] == 0
        views.visit(herdr)
        long_ago = {"ended_at_millis": now_millis() - 11 * 60_000}
        finishing.end(turn=long_ago, state="closed")
        wait_for(lambda: outcome_of(herdr, finishing) is None)

    watcher.terminate()
    watcher.wait()
    restart_and_see_all_come_back(herdr, [crashing, asking])
    assert theirs["pane_id"] in views.pane_ids(herdr)

    late = PoolTask(machine.host_root)
    herdr.call("plugin.action.invoke", {"plugin_id": "mw-herdr", "action_id": "sync"})
    wait_for(lambda: outcome_of(herdr, late) == "running")


def test_setup_local_is_accepted_and_undone_by_a_real_herdr(machine, real_herdr):
    original = real_herdr.config.read_text()
    machine.run("mw-cli", "setup", "--local", "--yes")
    assert machine.run("mw-cli", "setup", "--local").stdout == "Nothing to change.\n"
    assert machine.json("mw-notify", "a" * 32, "done")["reason"] != "disabled"
    machine.run("mw-cli", "setup", "--local", "--yes", "--remove")
    assert (real_herdr.config.read_text(), real_herdr.call("plugin.list")["plugins"]) == (original, [])
    # herdr is asked itself, since `mw-notify` would put this ping behind the first if that is still waiting.
    assert real_herdr.call("notification.show", {"title": "Done"})["reason"] == "disabled"
