"""Pings as a real herdr draws them for a client that is attached in tmux."""

import os
import signal
import time

import pytest

from tests.support.machine import wait_for
from tests.support.streams import codex_says, lines
from tests.support.toasts import client_with_toasts, toasts
from tests.support.views import pane_text

pytestmark = pytest.mark.live


@pytest.fixture
def screen(machine, real_herdr):
    with client_with_toasts(machine, real_herdr) as tmux:
        yield tmux


def run_until_released(machine, real_herdr, endings):
    """Starts a turn for each name, and returns a function that lets all of them end."""
    for name, ending in endings.items():
        agent = machine.program(name, f"until [ -e ~/go ]; do sleep 0.1; done; {ending}")
        machine.start("mw-cli", "run", f"--name={name}", "--agent=codex", "--", agent)
    wait_for(
        lambda: (
            [row["agent_status"] for row in real_herdr.call("agent.list")["agents"]]
            == ["working"] * len(endings)
        ),
        60,
    )
    return (machine.home / "go").touch


def result(machine, status):
    said = codex_says(f'{{"status": "{status}", "summary": "So it is.", "questions": ["Which zone?"]}}')
    return f"cat {machine.write(f'{status}.jsonl', lines(said, {'type': 'turn.completed'}))}"


@pytest.mark.parametrize(
    "outcome", ["done", "needs_input", "blocked", "unknown", "failed", "cancelled", "timed_out", "lost"]
)
def test_each_outcome_is_drawn(machine, screen, outcome):
    machine.json("mw-notify", "a" * 32, outcome, "--name=dates", "--title=Fix the date parser")
    screen.shows(f"● dates: {outcome}")
    screen.shows("│  Fix the date parser")


@pytest.mark.parametrize("tab", ["background", "focused"])
@pytest.mark.parametrize("outcome", ["done", "needs_input", "failed"])
def test_a_turn_pings_once_whichever_tab_has_the_focus(machine, real_herdr, screen, tab, outcome):
    ending = "exit 1" if outcome == "failed" else result(machine, outcome)
    release = run_until_released(machine, real_herdr, {"dates": ending})
    if tab == "focused":
        (row,) = real_herdr.call("agent.list")["agents"]
        real_herdr.call("tab.focus", {"tab_id": row["tab_id"]})
    release()
    assert toasts(screen) == [f"dates: {outcome}"]


@pytest.mark.parametrize("outcome", ["cancelled", "timed_out", "unknown"])
def test_a_detached_turn_pings_once_however_it_ends(machine, real_herdr, screen, outcome):
    stream = machine.write("cut.jsonl", lines(codex_says("Half way.")))
    agent = machine.program("codex", f"cat {stream}; until [ -e ~/go ]; do sleep 0.1; done")
    timeout = "--timeout=4s" if outcome == "timed_out" else "--timeout=5m"
    machine.run("mw-cli", "run", "--detach", "--name=dates", timeout, "--", agent, "exec", "--json", "Fix it")
    if outcome == "cancelled":
        machine.start("mw-cli", "cancel", "dates")
    elif outcome == "unknown":
        machine.write("go", "")
    assert toasts(screen) == [f"dates: {outcome}"]


def test_a_turn_whose_supervisor_is_killed_pings_once(machine, real_herdr, screen):
    agent = machine.program("agent", "echo begun; until [ -e ~/go ]; do sleep 0.1; done")
    supervisor = machine.start("mw-cli", "run", "--name=dates", "--", agent)
    (row,) = wait_for(lambda: real_herdr.call("agent.list")["agents"])
    wait_for(lambda: "begun" in pane_text(real_herdr, row))
    supervisor.kill()
    supervisor.wait()
    machine.write("go", "")
    assert toasts(screen) == ["dates: lost"]


def test_five_turns_at_once_each_ping(machine, real_herdr, screen):
    outcomes = {"a1": "done", "b2": "needs_input", "c3": "done", "d4": "blocked", "e5": "done"}
    endings = {name: result(machine, outcome) for name, outcome in outcomes.items()}
    run_until_released(machine, real_herdr, endings)()
    shown = toasts(screen)
    assert sorted(shown) == [f"{name}: {outcome}" for name, outcome in outcomes.items()]
    # The first is shown at once, before the others are known.
    assert shown[1:] == sorted(shown[1:], key=lambda title: title.endswith("done"))


def test_a_ping_shows_once_when_herdr_answers_again(machine, real_herdr, screen):
    os.kill(real_herdr.pid, signal.SIGSTOP)
    try:
        assert machine.json("mw-notify", "a" * 32, "done", "--name=dates")["reason"] == "timeout"
        time.sleep(5)
    finally:
        os.kill(real_herdr.pid, signal.SIGCONT)
    assert toasts(screen) == ["dates: done"]
