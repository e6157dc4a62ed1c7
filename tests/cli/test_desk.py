"""Selections, the inbox, `open`, `reply --allow` and stdin."""

import json

import pytest
from wcwidth import width

from tests.support import views
from tests.support.machine import assert_refused, wait_for
from tests.support.terminals import Pty


def names(cli, *selection, **options):
    return sorted(
        task["name"] for task in json.loads(cli("list", "--json", *selection, **options).stdout)["tasks"]
    )


def test_one_selection_and_the_inbox(cli, machine, repository):
    cli.finish("hi", name="read", cwd=machine.home)
    cli.finish("do echo c >c", "--worktree", "--check=true", "--group=g", name="ready")
    cli.finish("fail", "--group=g", name="bad")
    cli.finish("ask", name="asks-" + "x" * 27)
    cli.start("hold", "--group=g", name="busy")
    cli.start("hi", "--after=busy", name="later")
    cli.calls(5)

    assert names(cli, "--failed", "--queued") == ["bad", "later"]
    assert names(cli, "--done", "--here", cwd=repository.folder / "src") == ["ready"]
    assert names(cli, "read", "--running", "--group=g") == ["busy", "read"]
    for command, taken in {"merge": "ready", "retry": "bad", "cancel": "busy"}.items():
        (line,) = cli(command, "--group=g", "--dry-run").stdout.splitlines()
        assert {"would", taken} <= set(line.replace(":", "").split())
        assert_refused(cli(command), 64, "<task>")
    assert cli("close", "--finished", "--all", "--dry-run").stdout.count("would close") == 3
    assert cli("wait", "--failed").stdout.startswith("bad: failed")

    heading, *lines, totals = cli("list").stdout.splitlines()
    assert max(map(width, [heading, *lines, totals])) <= 80
    rows = [line.split() for line in lines if not line.startswith(" ")]
    assert [row[1] for row in rows] == ["waiting", "failed", "ready", "running", "queued", "done"]
    assert {"+1", "−0", "passed", "$0.50"} <= set(rows[2])
    assert totals == "1 waiting, 1 failed, 1 ready, 1 running, 1 queued, 1 done · at least $1.75"


def test_cost_and_tokens_are_summed_over_the_turns_and_never_guessed(cli):
    cli.finish("hi")
    cli("reply", "t", "more", "--wait")
    task = cli.status()
    assert (task["cost_usd"], task["tokens"]) == (0.5, {"input": 200, "cached": 0, "output": 14})
    cli("reply", "t", "fail", "--wait")
    assert (task["cost_is_partial"], cli.status()["cost_is_partial"]) == (False, True)
    cli("run", "--name=plain", "--", "true")
    assert (cli.status("plain")["cost_usd"], cli.status("plain")["tokens"]) == (None, None)


def test_open_visits_each_task_that_needs_the_operator_in_turn(cli, machine, herdr):
    assert "no task needs you" in cli("open").stderr
    ids = {name: cli.start(name, name=name) for name in ("fail", "hi", "ask")}
    wait_for(lambda: not machine.processes())
    cli("close", "fail", "--keep")
    assert [cli("open").stdout.partition(":")[0] for _ in range(3)] == ["ask", "fail", "ask"]
    cli.finish("ask", name="answered")
    cli("open", "answered")
    cli("reply", "answered", "fail", "--wait")
    assert cli("open").stdout.startswith("ask:")
    cli("open", "hi")
    (focused,) = (pane for pane in views.our_panes(herdr) if pane["focused"])
    assert focused["tokens"]["task"] == ids["hi"]


def test_open_without_a_herdr_names_another_way(cli):
    cli.finish("hi")
    assert_refused(cli("open", "t"), 69, "mw-cli logs t")


def test_allow_grants_for_the_rest_of_the_task(cli, machine):
    cli.finish("deny")
    allowed = cli("reply", "t", "--allow", "--wait")
    assert allowed.stderr == "Granted for the rest of the task: Edit a.py\n"
    cli("reply", "t", "more", "--wait")
    rule = f"--allowedTools=Edit(/{machine.folder}/a.py)"
    assert [rule in call["arguments"] for call in cli.calls(3)] == [False, True, True]
    assert_refused(cli("reply", "t", "--allow"), 1, "denied nothing")


def test_a_reply_takes_a_time_out(cli):
    cli.finish("hi")
    assert cli("reply", "t", "hold", "--timeout=500ms", "--wait").stdout == "t: timed out\n"


def test_stdin_is_added_on_request_and_otherwise_mentioned_unless_a_loop_reads_it(cli, machine):
    cli.finish("Review this", "--stdin", stdin="a diff\n")
    assert cli.calls()[0]["prompt"] == "Review this\n\na diff\n"
    machine.write("shop/jobs", "one\ntwo\n")

    def complaints(script):
        return machine.run("sh", "-c", script).stderr.count("stdin is not read")

    assert complaints("mw-cli start claude hi <jobs; cat jobs | mw-cli reply t hi") == 2
    assert complaints("cat jobs | mw-cli start claude hi --no-stdin") == 0
    assert complaints('while read job; do mw-cli start claude "$job"; done <jobs') == 0
    loop = machine.run("sh", "-c", "while read job; do mw-cli run --detach --no-stdin -- cat; done <jobs")
    assert len(loop.stdout.split()) == 2


def test_status_says_what_a_running_task_is_doing(cli, agent):
    call = {"type": "item.started", "item": {"id": "1", "type": "command_execution", "command": "make test"}}
    cli(
        "run",
        "--detach",
        "--name=t",
        "--",
        agent("codex", [{"type": "thread.started", "thread_id": "s"}, call], "sleep 60"),
    )
    assert "turn 1: running for " in wait_for(
        lambda: "$ make test" in (said := cli("status", "t").stdout) and said
    )


def test_result_on_a_terminal_is_in_sentences(cli, machine):
    cli.finish("ask red green")
    assert json.loads(cli("result", "t").stdout)["status"] == "needs_input"
    terminal = Pty(machine, "mw-cli", "result", "t", env={"NO_COLOR": "1"})
    shown = wait_for(lambda: "turn 1" in terminal.read() and terminal.read())
    assert ("2. green" in shown, '"status"' in shown) == (True, False)


@pytest.mark.parametrize(
    ("words", "offered"), [(["me"], "merge"), (["start", "claude", "--no-w"], "--no-worktree")]
)
def test_completion_knows_the_new_commands_and_options(cli, words, offered):
    assert cli("completion", "--for", "--", *words).stdout == f"{offered}\n"


def test_the_help_fits_one_screen(cli):
    lines = cli("--help").stdout.splitlines()
    assert (len(lines) <= 24, max(map(len, lines)) <= 80) == (True, True)
