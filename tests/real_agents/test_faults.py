"""Each real CLI in a night's troubles: a service that fails, an account that is refused, a dropped line."""

import pytest

from tests.real_agents.clis import CLIS
from tests.real_agents.scripted_model import Dropped, Refusal
from tests.real_agents.tasks import finish_first_turn, stored_tasks, succeed
from tests.support.pauses import paused_task, skip_pause

# Gemini tries by itself for four minutes before it gives up.
PATIENCE_SECONDS = 400


@pytest.mark.parametrize("has_begun", [False, True], ids=["at once", "after a tool"])
def test_after_an_overload_the_model_has_the_prompt_exactly_once(machine, model, cli, has_begun):
    model.on("Fix the dates", *[cli.shell("echo begun")] * has_begun, Refusal(529, "No."))
    succeed(machine, "start", cli.name, "Fix the dates", "--name=job", "--", *cli.permissive)
    paused_task(machine, "job", PATIENCE_SECONDS)
    scene = model.on("Fix the dates", "Fixed.")
    skip_pause(machine, "job")
    assert succeed(machine, "wait", "job") == "job: done — Fixed.\n"
    assert "".join(scene.requests[-1].user_texts).count("Fix the dates") == 1
    assert scene.requests[-1].holds("begun") == has_begun


def test_a_refused_key_is_a_fault_of_the_account(machine, model, cli):
    model.on("Fix the dates", Refusal(401, "No."))
    succeed(machine, "start", cli.name, "Fix the dates", "--name=job")
    assert machine.run("mw-cli", "wait", "job").returncode == 1
    assert [turn.notes.failed_on_account for turn in stored_tasks(machine)["job"].turns] == [True]


def test_a_dropped_connection_that_opencode2_outlives_is_no_failure(machine, model):
    scene = model.on("Fix the dates", Dropped("Half of an answ"), "Fixed.")
    succeed(machine, "start", "opencode2", "Fix the dates", "--name=job")
    assert succeed(machine, "wait", "job", "--timeout=25s") == "job: done — Fixed.\n"
    assert len(scene.requests) == 2
    assert "Connection lost" in succeed(machine, "logs", "job")


@pytest.mark.parametrize(("name", "prompt"), [("claude", "/login is broken"), ("qwen", "/clear the cache")])
def test_a_prompt_that_never_reached_the_model_is_not_done(machine, name, prompt):
    succeed(machine, "start", name, prompt, "--name=job")
    waited = machine.run("mw-cli", "wait", "job")
    assert (waited.returncode, "a command of its own" in waited.stdout) == (2, True)


def test_a_command_of_claudes_that_does_reach_the_model_is_done(machine, model):
    model.on("Fix the dates", "Fixed.")
    finish_first_turn(machine, CLIS["claude"], "Fix the dates")
    succeed(machine, "reply", "job", "/compact", "--wait")
