"""The suite's own guard against crashes has to be able to fail."""

import sys

import pytest

from mw_agents.kinds.codex import CodexReader
from tests.support.machine import Machine
from tests.support.streams import STORIES, lines, render

BREAK_THE_JUDGE = "import mw_cli.supervisor.run_command as phase; phase.judge = None"


def broken_cli(fault, *words):
    return [sys.executable, "-c", f"{fault}; from mw_cli.__main__ import script; script()", *words]


def test_a_script_that_crashes_is_noticed(machine):
    with pytest.raises(AssertionError, match="TypeError"):
        machine.run(*broken_cli("import mw_cli.commands.list as command; command.Lookup = None", "list"))


def test_a_supervisor_that_crashes_is_noticed_and_its_turn_says_why():
    machine = Machine()
    machine.run(*broken_cli(BREAK_THE_JUDGE, "run", "--detach", "--name=t", "--", "true"))
    assert machine.run("mw-cli", "wait", "t").stdout.startswith(
        "t: failed — the supervisor crashed: TypeError"
    )
    with pytest.raises(AssertionError, match="the supervisor crashed"):
        machine.__exit__()


def test_a_bug_in_a_reader_is_not_passed_off_as_an_unknown_event(monkeypatch):
    monkeypatch.setattr(CodexReader, "_completed", lambda self, _: self.misspelt)
    with pytest.raises(pytest.fail.Exception, match="misspelt"):
        render("codex", lines(*STORIES["codex"]))


@pytest.mark.malformed_events
def test_nor_is_it_among_events_that_are_malformed_on_purpose(monkeypatch):
    test_a_bug_in_a_reader_is_not_passed_off_as_an_unknown_event(monkeypatch)


def test_nor_is_it_in_a_supervisor():
    machine = Machine()
    stream = machine.write("stream", lines(*STORIES["codex"]))
    fault = "from mw_agents.kinds.codex import CodexReader; CodexReader._completed = None"
    machine.run(*broken_cli(fault, "run", "--", "cat", stream))
    with pytest.raises(AssertionError, match="an event of codex could not be read: TypeError"):
        machine.__exit__()
