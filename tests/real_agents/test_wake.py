"""`--wake` from the real interactive agents: it types only into the same agent, idle, with nothing open."""

import time

import pytest

from tests.real_agents.clis import CLIS
from tests.real_agents.interactive import CONTROL_C, ESCAPE, AgentScreen
from tests.real_agents.scripted_model import Held
from tests.real_agents.tasks import stored_tasks, succeed
from tests.support import views
from tests.support.machine import wait_for

# This is long enough for a wake to look at the pane, let it settle, look again and type.
WATCH_SECONDS = 6


class Delegator:
    """An interactive agent that has started one task with `--wake` for each name."""

    def __init__(self, machine, herdr, model, cli, *names):
        self._machine, self._herdr = machine, herdr
        self.woken = model.on("[mw-herdr]", "I will read it.")
        until_told = machine.program("until-told", 'until [ -e ~/"$1.end" ]; do sleep 0.3; done')
        starts = (
            f"mw-cli run --detach --no-stdin --wake --name={name} -- {until_told} {name}" for name in names
        )
        scene = model.on("Delegate it", cli.shell(" && ".join(starts)), "They are running.")
        self.screen = AgentScreen.in_new_workspace(herdr, cli, machine.folder)
        self.screen.launch(*cli.permissive)
        self.screen.submit("Delegate it")
        self.screen.shows("They are running.")
        assert sorted(stored_tasks(machine)) == sorted(names), str(scene.requests[-1].history[-1])
        self.screen.becomes_ready()

    def end(self, name):
        self._machine.write(f"{name}.end", "")
        succeed(self._machine, "wait", name)

    def wake_of(self, name):
        return stored_tasks(self._machine)[name].wake

    def is_left_alone(self, name):
        self.end(name)
        time.sleep(WATCH_SECONDS)
        assert "[mw-herdr] task " + name not in self.screen.text()
        assert self.wake_of(name) == "pending"

    def is_woken_for(self, name):
        task = stored_tasks(self._machine)[name]
        short_id = task.place.task_id[:12]
        text = f"[mw-herdr] task {name} ({short_id}): done. Read it with: mw-cli result {short_id}"
        wait_for(
            lambda: self.woken.requests and text in map(str.strip, self.woken.requests[-1].user_texts), 60
        )
        wait_for(lambda: self.wake_of(name) == "delivered")
        self.screen.becomes_ready()

    def is_given_up(self, name):
        self.end(name)
        wait_for(lambda: self.wake_of(name) == "undelivered")
        assert self.woken.requests == []
        assert "[mw-herdr]" not in views.pane_text(self._herdr, self.screen.pane)


@pytest.fixture
def delegator(machine, real_herdr, model, screen_cli):
    return lambda *names: Delegator(machine, real_herdr, model, screen_cli, *names)


def test_it_waits_for_work_a_dialog_and_a_draft_and_then_types_once(delegator, model):
    agent = delegator("idle", "working", "dialog", "draft")
    screen = agent.screen

    agent.end("idle")
    agent.is_woken_for("idle")

    thinking = model.on("Think hard", answer := Held("I have thought."))
    screen.submit("Think hard")
    wait_for(lambda: thinking.requests)
    agent.is_left_alone("working")
    answer.release()
    agent.is_woken_for("working")

    screen.submit("/model")
    screen.shows(screen.cli.model_menu_words)
    agent.is_left_alone("dialog")
    assert screen.cli.model_menu_words in screen.text()
    screen.press(ESCAPE)
    agent.is_woken_for("dialog")

    screen.paste("half a thought")
    agent.is_left_alone("draft")
    assert "half a thought" in screen.text()
    screen.press(CONTROL_C)
    agent.is_woken_for("draft")

    assert len(agent.woken.requests) == 4


def test_it_never_types_into_what_takes_the_agents_place(delegator, real_herdr, model):
    agent = delegator("shell", "successor", "restart")
    screen = agent.screen
    model.on("Hello", "Good morning.")

    def start_a_successor():
        screen.launch()
        screen.submit("Hello")
        screen.shows("Good morning.")
        screen.becomes_ready()

    screen.leave()
    agent.is_given_up("shell")

    start_a_successor()
    agent.is_given_up("successor")

    real_herdr.restart()  # The pane comes back under the same id, with a new terminal.
    start_a_successor()
    agent.is_given_up("restart")


def test_a_codex_that_shares_a_server_with_other_screens_is_refused(machine, real_herdr, model):
    config = machine.home / ".codex/config.toml"
    config.write_text(f'sandbox_mode = "danger-full-access"\n{config.read_text()}')
    codex, woken = CLIS["codex"], model.on("[mw-herdr]", "I will read it.")

    def delegate(*flags):
        scene = model.on(
            "Delegate it", codex.shell("mw-cli run --detach --no-stdin --wake -- true"), "I have tried."
        )
        screen = AgentScreen.in_new_workspace(real_herdr, codex, machine.folder)
        screen.launch(*flags, alone=False)
        screen.submit("Delegate it")
        screen.shows("I have tried.")
        return screen, scene.requests[-1]

    for _ in ("the screen that starts the server", "a second screen"):
        assert delegate()[1].holds("start Codex with --no-daemon")
    assert stored_tasks(machine) == {}
    delegate("--no-daemon")[0].shows("I will read it.")
    assert len(woken.requests) == 1
