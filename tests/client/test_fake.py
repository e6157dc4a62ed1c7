import json

import pytest

from mw_herdr_client import Client, HerdrError
from mw_herdr_client.testing import FakeHerdr
from tests.support.shared import SHARED, needs_shared
from tests.support.views import pane_ids, snapshot, workspaces

# What depends on the machine or the screen, and what the fake does not model.
UNMODELLED = {
    *("version", "protocol", "capabilities", "terminal_id", "cwd", "foreground_cwd", "scroll"),
    *("revision", "state_change_seq"),
    *("pid", "shell_pid", "foreground_process_group_id", "cmdline"),
}


def modelled(value):
    if isinstance(value, dict):
        return {name: modelled(inner) for name, inner in value.items() if name not in UNMODELLED}
    return [modelled(inner) for inner in value] if isinstance(value, list) else value


@needs_shared
@pytest.mark.parametrize("name", ["turn", "reports", "errors", "restart"])
def test_it_answers_as_the_recorded_herdr_did(machine, name):
    exchanges = [
        json.loads(line) for line in (SHARED / f"herdr/exchanges/{name}.jsonl").read_bytes().splitlines()
    ]
    assert exchanges
    with FakeHerdr(str(machine.socket)) as fake:
        client = Client(fake.socket_path)
        for exchange in exchanges:
            method = exchange["request"]["method"]
            params = exchange["request"]["params"]
            response = exchange["response"]
            if method == "server.stop":
                fake.restart()
            elif "error" in response:
                with pytest.raises(HerdrError, match=f"^herdr:{response['error']['code']}"):
                    client.call(method, params)
            else:
                assert modelled(client.call(method, params)) == modelled(response["result"]), method


def test_done_becomes_idle_when_the_operator_looks(herdr):
    client = Client(herdr.socket_path)
    pane = client.create_workspace("ours")
    for state in ("working", "idle"):
        client.report_agent(pane.pane_id, "codex", state)
    assert client.get_pane(pane.pane_id).agent_status == "done"
    herdr.call("tab.focus", {"tab_id": pane.tab_id})
    assert client.get_pane(pane.pane_id).agent_status == "idle"


def test_a_restart_keeps_panes_and_forgets_reports(herdr):
    client = Client(herdr.socket_path)
    client.report_agent(client.create_workspace("ours").pane_id, "codex", "working")
    before = pane_ids(herdr)
    herdr.restart()
    assert (pane_ids(herdr), snapshot(herdr)["agents"]) == (before, [])
    client.call("tab.close", {"tab_id": "w2:t1"})
    assert workspaces(herdr) == ["mine"]
