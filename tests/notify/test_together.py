"""Turns that end together, on a fake herdr that refuses a toast while another is showing."""

import json
import re
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

from mw_notify.backlog import Backlog
from tests.support.machine import wait_for

TASK = "e632b7095b0b" + "0" * 20


def announcers(herdr):
    commands = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    return [command for command in commands if {"mw_notify.announcer", herdr.socket_path} <= set(command)]


def titles_at_the_end(herdr):
    wait_for(lambda: not announcers(herdr), 60)
    return [notification["title"] for notification in herdr.notifications]


def refuse(herdr, reason="busy"):
    """Makes herdr refuse every ping until the returned function is called."""
    answer = herdr.call

    def busy(method, params=None):
        return {"type": "notification_show", "shown": False, "reason": reason}

    herdr.call = busy
    return lambda: setattr(herdr, "call", answer)


def notify(machine, name, outcome):
    return machine.json("mw-notify", TASK, outcome, f"--name={name}")


def test_five_get_their_own_with_those_that_wait_first_and_one_more_counts_the_rest(machine, herdr):
    relent = refuse(herdr)
    outcomes = ["done", "done", "failed", "needs_input", "done", "blocked", "done", "lost"]
    for name, outcome in zip("abcdefgh", outcomes, strict=True):
        assert notify(machine, name, outcome) == {"shown": False, "reason": "busy"}
    assert len(announcers(herdr)) == 1
    time.sleep(0.3)
    relent()
    own = ["d: needs_input", "f: blocked", "c: failed", "h: lost", "a: done"]
    assert titles_at_the_end(herdr) == [*own, "3 more turns ended"]
    assert (herdr.notifications[-1]["body"], herdr.notifications[-1]["sound"]) == ("3 done", "done")


def test_a_ping_that_did_not_have_to_wait_is_one_of_the_five(machine, herdr):
    assert notify(machine, "first", "done")["shown"]
    relent = refuse(herdr)
    for name, outcome in zip("abcdef", ["blocked"] * 5 + ["done"], strict=True):
        notify(machine, name, outcome)
    relent()
    assert titles_at_the_end(herdr)[4:] == ["d: blocked", "2 more turns ended"]
    assert (herdr.notifications[-1]["body"], herdr.notifications[-1]["sound"]) == (
        "1 blocked, 1 done",
        "request",
    )


@pytest.mark.parametrize("count", [5, 30, 200])
def test_none_goes_unannounced_and_one_process_waits(machine, new_fake, count, request):
    if count > 30 and not request.config.getoption("--load"):
        pytest.skip("a load test")
    herdr = new_fake(toast_seconds=1)
    outcomes = [("done", "failed", "needs_input")[number % 3] for number in range(count)]
    notifiers = [machine.start("mw-notify", f"{n:012}{0:020}", kind) for n, kind in enumerate(outcomes)]
    # Reading to the end of their output would last as long as the announcer, if that held the pipes.
    answers = [notifier.communicate()[0] for notifier in notifiers]
    assert b'{"shown":false,"reason":"busy"}\n' in answers
    assert len(announcers(herdr)) == 1
    own = [title for title in titles_at_the_end(herdr) if title.startswith("task ")]
    announced = Counter(title.split(": ")[1] for title in own)
    for notification in herdr.notifications:
        announced.update(
            {kind: int(n) for n, kind in re.findall(r"(\d+) (\w+)", notification.get("body", ""))}
        )
    assert (announced, len(set(own))) == (Counter(outcomes), len(own))
    assert len(own) == 5 or count > 30


def test_a_ping_that_herdr_never_took_is_sent_again(machine, herdr):
    herdr.script("stall")
    assert notify(machine, "a", "done") == {"shown": False, "reason": "timeout"}
    assert titles_at_the_end(herdr) == ["a: done"]


def test_a_ping_that_herdr_took_without_answering_shows_once(machine, new_fake):
    herdr = new_fake(toast_seconds=8)
    herdr.script("drip")
    assert notify(machine, "a", "done") == {"shown": False, "reason": "timeout"}
    assert titles_at_the_end(herdr) == ["a: done"]


def test_the_next_ping_replaces_an_announcer_that_was_killed(machine, herdr):
    relent = refuse(herdr)
    notify(machine, "a", "done")
    for process in psutil.process_iter(["cmdline"]):
        if process.info["cmdline"] in announcers(herdr):
            process.kill()
    wait_for(lambda: not announcers(herdr))
    relent()
    notify(machine, "b", "done")
    assert titles_at_the_end(herdr) == ["a: done", "b: done"]


def test_nothing_waits_for_a_herdr_that_has_stopped(machine, herdr):
    refuse(herdr)
    notify(machine, "a", "done")
    herdr.stop()
    assert titles_at_the_end(herdr) == []


@pytest.fixture
def backlog(machine, monkeypatch):
    monkeypatch.setattr("os.environ", machine.env)
    return Backlog(str(machine.socket))


def test_an_old_or_damaged_ping_is_dropped(machine, herdr, backlog):
    folder, now = Path(backlog.spool.folder), time.time_ns()
    machine.write(folder / f"{now}-1", '["cut')
    machine.write(folder / f"{now}-2", '["of another shape"]')
    machine.write(folder / f"{now - 3600 * 10**9}-3", json.dumps([TASK, "old", "", "done", False]))
    notify(machine, "a", "done")
    assert (titles_at_the_end(herdr), list(folder.glob("[0-9]*"))) == (["a: done"], [])


def test_a_closed_tasks_ping_is_withdrawn(machine, herdr, backlog):
    relent = refuse(herdr)
    notify(machine, "closed", "done")
    machine.json("mw-notify", "f" * 32, "done", "--name=open")
    backlog.withdraw([TASK])
    relent()
    assert titles_at_the_end(herdr) == ["open: done"]


def test_a_ping_that_came_too_soon_after_another_is_sent_again(machine, herdr):
    relent = refuse(herdr, "rate_limited")
    assert notify(machine, "a", "done") == {"shown": False, "reason": "rate_limited"}
    relent()
    assert titles_at_the_end(herdr) == ["a: done"]
