import pytest

from mw_herdr_client import Client, HerdrError, current_socket, default_socket, replies
from tests.support.machine import assert_refused
from tests.support.shared import needs_shared, validate_request


def use_every_call(client):
    shell = client.create_workspace("ours")
    pane = client.apply_layout(
        ["sleep", "60"], pane_label="p", tab_label="t", tab_id=shell.tab_id, env={"A": "b"}
    )
    other = client.create_tab(pane.workspace_id, "second")
    client.rename_tab(other.tab_id, "renamed")
    assert [tab.label for tab in client.snapshot().tabs][1:] == ["t", "renamed"]
    assert [workspace.label for workspace in client.snapshot().workspaces] == ["mine", "ours"]
    client.report_agent(pane.pane_id, "codex", "blocked", "why")
    client.report_metadata(pane.pane_id, "codex", title="T", state_labels={"idle": "x"}, tokens={"a": "1"})
    shown = client.get_pane(pane.pane_id)
    assert (shown.label, shown.agent_status, shown.title, shown.tokens) == ("p", "blocked", "T", {"a": "1"})
    assert [agent.pane_id for agent in client.list_agents()] == [pane.pane_id]
    assert client.process_info(pane.pane_id).processes[0].argv == ["sleep", "60"]
    assert client.read_pane(pane.pane_id).strip() == ""
    client.release_agent(pane.pane_id, "codex")
    client.rename_pane(pane.pane_id, None)
    assert client.move_pane(pane.pane_id, beside=other).tab_id == other.tab_id
    client.close_pane(pane.pane_id)
    client.close_pane(other.pane_id)
    assert [workspace.label for workspace in client.snapshot().workspaces] == ["mine"]
    assert client.show_notification("t", "b", "none") == (False, "disabled")
    assert client.reload_config() == ("applied", [])


def test_every_typed_call_on_the_fake(new_fake):
    use_every_call(Client(new_fake().socket_path))


@pytest.mark.live
def test_every_typed_call_on_a_real_herdr(real_herdr):
    use_every_call(Client(real_herdr.socket_path))


@needs_shared
def test_the_schema_check_that_ends_each_test_can_fail():
    with pytest.raises(Exception, match="tab_lable"):
        validate_request({"method": "tab.create", "params": {"tab_lable": "x"}})


@pytest.mark.parametrize(
    "panes", [None, [1], [{"pane_id": 1}], [{"pane_id": "p", "tab_id": "t", "workspace_id": "w"}]]
)
def test_a_snapshot_of_the_wrong_shape_is_not_the_protocol(panes):
    with pytest.raises(HerdrError, match=r"^protocol"):
        replies.snapshot({"workspaces": [], "tabs": [], "panes": panes})


@pytest.mark.parametrize(
    ("env", "default", "current"),
    [
        ({}, "/h/.config/herdr/herdr.sock", None),
        ({"XDG_CONFIG_HOME": "/x"}, "/x/herdr/herdr.sock", None),
        (
            {"XDG_CONFIG_HOME": "relative", "MAC_WORKER_ACCOUNT_HOME": "/a"},
            "/a/.config/herdr/herdr.sock",
            None,
        ),
        ({"HERDR_SESSION": "default"}, "/h/.config/herdr/herdr.sock", None),
        (
            {"HERDR_SESSION": "work"},
            "/h/.config/herdr/herdr.sock",
            "/h/.config/herdr/sessions/work/herdr.sock",
        ),
        ({"HERDR_SESSION": "work", "HERDR_SOCKET_PATH": "/s"}, "/h/.config/herdr/herdr.sock", "/s"),
    ],
)
def test_finding_the_socket(monkeypatch, env, default, current):
    monkeypatch.setattr("os.environ", {"HOME": "/h", **env})
    assert (default_socket(), current_socket()) == (default, current or default)


def test_the_command(machine, herdr):
    assert machine.json("mw-herdr-client", "ping")["type"] == "pong"
    assert len(machine.json("mw-herdr-client", "call", "tab.list", '{"workspace_id": "w1"}')["tabs"]) == 1
    assert_refused(
        machine.run("mw-herdr-client", "call", "tab.close", '{"tab_id": "w9:t9"}'), 1, "tab_not_found"
    )
    herdr.stop()
    assert_refused(machine.run("mw-herdr-client", "ping"), 69, "absent")
