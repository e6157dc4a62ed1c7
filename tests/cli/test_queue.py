"""Caps, `--after`, messages for a running task, `retry` and usage limits, with real processes."""

import contextlib
import json
import os
import signal
import time

import psutil

from tests.support import views
from tests.support.machine import assert_refused, wait_for
from tests.support.privacy import PROMPT, SECRET

UNTIL_GO = "do until [ -e ~/go ]; do sleep 0.05; done"


def supervisor_of(machine, task):
    """Its pid, also while the task is queued and shows no turn."""
    (status,) = machine.own_root.glob(f"tasks/*/{task['task_id']}/status.json")
    (job,) = machine.own_root.glob(
        f"jobs/*/*/{json.loads(status.read_text())['turns'][-1]['turn_id']}/status.json"
    )
    return json.loads(job.read_text())["supervisor_pid"]


def stored_text(machine):
    return "".join(path.read_text() for path in machine.own_root.rglob("*") if path.is_file())


def test_under_a_cap_tasks_wait_and_a_reply_goes_first(cli, herdr):
    cli.settings("max_running = 1")
    cli.finish("ask", name="asker")
    cli.start("hold", name="first")
    cli.start("second", "--timeout=3s", name="second")
    cli("reply", "asker", "the reply")
    queued = cli.status("second")
    assert (queued["state"], queued["waiting_for"], queued["turns"]) == ("queued", "a free slot", [])
    assert cli.finish("now", "--now", name="now").returncode == cli("run", "--", "true").returncode == 0
    assert_refused(cli("reply", "second", "more"), 75, "queued")
    assert_refused(cli("result", "second"), 75, "queued")
    assert cli("wait", "--timeout=2500ms").returncode == 124
    assert sorted(row[2] for row in views.rows(herdr)) == ["done", "done", "queued", "running"]
    cli.let_go()
    assert cli("wait", "first", "second", "asker").returncode == 0
    assert [call["prompt"] for call in cli.calls()][-2:] == ["the reply", "second"]


def test_a_cap_is_read_afresh_and_holds_while_the_file_is_faulty(cli):
    cli.settings("[agents.claude]\nmax_running = 1")
    for name in "ab":
        cli.start("hold", name=name)
    cli.settings("[")
    cli("run", "--", "true")
    assert cli.status("b")["state"] == "queued"
    cli.settings("[agents.claude]\nmax_running = 2")
    wait_for(lambda: cli.status("b")["state"] == "running")


def test_cancel_and_close_take_a_task_out_quietly_and_retry_brings_it_back(cli, machine, herdr):
    cli.settings("max_running = 1")
    for name in "abcd":
        cli.start("hold", name=name)
    assert cli("cancel", "b").stdout == "cancelled task b\n"
    assert cli("close", "c").returncode == 0
    assert "no such task" in cli("close", "--done").stderr
    assert (len(views.rows(herdr)), herdr.notifications) == (1, [])
    cli("close", "--finished", "--dry-run")
    assert cli.states() == {"a": "running", "b": "cancelled", "d": "queued"}
    cli("retry", "b")
    cli.let_go()
    assert (cli("wait", "a", "b", "d").returncode, len(cli.calls())) == (0, 3)


def test_a_killed_sleeper_is_lost_and_holds_no_credential_on_disk(cli, machine):
    env = {"ANTHROPIC_API_KEY": SECRET}
    cli.start(UNTIL_GO, name="first")
    for name, number in {"killed": signal.SIGKILL, "shut": signal.SIGTERM}.items():
        cli.start("hi", "--after=first", name=name, env=env)
        os.kill(supervisor_of(machine, cli.status(name)), number)
        assert cli("wait", name).stdout == f"{name}: lost\n"
    assert SECRET not in stored_text(machine)
    assert_refused(cli("retry", "killed"), 77, "ANTHROPIC_API_KEY")
    cli("retry", "--failed", env=env)
    assert cli.status("killed")["waiting_for"] == "first"
    cli.let_go()
    assert cli("wait", "killed", "shut").returncode == 0


def test_a_lost_turn_keeps_its_slot_while_its_agent_lives(cli):
    cli.settings("max_running = 1")
    cli.start("hold")
    cli.start("hi", name="next")
    os.kill(cli.supervisor(), signal.SIGKILL)
    assert cli("wait", "next", "--timeout=1500ms").returncode == 124
    cli("cancel", "t")
    assert cli("wait", "next").returncode == 0


def test_what_a_lost_turn_has_left_behind_keeps_no_slot(cli, machine):
    cli.settings("max_running = 1")
    cli.start(f"do (sleep 60 >/dev/null 2>&1 &); {UNTIL_GO.removeprefix('do ')}")
    cli.start("hi", name="next")
    os.kill(cli.supervisor(), signal.SIGKILL)
    cli.let_go()
    assert cli("wait", "next", "--timeout=15s").returncode == 0
    cli("cancel", "t")


def test_a_shell_with_other_settings_lifts_no_cap(cli, machine):
    cli.settings("max_running = 1")
    cli.finish("ask", name="asker")
    for name in "ab":
        cli.start("hold", name=name)
    elsewhere = {"XDG_CONFIG_HOME": str(machine.home / "elsewhere")}
    cli("run", "--name=c", "--", "true", env=elsewhere)
    cli("reply", "asker", "first", env=elsewhere)
    assert cli.states() == {"asker": "queued", "a": "running", "b": "queued", "c": "done"}
    assert "was not sent" in cli("reply", "asker", "second", "--interrupt").stderr
    assert next(machine.own_root.rglob("draft.txt")).read_text() == "first"
    assert "--interrupt" not in cli("reply", "b", "more", "--interrupt").stderr


def test_after_waits_for_done_and_wait_never_hangs_on_the_operator(cli):
    cli.finish("ask", name="a")
    cli.start("hi", "--after=a", name="b")
    cli.start("hi", "--after=b", name="c")
    waited = cli("wait")
    assert (waited.returncode, cli.status("c")["waiting_for"]) == (2, "b")
    assert "b: queued — waiting for a, which cannot be done without you" in waited.stdout
    cli("reply", "a", "more")
    assert cli("wait", "c").stdout.startswith("c: done")


def test_closing_the_earlier_task_cancels_the_later_unless_it_was_done(cli):
    cli.finish("fail", name="bad")
    cli.finish("hi", name="good")
    cli.start(UNTIL_GO, name="slow")
    cli.start("hi", "--after=bad", name="x")
    cli.start("hi", "--after=good", "--after=slow", name="y")
    cli("close", "bad", "good")
    cli.let_go()
    wait_for(lambda: cli.states() == {"slow": "done", "x": "cancelled", "y": "done"})
    assert "skipped task x" in cli("retry", "--failed").stderr
    assert cli("retry", "x", "--wait").returncode == 0


def test_tasks_that_a_task_starts_have_their_own_queue_to_a_limit(cli, machine):
    cli.settings("max_running = 1")
    machine.write("nest", 'mw-cli start claude "do sh ~/nest ${1}x" --name=$1 2>~/refusal && mw-cli wait $1')
    cli.finish("do sh ~/nest x")
    assert (set(cli.states()), "levels deep" in (machine.home / "refusal").read_text()) == (
        {"t", "x", "xx"},
        True,
    )


def test_messages_left_for_a_running_task_go_as_one_turn_of_its_series(cli, machine, herdr):
    cli.start("hold")
    for message in ("First.", f"Second, with {SECRET}."):
        assert cli("reply", "t", message, "--queue").returncode == 0
    waiting = machine.start("mw-cli", "wait", "t", "--json")
    cli.let_go()
    assert len(json.loads(waiting.communicate(timeout=20)[0])["tasks"][0]["turns"]) == 2
    assert cli.calls(2)[1]["prompt"] == f"First.\n\nSecond, with {SECRET}."
    wait_for(lambda: not machine.processes())
    assert (len(herdr.notifications), SECRET in stored_text(machine)) == (1, False)
    assert cli("reply", "t", "Third.", "--queue", "--wait").returncode == 0
    assert cli.calls(3)[2]["prompt"] == "Third."


def test_they_are_kept_as_the_draft_if_the_turn_does_not_end_done(cli, machine):
    cli.start(f"{UNTIL_GO}; false")
    cli("reply", "t", "Then this.", "--queue")
    cli.let_go()
    assert "was not sent" in cli("wait", "t").stderr
    assert (next(machine.own_root.rglob("draft.txt")).read_text(), len(cli.calls())) == ("Then this.", 1)


def test_so_they_are_after_a_restart_that_left_nobody_to_move_them(cli, machine):
    cli.start("hold")
    cli("reply", "t", "Stale.", "--queue")
    cli.supervisor()
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in machine.processes():
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)
    wait_for(lambda: cli.status()["state"] == "lost" and not machine.processes())
    assert cli("reply", "t", "A new plan.", "--wait").returncode == 0
    assert [call["prompt"] for call in cli.calls()] == ["hold", "A new plan."]
    assert next(machine.own_root.rglob("draft.txt")).read_text() == "Stale."


def test_retry_keeps_the_time_out(cli):
    cli.finish("hold", "--timeout=1s")
    assert cli("retry", "t", "--wait").stdout.startswith("t: timed out")


def test_retry_sends_the_same_words_in_the_same_session_and_keeps_its_flags(cli, machine):
    prompt = f"do test -e ~/go\n# {PROMPT} {SECRET}"
    cli.finish(prompt)
    assert SECRET not in cli("status", "t").stdout + cli("logs", "t", "--all").stdout
    assert PROMPT in cli("status", "t").stdout
    assert cli("retry", "--failed", "--dry-run").stdout == "would retry task t\n"
    cli.let_go()
    assert cli("retry", "t", "--wait", "--", "--model", "large").returncode == 0
    cli("reply", "t", "more", "--wait")
    first, second, third = cli.calls(3)
    assert (second["prompt"], f"s{first['pid']}" in second["arguments"], "large" in third["arguments"]) == (
        prompt,
        True,
        True,
    )
    assert SECRET not in stored_text(machine)
    assert PROMPT in cli("logs", "t", "--all").stdout
    assert PROMPT not in cli("logs", "t", "--all", env={"MW_HERDR_PANE": "1"}).stdout + json.dumps(
        cli.status()
    )
    assert_refused(cli("retry", "t"), 1, "nothing to retry")


def test_a_usage_limit_holds_the_queue_until_a_turn_succeeds(cli, machine):
    cli.settings("max_running = 5")
    machine.write("resets", str(resets_at := int(time.time()) + 3600))
    assert time.strftime("%H:%M", time.localtime(resets_at)) in cli.finish("limit").stdout
    assert cli.status()["turns"][0]["resets_at_millis"] == resets_at * 1000
    cli.start("hi", name="held")
    cli("retry", "t")
    cli("cancel", "t")
    assert "usage limit" in cli.status("held")["waiting_for"]
    cli.finish("hi", "--now", name="probe")
    cli("close", "probe")
    assert cli("wait", "held").returncode == cli.finish("hi", name="later").returncode == 0


def test_a_machine_that_sleeps_past_the_reset_goes_on_when_it_wakes(cli, machine, herdr):
    cli.settings("resume_after_limit = true")
    machine.write("resets", str(resets_at := int(time.time()) + 5))
    cli.start("limit")
    sleeper = supervisor_of(machine, wait_for(lambda: (task := cli.status())["state"] == "queued" and task))
    os.kill(sleeper, signal.SIGSTOP)
    time.sleep(max(resets_at + 0.5 - time.time(), 0))
    os.kill(sleeper, signal.SIGCONT)
    assert cli("wait", "t").returncode == 0
    assert [call["prompt"] for call in cli.calls()] == ["limit", "limit"]
    assert [ping["title"] for ping in wait_for(lambda: herdr.notifications)] == ["t: done"]
