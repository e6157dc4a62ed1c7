import json

import pytest

from mw_facts.collect import find_herdr
from mw_facts.fact import Fact
from mw_herdr_client import Client
from tests.support.machine import within
from tests.support.records import PoolTask


def line(machine, *arguments):
    return machine.run("mw-facts", *arguments).stdout


def test_each_state(machine, new_fake, monkeypatch):
    assert line(machine) == "herdr: unknown\n"
    monkeypatch.setattr("os.environ", machine.env)
    if find_herdr():
        pytest.skip("herdr is installed in one of the system's folders")
    assert line(machine, "refresh") == "herdr: not installed\n"
    herdr = new_fake()
    assert line(machine, "refresh") == "herdr: available (0.9.0)\n"
    machine.write(".local/bin/herdr", "#!/bin/sh\necho herdr 0.9.1").chmod(0o755)
    herdr.stop(crash=True)
    assert line(machine, "refresh") == "herdr: installed (0.9.1), no response\n"
    machine.socket.unlink()
    assert line(machine, "refresh") == line(machine) == "herdr: installed (0.9.1), no socket\n"


def test_a_hanging_server_and_binary_cost_five_seconds(machine, herdr):
    machine.program("herdr", "exec sleep 60")
    herdr.script("stall")
    with within(7):
        assert line(machine, "refresh") == "herdr: installed, no response\n"


def test_only_the_operators_agents_are_counted(machine, herdr):
    for options in ([], ["--titled"]):
        machine.run("mw-reporter", "start", *PoolTask(machine.host_root).ids, *options)
    Client(herdr.socket_path).report_agent("w1:p1", "claude", "working")
    fact = machine.json("mw-facts", "refresh", "--json")
    assert fact == {"state": "available", "version": "0.9.0", "interactive_agents": 1} | {
        "collected_at_millis": fact["collected_at_millis"]
    }


@pytest.mark.parametrize(("minutes", "state"), [(14, "available"), (16, "unknown"), (-16, "unknown")])
def test_the_cache_is_private_and_goes_stale(machine, herdr, minutes, state):
    fact = machine.json("mw-facts", "refresh", "--json")
    (cache,) = machine.home.rglob("facts.json")
    assert (cache.stat().st_mode & 0o777, cache.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    cache.write_text(
        json.dumps(fact | {"collected_at_millis": fact["collected_at_millis"] - minutes * 60_000})
    )
    assert machine.json("mw-facts", "--json")["state"] == state


@pytest.mark.parametrize(
    ("fact", "text", "chip"),
    [
        (Fact("available", "0.9.0", 0), "available (0.9.0)", "herdr 0.9.0"),
        (Fact("available", "0.9.0", 1), "available (0.9.0), 1 interactive agent", "herdr 0.9.0 · 1 agent"),
        (Fact("available", "0.9.0", 2), "available (0.9.0), 2 interactive agents", "herdr 0.9.0 · 2 agents"),
        (Fact("not_installed"), "not installed", "no herdr"),
        (Fact("no_socket", "0.9.0"), "installed (0.9.0), no socket", "herdr: no socket"),
        (Fact("no_response", "0.9.0"), "installed (0.9.0), no response", "herdr: no response"),
        (Fact(), "unknown", "herdr: unknown"),
    ],
)
def test_lines_and_chips(fact, text, chip):
    assert (fact.line, fact.chip) == (f"herdr: {text}", chip)
