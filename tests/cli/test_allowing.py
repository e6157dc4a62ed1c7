"""Every denied call is listed wherever the operator looks, and `reply --allow` grants only those."""

import pytest

from mw_records import find_tasks
from mw_records.store import change_private, locked
from tests.agents.test_endings import denied
from tests.agents.test_verdict import GOOD, INIT, WRITE
from tests.support.machine import assert_refused, wait_for
from tests.support.streams import lines
from tests.support.terminals import Pty

NO_RULE = "Denied, with no narrow rule (--allowedTools=Bash allows it, and more): rm *.tmp"
LISTED = f"Denied: git push --force\n{NO_RULE}\nDenied: make test\n"


@pytest.fixture
def deny(cli, machine):
    def deny(*afterwards):
        commands = ("git push --force", "rm *.tmp", "make test")
        events = [event for command in commands for event in denied("Bash", command=command)]
        machine.write("events", lines(INIT, *events, *afterwards, *GOOD))
        machine.program("claude", 'cat >/dev/null; printf "%s\\n" "$@" >~/arguments; cat ~/events')
        return cli.finish("Go")

    return deny


@pytest.mark.parametrize(("afterwards", "code"), [((), 2), (WRITE, 0)])
def test_all_are_listed_once_even_if_the_agent_went_on(cli, deny, afterwards, code):
    waited, status = deny(*afterwards), cli("status", "t")
    assert waited.returncode == code
    for shown in (waited.stderr, status.stdout + status.stderr, cli("logs", "t").stdout):
        assert shown.count(LISTED) == 1
    assert "--force" not in cli("status", "t", "--json").stdout


def test_those_with_a_rule_are_granted_and_the_others_are_named(cli, machine, deny):
    assert "those with a narrow rule: mw-cli reply t --allow" in deny().stderr
    told = cli("reply", "t", "--allow", "--wait").stderr
    assert told.startswith(LISTED.replace("Denied: ", "Granted for the rest of the task: "))
    rules = [word for word in (machine.home / "arguments").read_text().splitlines() if "Bash" in word]
    assert rules == ["--allowedTools=Bash(git push --force)", "--allowedTools=Bash(make test)"]


def test_the_prompt_for_a_reply_shows_what_it_would_grant(machine, deny):
    deny()
    terminal = Pty(machine, "mw-cli", "reply", "t", columns=250)
    shown = wait_for(lambda: "from now on" in terminal.read() and terminal.read())
    assert NO_RULE in shown
    assert "for good with '--allowedTools=Bash(git push --force)' '--allowedTools=Bash(make test)'" in shown


def test_the_unlisted_rules_of_an_earlier_release_are_not_granted(cli, machine, deny):
    deny()
    (place,), _ = find_tasks(str(machine.own_root))
    with locked(place.folder):
        change_private(place, lambda private: private._replace(denials=()))
    assert "t --allow" not in cli("status", "t").stderr
    assert_refused(cli("reply", "t", "--allow"), 1, "-- --allowedTools=Bash")
