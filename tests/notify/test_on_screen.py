"""Pings as a real herdr draws them for a client that is attached in tmux."""

import os
import re
import signal
import time

import pytest

from tests.support.machine import wait_for
from tests.support.streams import codex_says, lines
from tests.support.terminals import Tmux

pytestmark = pytest.mark.live

# herdr holds a toast of its own back for one second, and shows one of ours for three.
QUIET_SECONDS = 3.0
_TOAST_TITLE = re.compile(r"│● (.+?) *│$", re.MULTILINE)


@pytest.fixture
def screen(machine, real_herdr):
    with real_herdr.config.open("a") as config:
        config.write('[ui.toast]\ndelivery = "herdr"\n[ui.sound]\nenabled = false\n')
    real_herdr.call("server.reload_config")
    with Tmux(machine, "herdr", columns=130, lines=35) as tmux:
        tmux.shows("mine")
        wait_for(lambda: not _TOAST_TITLE.search(tmux.screen()))
        yield tmux


def toasts(screen):
    """The title of each toast that appears, and for how long, until there has been none for a while."""
    seen, showing, quiet_at = [], None, time.monotonic() + 30
    while time.monotonic() < quiet_at:
        found = _TOAST_TITLE.search(screen.screen())
        if found:
            if found[1] != showing:
                seen.append([found[1], time.monotonic(), 0])
            seen[-1][2], quiet_at = time.monotonic(), time.monotonic() + QUIET_SECONDS
        showing = found and found[1]
        time.sleep(0.05)
    # One that another toast displaced has shown for about a second, and one sent twice for six.
    assert all(1.5 < ended - began < 5 for _, began, ended in seen), seen
    return [title for title, *_ in seen]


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
