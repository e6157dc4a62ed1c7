import sys

import pytest

from mw_cli import __version__
from mw_cli.command_line import arguments
from mw_cli.commands import NAMES, start
from tests.support.machine import PROGRAMS, PROJECT, assert_refused, wait_for
from tests.support.records import PoolTask
from tests.support.views import our_panes, pane_text

P, J = "a" * 64, "b" * 32


@pytest.mark.parametrize("program", PROGRAMS)
def test_help_and_version(machine, program):
    assert f"Examples:\n  {program}" in machine.run(program, "--help").stdout.replace("codex exec", program)
    assert machine.run(program, "--version").stdout == f"{program} {__version__}\n"


@pytest.mark.parametrize("command", NAMES)
def test_each_command_has_its_help(machine, command):
    assert command in machine.run("mw-cli", "--help").stdout.replace(",", " ").split()
    assert f"  mw-cli {command}" in machine.run("mw-cli", command, "--help").stdout


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("mw-cli", "<command>"),
        ("mw-cli frobnicate", "frobnicate"),
        ("mw-cli --frob", "--frob"),
        ("mw-cli run", "-- <command>"),
        ("mw-cli run claude -p hi", "-- <command>"),
        ("mw-cli run --", "<command>"),
        ("mw-cli run --timeout=soon -- true", "--timeout"),
        ("mw-cli run --timeout=0 -- true", "--timeout"),
        ("mw-cli run --agent=hal -- true", "--agent"),
        ("mw-cli run --json -- true", "--detach"),
        ("mw-cli run --raw --detach -- true", "--raw"),
        ("mw-cli run --task=a --name=b -- true", "--name"),
        ("mw-cli run --name=Dates -- true", "--name"),
        (f"mw-cli run --name={'a' * 33} -- true", "--name"),
        ("mw-cli run --group=/etc/x -- true", "--group"),
        ("mw-cli run --beside -- true", "--beside"),
        ("mw-cli start", "<agent>"),
        ("mw-cli start hal hello", "<agent>"),
        ("mw-cli start claude hello --nmae=x", "--nmae"),
        ("mw-cli start claude hello there", "there"),
        ("mw-cli start claude hello --tit=x", "did you mean --title?"),
        ("mw-cli start claude hello --ti=5", "did you mean --timeout or --title?"),
        ("mw-cli close --dis", "did you mean --discard?"),
        ("mw-facts --js", "did you mean --json?"),
        ("mw-reporter gc --sock=x", "did you mean --socket?"),
        ("mw-cli wait --timeout=soon", "--timeout"),
        ("mw-cli wait --group=nobody", "nobody"),
        ("mw-cli reply", "<task>"),
        ("mw-cli strat", "did you mean start?"),
        (
            "mw-cli start claude hi --permission-mode plan",
            "--permission-mode; the agent's own flags go after --",
        ),
        ("mw-cli reply t hi -- --allowedTools=Bash --wait", "--wait is an option of mw-cli"),
        ("mw-cli cancel", "<task>"),
        ("mw-cli completion csh", "<shell>"),
        ("mw-cli status", "<task>"),
        ("mw-cli list extra", "extra"),
        ("mw-cli logs a --turn", "--turn"),
        ("mw-cli setup --local --watch", "--watch"),
        ("mw-facts --jsn", "--jsn"),
        ("mw-herdr-client call", "<method>"),
        ("mw-herdr-client call ping {", "<params-json>"),
        ("mw-herdr-client call ping []", "<params-json>"),
        (f"mw-notify {J}", "<outcome>"),
        (f"mw-notify {J} finished", "<outcome>"),
        ("mw-notify e632 done", "<task_id>"),
        ("mw-reporter begin", "begin"),
        (f"mw-reporter start {P} {P}", "<job_id>"),
        (f"mw-reporter start {P} .. {J}", "<worktree_id>"),
        (f"mw-reporter close {J.upper()}", "<task_id>"),
        ("mw-reporter gc --socket", "--socket"),
        (f"mw-follow-turn {P} {P}", "<job_id>"),
        (f"mw-follow-turn ../x {P} {J}", "<project_id>"),
        (f"mw-follow-turn {P} {P} {J} --stay", "--stay"),
        ("mw-follow-turn render", "--agent"),
        ("mw-follow-turn render log", "--agent"),
        ("mw-follow-turn render log more", "--agent"),
        ("mw-follow-turn render --agent=codex log more", "unexpected argument more"),
        ("mw-follow-turn render --agent=hal", "--agent"),
    ],
)
def test_a_bad_argument_is_named_in_one_line(machine, line, named):
    assert_refused(machine.run(*line.split()), 64, named)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--worktree", "--check=make test"], {"--worktree": True, "--check": "make test"}),
        (["--title", "--w", "--check", "--no"], {"--title": "--w", "--wake": False, "--check": "--no"}),
        (["--w is short", "--wake"], {"<prompt>": "--w is short", "--wake": True}),
        (["-5"], {"<prompt>": "-5"}),
        (["--", "--worktree", "--w"], {"<flag>": ["--worktree", "--w"], "<prompt>": None}),
    ],
)
def test_a_value_a_prompt_or_an_agents_flag_may_look_like_an_option(words, expected):
    assert expected.items() <= arguments.parse(start.USAGE, ["start", "claude", *words], "").items()


@pytest.mark.parametrize("module", ["mw_reporter", "mw_notify", "mw_follow_turn"])
def test_a_turns_calls_import_nothing_slow(machine, herdr, module):
    task = PoolTask(machine.host_root).end()
    arguments = {"mw_reporter": ["terminal", *task.ids], "mw_notify": [task.id, "done"]}
    script = (
        "import socket, orjson, docopt, sys; before = set(sys.modules)\n"
        f"from {module}.__main__ import main; main(); print(*set(sys.modules) - before, file=sys.stderr)"
    )
    imported = set(
        machine.run(
            sys.executable, "-c", script, *arguments.get(module, [*task.ids, "--exit"])
        ).stderr.split()
    )
    assert f"{module}.__main__" in imported
    slow = {
        "platformdirs",
        "tomllib",
        "subprocess",
        "pathlib",
        "mw_cli",
        "mw_reporter.watch",
        "mw_herdr_client.testing",
    }
    assert not imported & slow


def test_the_example_helper(machine, herdr_with_panes):
    example = PROJECT / "docs/examples/helper.py"
    env = {"MW_ROOT": f"{machine.home}/turns"}
    assert (
        machine.run(
            sys.executable, example, "Say hello", "sh", "-c", "echo hello; exit 3", env=env
        ).returncode
        == 3
    )
    (pane,) = our_panes(herdr_with_panes)
    wait_for(lambda: "hello\n\nturn 1: failed — exited 3" in pane_text(herdr_with_panes, pane))
    assert pane["tokens"]["mw_outcome"] == "failed"
    assert [sent["body"] for sent in herdr_with_panes.notifications] == ["Say hello — exited 3"]
