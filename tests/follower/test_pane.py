"""The follower as a pane's process. Most keys run a stand-in for `mw-cli`, which notes its calls."""

import json
import os
import re
import shlex
import shutil
import signal
import termios
import time
from pathlib import Path

import psutil
import pytest

from mw_follow_turn.activity import Activity
from mw_follow_turn.pane.footer import footer_line, question_line
from mw_follow_turn.transcript import Look, Transcript
from mw_follow_turn.transcript.columns import columns
from mw_records import TakenBack, Work, WorkState, find_tasks, job_folder, read_task
from tests.support import views
from tests.support.machine import SCRIPTS, needs, wait_for
from tests.support.own_tasks import OwnTask
from tests.support.records import PoolTask
from tests.support.streams import codex_ran, codex_says, item, lines
from tests.support.terminals import Pty, Tmux

PANE = {"MW_HERDR_PANE": "1"}
CLOSED = {"type": "turn.completed"}
ENDED_KEYS = "r reply  a attach  x close  o full log"


def asks(*options):
    question = {"text": "Which?", "options": options}
    return codex_says(json.dumps({"status": "needs_input", "summary": "A choice.", "questions": [question]}))


def run_turn(machine, *events, options=()):
    machine.run(
        "mw-cli", "run", "--agent=codex", *options, "--", "cat", stdin=lines(*events, CLOSED).decode()
    )
    (place,) = find_tasks(str(machine.own_root))[0]
    return read_task(place)


def ids_of(task):
    return task.ids if isinstance(task, PoolTask) else task.ids(task.turns[-1])


def pane(machine, task, program="mw-follow-turn", **size):
    return Tmux(machine, f"cd /; MW_HERDR_PANE=1 exec {shlex.join([str(program), *ids_of(task)])}", **size)


def follower_beside(machine, script):
    """A follower whose `mw-cli` adds its arguments to `~/calls`, and then runs `script`."""
    machine.write("calls", "")
    machine.program("mw-cli", f'echo "$@" >> ~/calls\n{script}')
    return shutil.copy(SCRIPTS / "mw-follow-turn", machine.home / "bin")


def calls(machine):
    return (machine.home / "calls").read_text().splitlines()


@pytest.fixture
def task(machine):
    return run_turn(machine, asks("UTC", "local"), options=["--title=Dates"])


def test_it_shows_every_turn_with_its_reply_and_its_own_summary(machine):
    first = run_turn(machine, codex_says("First."), options=["--title=Dates"])
    task = run_turn(machine, asks("/srv/a/x.csv", "/srv/b/x.csv"), options=[f"--task={first.place.task_id}"])
    with open(f"{job_folder(task.place.root, ids_of(task))}/reply.txt", "w") as reply:
        reply.write("Go \x1b[2Jon")
    with pane(machine, task, columns=60) as screen:
        screen.shows(ENDED_KEYS)
        *text, footer = [line.rstrip("─ ") for line in screen.lines() if line]
    assert text == [
        "Dates  turn 2 · codex",
        *("── turn 1", "• First.", "turn 1: done — First."),
        *("── turn 2", "> Go on", "• A choice.", "? Which?", "  1. /srv/a/x.csv", "  2. /srv/b/x.csv"),
        "turn 2: needs_input — Which?",
    ]
    assert re.fullmatch(rf"took \d+s │ {ENDED_KEYS}", footer)


def test_the_footer_stays_last_and_says_what_runs_and_for_how_long(machine):
    task = PoolTask(machine.host_root).log(lines(item("command_execution", "started", command="make test")))
    with pane(machine, task, columns=60) as screen:
        wait_for(lambda: re.fullmatch(r"\d+s · \d+s: \$ make test │ o full log", screen.lines()[-1]))
        task.log(lines(codex_ran("make test", "ok")))
        wait_for(lambda: "thinking" in screen.lines()[-1])
        task.end()
        screen.shows("took")
        assert screen.lines()[2:-1] == ["$ make test", "  │ ok", "  └ exit 0", "", "turn 1: done", ""]


def test_a_long_silence_is_counted_from_the_log_and_not_from_the_panes_start(machine):
    task = PoolTask(machine.host_root).log(lines(codex_says("hi")))
    task.turn["started_at_millis"] -= 3_600_000
    os.utime(task.save().job / "stdout.log", (time.time() - 360,) * 2)
    with pane(machine, task) as screen:
        screen.shows("1h 0m · quiet for 6m")


def test_after_a_resize_the_scrollback_holds_one_copy_at_the_new_width(machine):
    task = PoolTask(machine.host_root).log(lines(*[codex_says("word " * 12)] * 20))
    with pane(machine, task, columns=100, lines=10) as screen:
        screen.shows("o full log")
        screen.resize(33)
        wait_for(lambda: screen.lines().count("• word word word word word word") == 20)
        text = "\n".join(screen.lines())
    assert (text.count("word"), text.count("Fix the parser"), text.count("│")) == (240, 1, 1)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, "--exit"])
def test_the_terminal_is_left_as_it_was_found(machine, ending):
    task = PoolTask(machine.host_root)
    follower = Pty(machine, "mw-follow-turn", *task.ids, "--exit", env=PANE)
    wait_for(lambda: "full log" in follower.read())
    # With either of the first two, a long line or Ctrl-O would stop the transcript on macOS.
    assert not follower.settings()[3] & (termios.ICANON | termios.IEXTEN | termios.ECHO | termios.ISIG)
    follower.type("\x0f\x19\x13\x03" + "long " * 150)
    task.log("goes on\n")
    wait_for(lambda: "goes on" in follower.read())
    task.end() if ending == "--exit" else follower.process.send_signal(ending)
    assert follower.read_to_end().endswith("\x1b[?25h\x1b[?2004l")
    assert (follower.process.returncode, follower.settings()) == (0, follower.settings_at_first)


def test_r_runs_reply_in_the_tasks_folder_with_the_keys_typed_meanwhile(machine, task):
    script = (
        "sleep 0.3; { dd bs=1 count=4; echo; pwd -P; ps -o pgid= -p $$ -p $PPID | uniq | wc -l; } >> ~/calls"
    )
    with pane(machine, task, follower_beside(machine, script)) as screen:
        screen.shows(ENDED_KEYS)
        screen.press("rUTC!")
        wait_for(lambda: len(calls(machine)) == 4)
    assert [line.strip() for line in calls(machine)] == [
        f"reply {task.place.task_id}",
        "UTC!",
        str(machine.folder),
        "1",
    ]


def test_a_refusal_stays_in_the_pane_and_what_was_typed_for_the_command_does_nothing(machine, task):
    with pane(machine, task, follower_beside(machine, "echo 'mw-cli: it is busy' >&2; exit 75")) as screen:
        screen.shows(ENDED_KEYS)
        screen.press("rrr")
        screen.shows("! mw-cli: it is busy")
        screen.resize(16)
        screen.shows("! mw-cli: it is\n  busy")
    assert len(calls(machine)) == 1


def test_attach_gets_the_terminal_as_it_was_and_the_pane_recovers_from_its_crash(machine, task):
    script = r"printf '\033[?1049hagent>'; read line; echo $line >> ~/calls; stty raw; kill -INT 0"
    with pane(machine, task, follower_beside(machine, script)) as screen:
        screen.shows(ENDED_KEYS)
        before = screen.lines()
        screen.press("a")
        screen.shows("agent>")
        screen.press("hello", "Enter")
        screen.shows(ENDED_KEYS)
        assert screen.lines()[: len(before) - 1] == before[:-1]
    assert calls(machine) == [f"attach {task.place.task_id}", "hello"]


def test_a_refusal_to_attach_is_not_drawn_over(machine, task):
    with pane(machine, task, follower_beside(machine, "echo 'no session' >&2; exit 1")) as screen:
        screen.shows(ENDED_KEYS)
        screen.press("a")
        wait_for(lambda: screen.lines()[-3] == "no session" and ENDED_KEYS in screen.lines()[-1])


@pytest.mark.parametrize(("key", "command"), [("c", "cancel"), ("x", "close")])
def test_cancel_and_close_ask_first_and_outlive_the_pane(machine, task, key, command):
    script = "kill -HUP -$PPID; sleep 0.2; echo finished >> ~/calls"
    with pane(machine, task, follower_beside(machine, script)) as screen:
        screen.shows(ENDED_KEYS)
        screen.press(key)
        screen.shows("Press y for yes")
        assert calls(machine) == []
        screen.press("y")
        wait_for(lambda: calls(machine) == [f"{command} {task.place.task_id}", "finished"])


def test_a_paste_answers_no_question_and_is_handed_to_reply(machine, task):
    script = "tr '\\r' , </dev/fd/$MW_HERDR_PASTE_FD >> ~/calls"
    with pane(machine, task, follower_beside(machine, script)) as screen:
        screen.shows(ENDED_KEYS)
        screen.press("x")
        screen.shows("Press y for yes")
        screen.paste("y\nr\na\nc\ny\n")
        wait_for(lambda: calls(machine) == [f"reply {task.place.task_id}", "y,r,a,c,y,"])


def held_task(machine, **more):
    work = Work(state=WorkState.UNMERGED, files=1, tree="abc", **{"taken_back": TakenBack.UNDONE} | more)
    return read_task(OwnTask(machine.own_root, folder=str(machine.folder)).end(work=work).place)


@pytest.mark.parametrize(
    ("more", "question", "ending"),
    [
        ({}, "! held: its merge was undone\n\nMerge this work anyway?", " --force abc"),
        ({"taken_back": None}, "Merge this work?", ""),
        ({"taken_back": None, "refusal": "a.py"}, "Merge this work?", ""),
    ],
)
def test_m_forces_only_held_work_and_only_as_it_was_shown(machine, more, question, ending):
    task = held_task(machine, **more)
    with pane(machine, task, follower_beside(machine, "echo $MW_HERDR_SHOWN_TREE >> ~/calls")) as screen:
        screen.shows("m merge")
        screen.press("m")
        screen.shows(question)
        screen.press("y")
        wait_for(lambda: len(calls(machine)) == 2)
    assert " ".join(calls(machine)).strip() == f"merge {task.place.task_id}{ending}"


@pytest.mark.parametrize(
    ("change", "ending"), [(('"abc"', '"new"'), " --force abc"), (("undone", "reset"), "")]
)
def test_a_yes_covers_neither_work_nor_holds_that_came_after_the_question(machine, change, ending):
    task = held_task(machine)
    with pane(machine, task, follower_beside(machine, "echo $MW_HERDR_SHOWN_TREE >> ~/calls")) as screen:
        screen.shows("m merge")
        screen.press("m")
        screen.shows("anyway?")
        status = Path(task.place.folder, "status.json")
        status.write_text(status.read_text().replace(*change))
        assert read_task(task.place).work != task.work
        screen.press("y")
        wait_for(lambda: len(calls(machine)) == 2)
    assert " ".join(calls(machine)).strip() == f"merge {task.place.task_id}{ending}"


@pytest.mark.parametrize(("was_zoomed", "modes"), [(False, ["on", "off"]), (True, ["on"])])
def test_a_pager_undoes_only_its_own_zoom_even_if_it_fails(machine, herdr, task, was_zoomed, modes):
    pane_id = views.split(herdr, {"pane_id": "w1:p1"})["pane_id"]
    herdr.call("pane.zoom", {"pane_id": pane_id, "mode": "on" if was_zoomed else "off"})
    herdr.requests.clear()
    env = PANE | {"HERDR_PANE_ID": pane_id, "HERDR_SOCKET_PATH": herdr.socket_path, "PAGER": "false"}
    follower = Pty(machine, "mw-follow-turn", *ids_of(task), env=env)
    wait_for(lambda: "full log" in follower.read())
    follower.type("o")
    wait_for(lambda: "The pager, false, ended with status 1." in follower.read())
    assert [params["mode"] for params in views.sent(herdr, "pane.zoom")] == modes


def test_no_sentence_runs_anything(machine, task):
    with pane(machine, task, follower_beside(machine, "")) as screen:
        screen.shows(ENDED_KEYS)
        sentence = ("add a retry to x", "Enter", "cy", "Enter")
        # The notice is brief, so on a busy machine we may look too late and have to type again.
        wait_for(lambda: screen.press(*sentence) or "Typing is ignored" in screen.screen())
        screen.shows(ENDED_KEYS)
        screen.press("y")
        time.sleep(0.8)
        assert ENDED_KEYS in screen.screen()
    assert calls(machine) == []


def test_with_the_real_reply_a_sentence_that_starts_with_r_is_kept_but_not_sent(machine):
    stream = machine.write(
        "stream", lines({"type": "thread.started", "thread_id": "s1"}, asks("UTC"), CLOSED)
    )
    machine.program("codex", f"cat >> ~/heard; cat {stream}")
    machine.run("mw-cli", "start", "codex", "Begin.", "--name=dates")
    machine.run("mw-cli", "wait", "dates")
    (place,) = find_tasks(str(machine.own_root))[0]
    with pane(machine, read_task(place)) as screen:
        screen.shows(ENDED_KEYS)
        screen.press("run the tests", "Enter")
        screen.shows("Enter again")
        assert "> un the tests" in screen.screen()
        screen.press("Escape")
        screen.shows(ENDED_KEYS)
        assert len(read_task(place).turns) == 1
        screen.press("r1")
        screen.shows("> UTC")
        time.sleep(0.6)
        screen.press("Enter")
        wait_for(lambda: (machine.home / "heard").read_text() == "Begin.UTC")
    machine.run("mw-cli", "wait", "dates")


def test_o_pages_the_whole_log_and_comes_back(machine):
    needs("less")
    task = run_turn(machine, codex_says("**Bold.**"), codex_ran("seq", "".join(f"{n}\n" for n in range(20))))
    with pane(machine, task) as screen:
        screen.shows("16 more lines")
        screen.press("o")
        screen.shows("• Bold.\n\n$ seq\n  │ 0\n  │ 1\n")
        screen.press("q")
        screen.shows(ENDED_KEYS)


def test_a_pools_pane_names_the_worker_command_and_runs_nothing(machine):
    task = PoolTask(machine.host_root).end("needs_input", questions=[{"text": "Zone?", "options": ["UTC"]}])
    with pane(machine, task, follower_beside(machine, ""), columns=120) as screen:
        screen.shows(f"│ o full log  worker task say {task.id} --message")
        assert "? Zone?\n  1. UTC\n" in screen.screen()
        screen.press("x")
        screen.shows(f"On your laptop, type: worker task close {task.id}")
    assert calls(machine) == []


def test_a_long_task_starts_with_what_was_left_out_and_keeps_every_ending(machine):
    task = PoolTask(machine.host_root)
    for number in range(1, 33):
        if number >= 31:
            task.log(lines(codex_ran("make", "line\n" * 2000)) * 400)
        task.log(lines(codex_says(f"Last words of {number}."))).end()
        task = task.begin() if number < 32 else task
    text = Pty(machine, "mw-follow-turn", *task.ids, "--exit", env=PANE | {"NO_COLOR": "1"}).read_to_end()
    assert re.findall(r"Last words of (\d+)\.\n\nturn \1: done", text) == [str(n) for n in range(2, 33)]
    assert "Left out: 1 earlier turn. Press o" in text
    assert len(re.findall(r"Left out: the first [\d.]+ MiB of this turn's output. Press o", text)) == 2
    assert "unknown event" not in text


def test_a_huge_line_is_left_out_whole_and_not_shown_as_json(machine):
    task = (
        PoolTask(machine.host_root).log(lines(codex_ran("make", "x" * 9_000_000), codex_says("After."))).end()
    )
    text = Pty(machine, "mw-follow-turn", *task.ids, "--exit", env=PANE | {"NO_COLOR": "1"}).read_to_end()
    assert "everything.\n\n• After.\n" in text


def test_a_finished_pane_never_wakes(machine):
    follower = Pty(machine, "mw-follow-turn", *PoolTask(machine.host_root).end().ids, env=PANE)
    wait_for(lambda: "full log" in follower.read())
    process = psutil.Process(follower.process.pid)
    wait_for(lambda: process.status() == psutil.STATUS_SLEEPING)
    time.sleep(0.2)
    before = process.num_ctx_switches()
    time.sleep(1.2)
    assert process.num_ctx_switches() == before


def test_a_finished_pane_still_answers_keys_redraws_and_restores_the_terminal(machine):
    task = PoolTask(machine.host_root).log(lines(codex_says("**茶** " + "word " * 20))).end()
    follower = Pty(machine, "mw-follow-turn", *task.ids, env=PANE)
    wait_for(lambda: "full log" in follower.read())
    process = psutil.Process(follower.process.pid)
    follower.type("x")
    wait_for(lambda: "worker task close" in follower.read())
    assert follower.read().count("茶") == 1
    follower.resize(30)
    process.send_signal(signal.SIGWINCH)
    wait_for(
        lambda: re.search(
            "茶.*On your", follower.read().partition("\x1b[2J")[2].replace("\n  ", " "), re.DOTALL
        )
    )
    process.terminate()
    follower.read_to_end()
    assert (follower.process.returncode, follower.settings()) == (0, follower.settings_at_first)


def test_the_activity_is_in_our_own_words():
    activity = Activity()
    transcript = Transcript("codex", Look(), on_events=activity.observe)
    steps = [{"text": "secret", "completed": done} for done in (True, False)]
    for event, words in [
        ({"type": "thread.started", "thread_id": "t"}, "running"),
        (item("reasoning", text="secret"), "thinking"),
        (item("command_execution", "started", command="secret"), "running a command"),
        (codex_ran("secret", ""), "thinking"),
        (item("file_change", changes=[{"path": "secret", "kind": "update"}]), "editing"),
        (item("mcp_tool_call", "started", server="secret", tool="secret"), "using a tool"),
        (item("todo_list", items=steps), "plan 1/2"),
        ({"type": "error", "message": "Reconnecting... secret"}, "retrying"),
        (codex_says("secret"), "plan 1/2"),
    ]:
        transcript.stdout(lines(event))
        assert activity.words == words


def test_the_keys_keep_their_names_in_a_pane_of_a_grid():
    assert (
        footer_line("took 4m 12s", list("raxo"), Look(width=46))
        == "took 4m 12s │ r reply a attach x close o log"
    )


def test_the_footer_never_wraps():
    for width in range(3, 130):
        look = Look(colour=True, width=width)
        footer = footer_line("4m 2s · 9s: $ 茶" * 9, list("raxo"), look, extra="worker task say")
        assert columns(footer) < width
        assert columns(question_line("x", look)) < width
