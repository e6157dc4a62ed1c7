import pytest

from tests.support.machine import within
from tests.support.privacy import PATH, SECRET

TASK = "e632b7095b0b" + "0" * 20
TEXTS = ("--title=Fix it", "--summary=Summed up.", "--question=Zone?", "--reason=It broke.")
CONFIG = ".config/mac-worker/config.toml"


@pytest.mark.parametrize(
    ("outcome", "body", "sound"),
    [
        ("done", "Fix it — Summed up.", "done"),
        ("needs_input", "Fix it — Zone?", "request"),
        ("blocked", "Fix it — Summed up.", "request"),
        ("failed", "Fix it — It broke.", "none"),
        *((outcome, "Fix it", "none") for outcome in ("unknown", "cancelled", "timed_out", "lost")),
    ],
)
def test_every_outcome(machine, herdr, outcome, body, sound):
    assert machine.json("mw-notify", TASK, outcome, *TEXTS) == {"shown": True, "reason": "shown"}
    assert herdr.notifications == [{"title": f"task e632b7095b0b: {outcome}", "body": body, "sound": sound}]


def test_a_name_takes_the_place_of_the_id(machine, herdr):
    machine.json("mw-notify", TASK, "done", "--name=dates", *TEXTS)
    assert herdr.notifications[0]["title"] == "dates: done"


def test_a_long_title_and_a_long_detail_both_show(machine, herdr):
    machine.json("mw-notify", TASK, "done", f"--title={'t' * 300}", f"--summary={'🍵' * 300}")
    assert herdr.notifications[0]["body"] == f"{'t' * 79}… — {'🍵' * 156}…"


def test_text_is_scrubbed(machine, herdr):
    machine.json("mw-notify", TASK, "failed", b"--title=a\xff\x1b[2J", f"--reason={SECRET} in {PATH}")
    assert herdr.notifications[0]["body"] == "a\ufffd — [token] in [path]"


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ("\ufeff[notifications]\r\nherdr = false\r\n", "switched_off"),
        ("notifications = { herdr = true }", "shown"),
        ("version = 1", "shown"),
        ('[notifications]\nherdr = "no"', "config"),
        ("[notifications", "config"),
    ],
)
def test_the_switch_in_mac_workers_config(machine, herdr, config, reason):
    machine.write(CONFIG, config)
    assert machine.json("mw-notify", TASK, "done")["reason"] == reason
    assert len(herdr.requests) == (reason == "shown")


def test_no_socket_toasts_off_and_a_stall(machine, new_fake):
    assert machine.json("mw-notify", TASK, "done") == {"shown": False, "reason": "absent"}
    herdr = new_fake()
    assert machine.json("mw-notify", TASK, "done") == {"shown": False, "reason": "disabled"}
    herdr.script("stall")
    with within(2.9):  # Under the 3 s of a reply, with room for a busy machine to start Python.
        assert machine.json("mw-notify", TASK, "done") == {"shown": False, "reason": "timeout"}


def test_the_current_session_wins_over_the_default(machine, herdr, new_fake):
    named = new_fake(machine.home / ".config/herdr/sessions/work/herdr.sock")
    by_path = new_fake(machine.home / "s")
    machine.json("mw-notify", TASK, "done", env={"HERDR_SESSION": "work"})
    machine.json(
        "mw-notify", TASK, "done", env={"HERDR_SESSION": "work", "HERDR_SOCKET_PATH": by_path.socket_path}
    )
    assert [len(fake.requests) for fake in (herdr, named, by_path)] == [0, 1, 1]
