import json
import os
import re
import socket
import time

import pytest

from mw_herdr_client import Client, Deadline, HerdrError, connection, protocol
from tests.support.machine import within


def kind_of(call):
    with pytest.raises(HerdrError) as caught:
        call()
    return caught.value.kind


def test_a_request_is_one_json_line_with_a_fresh_id():
    (first, line), (second, _) = (protocol.encode_request("ping", {"a": "x\ny"}) for _ in range(2))
    assert line.index(b"\n") == len(line) - 1
    assert json.loads(line) == {"id": first, "method": "ping", "params": {"a": "x\ny"}}
    assert re.fullmatch(r"mac-worker:\d{13}:\d+", first)
    assert first != second


def test_seq_rises_though_the_clock_stands_still_or_steps_back(monkeypatch):
    now = time.time_ns()
    first = protocol.next_seq()
    monkeypatch.setattr(time, "time_ns", iter([now, now, 5]).__next__)
    later = [protocol.next_seq() for _ in range(3)]
    monkeypatch.undo()
    assert now <= first < later[0] < later[1] < later[2]


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (b'{"id": "x", "error": {"code": "tab_not_found", "message": ""}}', "herdr:tab_not_found"),
        (b'{"id": "", "error": {"code": "invalid_request", "message": ""}}', "herdr:invalid_request"),
        (b'{"id": "other", "result": {}}', "protocol"),
        (b'{"id": "", "result": {}}', "protocol"),
        (b'{"id": "x", "result": []}', "protocol"),
        (b'{"jsonrpc": "2.0", "id": "x", "error": {"code": -32601, "message": ""}}', "protocol"),
        (b'{"id": "x", "error": {"code": "a\\nb", "message": ""}}', "protocol"),
        (b"HTTP/1.1 400", "protocol"),
    ],
)
def test_replies_that_are_errors(reply, kind):
    assert kind_of(lambda: protocol.decode_reply(reply, "x")) == kind


def test_unknown_fields_are_ignored():
    assert protocol.decode_reply(b'{"id": "x", "new": 1, "result": {"a": 2}}', "x") == {"a": 2}


def test_absent_refused_and_too_long(herdr):
    client = Client(herdr.socket_path)
    assert client.ping() == "0.9.0"
    assert kind_of(Client("/tmp/" + "x" * 105).ping) == "absent"
    herdr.stop(crash=True)
    assert kind_of(client.ping) == "refused"
    os.unlink(herdr.socket_path)
    assert kind_of(client.ping) == "absent"


@pytest.mark.parametrize("fault", ["stall", "drip"])
@pytest.mark.parametrize(("budget", "limit"), [(0.2, 1.5), (60, 4.5)])
def test_a_reply_has_three_seconds_or_what_is_left_of_the_budget(herdr, fault, budget, limit):
    herdr.script(fault)
    with within(limit):
        assert kind_of(Client(herdr.socket_path, Deadline(budget)).ping) == "timeout"


def test_a_server_that_accepts_nobody_costs_the_connect_deadline(machine):
    path = str(machine.home / "s")
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as waiting:
        listener.bind(path)
        listener.listen(0)
        waiting.connect(path)
        with within(2):
            assert kind_of(Client(path).ping) in ("timeout", "refused")  # macOS refuses when it is full.


def test_a_reply_over_the_limit_is_refused(herdr):
    herdr.script(b"x" * (17 << 20))
    with pytest.raises(HerdrError, match="over 16 MiB"):
        Client(herdr.socket_path).ping()


def test_each_connection_is_close_on_exec_and_closed_whatever_happens(herdr, monkeypatch):
    made, connect = [], connection._connect

    def spy(*arguments):
        made.append(connect(*arguments))
        assert not made[-1].get_inheritable()
        return made[-1]

    monkeypatch.setattr(connection, "_connect", spy)
    Client(herdr.socket_path).ping()
    for fault in ("fail", "stall", "hang_up", "nonsense"):
        herdr.script(fault)
        kind_of(Client(herdr.socket_path, Deadline(0.5)).ping)
    assert [each.fileno() for each in made] == [-1] * 5


def test_failing_to_connect_leaves_no_descriptor(machine):
    before = len(os.listdir("/dev/fd"))
    errors = []  # Kept, since collecting one would close a socket that it had leaked.
    for _ in range(20):
        with pytest.raises(HerdrError) as raised:
            Client(str(machine.socket)).ping()
        errors.append(raised)
    assert len(os.listdir("/dev/fd")) < before + len(errors) / 2
