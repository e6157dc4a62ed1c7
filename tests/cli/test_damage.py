"""Records that are damaged, cut short or huge, and commands that are killed half way."""

import json
import os
import signal
import sys

import pytest

from mw_cli.demo.scripts import Claude
from mw_records import find_tasks, read_task
from tests.support import views
from tests.support.machine import assert_refused, is_alive, memory_cap, wait_for
from tests.support.own_tasks import OwnTask, store_tasks
from tests.support.streams import lines


def patched(code, *words):
    """The command line of an `mw-cli` in which `code` has run first."""
    return [sys.executable, "-c", f"{code}\nfrom mw_cli.__main__ import script; script()", *words]


def stored(machine, name):
    return next(machine.own_root.glob(f"tasks/*/*/{name}"))


def leftovers(machine):
    return list(machine.own_root.glob("*/*"))


def settled(cli, prompt, *more, **options):
    id12 = cli.start(prompt, *more, **options)
    wait_for(lambda: not cli.machine.processes())
    return id12


def test_a_private_file_that_is_cut_is_named_and_never_overwritten(cli, machine):
    settled(cli, "ask")
    path = stored(machine, "private.json")
    path.write_text(cut := path.read_text()[:80])
    assert_refused(cli("reply", "t", "more"), 65, "private.json is damaged")
    assert cli("run", "--task=t", "--", "claude", "-p", stdin="hi").returncode == 0
    assert (path.read_text(), len(cli.status()["turns"])) == (cut, 2)


@pytest.mark.parametrize("damage", ["cut", "missing"])
def test_a_task_without_its_meta_is_closed_and_its_name_freed(cli, machine, damage):
    settled(cli, "hi")
    meta = stored(machine, "meta.json")
    meta.write_text("{") if damage == "cut" else meta.unlink()
    assert_refused(cli("status", "t"), 65, "mw-cli close")
    assert (cli("close", "t").returncode, leftovers(machine)) == (0, [])


def test_a_running_task_whose_status_is_cut_is_cancelled_and_then_closed(cli, machine):
    cli.start("hold")
    cli.supervisor()
    stored(machine, "status.json").write_text("{")
    assert_refused(cli("close", "t"), 65, "mw-cli cancel")
    assert cli("cancel", "t").returncode == 0
    assert not is_alive(cli.calls()[0]["pid"])
    assert (cli("close", "t").returncode, leftovers(machine)) == (0, [])


@pytest.mark.parametrize("step", ["shutil.rmtree", "subprocess.Popen"])
@pytest.mark.parametrize("finisher", [["close", "--done"], ["run", "--", "true"]])
def test_a_close_that_is_killed_is_finished_by_the_next_or_by_expiry(cli, machine, herdr, step, finisher):
    id12 = settled(cli, "hi")
    die = f"import os, shutil, subprocess; {step} = lambda *_, **__: os.kill(os.getpid(), 9)"
    assert machine.run(*patched(die, "close", "t")).returncode == -9
    assert list(machine.own_root.rglob("private.json"))
    cli(*finisher)
    wait_for(lambda: not machine.processes())
    assert not [row for row in views.rows(herdr) if id12 in row[0]]
    assert len(list(machine.own_root.rglob("meta.json"))) == (2 if finisher[0] == "run" else 0)


def test_a_start_or_a_reply_on_a_full_disk_leaves_nothing(cli, machine):
    full = "import os\ndef full(*_): raise OSError(28, 'full')\nos.fsync = full"
    assert_refused(machine.run(*patched(full, "start", "claude", "hi", "--name=t")), 73, "No space left")
    assert leftovers(machine) == []
    settled(cli, "ask")
    before = set(machine.own_root.rglob("*"))
    assert_refused(machine.run(*patched(full, "reply", "t", "more")), 73, "No space left")
    assert set(machine.own_root.rglob("*")) == before


def test_close_goes_on_when_its_reader_has_gone_and_wants_four_digits(cli, machine):
    store_tasks(machine.own_root, 1)
    task_id = find_tasks(str(machine.own_root))[0][0].task_id
    assert_refused(cli("close", task_id[:3]), 64, "4 digits")
    store_tasks(machine.own_root, 5)
    closing = machine.start("mw-cli", "close", "--done")
    closing.stdout.close()
    assert (closing.wait(20), leftovers(machine)) == (0, [])


def test_a_task_of_thousands_of_turns_drops_its_oldest_and_keeps_room_for_its_outcome(cli, machine):
    task = OwnTask(machine.own_root, name="t").end()
    path = stored(machine, "status.json")
    status = json.loads(path.read_text())
    (first,) = status["turns"]
    status["turns"] += [first | {"turn_number": n, "turn_id": f"{n:032x}"} for n in range(2, 4300)]
    path.write_text(json.dumps(status, separators=(",", ":")))
    cli("run", "--task=t", "--", "sh", "-c", f"sleep 0.5; wc -c <'{task.place.folder}/.outcome' >room")
    turns = read_task(task.place).turns
    assert (turns[-1].number, turns[-1].state) == (4300, "done")
    assert 1 < turns[0].number < 2000
    assert int((machine.folder / "room").read_text()) > path.stat().st_size
    assert not list(machine.own_root.glob(f"jobs/*/*/{first['turn_id']}"))


def test_a_lost_turn_whose_agent_lives_is_said_to_be_so_and_no_selection_closes_it(cli):
    cli.start("hold")
    os.kill(cli.supervisor(), signal.SIGKILL)
    for words in (["wait", "t"], ["list"], ["status", "t"], ["close", "--finished"]):
        assert "still running; run: mw-cli cancel t" in cli(*words).stderr
    assert cli.status()["state"] == "lost"


def test_a_supervisor_that_is_killed_still_gives_a_row_and_one_ping_without_a_pane(cli, herdr):
    cli.start("hold")
    os.kill(cli.supervisor(), signal.SIGKILL)
    wait_for(lambda: [row[2] for row in views.rows(herdr)] == ["lost"])
    assert [ping["title"] for ping in wait_for(lambda: herdr.notifications)] == ["t: lost"]


def test_so_does_one_that_is_killed_between_recording_the_end_and_reporting_it(machine, herdr):
    die = "import os, mw_cli.running.side_channel as s; s.SideChannel.report_end = lambda *_: os._exit(9)"
    machine.run(*patched(die, "run", "--detach", "--name=t", "--", "sleep", "0.5"))
    wait_for(lambda: [row[2] for row in views.rows(herdr)] == ["done"])
    assert [ping["title"] for ping in wait_for(lambda: herdr.notifications)] == ["t: done"]


def test_a_turn_and_its_cancelling_survive_a_system_error_from_psutil(cli, machine):
    fault = "from psutil import Process as P\ndef no(*_): raise SystemError\nP.environ = P.cmdline = no"
    machine.run(*patched(fault, "start", "claude", "hold", "--name=t"))
    cli.supervisor()
    assert (cli("cancel", "t").stdout, cli.status()["state"]) == ("cancelled task t\n", "cancelled")


def test_an_agent_that_gives_its_result_and_stays_is_ended_but_a_script_is_not(machine, agent):
    hasty = "import mw_cli.supervisor.child as child; child.LINGER_SECONDS = 0.5"
    events = lines(*(event for event, _ in json.loads(Claude().finish("Fixed.").encode())[0]))
    done = machine.run(*patched(hasty, "run", "--", agent("claude", events, then="sleep 600")))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "turn 1: done — Fixed.")
    assert "was ended after" in done.stdout
    script = f"{agent('claude', events)}; sleep 1.5; echo deployed"
    assert "deployed" in machine.run(*patched(hasty, "run", "--", "sh", "-c", script)).stdout


def test_result_says_when_its_log_is_cut_and_refuses_when_it_is_gone(cli, machine):
    settled(cli, "hi")
    log = cli.job().with_name("stdout.log")
    assert "partial" not in machine.json("mw-cli", "result", "t", "--json")
    log.write_bytes(log.read_bytes()[:-50])
    assert machine.json("mw-cli", "result", "t", "--json")["partial"] is True
    log.unlink()
    assert_refused(cli("result", "t", "--json"), 65, "missing")


def test_result_needs_no_memory_for_a_huge_output(cli, machine):
    cli("run", "--name=t", "--", "echo", "é")
    with cli.job().with_name("stdout.log").open("ab") as log:
        log.write('é"\n'.encode() * 20_000_000)
    done = cli("result", "t", "--json", text=False, preexec_fn=memory_cap(70))
    assert json.loads(done.stdout)["message"] == "é\n" + 'é"\n' * 20_000_000


@pytest.mark.parametrize("line", ["#!/no/such/node", "#!/usr/bin/env no-such-node"])
def test_a_missing_interpreter_is_named_and_takes_no_name(cli, machine, line):
    machine.write("bin/claude", f"{line}\n")
    assert_refused(cli("start", "claude", "hi", "--name=t"), 127, "node, which was not found")
    assert cli("list").stdout.startswith("No tasks yet")


def test_close_withdraws_a_ping_that_still_waits(cli, machine, new_fake):
    herdr = new_fake(toast_seconds=60)
    for name in ("first", "second"):
        cli("run", f"--name={name}", "--", "true")
    assert machine.processes()
    cli("close", "second")
    wait_for(lambda: not machine.processes())
    assert [ping["title"] for ping in herdr.notifications] == ["first: done"]
