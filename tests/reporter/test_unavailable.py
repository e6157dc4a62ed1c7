import fcntl
import os
import time

import pytest

from tests.support.machine import within
from tests.support.views import rows


def assert_unavailable(done, kind):
    assert (done.returncode, done.stdout) == (0, '{"state":"unavailable"}\n')
    assert done.stderr == f"herdr reporter: unavailable ({kind})\n"


def arguments(command, task):
    return [command, *{"start": task.ids, "terminal": task.ids, "close": [task.id]}.get(command, [])]


def test_no_herdr_a_crashed_one_and_a_path_too_long(machine, new_fake, task):
    assert_unavailable(machine.run("mw-reporter", "start", *task.ids), "absent")
    too_long = f"--socket={machine.home}/".ljust(119, "x")
    assert_unavailable(machine.run("mw-reporter", "start", *task.ids, too_long), "absent")
    new_fake().stop(crash=True)
    assert_unavailable(machine.run("mw-reporter", "start", *task.ids), "refused")


def test_herdr_core_is_another_protocol(machine, herdr, task):
    herdr.script(b'{"jsonrpc": "2.0", "id": null, "error": {"code": -32601, "message": "no such method"}}\n')
    assert_unavailable(machine.run("mw-reporter", "start", *task.ids), "protocol")


@pytest.mark.parametrize("damage", ["missing", "cut", "huge", "fifo"])
def test_a_record_that_cannot_be_read(machine, herdr, task, damage):
    status = task.folder / "status.json"
    text = status.read_text()
    status.unlink()
    if damage == "fifo":
        os.mkfifo(status)
    elif damage != "missing":
        status.write_text(text[:-9] if damage == "cut" else text + " " * (1 << 20))
    assert_unavailable(machine.run("mw-reporter", "start", *task.ids), "record")
    assert herdr.requests == []


def test_switched_off(herdr, report, task):
    assert report("start", *task.ids, env={"MW_HERDR_REPORT": "0"}) == {"state": "disabled"}
    assert herdr.requests == []


def test_it_reports_to_the_default_session_whatever_it_inherits(machine, new_fake, report, task):
    default, inherited = new_fake(machine.home / "xdg/herdr/herdr.sock"), new_fake(machine.home / "s")
    env = {"HERDR_SOCKET_PATH": inherited.socket_path, "XDG_CONFIG_HOME": f"{machine.home}/xdg"}
    report(
        "start", *task.ids, env=env | {"HOME": "/nonexistent", "MAC_WORKER_ACCOUNT_HOME": str(machine.home)}
    )
    assert (len(rows(default)), inherited.requests) == (1, [])


@pytest.mark.parametrize("command", ["start", "terminal", "close", "gc", "sync"])
@pytest.mark.parametrize("delay", ["slow answers", "the lock"])
@pytest.mark.sampled(5)
def test_the_budget_holds(machine, herdr, report, task, command, delay):
    report("start", *task.ids)
    task.end().close() if command == "gc" else task.end().begin()
    folder = os.open(machine.socket.parent, os.O_RDONLY)
    if delay == "the lock":
        fcntl.flock(folder, fcntl.LOCK_EX)
    else:
        herdr.script(lambda: time.sleep(2.5), times=None)
    # Two seconds over, since other tests compete for the processor while Python starts.
    with within((10 if command == "start" else 5) + 2):
        done = machine.run("mw-reporter", *arguments(command, task))
    os.close(folder)
    assert_unavailable(done, "timeout")
