"""What keeps a night's jobs going: retries, the held queue, the machine's staying awake, and time-outs."""

import os
import signal
import sys

import psutil
import pytest

from mw_cli.supervisor.processes import start_identity
from tests.cli import shell_claude
from tests.cli.shell_claude import lives, settle, stored_tasks
from tests.support.machine import assert_refused, wait_for
from tests.support.pauses import paused_task, skip_pause

OVERLOADED = "echo 'API Error: 529 Overloaded' >&2; false"
UNTIL_GO = "until [ -e ~/go ]; do sleep 0.05; done"
NEEDS_KEY = f"{UNTIL_GO}; echo >>~/turns; grep -qx $ANTHROPIC_API_KEY ~/key || ! echo 'Invalid API key'"


@pytest.fixture(autouse=True)
def cheap_agent(cli, machine):
    shell_claude.install(machine)


def turns(machine):
    return len((machine.home / "turns").read_text())


def test_a_passing_fault_is_retried_three_times_after_growing_pauses(cli, machine):
    machine.write("mend", OVERLOADED)
    cli.start(OVERLOADED)
    assert paused_task(machine, "t").turns[-1].state == "failed"
    assert "another try at" in cli("list").stdout
    assert [skip_pause(machine, "t") for _ in range(3)] == pytest.approx([30, 120, 600], abs=5)
    waited = cli("wait", "t")
    assert (waited.returncode, waited.stdout) == (1, "t: failed — API Error: 529 Overloaded\n")
    assert len(cli.status()["turns"]) == 4
    assert "retried after a fault" in cli("logs", "t", "--all").stdout


def test_a_retry_goes_on_in_the_session_and_frees_its_slot_meanwhile(cli, machine, repository):
    cli.settings("max_running = 1")
    machine.write("mend", "echo second >>new.txt")
    cli.start(f"echo first >>new.txt; {OVERLOADED}", "--worktree", "--check=grep second new.txt")
    waiting = machine.start("mw-cli", "wait", "t")
    paused_task(machine, "t")
    assert cli.finish("true", name="other").returncode == 0
    skip_pause(machine, "t")
    assert waiting.communicate(timeout=20)[0].decode().startswith("t: done, checked, +2 −0")


def test_the_prompt_is_sent_again_if_the_agent_never_took_it_in(cli, machine):
    machine.program("claude", f"cat >>~/heard; [ -e ~/go ] || {{ {OVERLOADED}; exit; }}; exit 3")
    cli.start("The job.")
    paused_task(machine, "t")
    cli.let_go()
    skip_pause(machine, "t")
    assert cli("wait", "t").stdout == "t: failed — agent exited 3\n"
    assert (machine.home / "heard").read_text() == "The job." * 2


def test_nothing_is_retried_without_retries_or_for_a_command_line_of_the_operators(cli):
    assert cli("run", "--detach", "--name=run", "--", "claude", "-p", stdin=OVERLOADED).returncode == 0
    assert cli("wait", "run", "--timeout=20s").returncode == 1
    cli.settings("retries = 0")
    cli.start(OVERLOADED)
    assert cli("wait", "t", "--timeout=20s").returncode == 1


def test_a_task_that_waits_for_its_retry_can_be_cancelled_and_keeps_its_prompt(cli, machine):
    cli.start(f"echo >>~/turns; [ -e ~/go ] || {{ {OVERLOADED}; }}")
    paused_task(machine, "t")
    assert cli("cancel", "t").stdout == "cancelled task t\n"
    cli.let_go()
    assert (cli("retry", "t", "--wait").returncode, turns(machine)) == (0, 2)


@pytest.fixture
def held(cli, machine):
    """Two tasks have failed on the account, and the others wait."""
    cli.settings("max_running = 1")
    machine.write("key", "right")
    machine.env["ANTHROPIC_API_KEY"] = "wrong"
    for name in "abcd":
        cli.start(NEEDS_KEY, name=name)
    cli.let_go()
    waited = cli("wait", "a", "b", "c", "d")
    assert (waited.returncode, turns(machine)) == (1, 2)
    assert "c: queued — waiting for you to mend claude's account" in waited.stdout
    return waited


def test_retry_releases_the_queue_even_after_the_failed_are_closed(cli, machine, held):
    assert "mw-cli retry --failed --queued" in held.stderr
    cli("close", "--failed")
    assert cli.states() == {"c": "queued", "d": "queued"}
    machine.write("key", "wrong")
    assert cli("retry", "--queued", "--dry-run").stdout == "would release task c\nwould release task d\n"
    assert cli("retry", "c").stdout == "released task c\nreleased task d\n"
    assert cli("wait", "c", "d").returncode == 0


def test_a_new_key_reaches_the_tasks_that_were_queued_with_the_old_one(cli, machine, held):
    machine.program("claude", f'echo "$@" >>~/flags\n{shell_claude.SCRIPT}')
    retry = ("retry", "--failed", "--wait", "--", "--model=other")
    assert cli(*retry, env={"ANTHROPIC_API_KEY": "right"}).returncode == 0
    assert (set(cli.states().values()), turns(machine)) == ({"done"}, 6)
    assert (machine.home / "flags").read_text().count("--model=other") == 2


def test_an_account_that_is_still_empty_holds_the_queue_again(cli, machine, held):
    (machine.home / "go").unlink()
    cli("retry", "--failed")
    cli.let_go()
    assert cli("wait", "a", "b", "c", "d").returncode == 1
    assert cli.states() == {"a": "queued", "b": "queued", "c": "failed", "d": "queued"}


def test_another_key_is_neither_held_nor_replaced_nor_a_proof_for_this_one(cli, machine, repository):
    cli.settings("max_running = 1")
    machine.write("key", "right\nrenewed")
    for name, key, folder in [
        *((name, "wrong", machine.folder) for name in "ab"),
        ("far", "wrong", machine.home),
    ]:
        cli.start(NEEDS_KEY, name=name, env={"ANTHROPIC_API_KEY": key}, cwd=folder)
    cli.start(NEEDS_KEY, name="other", env={"ANTHROPIC_API_KEY": "right"})
    cli.let_go()
    assert cli("wait", "other").returncode == 0
    assert cli("retry", "--failed", "--wait", env={"ANTHROPIC_API_KEY": "renewed"}).returncode == 0
    assert cli.states() == {"a": "done", "b": "done", "far": "queued", "other": "done"}


def test_a_new_key_is_not_sent_to_the_old_service(cli, machine):
    noting = 'echo "$ANTHROPIC_API_KEY $ANTHROPIC_BASE_URL" >~/sent; false'
    cli.finish(noting, env={"ANTHROPIC_API_KEY": "old", "ANTHROPIC_BASE_URL": "https://gateway.example"})
    assert_refused(cli("retry", "t", env={"ANTHROPIC_API_KEY": "new"}), 77, "ANTHROPIC_BASE_URL")
    cli("retry", "t", "--wait", "--any-account", env={"ANTHROPIC_API_KEY": "new"})
    assert (machine.home / "sent").read_text() == "new \n"


def test_a_task_keeps_its_checkout_until_its_next_try_and_a_reply_then_loses_nothing(
    cli, machine, repository
):
    cli.start(OVERLOADED)
    paused_task(machine, "t")
    cli.start("true", name="next")
    assert cli.status("next")["waiting_for"].startswith("t, which")
    replied = cli("reply", "t", "true", "--interrupt", "--wait")
    assert (replied.returncode, replied.stderr, cli("wait", "next").returncode) == (0, "", 0)


def test_a_job_that_was_begun_is_not_done_twice_where_its_session_cannot_go_on(cli):
    spoke = (
        """echo '{"type": "assistant", "message": {"content": [{"type": "text", "text": "Begun."}]}}' >&3"""
    )
    cli.machine.program("claude", f"exec 3>&1\n{shell_claude.SCRIPT}")
    cli.start(f"{spoke}; {OVERLOADED}", "--", "--no-session-persistence")
    assert cli("wait", "t", "--timeout=20s").returncode == 1


def test_a_new_task_tries_the_account_and_its_success_releases_the_rest(cli, machine, held):
    machine.write("key", "wrong")
    cli.start(NEEDS_KEY, name="new")
    settle(machine, 20)
    assert cli.states() == {"a": "failed", "b": "failed", "c": "done", "d": "done", "new": "done"}


@pytest.fixture
def inhibitors(machine):
    """The stand-ins that are running."""
    for program in ("caffeinate", "systemd-inhibit"):
        machine.program(program, 'echo $$ >>~/inhibitors; for last; do :; done; exec "$last"')
    log = machine.write("inhibitors", "")
    return lambda: [
        pid
        for pid in map(int, log.read_text().split())
        if psutil.pid_exists(pid) and lives(psutil.Process(pid))
    ]


def test_one_inhibitor_lasts_while_a_task_runs_or_waits_for_anything_but_the_operator(
    cli, machine, inhibitors
):
    cli.start(f"{UNTIL_GO}; false", name="first")
    cli.start("true", "--after=first", name="follower")
    cli.start(OVERLOADED, name="paused")
    first = wait_for(inhibitors)
    cli.let_go()
    assert cli("wait", "first", "follower").returncode == 1
    paused_task(machine, "paused")
    assert inhibitors() == first == list(map(int, (machine.home / "inhibitors").read_text().split()))
    cli("cancel", "paused")
    wait_for(lambda: not inhibitors())
    assert cli.status("follower")["stage"] == "queued"


def test_the_inhibitor_ends_with_a_supervisor_that_is_killed_and_can_be_switched_off(
    cli, machine, inhibitors
):
    cli.start(UNTIL_GO)
    wait_for(inhibitors)
    os.kill(cli.supervisor(), signal.SIGKILL)
    wait_for(lambda: not inhibitors())
    cli.let_go()
    cli.settings("keep_awake = false")
    assert cli.finish("true", name="other").returncode == cli("run", "--", "true").returncode == 0
    assert len((machine.home / "inhibitors").read_text().split()) == 1


def test_the_settings_give_every_turn_its_time_out(cli):
    cli.settings('timeout = "300ms"')
    assert cli.finish("sleep 60").stdout.startswith("t: timed out")
    assert cli("retry", "t", "--wait").stdout.startswith("t: timed out")
    assert cli("run", "--", "sleep", "60").returncode == 124
    assert cli.finish("sleep 0.5", "--timeout=1m", name="slow").returncode == 0
    assert cli("reply", "slow", "sleep 60", "--wait").stdout.startswith("slow: timed out")


def test_a_process_keeps_its_identity_when_the_clock_is_set(monkeypatch):
    before, create_time = start_identity(os.getpid()), psutil.Process.create_time
    monkeypatch.setattr(psutil.Process, "create_time", lambda self: create_time(self) + 3600)
    assert 0 < start_identity(os.getpid()) == before != start_identity(os.getppid())


@pytest.mark.parametrize("forks", [0, 1])
def test_a_fork_that_the_process_limit_refuses_is_a_passing_refusal(machine, forks):
    """The limit does not hold for root, so the system's refusal is played."""
    program = f"""import errno, os, sys
from mw_cli.__main__ import main
real, left = os.fork, {forks}
def fork():
    global left
    if (left := left - 1) < 0:
        raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))
    return real()
os.fork = fork
sys.exit(main(["start", "claude", "true"]))"""
    assert_refused(machine.run(sys.executable, "-c", program), 75, "the limit on processes")
    assert not stored_tasks(machine)
