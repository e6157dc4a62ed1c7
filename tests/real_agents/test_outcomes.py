"""Each real CLI under `mw-cli run`, on a real herdr: the right row, and one ping on the operator's screen."""

import shlex
import time

import pytest

from tests.real_agents.scripted_model import Held, Refusal, structured_result
from tests.support import views
from tests.support.machine import wait_for
from tests.support.toasts import client_with_toasts, toasts

# The model's last answer, the row's state in herdr, and the words that the row must show.
ENDINGS = {
    "done": ("The parser is fixed.", "done", "The parser is fixed."),
    "needs_input": (
        structured_result("needs_input", "One choice is left.", "Which time zone?", ["UTC", "local"]),
        "blocked",
        "Which time zone?",
    ),
    "failed": (Refusal(400, "Out of credit"), "unknown", "Out of credit"),
}


@pytest.mark.parametrize("outcome", ENDINGS)
def test_a_turn_has_the_right_row_and_one_ping(machine, real_herdr, model, cli, outcome):
    answer, status, words = ENDINGS[outcome]
    ending = Held(answer)
    scene = model.on("Fix the dates", cli.shell("echo checked $((6 * 7))"), ending)
    with client_with_toasts(machine, real_herdr) as client:
        command = [cli.name, *cli.headless, *cli.permissive]
        with machine.write("prompt", "Fix the dates").open() as prompt:
            run = machine.start("mw-cli", "run", "--name=dates", "--", *command, stdin=prompt)
        wait_for(lambda: len(scene.requests) == 2, 90)
        wait_for(lambda: [state for _, state, _ in views.rows(real_herdr)] == ["working"])
        ending.release()
        assert toasts(client) == [f"dates: {outcome}"]
        (row,) = views.our_panes(real_herdr)
        assert row["display_agent"][:12] in client.screen()

    assert (row["agent"], row["agent_status"], row["tokens"]["mw_outcome"]) == (cli.kind, status, outcome)
    assert words in row["display_agent"]
    assert len(real_herdr.call("agent.list")["agents"]) == 1
    assert "checked 42" in views.pane_text(real_herdr, row)
    assert "checked 42" in run.communicate(timeout=30)[0].decode()


@pytest.mark.parametrize("launcher", ["", "env "], ids=["by name", "behind a launcher"])
def test_a_run_that_is_typed_in_a_herdr_pane_has_one_row(machine, real_herdr, model, cli, launcher):
    ending = Held("The parser is fixed.")
    scene = model.on("Fix the dates", ending)
    shell = real_herdr.call("workspace.create", {"label": "shop", "cwd": str(machine.folder)})["root_pane"]
    command = shlex.join([cli.name, *cli.headless, "Fix the dates"])
    views.type_line(real_herdr, shell, f"mw-cli run -- {launcher}{command}; echo exited $?")
    wait_for(lambda: scene.requests, 90)
    wait_for(lambda: [state for _, state, _ in views.rows(real_herdr)] == ["working"])
    time.sleep(3)  # herdr looks at a pane's processes only now and then.
    assert [row["pane_id"] for row in real_herdr.call("agent.list")["agents"]] == [
        views.our_panes(real_herdr)[0]["pane_id"]
    ]
    ending.release()
    wait_for(lambda: "exited 0" in views.pane_text(real_herdr, shell), 60)
