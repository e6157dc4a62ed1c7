import base64
import json
import re
import shutil
import signal
import sys

import pytest

from mw_follow_turn.follow import whole_task
from mw_follow_turn.transcript import Look
from mw_records import TaskPlace, read_task
from tests.support.machine import assert_refused, memory_cap, wait_for
from tests.support.privacy import PATH, SECRET
from tests.support.records import PoolTask
from tests.support.streams import codex_ran, codex_says, lines
from tests.support.terminals import Pty

TEXTS = {"summary": "Summed up.", "questions": [{"text": "Zone?", "options": ["UTC"]}, "More?"]}


@pytest.fixture
def task(machine):
    return PoolTask(machine.host_root)


def follow(machine, ids, **options):
    done = machine.run("mw-follow-turn", *ids, "--exit", **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    ("kind", "record", "line"),
    [
        ("done", TEXTS, "done — Summed up."),
        ("done", {}, "done"),
        ("needs_input", TEXTS, "needs_input — Zone?"),
        ("needs_input", {"summary": "Summed up."}, "needs_input — Summed up."),
        ("blocked", TEXTS, "blocked — Summed up."),
        ("blocked", {"questions": ["Zone?"]}, "blocked — Zone?"),
        ("failed", TEXTS | {"reason": "agent exited 1"}, "failed — agent exited 1"),
        ("failed", {"reason": "push", "turn": {"terminal": "succeeded"}}, "failed — push"),
        *((kind, TEXTS, kind) for kind in ("unknown", "cancelled", "timed_out", "lost")),
        ("a_future_kind", TEXTS, "unknown"),
        ("timed_out", {"turn": {"outcome": None}}, "timed_out"),
        ("done", {"turn": {"outcome": None}}, "unknown"),
    ],
)
def test_the_outcome_line(machine, task, kind, record, line):
    assert follow(machine, task.end(kind, **record).ids) == f"turn 1: {line}\n"


def test_an_earlier_turn_does_not_take_a_later_ones_summary(machine, task):
    first = task.end(summary="First.").ids
    task.begin().end(summary="Second.")
    assert follow(machine, first) == "turn 1: done\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_it_follows_both_logs_then_stays_until_a_signal(machine, task, number):
    follower = Pty(machine, "mw-follow-turn", *task.ids, env={"NO_COLOR": "1"})
    task.log(lines(codex_says("first")))
    wait_for(lambda: "• first" in follower.read())
    task.log("a warning\n", "stderr.log").log(lines(codex_says("last"))[:-1]).end(summary="Fine.")
    wait_for(lambda: "a warning\n\n• last\n\nturn 1: done — Fine.\n" in follower.read())
    assert follower.process.poll() is None
    follower.process.send_signal(number)
    assert follower.process.wait(5) == 0


def test_the_title_and_the_state_are_announced_on_a_terminal(machine):
    task = PoolTask(machine.host_root, title="Fix\x07\x1b]52;c;x\x07 it")
    follower = Pty(machine, "mw-follow-turn", *task.ids, "--exit")
    wait_for(lambda: "state=working" in follower.read())
    task.end("needs_input", **TEXTS)
    output = follower.read_to_end()
    assert output.startswith(f"\x1b]0;task {task.id12} · Fix it\x07\x1b]7501;state=working:app=codex:msg=")
    assert output.endswith(
        f"\x1b]7501;state=blocked:app=codex:msg={base64.b64encode(b'Zone?').decode()}\x1b\\"
    )
    assert "]52" not in output


@pytest.mark.parametrize("reporters_pane", [True, False])
def test_only_a_pane_of_our_own_is_drawn_again_at_a_new_width(machine, task, reporters_pane):
    task.log(lines(codex_says("word " * 12))).end()
    env = {"NO_COLOR": "1", **({"MW_HERDR_PANE": "1"} if reporters_pane else {})}
    follower = Pty(machine, "mw-follow-turn", *task.ids, env=env)
    wait_for(lambda: "turn 1: done" in follower.read())
    follower.resize(32)
    follower.process.send_signal(signal.SIGWINCH)
    if reporters_pane:
        wait_for(lambda: "• word word word word word word\n" in follower.read().partition("\x1b[2J")[2])
    follower.process.terminate()
    assert ("\x1b[2J" in follower.read_to_end()) == reporters_pane


def test_past_the_cap_it_says_so_and_renders_the_tail(machine, task):
    task.log(lines(codex_says("kept")) + b'{"type": "item.comp')
    task.log(b'of a line"}}\n' + lines(codex_says("the end")), "tail.log").end(turn={"log_truncated": True})
    kept, notice, end, _ = follow(machine, task.ids).split("\n\n")
    assert (kept, end) == ("• kept", "• the end")
    assert notice.startswith("! The log was cut after")


def test_a_tail_that_reaches_back_into_the_log_repeats_nothing(machine, task):
    whole = lines(*(codex_says(f"message {number}.") for number in range(2000)))
    task.log(whole[:-5000]).log(whole[-65536:], "tail.log").end(turn={"log_truncated": True})
    shown = [line for line in follow(machine, task.ids).splitlines() if line.startswith("•")]
    assert shown == [f"• message {number}." for number in range(2000)]


def test_memory_does_not_grow_with_the_log(machine, task):
    for _ in range(100):
        task.log(lines(codex_ran("make", "line\n" * 2000)) * 80)
    assert follow(machine, task.end().ids, preexec_fn=memory_cap(64)).count("$ make") == 8000


def test_a_job_that_is_no_turn_exits_70(machine, task):
    project, worktree, job = task.ids
    for ids in [(project, worktree, "c" * 32), (project, "c" * 64, job)]:
        assert_refused(machine.run("mw-follow-turn", *ids, may_crash=True), 70, "not a turn")


def test_it_opens_nothing_for_writing_and_never_the_prompt(machine, task):
    task.log(lines(codex_says("hi"))).end(turn={"log_truncated": True})
    audited = (
        "import json, os, sys; opened = []\n"
        "sys.addaudithook(lambda event, a: event == 'open' and "
        "opened.append((str(a[0]), a[2] & os.O_ACCMODE)))\n"
        "from mw_follow_turn.__main__ import main; main(); print(json.dumps(opened), file=sys.stderr)"
    )
    opened = json.loads(machine.run(sys.executable, "-B", "-c", audited, *task.ids, "--exit").stderr)
    assert {mode for _, mode in opened} == {0}
    names = {path.rpartition("/")[2] for path, _ in opened if str(machine.home) in path}
    assert names == {"meta.json", "status.json", "stdout.log", "tail.log"}


def test_a_killed_supervisor_makes_the_turn_lost(machine):
    supervisor = machine.start("sleep", "60")
    task = PoolTask(machine.host_root, supervisor=supervisor.pid).log(lines(codex_says("hi")))
    follower = machine.start("mw-follow-turn", *task.ids, "--exit")
    assert follower.stdout.readline().decode() == "• hi\n"
    supervisor.kill()
    supervisor.wait()
    assert follower.communicate(timeout=5)[0] == b"\nturn 1: lost\n"
    assert follow(machine, task.end(summary="After all.").ids).endswith("turn 1: done — After all.\n")


def test_it_says_when_the_records_are_removed(machine, task):
    follower = machine.start("mw-follow-turn", *task.log("hi\n").ids, "--exit")
    follower.stdout.readline()
    shutil.rmtree(task.folder)
    assert b"records were removed" in follower.communicate(timeout=5)[0]


def test_the_title_and_the_status_are_scrubbed(machine):
    task = PoolTask(machine.host_root, title=f"Fix {PATH} with {SECRET}")
    follower = Pty(machine, "mw-follow-turn", *task.ids, "--exit")
    wait_for(lambda: "state=working" in follower.read())
    task.end(summary=f"Wrote **{PATH}/x** for /api/users")
    output = follower.read_to_end()
    assert re.findall(r"\x1b\]0;(.*?)\x07", output) == [f"task {task.id12} · Fix [path] with [token]"]
    first, last = (base64.b64decode(message).decode() for message in re.findall(r"msg=(.*?)\x1b", output))
    assert first == "Fix [path] with [token]"
    assert re.fullmatch(r"Wrote \*\*\[path\]\** for /api/users", last)


def test_a_log_that_cannot_be_read_is_said(machine, task):
    (task.job / "stdout.log").symlink_to("stdout.log")  # Unlike a file's mode, a loop stops root too.
    notice, *rest = follow(machine, task.end().ids).split("\n\n")
    assert notice.startswith("! stdout.log cannot be read: ")
    assert rest == ["turn 1: done\n"]


def test_a_job_folder_that_has_gone_is_said(machine, task):
    shutil.rmtree(task.end().job)
    assert follow(machine, task.ids) == "! This turn's logs are missing.\n\nturn 1: done\n"


def test_an_error_shows_though_the_agent_hangs_after_it(machine, task):
    task.log(lines({"type": "turn.failed", "error": {"message": "No credit"}}))
    follower = Pty(machine, "mw-follow-turn", *task.ids, env={"NO_COLOR": "1"})
    wait_for(lambda: "✗ error: No credit" in follower.read())


def test_the_whole_task_has_a_heading_for_each_turn(machine, task):
    task.log(lines(codex_says("one"))).end().begin().log(lines(codex_says("two")))
    text = "".join(whole_task(read_task(TaskPlace(str(task.root), task.ids[0], task.id)), Look()))
    assert re.sub("──+", "-", text) == "- turn 1 -\n\n• one\n\nturn 1: done\n\n- turn 2 -\n\n• two\n"
