"""`start`, `run --detach`, names, `wait` and `result`."""

import json
import os
import shlex
import signal

import pytest

from tests.support import views
from tests.support.machine import SCRIPTS, Machine, assert_refused, is_alive, wait_for
from tests.support.privacy import PROMPT, SECRET
from tests.support.records import PoolTask
from tests.support.sshd import Pool

AWKWARD_TEXTS = [
    "-5",
    "--force is fine",
    "- a list\n- of two",
    "'a' \"b\" $(touch x) `c` \\",
    "🍵\r\n\n",
]


def test_start_returns_the_id_while_the_agent_works_and_reports_it(cli, herdr):
    id12 = cli.start("hold on\nand more", "--", "--model", "small")
    task = cli.status()
    assert (task["task_id"][:12], task["state"], task["title"], task["name"]) == (
        id12,
        "running",
        "hold on",
        "t",
    )
    (call,) = cli.calls()
    assert call["arguments"][:6] == ["-p", "--output-format", "stream-json", "--verbose", "--model", "small"]
    assert call["arguments"][6] == "--append-system-prompt"
    wait_for(lambda: [row[2] for row in views.rows(herdr)] == ["running"])
    cli.let_go()
    wait_for(lambda: [row[2] for row in views.rows(herdr)] == ["done"])
    assert [ping["title"] for ping in wait_for(lambda: herdr.notifications)] == ["t: done"]


@pytest.mark.parametrize("text", AWKWARD_TEXTS)
def test_prompts_and_replies_reach_the_agent_unchanged(cli, text):
    cli.finish(text)
    assert cli("reply", "t", text, "--wait").returncode == 0
    assert [call["prompt"] for call in cli.calls(2)] == [text, text]


def test_a_megabyte_on_stdin_and_a_refusal_past_the_limit(cli):
    text = "--help " + "é" * 500_000
    cli("start", "claude", "--name=t", stdin=text)
    cli("wait", "t")
    assert cli("reply", "t", "--wait", stdin=text).returncode == 0
    assert [call["prompt"] for call in cli.calls(2)] == [text, text]
    assert_refused(cli("start", "claude", stdin="x" * (17 << 20)), 64, "16 MiB")


def test_what_cannot_start_is_refused_and_leaves_no_task(cli, machine):
    assert_refused(cli("start", "codex", "hello"), 127, "codex was not found; install it")
    assert_refused(cli("run", "--detach", "--", "/etc/passwd"), 126, "/etc/passwd")
    assert_refused(cli("start", "claude", " \n"), 64, "empty")
    assert_refused(cli("start", "claude", "--", "--model", "small"), 64, "empty")
    unwritable = {"MW_ROOT": f"{machine.write('a-file', '')}/root"}
    assert_refused(cli("start", "claude", "hello", env=unwritable), 73, "cannot be recorded")
    assert cli("list").stdout.startswith("No tasks yet")
    assert not (machine.home / "calls.jsonl").exists()


def test_a_command_that_fails_to_start_says_so_there_and_then(cli, machine):
    machine.write("bin/broken", f"#!{machine.write('interpreter', '#!/no/such/one')}\n").chmod(0o755)
    (machine.home / "interpreter").chmod(0o755)
    assert_refused(cli("run", "--detach", "--name=t", "--", "broken"), 127, "broken")
    assert cli.status()["state"] == "failed"


def test_a_named_task_without_a_title_is_shown_by_its_name(cli, machine, herdr):
    cli("run", "--name=tests", "--", "true")
    assert "tests" in [tab["label"] for tab in herdr.call("session.snapshot")["snapshot"]["tabs"]]
    assert (cli.status("tests")["title"], herdr.notifications[0]["title"]) == ("true in shop", "tests: done")


def test_a_name_is_one_tasks_until_that_is_closed(cli, machine):
    runs = [machine.start("mw-cli", "run", "--detach", "--name=t", "--", "true") for _ in range(6)]
    assert sorted(run.wait() for run in runs) == [0, 64, 64, 64, 64, 64]
    assert_refused(cli("start", "claude", "hi", "--name=t"), 64, "mw-cli close t")
    cli("wait", "t")
    cli("close", "t")
    assert_refused(cli("status", "t"), 64, "no task is named 't'")
    assert cli.finish("hi").returncode == 0


def test_a_detached_turn_holds_none_of_its_callers_descriptors_and_has_no_terminal(cli, machine):
    done = machine.run("sh", "-c", "id=$(mw-cli start claude hold --name=t 2>&1 5>&1); echo $id", timeout=20)
    assert (done.stdout, cli.status()["state"]) == (cli.status()["task_id"][:12] + "\n", "running")
    assert os.getsid(cli.calls()[0]["pid"]) != os.getsid(0)


def test_a_detached_turn_outlives_an_ssh_logout(cli, machine):
    with Machine() as laptop:
        Pool(laptop, machine)
        typed = f"{SCRIPTS}/mw-cli start claude hold --name=t; kill -HUP 0"
        laptop.run("ssh", "-tt", "mini", typed, timeout=30)
    assert is_alive(cli.calls()[0]["pid"])
    cli.let_go()
    assert cli("wait", "t").returncode == 0


def test_a_detached_command_gets_the_input_that_waits_and_result_is_its_stdout(cli):
    task = json.loads(
        cli("run", "--detach", "--json", "--", "sh", "-c", "cat; echo no >&2", stdin="a\x1b[1m").stdout
    )
    cli("wait", task["task_id"])
    assert cli("result", task["task_id"]).stdout == "a\x1b[1m"
    raw = cli("logs", task["task_id"], "--raw")
    assert (raw.stdout, raw.stderr) == ("a\x1b[1m", "no\n")


@pytest.mark.parametrize(
    ("prompts", "code"), [(["hi", "hi"], 0), (["hi", "ask"], 2), (["deny", "ask"], 2), (["ask", "fail"], 1)]
)
def test_the_exit_code_of_wait(cli, prompts, code):
    for name, prompt in zip("ab", prompts, strict=True):
        cli.start(prompt, "--group=pair", name=name)
    assert cli("wait", "a", "b").returncode == code
    waited = cli("wait", "--group=pair", "--json")
    assert waited.returncode == code
    assert sorted(task["name"] for task in json.loads(waited.stdout)["tasks"]) == ["a", "b"]


def test_wait_for_any_for_those_running_and_for_too_long(cli, machine):
    idle = cli("wait")
    assert (idle.returncode, idle.stdout, idle.stderr) == (0, "", "mw-cli: no task is running\n")
    cli.start("hold", name="slow")
    cli.finish("ask", name="quick")
    first = cli("wait", "slow", "quick", "--any")
    assert (first.returncode, first.stdout) == (2, "quick: needs input — Which file?\n")
    late = cli("wait", "--timeout=300ms")
    assert (late.returncode, late.stdout, late.stderr) == (124, "", "mw-cli: still running: slow\n")
    waiting = machine.start("mw-cli", "wait", "slow")
    cli.let_go()
    assert waiting.communicate(timeout=20)[0].startswith(b"slow: done ")


def test_wait_takes_a_crash_for_lost_and_serves_a_pools_task_too(cli, machine):
    cli.start("hold")
    pool = PoolTask(machine.host_root)
    waiting = machine.start("mw-cli", "wait", "t", pool.id)
    os.kill(cli.supervisor(), signal.SIGKILL)
    pool.end(summary="Fine.")
    assert waiting.communicate(timeout=20)[0].decode() == f"t: lost\n{pool.id12}: done — Fine.\n"
    assert waiting.returncode == 1


def test_each_turn_keeps_its_own_result_summary_and_cost(cli, machine):
    cli.finish("ask")
    cli("reply", "t", "hold")
    assert_refused(cli("result", "t"), 75, "mw-cli wait t")
    cli.let_go()
    cli("wait", "t")
    assert cli("result", "t").stdout == "I read 4 characters.\n\nThat is all.\n"
    first, second = (machine.json("mw-cli", "result", "t", f"--turn={number}", "--json") for number in (1, 2))
    assert first["questions"] == [{"text": "Which file?", "options": ["/srv/data/a.csv", "/srv/data/b.csv"]}]
    assert second.pop("duration_ms") > 0
    assert second == {
        "message": "I read 4 characters.\n\nThat is all.",
        "state": "done",
        "questions": [],
        "session_id": first["session_id"],
        "folder": str(machine.folder),
        "tokens": {"input": 100, "cached": 0, "output": 7},
        "cost_usd": 0.25,
    }
    assert [turn["detail"] for turn in cli.status()["turns"]] == [
        "Which file?",
        "I read 4 characters. That is all.",
    ]
    everything = cli("logs", "t", "--all").stdout
    assert everything.index("turn 1: needs_input — Which file?") < everything.index("> hold")


def test_nothing_stored_holds_a_credential_and_one_file_the_first_prompt(cli, machine):
    env = {"ANTHROPIC_API_KEY": SECRET}
    cli.finish(f"A title\n{PROMPT}", env=env)
    cli("reply", "t", f"Use {SECRET}", "--wait", env=env)
    cli("reply", "t", stdin=f"Or {SECRET}")
    cli("run", "--", *shlex.split("claude -p --output-format stream-json --verbose"), PROMPT, env=env)
    cli.finish("hi", "--", "--settings", f'{{"token": "{SECRET}"}}', name="flagged")
    stored = {path.name: path.read_bytes() for path in machine.own_root.rglob("*") if path.is_file()}
    assert {"private.json", "reply.txt", "draft.txt"} <= stored.keys()
    for path in filter(os.path.isfile, machine.own_root.rglob("*")):
        assert SECRET not in path.read_text()
        assert PROMPT not in path.read_text() or path.name == "prompt.txt"
    assert cli.calls()[1]["prompt"] == f"Use {SECRET}"


def test_an_agent_that_was_asked_for_events_and_gave_none_is_not_done(cli, machine):
    machine.program("claude", "echo Please log in first.")
    assert cli.finish("hi").stdout == "t: unknown\n"
    assert (cli.status()["agent"], "Please log in first." in cli("logs", "t").stdout) == ("claude", True)


def test_a_prompt_that_a_failing_agent_repeats_is_not_its_reason(cli, machine):
    machine.program("claude", "cat >&2; exit 1")
    assert cli.finish(f"A title\nError: {PROMPT}").stdout == "t: failed — agent exited 1\n"


@pytest.mark.parametrize("member", ["DB_PASS", "Cookie", "SIGNING_KEY"])
def test_a_credential_inside_a_flag_is_not_stored(cli, machine, member):
    cli.finish("hi", "--", "--mcp-config", json.dumps({"env": {member: "hunter"}}))
    assert "hunter" not in next(machine.own_root.rglob("private.json")).read_text()


def test_wait_keeps_its_exit_code_when_its_reader_has_gone(cli, machine):
    cli.start("fail")
    waiting = machine.start("mw-cli", "wait", "t")
    waiting.stdout.close()
    assert (waiting.wait(20), waiting.stderr.read()) == (1, b"")


def test_an_idle_pipe_that_holds_a_detached_run_is_mentioned(machine):
    run = machine.start("mw-cli", "run", "--detach", "--", "cat", stdin=-1)
    assert b"add --no-stdin" in run.stderr.readline()
    run.stdin.close()
    assert run.wait(20) == 0
