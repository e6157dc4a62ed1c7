"""`attach` opens the agent's real screen on the task's session, and a reply goes on from there."""

from tests.real_agents.interactive import AgentScreen
from tests.real_agents.tasks import finish_first_turn, succeed
from tests.support import views
from tests.support.machine import wait_for


def test_a_reply_remembers_what_was_said_on_the_agents_own_screen(machine, real_herdr, model, screen_cli):
    model.on("Fix the dates", "The dates are fixed.")
    spoken = model.on("The password is zinnia", "I will remember that.")
    last = model.on("What was it?", "It was a flower.")
    team = machine.write("team.json", '{"helper": {"description": "Helps.", "prompt": "Help."}}')
    own_flags = ("--agents", str(team)) if screen_cli.name == "claude" else ()
    finish_first_turn(machine, screen_cli, "Fix the dates", *screen_cli.model_flags, *own_flags)
    wait_for(lambda: [outcome for *_, outcome in views.rows(real_herdr)] == ["done"])

    screen = AgentScreen.in_new_workspace(real_herdr, screen_cli, machine.home)
    views.type_line(real_herdr, screen.pane, "mw-cli attach job; echo attach exited $?")
    screen.shows("The dates are fixed.")
    wait_for(lambda: [row["pane_id"] for row in _agents(real_herdr)] == [screen.pane["pane_id"]])
    screen.becomes_ready()
    screen.submit("The password is zinnia")
    screen.shows("I will remember that.")
    assert spoken.requests[0].holds("Fix the dates")
    assert spoken.requests[0].model == screen_cli.other_model
    assert machine.run("mw-cli", "reply", "job", "What was it?").returncode == 75
    screen.becomes_ready()
    screen.leave()
    screen.shows("attach exited 0")
    wait_for(lambda: [row.get("tokens", {}).get("mw_outcome") for row in _agents(real_herdr)] == ["done"])

    succeed(machine, "reply", "job", "What was it?", "--wait")
    assert last.requests[0].holds("The password is zinnia")
    assert last.requests[0].holds("I will remember that.")


def _agents(herdr):
    return herdr.call("agent.list")["agents"]
