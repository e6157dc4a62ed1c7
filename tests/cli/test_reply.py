"""`reply` and `attach`, and what keeps a task to one agent."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import time

import psutil
import pytest

from tests.support.machine import assert_refused, is_alive, needs, wait_for
from tests.support.privacy import SECRET
from tests.support.records import PoolTask
from tests.support.terminals import Pty, Tmux

HEADLESS = ("claude", "-p", "--output-format", "stream-json", "--verbose")


@pytest.fixture
def terminal(machine):
    with Tmux(machine, f"PS1='ready> ' {needs('bash')} --norc") as tmux:
        tmux.shows("ready>")
        yield tmux


def test_a_reply_has_the_first_turns_session_folder_flags_and_settings(cli, machine):
    cli.finish("ask", "--", "--model", "small", env={"ANTHROPIC_BASE_URL": "http://first.test"})
    other = {
        "ANTHROPIC_BASE_URL": "http://other.test",
        "ANTHROPIC_MODEL": "x",
        "XDG_STATE_HOME": "/x",
        "ANTHROPIC_API_KEY": SECRET,
    }
    cli("reply", "t", "2", "--wait", "--", "--max-turns", "3", cwd="/", env=other)
    cli("reply", "t", "2", "--wait")
    first, second, third = cli.calls(3)
    assert (second["folder"], second["env"]["PWD"]) == (str(machine.folder),) * 2
    assert {name: second["env"].get(name) for name in other} == dict.fromkeys(other) | {
        "ANTHROPIC_BASE_URL": "http://first.test"
    }
    assert "--model small --max-turns 3" in " ".join(second["arguments"])
    assert f"--resume s{first['pid']}" in " ".join(third["arguments"])
    assert ("--model" in third["arguments"], "--max-turns" in third["arguments"]) == (True, False)
    assert (second["prompt"], third["prompt"]) == ("/srv/data/b.csv", "2")


def test_a_task_from_run_is_answered_by_its_hint_without_its_prompt(cli):
    hint = cli("run", "--name=t", "--", *HEADLESS, "--model=small", "the first prompt", stdin="ask").stderr
    assert hint == "To answer: mw-cli reply t 'your answer'\n"
    cli(*shlex.split(hint)[3:], "--wait")
    assert "--model=small" in cli.calls(2)[1]["arguments"]
    assert "the first prompt" not in cli.calls(2)[1]["arguments"]


def test_after_a_denial_the_hint_allows_that_one_tool(cli):
    waited = cli.finish("deny")
    assert (
        waited.stderr == cli("status", "t").stderr == "Denied: Edit a.py\n"
        "To allow it for one turn: mw-cli reply t 'Go on.' -- --allowedTools=Edit\n"
        "For the whole task: mw-cli reply t --allow\n"
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("env", *HEADLESS), "its program was not the agent itself"),
        ((*HEADLESS, f"--settings={{'key': '{SECRET}'}}"), "credential"),
        ((*HEADLESS, "--a-new-flag", "value or prompt"), "prompt"),
    ],
)
def test_a_turn_that_cannot_be_repeated_gives_the_command_to_use(cli, command, cause):
    cli("run", "--name=t", "--", *command)
    for refused in (cli("reply", "t", "more"), cli("attach", "t")):
        assert_refused(refused, 1, cause)
    cli(*shlex.split(refused.stderr.partition("use: ")[2])[1:])
    assert f"--resume s{cli.calls()[0]['pid']} your message" in " ".join(cli.calls(2)[1]["arguments"])


def test_refusals_name_the_cause_and_keep_the_message(cli, machine):
    cli.finish("hi", env={"ANTHROPIC_API_KEY": SECRET})
    refused = cli("reply", "t", stdin="A long answer.")
    assert_refused(refused, 77, "ANTHROPIC_API_KEY")
    with open(refused.stderr.rpartition("kept in ")[2].rstrip(")\n")) as draft:
        assert draft.read() == "A long answer."
    assert_refused(cli("reply", "t", ""), 64, "empty")
    cli.finish("hi", name="other")
    (machine.home / "bin/claude").unlink()
    assert_refused(cli("reply", "other", "more"), 127, "claude was not found")
    shutil.rmtree(machine.folder)
    assert_refused(cli("reply", "other", "more", cwd="/"), 66, str(machine.folder))
    assert [len(task["turns"]) for task in machine.json("mw-cli", "list", "--json", cwd="/")["tasks"]] == [
        1,
        1,
    ]


def test_a_session_that_is_gone_and_one_that_is_another(cli):
    cli.finish("hi")
    gone = cli("reply", "t", "forgotten words", "--wait")
    assert gone.stdout.startswith("t: failed — claude no longer has this session, so start a new task")
    assert "> forgotten words" in cli("logs", "t", "--all").stdout
    cli("reply", "t", "elsewhere", "--wait")
    assert "another session" in cli("logs", "t").stdout


@pytest.mark.parametrize("words", [["reply", "more"], ["cancel"], ["attach"]])
def test_a_pools_task_is_refused_with_the_command_to_type(cli, machine, words):
    pool = PoolTask(machine.host_root).end("needs_input")
    verb = "cancel" if words == ["cancel"] else "say"
    assert_refused(cli(words[0], pool.id12, *words[1:]), 1, f"worker task {verb} {pool.id}")


def test_a_running_task_is_refused_or_interrupted(cli):
    cli.start("hold")
    cli.supervisor()
    assert_refused(cli("reply", "t", "more"), 75, "mw-cli cancel t")
    assert cli("reply", "t", "more", "--interrupt", "--wait").returncode == 0
    assert [turn["state"] for turn in cli.status()["turns"]] == ["cancelled", "done"]


def test_of_ten_replies_at_once_one_runs(cli, machine):
    cli.finish("ask")
    replies = [machine.start("mw-cli", "reply", "t", "hold") for _ in range(10)]
    assert sorted(reply.wait() for reply in replies) == [0, *[75] * 9]
    assert (len(cli.status()["turns"]), len(cli.calls(2))) == (2, 2)


@pytest.mark.parametrize("rival", ["close", "cancel"])
def test_a_reply_against_a_rival(cli, machine, rng, rounds, rival):
    for number in range(min(2 * rounds, 20)):
        name = f"t{number}"
        cli.finish("ask", name=name)
        racers = [machine.start("mw-cli", "reply", name, "hold")]
        time.sleep(rng.uniform(0, 0.15))
        racers.append(machine.start("mw-cli", rival, name))
        codes = [racer.wait() for racer in racers]
        assert codes in ([[0, 75], [64, 0]] if rival == "close" else [[0, 0]]), [
            each.stderr.read() for each in racers
        ]
        cli("cancel", name)
    assert cli("list").stderr == ""
    assert not [call for call in cli.calls() if is_alive(call["pid"])]


@pytest.mark.parametrize("victim", ["reply", "supervisor"])
def test_after_sigkill_at_any_step_there_is_never_a_second_agent(cli, machine, rng, rounds, victim):
    def agents():
        return [each for each in machine.processes() if "scripted_claude" in " ".join(each.info["cmdline"])]

    began = time.monotonic()
    cli.start("ask")
    lifetime = time.monotonic() - began
    cli("wait", "t")
    for _ in range(min(3 * rounds, 30)):
        reply = machine.start("mw-cli", "reply", "t", "hold")
        time.sleep(rng.uniform(0.5, 1.2) * lifetime)
        reply.kill()
        for process in machine.processes() if victim == "supervisor" else ():
            if "reply" in process.info["cmdline"]:
                with contextlib.suppress(psutil.Error):
                    process.kill()
        assert cli("reply", "t", "hold").returncode in (0, 75)
        assert len(wait_for(agents)) == 1
        assert cli("cancel", "t").returncode == 0
        assert not agents()
    assert cli("reply", "t", "hi", "--wait").returncode == 0


def test_the_prompt_fills_in_an_option_and_takes_several_lines(cli, terminal):
    cli.finish("ask")
    terminal.press("mw-cli reply t --wait; echo code $?", "Enter")
    terminal.shows("2. /srv/data/b.csv")
    time.sleep(0.4)
    terminal.press("2")
    terminal.shows("> /srv/data/b.csv")
    terminal.press("M-Enter", "please", "Enter")
    terminal.shows("code 0")
    assert cli.calls(2)[1]["prompt"] == "/srv/data/b.csv\nplease"


def test_a_number_that_goes_on_is_text_and_escape_sends_nothing(cli, terminal):
    cli.finish("ask")
    terminal.press("mw-cli reply t; echo code $?", "Enter")
    terminal.shows("Esc leaves")
    terminal.press("2025")
    terminal.shows("> 2025")
    terminal.press("Escape")
    terminal.shows("code 130")
    assert len(cli.status()["turns"]) == 1


def test_a_sentence_typed_before_the_prompt_opened_needs_a_second_enter(cli, terminal):
    cli.finish("ask")
    terminal.press("sleep 0.5; mw-cli reply t; echo code $?", "Enter")
    time.sleep(0.2)
    terminal.press("un the tests", "Enter")
    terminal.shows("Press Enter again")
    assert len(cli.status()["turns"]) == 1
    time.sleep(0.6)
    terminal.press("Enter")
    terminal.shows("code 0")
    assert cli.calls(2)[1]["prompt"] == "un the tests"


def test_attach_opens_the_agents_screen_and_keeps_others_out(cli, machine, terminal):
    cli.finish("ask", "--", "--model", "small")
    assert_refused(cli("attach", "t"), 64, "terminal")
    terminal.press("cd /; mw-cli attach t; echo code $?", "Enter")
    terminal.shows("the agent's own screen")
    first, screen = cli.calls(2)
    assert sorted(screen["arguments"]) == sorted(["--model", "small", "--resume", f"s{first['pid']}"])
    assert screen["folder"] == str(machine.folder)
    for words in (["reply", "t", "more"], ["reply", "t", "more", "--interrupt"], ["close", "t"]):
        assert_refused(cli(*words), 75, "own screen")
    terminal.press("3", "Enter")
    terminal.shows("code 3")
    assert cli("reply", "t", "more", "--wait").returncode == 0


def test_the_agents_screen_keeps_others_out_though_attach_is_killed(cli, machine, terminal):
    cli.finish("ask")
    terminal.press("sh -c 'mw-cli attach t; sleep 60'", "Enter")
    screen = cli.calls(2)[1]["pid"]
    (attach,) = (each for each in machine.processes() if each.info["cmdline"][-2:] == ["attach", "t"])
    os.kill(attach.pid, signal.SIGKILL)
    assert_refused(cli("reply", "t", "more"), 75, "own screen")
    os.kill(screen, signal.SIGKILL)
    wait_for(lambda: cli("reply", "t", "more").returncode == 0)


def test_a_task_of_the_first_release_says_how_to_go_on(cli, machine):
    cli.finish("ask")
    next(machine.own_root.rglob("private.json")).unlink()
    session = json.loads(cli("result", "t", "--json").stdout)["session_id"]
    assert_refused(cli("reply", "t", "more"), 1, f"--resume {session} 'your message'")
    cli("run", "--task=t", "--", *HEADLESS, "--resume", session)
    assert cli("reply", "t", "more", "--wait").returncode == 0


def test_an_option_that_looks_like_a_secret_is_sent_as_the_agent_wrote_it(cli):
    cli.finish("ask SORT_KEY=created_at SORT_KEY=name")
    cli("reply", "t", "1", "--wait")
    assert cli.calls(2)[1]["prompt"] == "SORT_KEY=created_at"


def test_of_a_reply_and_an_attach_at_once_one_gets_the_task(cli, machine, rng):
    for number in range(4):
        name = f"t{number}"
        cli.finish("ask", name=name)
        screen = Pty(machine, "mw-cli", "attach", name)
        time.sleep(rng.uniform(0, 0.05))
        if cli("reply", name, "hold").returncode == 75:
            wait_for(lambda screen=screen: "own screen" in screen.read())
        else:
            assert screen.process.wait(20) == 75
        assert len(cli.calls(2 * number + 2)) == 2 * number + 2


def test_a_turn_that_never_began_a_session_is_retried_afresh(cli, machine):
    script = (machine.home / "bin/claude").read_text()
    machine.program("claude", "echo 'error: unknown option' >&2; exit 1")
    cli.finish("hi")
    refused = cli("reply", "t", "again")
    assert_refused(refused, 1, "never began a session")
    machine.write("bin/claude", script)
    cli(*shlex.split(refused.stderr.partition("use: ")[2])[1:], "--wait")
    assert "--resume" not in cli.calls()[0]["arguments"]
    assert cli("reply", "t", "more", "--wait").returncode == 0


def test_an_interrupt_waits_for_an_agent_that_is_still_starting(cli, machine):
    machine.program("claude", "sleep 1.5\n" + (machine.home / "bin/claude").read_text())
    cli.start("hold")
    assert cli("reply", "t", "more", "--interrupt", "--wait").returncode == 0
    assert [turn["state"] for turn in cli.status()["turns"]] == ["cancelled", "done"]


@pytest.mark.parametrize(("keys", "is_allowed"), [("1", True), ("yes", False)])
def test_the_prompt_offers_to_allow_a_denied_tool(cli, terminal, keys, is_allowed):
    cli.finish("deny")
    terminal.press("mw-cli reply t --wait; echo code $?", "Enter")
    terminal.shows("with --allowedTools=Edit")
    time.sleep(0.4)
    terminal.press(keys, "Enter")
    terminal.shows("code 0")
    assert ("--allowedTools=Edit" in cli.calls(2)[1]["arguments"]) == is_allowed


def test_wait_gives_the_numbers_that_a_reply_takes(cli):
    assert (
        cli.finish("ask red green").stderr
        == "  1. red\n  2. green\nTo answer: mw-cli reply t 'your answer'\n"
    )
    assert cli("wait").stderr == "mw-cli: no task is running; mw-cli list shows 1 waiting for you\n"


def test_a_number_still_sends_its_option_after_a_turn_that_failed(cli):
    cli.finish("ask red green")
    cli("reply", "t", "fail", "--wait")
    cli("reply", "t", "2", "--wait")
    assert cli.calls(3)[2]["prompt"] == "green"


def test_a_number_that_names_no_option_is_refused_with_the_options(cli):
    cli.finish("ask red 7")
    assert_refused(cli("reply", "t", "3"), 64, "1. red; 2. 7")
    cli("reply", "t", "7", "--wait")
    assert cli.calls(2)[1]["prompt"] == "7"


@pytest.mark.parametrize(("option", "is_sent"), [("green", True), ("/srv/data/b.csv", False)])
def test_a_number_after_the_disk_was_full_as_the_question_came(cli, machine, option, is_sent):
    cli.finish(f"ask red {option}")
    wait_for(lambda: not machine.processes())
    cli.job().with_name("stdout.log").write_text("")
    path = next(machine.own_root.rglob("private.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"questions": []}))
    assert cli("reply", "t", "2", "--wait").returncode == (0 if is_sent else 64)
    assert [call["prompt"] for call in cli.calls()[1:]] == [option] * is_sent


def test_every_refused_message_is_kept_until_it_is_sent(cli, machine):
    cli.start("hold")
    for message in ("First.\n", "Second.", "First.\n"):
        assert_refused(cli("reply", "t", stdin=message), 75, "kept in")
    cli.let_go()
    cli("wait", "t")
    draft = next(machine.own_root.rglob("draft.txt"))
    cli("reply", "t", "Third.", "--wait")
    assert draft.read_text() == "Second.\n\nFirst.\n"
    cli("reply", "t", "--wait", stdin="Second.")
    assert draft.read_text() == "First.\n"


def test_ctrl_c_during_an_interrupt_keeps_the_message(cli, machine):
    machine.program("claude", "sleep 60")
    cli.start("hold")
    reply = machine.start("mw-cli", "reply", "t", "--interrupt", stdin=-1)
    reply.stdin.write(b"more " * 100_000)  # This is more than a pipe holds, so it is being read.
    reply.stdin.close()
    time.sleep(0.5)
    reply.send_signal(signal.SIGINT)
    assert (reply.wait(20), next(machine.own_root.rglob("draft.txt")).stat().st_size) == (130, 500_000)


def test_status_says_a_question_once_and_its_options_as_they_were_written(cli):
    cli.finish("ask /v2/users /v3/users")
    assert cli("status", "t").stdout.endswith(
        "needs_input — Which file?\n    1. /v2/users\n    2. /v3/users\n"
    )
