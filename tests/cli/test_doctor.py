import os

import psutil
import pytest

from mw_cli.pool import pings
from mw_cli.pool.config import Config
from tests.cli.test_herdr_config import FIRST_RELEASE, merged
from tests.support.machine import SCRIPTS, needs, wait_for
from tests.support.privacy import assert_private
from tests.support.real_herdr import RealHerdr, needs_herdr
from tests.support.records import PoolTask
from tests.support.views import pane_of, pane_text

HERDR_CONFIG = ".config/herdr/config.toml"
POOL = "version = 1\n[controller]\nenabled = true\n[notifications]\nherdr = {}\n"


@pytest.fixture
def codes(machine, herdr):
    """On a machine with nothing wrong, until the test breaks something."""
    machine.write(HERDR_CONFIG, merged(""))
    (machine.home / ".local/bin").mkdir(parents=True)
    (machine.home / ".local/bin/mw-follow-turn").symlink_to(SCRIPTS / "mw-follow-turn")

    def found(**env):
        report = machine.json("mw-cli", "doctor", "--json", env=env)
        assert_private(report)
        assert all(warning["fix"] for warning in report["local"]["warnings"])
        return [warning["code"] for warning in report["local"]["warnings"]]

    assert found() == []
    return found


def test_it_names_the_socket_that_it_tried(machine, codes):
    said = machine.run("mw-cli", "doctor").stdout
    assert (f"answers at {machine.socket}\n" in said, "  no problem found\n" in said) == (True, True)
    assert codes(HERDR_SESSION="work") == ["NO_HERDR"]
    assert (
        "/sessions/work/herdr.sock" in machine.run("mw-cli", "doctor", env={"HERDR_SESSION": "work"}).stdout
    )


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", ["TOASTS_OFF", "SIDEBAR_HIDES_TOKENS"]),
        (merged('[ui.toast]\ndelivery = "off"\n'), ["TOASTS_OFF"]),
        (merged('[ui.sidebar.agents.rows_by_agent]\nclaude = [["agent"]]\n'), ["SIDEBAR_HIDES_TOKENS"]),
        (merged("[ui.toast]\ndelay_seconds = 0\n"), ["PINGS_TWICE"]),
        (FIRST_RELEASE, ["SIDEBAR_REPEATS"]),
        ("[ui", ["HERDR_CONFIG"]),
        ("ui.sidebar.agents.rows = 1", ["HERDR_CONFIG"]),
    ],
)
def test_herdrs_config(machine, codes, config, expected):
    machine.host_root.mkdir(parents=True)
    machine.write(HERDR_CONFIG, config)
    assert codes() == expected


@pytest.mark.parametrize("sign", [".config/mac-worker/config.toml", ".local/share/mac-worker/host/file"])
def test_what_only_a_pool_needs_is_named_only_where_there_is_one(machine, codes, sign):
    machine.write(HERDR_CONFIG, merged("", with_pool=False))
    (machine.home / ".local/bin/mw-follow-turn").unlink()
    assert (codes(), "pool" in machine.run("mw-cli", "doctor").stdout) == ([], False)
    machine.write(sign, POOL.format("true"))
    assert codes() == ["SIDEBAR_HIDES_TOKENS", "FOLLOWER_NOT_FOUND"]


def test_switches_that_are_off(machine, codes):
    machine.write(".config/mac-worker/config.toml", POOL.format("false"))
    assert codes(MW_HERDR_REPORT="0") == ["REPORTER_OFF", "NOTIFICATIONS_OFF"]


@pytest.mark.live
@needs_herdr
def test_a_follower_that_herdr_cannot_find_and_its_fix(machine):
    task = PoolTask(machine.host_root)
    with RealHerdr(machine, PATH="/usr/bin:/bin") as herdr:
        machine.run("mw-reporter", "start", *task.ids)
        wait_for(lambda: "not found" in pane_text(herdr, pane_of(herdr, task)))
        report = machine.run("mw-cli", "doctor").stdout
    fix = report.partition("[FOLLOWER_NOT_FOUND]: herdr could not find")[2].split("\n")[1]
    machine.run("sh", "-c", fix.removeprefix("    fix: run: "))
    assert "FOLLOWER_NOT_FOUND" not in machine.run("mw-cli", "doctor").stdout


def test_two_reporters(machine, herdr, codes):
    task = PoolTask(machine.host_root).end()
    herdr.requests.clear()
    machine.start("mw-reporter", "watch")
    wait_for(lambda: herdr.requests)
    assert codes() == []
    task.begin().end(turn={"herdr": {"state": "attached"}})
    assert codes() == ["TWO_REPORTERS"]


def test_two_notifiers(machine, codes):
    machine.write(".config/mac-worker/config.toml", POOL.format("true"))
    assert codes() == []
    machine.start("mw-cli", "watch").stderr.readline()
    assert codes() == ["TWO_REPORTERS"]


def test_a_machine_that_is_both_laptop_and_notifying_worker(machine, herdr, codes):
    machine.write(".config/mac-worker/config.toml", POOL.format("true"))
    machine.start("mw-reporter", "watch", "--notify")
    wait_for(lambda: codes() == ["PINGS_TWICE"])
    machine.write(".config/mac-worker/config.toml", POOL.format("false"))
    assert codes() == []
    machine.run("mw-cli", "run", "--", "true")
    assert codes() == ["NOTIFICATIONS_OFF"]


@pytest.mark.parametrize(("session", "expected"), [("Aqua", []), ("Background", ["NO_KEYCHAIN"])])
def test_a_pane_that_cannot_read_the_keychain(machine, codes, session, expected):
    machine.program("launchctl", f'[ "$*" = managername ] && echo {session}')
    assert (codes(HERDR_PANE_ID="w1:p1"), codes()) == (expected, [])


@pytest.mark.parametrize("root", ["locked", "locked/not/made/yet"])
def test_a_read_only_root(machine, root):
    (machine.home / "locked").mkdir(mode=0o555)
    # The superuser may write anywhere, except from a user namespace of its own.
    as_a_user = [needs("unshare"), "--user"] if os.geteuid() == 0 else []
    if machine.run(*as_a_user, "true").returncode:
        pytest.skip("there are no user namespaces")
    report = machine.run(*as_a_user, "mw-cli", "doctor", env={"MW_ROOT": f"{machine.home}/{root}"}).stdout
    assert f"[ROOT_READ_ONLY]: {machine.home}/locked is read-only" in report


@pytest.mark.parametrize(
    ("line", "alone", "beside_our_watcher"),
    [
        ("/opt/bin/worker --json notify --follow", [], ["PINGS_TWICE"]),
        ("worker notify --follow --quiet", ["NOTIFICATIONS_OFF"], []),
        ("grep worker notify --follow", ["NOTIFICATIONS_OFF"], []),
    ],
)
def test_worker_notify_counts_as_what_pings(machine, monkeypatch, line, alone, beside_our_watcher):
    """A real process of that name would also be seen by the doctors of the tests that run meanwhile."""
    monkeypatch.setattr(psutil, "process_iter", lambda: [psutil.Process()])
    monkeypatch.setattr(psutil.Process, "cmdline", lambda _: line.split())
    monkeypatch.setattr("os.environ", machine.env)
    for watch_runs, expected in [(False, alone), (True, beside_our_watcher)]:
        laptop = pings.Laptop.now(Config(notifications=False))._replace(watch_runs=watch_runs)
        findings = pings.check_laptop(laptop, [], is_a_notifying_worker=False, has_own_tasks=False)
        assert [finding.code for finding in findings] == expected
