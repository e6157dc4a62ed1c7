"""The suite's own guard against crashes has to be able to fail."""

import sys

import pytest

from tests.support.machine import Machine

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
