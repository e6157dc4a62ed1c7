import pytest

from mw_herdr_client import Client
from tests.support.machine import SCRIPTS, assert_refused, needs, wait_for, within
from tests.support.privacy import assert_private
from tests.support.terminals import Pty

WARNING = (
    "  warning [HERDR_UNAVAILABLE]: herdr = true but the worker's herdr socket is not reachable; "
    "turns run without the reporter\n"
    "    fix: start herdr's default session on that worker\n"
)


def fact(agents, version="0.9.0"):
    return f"""echo '{{"state": "available", "version": "{version}", "interactive_agents": {agents}}}'"""


def test_cached_and_fresh_facts_through_a_chatty_login(pool, laptop, herdr):
    pool.give("mw-facts", SCRIPTS / "mw-facts")
    pool.worker.write(
        "login", r"""printf 'Welcome\n{"state": "no_socket"}\n\033[2J\377no newline'; echo motd >&2"""
    )
    Client(herdr.socket_path).report_agent("w1:p1", "claude", "working")
    assert laptop.run("mw-cli", "workers").stdout == "mini\n  herdr: unknown\n"
    expected = "mini\n  herdr: available (0.9.0), 1 interactive agent\n"
    assert laptop.run("mw-cli", "workers", "--refresh").stdout == expected
    herdr.stop()
    assert laptop.run("mw-cli", "workers").stdout == expected
    (worker,) = laptop.json("mw-cli", "workers", "--json")["workers"]
    assert (worker["name"], worker["chip"], worker["herdr"]["state"]) == (
        "mini",
        "herdr 0.9.0 · 1 agent",
        "available",
    )
    done = laptop.run("mw-cli", "doctor")
    assert (done.returncode, WARNING in done.stdout) == (0, True)
    pool.configure("mini", herdr=False)
    assert "HERDR_UNAVAILABLE" not in laptop.run("mw-cli", "doctor").stdout


def test_unknown_comes_with_its_reason(pool, laptop):
    pool.configure("mini", "down", "greedy", "mute")
    pool.worker.write("login", "case $WORKER in greedy) cat >/dev/null;; mute) exit 255;; esac")
    report = laptop.json("mw-cli", "doctor", "--json")
    assert_private(report)
    missing, down, greedy, mute = (worker["reason"] for worker in report["workers"])
    assert "mw-cli setup mini" in missing
    assert "Connection closed" in down
    assert "read stdin" in greedy
    assert mute == "ssh exited 255"
    assert f"mini\n  herdr: unknown\n    {missing}\n{WARNING}" in laptop.run("mw-cli", "doctor").stdout


def test_a_reply_cannot_reach_the_terminal(pool, laptop):
    pool.configure("json", "text", "ssh")
    pool.worker.write("login", r"""[ "$WORKER" != ssh ] || { printf 'no\033]0;x\007pe' >&2; exit 1; }""")
    hostile = r"""{"state": "available", "version": "1.0\u001b[2J", "interactive_agents": "\u001b"}"""
    pool.worker.program(
        "mw-facts", rf"""[ "$WORKER" = json ] && printf %s '{hostile}' || printf 'a\033[2Jb'"""
    )
    assert laptop.run("mw-cli", "workers").stdout.split("\n") == [
        *("json", "  herdr: available"),
        *("text", "  herdr: unknown", "    mw-facts failed: ab"),
        *("ssh", "  herdr: unknown", "    nope", ""),
    ]


def test_thirty_workers_are_asked_at_once_and_a_hung_one_costs_one_deadline(pool, laptop):
    pool.configure("hung", "hung2", *(f"w{number}" for number in range(30)))
    # Each answers only when all thirty have been asked.
    barrier = ': >"asked.$WORKER"; until set -- asked.w*; [ $# = 30 ]; do sleep 0.2; done'
    pool.worker.program("mw-facts", f"case $WORKER in hung*) exec sleep 20;; esac\n{barrier}\n{fact(0)}")
    with within(25):
        workers = laptop.json("mw-cli", "workers", "--json")["workers"]
    assert [worker["reason"] for worker in workers] == ["ssh did not finish within 15 s"] * 2 + [None] * 30


def test_progress_shows_on_a_terminal_only(pool, laptop):
    assert "1 of 1 workers have answered" in Pty(laptop, "mw-cli", "workers").read_to_end()
    assert laptop.run("mw-cli", "workers").stderr == ""


def test_pick_goes_by_agents_then_name_and_excludes_none(pool, laptop):
    pool.configure("c1", "b1", "a2", "down")
    pool.worker.program(
        "mw-facts", f"[ $1 = refresh ] && case $WORKER in *1) {fact(1)};; *) {fact(2)};; esac"
    )
    assert laptop.run("mw-cli", "pick", "a2", "c1", "b1").stdout == "b1\n"
    assert laptop.json("mw-cli", "pick", "--json")["name"] == "down"
    assert "warning: down did not say" in laptop.run("mw-cli", "pick", "down").stderr
    assert_refused(laptop.run("mw-cli", "pick", "nobody"), 64, "nobody")


def test_doctor_checks_the_workers_before_it_fails_for_the_config(pool, laptop):
    config = pool.configure("mini")
    config.write_text(config.read_text() + "colour = 1\n")
    pool.worker.program("mw-facts", fact(0))
    done = laptop.run("mw-cli", "doctor")
    assert (done.returncode, "mini\n  herdr: available (0.9.0)\n" in done.stdout) == (78, True)
    assert "unknown key colour" in done.stderr


def test_a_probe_forwards_nothing_that_the_operators_logins_do(pool, laptop):
    agent, port = laptop.home / "agent", pool.worker.home / "forwarded"
    laptop.start(needs("ssh-agent"), "-D", "-a", agent)
    wait_for(agent.exists)
    config = laptop.home / "ssh_config"
    config.write_text(config.read_text() + f"  ForwardAgent {agent}\n  RemoteForward {port} {agent}\n")
    pool.worker.write("login", 'echo "${SSH_AUTH_SOCK:+agent}" >seen')
    seen, env = pool.worker.home / "seen", {"SSH_AUTH_SOCK": str(agent)}
    laptop.run("mw-cli", "workers", env=env)
    assert (seen.read_text(), port.exists()) == ("\n", False)
    laptop.run("ssh", "mini", "true", env=env)
    assert (seen.read_text(), port.exists()) == ("agent\n", True)


@pytest.mark.parametrize(
    ("on_the_laptop", "notifying", "version", "expected"),
    [
        ("mac-worker", "", "0.9.0", {}),
        ("mac-worker", "a", "0.9.0", {"a": "PINGS_TWICE"}),
        ("mac-worker", "ab", "0.8.2", {}),
        ("watch", "", "0.9.0", {}),
        ("watch", "b", "0.10.1", {"b": "PINGS_TWICE"}),
        ("nothing", "", "0.9.0", {"laptop": "NOTIFICATIONS_OFF"}),
        ("nothing", "a", "0.9.0", {"b": "NO_PINGS"}),
        ("nothing", "ab", "0.9.0", {}),
        ("nothing", "ab", "0.8.2", {"a": "NO_PINGS", "b": "NO_PINGS"}),
    ],
)
def test_doctor_names_a_pool_that_pings_twice_or_never(
    pool, laptop, on_the_laptop, notifying, version, expected
):
    config = pool.configure("a", "b", herdr=False)
    if on_the_laptop != "mac-worker":
        config.write_text(config.read_text() + "[notifications]\nherdr = false\n")
    if on_the_laptop == "watch":
        laptop.start("mw-cli", "watch").stderr.readline()
    pool.worker.program("mw-facts", fact(0, version))
    # Each worker has a home of its own, with a service for either system.
    pool.worker.write("login", "HOME=$HOME/$WORKER")
    for name in notifying:
        for service in (
            ".config/systemd/user/mw-herdr-watch.service",
            "Library/LaunchAgents/mw-herdr.watch.plist",
        ):
            pool.worker.write(f"{name}/{service}", "mw-reporter watch --notify")
    report = laptop.json("mw-cli", "doctor", "--json")
    found = {
        place["name"]: warning["code"]
        for place in [report["local"] | {"name": "laptop"}, *report["workers"]]
        for warning in place["warnings"]
        if warning["code"] in ("PINGS_TWICE", "NO_PINGS", "NOTIFICATIONS_OFF")
    }
    assert found == expected


def test_a_probe_never_asks_the_operator_anything(pool, laptop):
    config, asked = laptop.home / "ssh_config", laptop.home / "asked"
    config.write_text("StrictHostKeyChecking ask\n" + config.read_text())
    askpass = laptop.program("askpass", f"touch {asked}; echo no")
    env = {"SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force"}
    assert "Host key verification failed" in laptop.run("mw-cli", "workers", env=env).stdout
    assert not asked.exists()
    laptop.run("ssh", "mini", "true", env=env)
    assert asked.exists()
