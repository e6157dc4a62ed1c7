"""A later turn has the first one's environment, and never another's account."""

import pytest

from tests.support.machine import assert_refused
from tests.support.privacy import SECRET
from tests.support.terminals import Tmux

FIRST = {"VIRTUAL_ENV": "/srv/venv", "NO_PROXY": "a.test", "SSH_AUTH_SOCK": "/first", "TERM": "first"}
REPLIER = {"DATABASE_URL": "postgres://db/other", "KUBECONFIG": "/k", "SSH_AUTH_SOCK": "/now", "TERM": "now"}


def test_a_reply_has_the_first_turns_variables_but_its_own_terminal_and_login(cli):
    cli.finish("ask", env=FIRST)
    cli("reply", "t", "more", "--wait", env=REPLIER)
    env = cli.calls(2)[1]["env"]
    assert {name: env.get(name) for name in FIRST | REPLIER} == {
        "VIRTUAL_ENV": "/srv/venv",
        "NO_PROXY": "a.test",
        "SSH_AUTH_SOCK": "/now",
        "TERM": "now",
        "DATABASE_URL": None,
        "KUBECONFIG": None,
    }


@pytest.mark.parametrize("now", ["ghp_same0123456789", "ghp_other0123456789", None])
def test_another_credential_is_passed_on_only_if_it_is_the_same(cli, machine, now):
    first = "ghp_same0123456789"
    cli.finish("ask", env={"GITHUB_TOKEN": first, "ANTHROPIC_API_KEY": SECRET})
    renewed = {"ANTHROPIC_API_KEY": "renewed"} | ({"GITHUB_TOKEN": now} if now else {})
    done = cli("reply", "t", "more", "--wait", env=renewed)
    env = cli.calls(2)[1]["env"]
    assert (env["ANTHROPIC_API_KEY"], env.get("GITHUB_TOKEN")) == ("renewed", first if now == first else None)
    assert ("GITHUB_TOKEN" in done.stderr) == ("GITHUB_TOKEN" in cli("logs", "t").stdout) == (now != first)
    assert first not in next(machine.own_root.rglob("private.json")).read_text()


def test_any_account_goes_on_without_the_credential(cli):
    cli.finish("ask", env={"ANTHROPIC_API_KEY": SECRET})
    assert_refused(cli("reply", "t", "more"), 77, "--any-account")
    assert cli("reply", "t", "more", "--any-account", "--wait").returncode == 0


def test_in_a_pane_a_yes_does_the_same(cli, machine):
    cli.finish("ask", env={"ANTHROPIC_API_KEY": SECRET})
    with Tmux(machine, "MW_HERDR_PANE=1 mw-cli reply t --wait; echo code $?; sleep 60") as terminal:
        terminal.shows("[y/N]")
        terminal.press("y", "Enter")
        terminal.shows("Esc leaves")
        terminal.press("more", "Enter")
        assert "ANTHROPIC_API_KEY" not in cli.calls(2)[1]["env"]
