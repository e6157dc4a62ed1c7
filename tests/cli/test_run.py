import hashlib
import json
import os
import re
import shlex
import sys
import time

import pytest

from tests.support import views
from tests.support.machine import assert_refused, wait_for
from tests.support.own_tasks import store_tasks
from tests.support.privacy import PATH, PROMPT, SECRET, assert_private
from tests.support.recordings import RECORDINGS, replay_command
from tests.support.records import PoolTask
from tests.support.streams import STORIES, claude, codex_says, opencode

SAID = claude("assistant", "text", text="All good.")
RETRY = {"type": "error", "message": "Reconnecting... 1/5"}


@pytest.mark.parametrize(
    ("kind", "events", "then", "code", "line"),
    [
        *((kind, story, "", 0, "needs_input — Zone?") for kind, story in STORIES.items()),
        ("codex", STORIES["codex"], "exit 3", 3, "failed — agent exited 3"),
        ("codex", STORIES["codex"], "kill -9 $$", 137, "failed — killed by SIGKILL"),
        ("codex", [*[RETRY] * 4, codex_says("Fine."), {"type": "turn.completed"}], "", 0, "done — Fine."),
        (
            "codex",
            [{"type": "turn.failed", "error": {"message": "No key."}}],
            "exit 1",
            1,
            "failed — No key.",
        ),
        ("claude", [SAID], "", 0, "unknown"),
        ("claude", [SAID, {"type": "result", "subtype": "success", "result": ""}], "", 0, "done — All good."),
        (
            "claude",
            [{"type": "result", "subtype": "success", "is_error": True, "result": "401"}],
            "",
            0,
            "failed — 401",
        ),
        ("claude", [{"type": "result", "subtype": "error_max_turns"}], "", 0, "failed — error_max_turns"),
        ("opencode", [opencode("step_start")], "", 0, "unknown"),
        ("opencode", [opencode("step_finish", reason="tool-calls")], "", 0, "unknown"),
        ("opencode", [opencode("step_finish", reason="stop")], "", 0, "unknown"),
        ("wrapper", STORIES["codex"], "", 0, "needs_input — Zone?"),
        ("claude", STORIES["codex"], "", 0, "needs_input — Zone?"),
    ],
)
def test_outcomes(machine, agent, newest, kind, events, then, code, line):
    done = machine.run("mw-cli", "run", "--", agent(kind, events, then))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (code, f"turn 1: {line}")
    assert machine.run("mw-cli", "logs", newest()["task_id"]).stdout == done.stdout


@pytest.mark.parametrize("name", RECORDINGS)
@pytest.mark.sampled(10)
def test_each_recording_reaches_its_outcome(machine, herdr, name):
    code, outcome = RECORDINGS[name]
    done = machine.run("mw-cli", "run", "--", *replay_command(name))
    assert done.returncode == (code if code >= 0 else 128 - code)
    assert [row[2] for row in views.rows(herdr)] == [outcome]


@pytest.mark.parametrize("trouble", ["absent", "stall", "nonsense"])
def test_a_turn_is_the_same_whatever_herdr_does(machine, herdr, agent, status, trouble):
    command = agent("claude", STORIES["claude"], "exit 4")

    def one_turn():
        done = machine.run("mw-cli", "run", "--", command, PROMPT)
        record, task_id = status(), next(machine.own_root.glob("tasks/*/*")).name
        reported = record["turns"][0].pop("herdr")
        (job,) = machine.own_root.glob("jobs/*/*/*")
        logs = [(job / name).read_bytes() for name in ("stdout.log", "stderr.log", "tail.log")]
        diagnostics = (job / "supervisor.log").read_text() if (job / "supervisor.log").exists() else ""
        machine.run("mw-cli", "close", task_id)
        timeless = re.sub(r"[0-9a-f]{32}|\d{13}", "", json.dumps(record))
        return (done.returncode, done.stdout, done.stderr, timeless, logs), reported, diagnostics

    usual, reported, diagnostics = one_turn()
    assert (reported["state"], diagnostics) == ("attached", "")
    herdr.stop() if trouble == "absent" else herdr.script(trouble, times=None)
    troubled, reported, diagnostics = one_turn()
    assert (troubled, reported) == (usual, {"state": "unavailable"})
    assert diagnostics.startswith("herdr reporter: unavailable")


def test_the_command_does_not_wait_for_herdr(machine, herdr):
    herdr.script("stall", times=None)
    run = machine.start("mw-cli", "run", "--", "echo", "at once")
    assert run.stdout.readline() == b"at once\n"
    assert not list(machine.own_root.rglob("supervisor.log"))


def test_raw_gives_the_commands_own_bytes_and_still_reads_the_outcome(machine, agent, newest):
    command = agent("codex", STORIES["codex"], r"printf '\377\033[2J' >&2")
    done = machine.run("mw-cli", "run", "--raw", "--", command, text=False)
    assert done.stdout == (machine.home / "codex.jsonl").read_bytes()
    assert done.stderr.startswith(b"\xff\x1b[2J")
    assert newest()["state"] == "needs_input"


def test_an_agent_without_events_is_a_command_with_a_hint(machine, herdr, agent, newest):
    done = machine.run("mw-cli", "run", "--", agent("claude", b"One.\n\nTwo.\n"))
    assert done.stdout == "One.\n\nTwo.\n\nturn 1: done\n"
    assert "--output-format stream-json" in done.stderr
    assert newest()["agent"] == views.our_panes(herdr)[0]["tokens"]["mw_agent"] == "command"


def test_agent_overrules_the_stream(machine, agent, newest):
    done = machine.run("mw-cli", "run", "--agent=command", "--", agent("codex", STORIES["codex"]))
    assert done.stdout == (machine.home / "codex.jsonl").read_text() + "\nturn 1: done\n"
    assert machine.run("mw-cli", "logs", newest()["task_id"]).stdout == done.stdout


@pytest.mark.parametrize("server", ["herdr_with_panes", pytest.param("real_herdr", marks=pytest.mark.live)])
@pytest.mark.parametrize("silence", [0, 2])
def test_a_running_row_learns_the_agent_behind_a_wrapper(machine, request, agent, server, silence):
    herdr = request.getfixturevalue(server)
    wrapper = agent("wrapper", STORIES["claude"][:3], "sleep 60")
    machine.start("mw-cli", "run", "--", "sh", "-c", f"sleep {silence}; {wrapper}")
    wait_for(lambda: [pane.get("agent") for pane in views.our_panes(herdr)] == ["claude"])
    (pane,) = views.our_panes(herdr)
    wait_for(lambda: "Looking at the café." in views.pane_text(herdr, pane))
    assert "session_id" not in views.pane_text(herdr, pane)


def test_behind_a_wrapper_the_printed_command_answers_a_question(machine, herdr, agent, newest):
    hint = machine.run("mw-cli", "run", "--", "env", agent("claude", STORIES["claude"])).stderr
    agent("claude", [SAID], 'echo "$@" >&2')
    done = machine.run(*shlex.split(hint.removeprefix("To answer: ")))
    assert "--resume session-1 your answer" in done.stdout
    assert [(turn["state"], turn["detail"]) for turn in newest()["turns"]] == [
        ("needs_input", "Zone?"),
        ("unknown", ""),
    ]
    assert [row[0] for row in views.rows(herdr)] == [f"task {newest()['task_id'][:12]} · turn 2"]


def test_a_second_turn_at_once_is_refused_before_it_starts(machine, newest):
    machine.run("mw-cli", "run", "--", "true")
    script = "echo started >>count; while [ ! -e go ]; do sleep 0.05; done"
    runs = [machine.start("mw-cli", "run", f"--task={newest()['task_id']}", "--", "sh", "-c", script)]
    runs += [machine.start(*runs[0].args) for _ in range(2)]
    wait_for(lambda: [run.poll() for run in runs].count(75) == 2)
    assert_refused(machine.run("mw-cli", "close", newest()["task_id"]), 75, "still running")
    (machine.folder / "go").touch()
    assert sorted(run.wait() for run in runs) == [0, 75, 75]
    assert (machine.folder / "count").read_text() == "started\n"
    assert len(newest()["turns"]) == 2


@pytest.mark.parametrize("focused", [False, True])
@pytest.mark.parametrize(("command", "outcome"), [("true", "done"), ("false", "failed")])
def test_the_operator_gets_one_ping(machine, herdr, command, outcome, focused):
    if focused:
        herdr.call("tab.close", {"tab_id": "w1:t1"})
    machine.run("mw-cli", "run", "--name=check", "--", command)
    (ping,) = herdr.notifications
    assert ping["title"] == f"check: {outcome}"
    assert ping["body"].startswith(f"{command} in shop")


def test_a_task_keeps_to_the_session_where_it_started(machine, herdr, new_fake, newest):
    work = new_fake(machine.home / ".config/herdr/sessions/work/herdr.sock", toast_seconds=0)
    nested = ["mw-cli", "run", "--name=outer", "--", "mw-cli", "run", "--name=inner", "--", "true"]
    machine.run(*nested, env={"HERDR_SESSION": "work"})
    machine.run("mw-cli", "run", "--task=inner", "--", "true")
    assert (len(views.rows(work)), len(work.notifications), herdr.requests) == (2, 3, [])
    machine.run("mw-cli", "close", "--finished")
    assert (views.rows(work), herdr.requests) == ([], [])


def test_a_silent_agent_stays_working_and_its_pane_is_not_its_child(machine, herdr_with_panes):
    machine.start("mw-cli", "run", "--", "sh", "-c", "echo group $$; sleep 60")
    (pane,) = wait_for(lambda: views.our_panes(herdr_with_panes))
    group = wait_for(lambda: re.search(r"group (\d+)", views.pane_text(herdr_with_panes, pane)))[1]
    assert os.getpgid(views.foreground(herdr_with_panes, pane)["pid"]) != os.getpgid(int(group)) == int(group)
    time.sleep(8)
    assert views.rows(herdr_with_panes) == [(pane["label"], "working", "running")]


def test_a_killed_run_is_lost_and_the_next_turn_says_so(machine, herdr_with_panes, newest, status):
    run = machine.start("mw-cli", "run", "--", "cat", stdin=-1)
    wait_for(lambda: [row[1] for row in views.rows(herdr_with_panes)] == ["working"])
    run.kill()  # And not reaped: a zombie's pid still exists.
    wait_for(lambda: [row[2] for row in views.rows(herdr_with_panes)] == ["lost"], seconds=5)
    follow_up = ["mw-cli", "run", f"--task={newest()['task_id']}", "--", "true"]
    assert_refused(machine.run(*follow_up), 75, "its command is still running")
    run.stdin.close()
    wait_for(lambda: machine.run(*follow_up).returncode == 0)
    assert [turn["outcome"]["kind"] for turn in status()["turns"]] == ["lost", "done"]


def test_records_are_private_and_in_mac_workers_layout(machine, herdr, agent):
    events = [codex_says(f"Put {SECRET} in {PATH}"), {"type": "turn.completed"}]
    machine.run("mw-cli", "run", f"--title=See {PATH}", "--", agent("codex", events), PROMPT, umask=0)
    folder_id = hashlib.sha256(bytes(machine.folder)).hexdigest()
    assert len(list(machine.own_root.glob(f"jobs/{folder_id}/{folder_id}/*/stdout.log"))) == 1
    for path in [machine.own_root, *machine.own_root.rglob("*")]:
        assert path.stat().st_mode & 0o777 == (0o700 if path.is_dir() else 0o600)
        if path.name == "private.json":
            assert SECRET not in path.read_text()
            assert PROMPT not in path.read_text()
        elif path.suffix == ".json":
            assert_private(json.loads(path.read_text()))


def test_it_writes_to_mw_root_but_never_to_mac_workers(machine):
    for root in (machine.home / "turns", machine.host_root):
        machine.run("mw-cli", "run", "--", "true", env={"MW_ROOT": str(root)})
    counts = [
        len(list(root.glob("tasks/*/*")))
        for root in (machine.home / "turns", machine.host_root, machine.own_root)
    ]
    assert counts == [1, 0, 1]


def age(machine, days):
    for path in machine.own_root.glob("tasks/*/*/status.json"):
        status = json.loads(path.read_text())
        path.write_text(
            json.dumps(status | {"updated_at_millis": status["updated_at_millis"] - days * 86400_000})
        )


@pytest.mark.parametrize(("days", "asks", "left"), [(29, False, 2), (31, False, 1), (31, True, 2)])
def test_tasks_idle_for_30_days_are_deleted_unless_they_wait(machine, herdr, agent, days, asks, left):
    machine.run("mw-cli", "run", "--", agent("codex", STORIES["codex"]) if asks else "true")
    age(machine, days)
    machine.run("mw-cli", "run", "--", "true")
    wait_for(lambda: not machine.processes())
    found = (machine.own_root.glob("tasks/*/*"), machine.own_root.glob("jobs/*/*/*"), views.rows(herdr))
    assert [len(list(each)) for each in found] == [left] * 3


def test_a_helpers_task_in_our_root_never_expires(machine):
    machine.run("mw-cli", "run", "--", "true")
    helpers = PoolTask(machine.own_root).end()
    age(machine, 31)
    machine.run(sys.executable, "-m", "mw_cli.closing.expiry")
    assert list(machine.own_root.glob("tasks/*/*")) == [helpers.folder]


def test_many_expired_tasks_go_after_the_turn_and_not_in_it(machine):
    store_tasks(machine.own_root, 300)
    age(machine, 31)
    count = f"ls {machine.own_root}/tasks/* | grep -c '^[0-9a-f]*$'"
    during = machine.run("mw-cli", "run", "--raw", "--", "sh", "-c", f"sleep 0.5; {count}").stdout
    assert int(during) > 300
    wait_for(lambda: len(list(machine.own_root.glob("tasks/*/*"))) == 1, seconds=60)
