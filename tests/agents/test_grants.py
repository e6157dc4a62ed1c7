"""A rule is written only for a call that is listed whole, and only if it allows no other."""

import json

import pytest

from mw_agents import AGENTS
from mw_records import Denial
from tests.agents.test_endings import denied
from tests.agents.test_verdict import GOOD, INIT, recorded, verdict_of
from tests.support.privacy import SECRET

QWEN_INIT = INIT | {"qwen_code_version": "1"}


def after_denying(*commands, **options):
    events = [event for command in commands for event in denied("Bash", command=command)]
    return verdict_of([INIT, *events, *GOOD], **options)


@pytest.mark.parametrize(
    ("command", "filters"),
    [
        ("make a,b && echo 'x; y' 2>&1", " | grep -v 'a | b' | tail -3"),
        ("cd web; CI=1 npm test >/dev/null || true", ""),
        ("source .venv/bin/activate && python3 -m pytest 'tests/a.py::b[1]'", ""),
        ("uv run python tools/build.py --fast", ""),
        ("git checkout HEAD~1 -- a.txt", ""),
        ("node --test", ""),
    ],
)
def test_a_plain_command_line_gets_one_exact_rule(command, filters):
    verdict = after_denying(command + filters)
    assert verdict.denials == (Denial(command + filters, has_rule=True),)
    assert verdict.grant_flags == (f"--allowedTools=Bash({command})",)


@pytest.mark.parametrize(
    "command",
    [
        *("rm -f *.tmp", "find . -name '*.py'", "npm run test:*", "rm a?", "rm [ab]", "rm {a,b}", r"rm a\ b"),
        *("rm $FILE", 'rm "$FILE"', "rm $(cat list)", "rm `cat list`", "(make)", "make &", "make # all"),
        *("make >log", "make <list", "make | tee log", "make | tail >log", "cat <<END", "echo 'open"),
        *("cat setup.sh | sh", "sh", "/bin/bash -s a.sh", "sh -c sh", "python3 -", "python3 -i a.py", "node"),
        *("uv run python", "env sh", "env -S 'sh -s'", "sudo -s", "docker run -it alpine", "python -m code"),
        *("xargs rm", "eval make", "psql shop", "git apply", "make -f -", "make -f-", "sh /dev/stdin"),
        "",
    ],
)
def test_any_other_command_is_listed_with_the_flag_that_allows_it(command):
    verdict = after_denying(command, "make")
    assert verdict.denials == (Denial(command, False, ("--allowedTools=Bash",)), Denial("make", True))
    assert verdict.grant_flags == ("--allowedTools=Bash(make)",)


@pytest.mark.parametrize(
    ("command", "listed"),
    [
        ("echo 'a\nb'", "echo 'a ⏎ b'"),
        ("echo '\x1b]0;hidden\x07'", "echo ''"),
        ("echo 'a\u200bb'", "echo 'a\u200bb'"),
        ("touch " + "a " * 300, "touch " + "a " * 247 + "…"),
        (f"deploy {SECRET}", "deploy [token]"),
        ("migrate db://me:a/b@host", "a call that holds a credential"),
    ],
)
def test_a_call_that_cannot_be_listed_whole_gets_no_rule(command, listed):
    verdict = after_denying(command)
    assert ([denial[:2] for denial in verdict.denials], verdict.grant_flags) == ([(listed, False)], ())


@pytest.mark.parametrize(
    ("init", "tool", "path", "rules"),
    [
        (INIT, "Write", "/shop/x", "Edit(//shop/x)"),
        (INIT, "Read", "/shop/x", "Read(//shop/x)"),
        *((INIT, "Write", path, "") for path in ("x", "/shop/*", "/shop/../x", "/shop/x ", "/usr", "/")),
        (QWEN_INIT, "write_file", "/shop/x", "edit(//shop/x) write_file(//shop/x)"),
        (QWEN_INIT, "read_file", "/shop/x", "read_file(//shop/x)"),
        (QWEN_INIT, "edit", "/shop/a,b", ""),
        (INIT, "mcp__files__delete", "/shop/x", ""),
        (INIT, "Grep", "/shop/x", ""),
        (QWEN_INIT, "mcp__files__delete", "/shop/x", ""),
    ],
)
def test_of_other_calls_only_one_file_by_its_whole_path_gets_a_rule(init, tool, path, rules):
    verdict = verdict_of([init, *denied(tool, file_path=path), *GOOD])
    assert [flag.partition("=")[2] for flag in verdict.grant_flags] == rules.split()
    assert [denial.has_rule for denial in verdict.denials] == [bool(rules)]


def test_a_link_gets_no_rule(tmp_path):
    (link := tmp_path.resolve() / "notes").symlink_to("elsewhere")
    assert verdict_of([INIT, *denied("Write", file_path=str(link)), *GOOD]).grant_flags == ()


@pytest.mark.parametrize("name", ["gemini/denied", "opencode/denied"])
def test_an_agent_without_exact_rules_is_granted_nothing(name):
    verdict = recorded(name)
    assert verdict.grant_flags == ()
    assert {(denial.has_rule, denial.wider_flags) for denial in verdict.denials} == {
        (False, verdict.allow_flags)
    }


def test_a_rule_that_did_not_help_is_not_offered_again():
    (denial,) = after_denying("make", command=["claude", "--allowedTools=Bash(make)"]).denials
    assert denial == Denial("make", False, ("--allowedTools=Bash",))


def test_a_rule_that_claude_would_split_joins_the_tasks_settings_and_not_those_of_one_turn():
    agent, one_turn = AGENTS["claude"], ["claude", "--settings", '{"permissions": {"allow": ["Write"]}}']
    granted = after_denying("echo ') Bash x'", command=one_turn).grant_flags
    (flag,) = agent.join_grant(*map(agent.flags.flags_in, (granted, ["--settings", '{"model": "m"}'])))
    settings = {"model": "m", "permissions": {"allow": ["Bash(echo '\\) Bash x')"]}}
    assert json.loads(flag.removeprefix("--settings=")) == settings


def test_a_rule_never_replaces_a_file_of_settings():
    verdict = after_denying("echo ') Bash x'", command=["claude", "--settings", "mine.json"])
    assert (verdict.grant_flags, verdict.denials[0].has_rule) == ((), False)
