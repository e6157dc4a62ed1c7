"""A command that times out leaves its work to a process that waits for herdr."""

import contextlib
import os
import signal
import threading

import psutil

from mw_herdr_client.testing import FakeHerdr
from tests.support.machine import wait_for, within
from tests.support.views import rows, tabs


@contextlib.contextmanager
def stalled(server):
    if isinstance(server, FakeHerdr):
        answers = threading.Event()
        server.script(answers.wait, times=None)
        resume = answers.set
    else:
        os.kill(server.pid, signal.SIGSTOP)

        def resume():
            os.kill(server.pid, signal.SIGCONT)

    try:
        yield
    finally:
        resume()


def waiting_processes(server):
    commands = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
    return [argv for argv in commands if "mw_reporter.catch_up" in argv and server.socket_path in argv]


def time_out(machine, *commands):
    """Reading each one's output to its end shows that nothing else holds their descriptors."""
    with within(10):
        for process in [machine.start("mw-reporter", *command) for command in commands]:
            assert process.communicate() == (
                b'{"state":"unavailable"}\n',
                b"herdr reporter: unavailable (timeout)\n",
            )


def test_a_start_an_end_and_a_close_are_all_made_good_by_one_process(machine, server, started, new_task):
    ending, closing, deleted = started("Ending"), started("Closing"), started("Deleted")
    with stalled(server):
        starting = new_task()
        commands = [("start", *starting.ids, "--titled"), ("terminal", *ending.end("failed").ids)]
        time_out(machine, *commands, ("close", closing.id), ("terminal", *deleted.end().ids))
        deleted.delete()
        assert len(waiting_processes(server)) == 1
    expected = sorted([(starting.label, "working", "running"), (ending.label, "unknown", "failed")])
    wait_for(lambda: rows(server) == expected, seconds=5)
    wait_for(lambda: not waiting_processes(server))
    assert sorted(tabs(server)) == ["Ending", starting.label]
    assert not list(machine.home.rglob("catch-up-*/*"))


def test_a_close_that_was_overtaken_by_a_new_turn_leaves_its_row(machine, herdr, started):
    task = started().end()
    with stalled(herdr):
        time_out(machine, ("close", task.id))
        task.begin()
    wait_for(lambda: not waiting_processes(herdr))
    assert tabs(herdr) == [task.title]


def test_a_repair_that_runs_out_of_time_is_finished(machine, herdr, started):
    task = started()
    herdr.restart()
    with stalled(herdr):
        time_out(machine, ("sync",))
    wait_for(lambda: rows(herdr) == [(task.label, "working", "running")], seconds=5)


def test_it_gives_up_when_herdr_has_gone(machine, herdr, task):
    with stalled(herdr):
        time_out(machine, ("start", *task.ids))
        assert waiting_processes(herdr)
        herdr.stop()
    wait_for(lambda: not waiting_processes(herdr))
