"""Real installs over a real ssh. They need a package index."""

import plistlib
import sys
import zipfile

import pytest

from mw_cli.pool.source import choose_source
from tests.support.machine import PROGRAMS, SCRIPTS, assert_refused, needs, wait_for
from tests.support.records import PoolTask
from tests.support.views import rows


def setup(laptop, *options):
    return laptop.run("mw-cli", "setup", *options, timeout=600)


def installed(pool):
    return {path.name: path.resolve() for path in pool.worker.home.glob(".local/bin/*")}


@pytest.fixture
def with_uv(pool):
    pool.give("uv", SCRIPTS / "uv")
    pool.give("python3", sys.executable)


@pytest.mark.parametrize("tool", ["uv", "pipx", "python"])
@pytest.mark.sampled(1)
def test_it_installs_with_what_the_worker_has(pool, laptop, herdr, tool):
    pool.worker.program("python3", "exit 1")  # As a Python 3.9 answers our question.
    pool.give("python3.11", sys.executable)
    if tool != "python":
        pool.worker.program(
            tool, f'echo {tool} >>"$HOME/used"; PATH=$PATH:/usr/bin exec {SCRIPTS}/{tool} "$@"'
        )
    done = setup(laptop)
    assert (done.returncode, done.stdout) == (0, "mini: installed\n  herdr: available (0.9.0)\n")
    assert set(installed(pool)) == set(PROGRAMS)
    assert len(list(pool.worker.home.glob("**/env/venvs"))) == (tool == "pipx")
    assert (pool.worker.home / "used").exists() == (tool != "python")
    pool.worker.run(pool.worker.home / ".local/bin/mw-cli", "run", "--", "true")
    assert [row[2] for row in rows(herdr)] == ["done"]


def test_it_names_the_prerequisite(pool, laptop):
    for name in ("python3", *(f"python3.{minor}" for minor in range(11, 16))):
        pool.worker.program(name, "exit 1")
    if laptop.run(
        "sh", "-c", "PATH=/usr/local/bin:/opt/homebrew/bin; command -v uv || command -v pipx"
    ).stdout:
        pytest.skip("this machine has an installer where any worker would find it")
    done = setup(laptop)
    assert (done.returncode, installed(pool)) == (1, {})
    assert "mini: failed\n  no uv, pipx or Python 3.11 or later" in done.stdout


@pytest.mark.usefixtures("with_uv")
def test_again_then_a_failed_upgrade_then_removal(pool, laptop):
    wheel = choose_source(None)
    good = laptop.write(f"a b/{wheel.name}", wheel.data)
    for _ in range(3):
        (worker,) = laptop.json("mw-cli", "setup", "mini", f"--from={good}", "--json", timeout=600)["workers"]
        assert (worker["result"], worker["warnings"][0]["code"]) == ("installed", "HERDR_UNAVAILABLE")
    working = installed(pool)

    broken = laptop.home / wheel.name
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(broken, "w") as copy:
        for name in source.namelist():
            copy.writestr(
                name, "raise SystemExit('broken')" if name == "mw_reporter/__init__.py" else source.read(name)
            )
    done = setup(laptop, f"--from={broken}")
    assert done.returncode == 1
    assert "mw-reporter does not run: broken\n  the installation that was there is unchanged" in done.stdout
    assert installed(pool) == working
    assert pool.worker.run(working["mw-reporter"], "--version").returncode == 0
    assert len(list(pool.worker.home.glob(".local/share/mw-herdr-install/*"))) == 2

    theirs = pool.worker.write(".local/bin/worker", "")
    assert setup(laptop, "--remove").stdout == "mini: removed\n"
    assert (installed(pool), list(pool.worker.home.glob(".local/share/mw-herdr-install"))) == (
        {"worker": theirs},
        [],
    )


@pytest.mark.usefixtures("with_uv")
def test_an_installation_stays_while_a_follower_runs_from_it(pool, laptop):
    setup(laptop)
    first = installed(pool)["mw-follow-turn"]
    follower = pool.worker.start("../.local/bin/mw-follow-turn", *PoolTask(pool.worker.host_root).ids)
    setup(laptop)
    setup(laptop)
    assert first.exists()
    follower.terminate()
    follower.wait()
    setup(laptop)
    assert not first.exists()


def test_a_source_is_text_on_the_worker_too(pool, laptop):
    pool.worker.program("uv", 'for word; do echo "$word"; done >>"$HOME/words"; [ "$1" = venv ]')
    pool.worker.program("python3", "exit 1")
    url = "git+file:///nowhere/$(>pwned)';>pwned;'"
    assert setup(laptop, f"--from={url}").returncode == 1
    assert url in (pool.worker.home / "words").read_text().splitlines()
    assert not (pool.worker.home / "pwned").exists()
    assert_refused(setup(laptop, "--from=--index-url=x"), 64, "--from")
    assert_refused(setup(laptop, "--from=gone.whl"), 64, "gone.whl")


def pretend(pool, system, manager):
    """Stand-ins: no service manager is run here."""
    (pool.worker.home / "bin/uname").unlink()
    pool.worker.program("uname", f"echo {system}")
    pool.worker.program(
        manager, 'echo "$@" >>"$HOME/calls"; [ ! -e "$HOME/fail" ] || { echo no bus >&2; exit 1; }'
    )
    return pool.worker.home / "calls"


@pytest.mark.usefixtures("with_uv")
def test_the_launchd_agent(pool, laptop, herdr):
    calls = pretend(pool, "Darwin", "launchctl")
    assert "TWO_REPORTERS" in setup(laptop, "--watch").stdout
    path = pool.worker.home / "Library/LaunchAgents/mw-herdr.watch.plist"
    agent = plistlib.loads(path.read_bytes())
    assert (agent["Label"], agent["RunAtLoad"], agent["KeepAlive"]) == (path.stem, True, True)
    assert calls.read_text().splitlines()[-1].split()[::2] == ["bootstrap", str(path)]
    off = pool.worker.run(*agent["ProgramArguments"], env={"MW_HERDR_REPORT": "0"})
    assert off.stdout == '{"state":"disabled"}\n'
    setup(laptop, "--remove")
    assert (path.exists(), calls.read_text().splitlines()[-1].split()[0]) == (False, "bootout")


@pytest.mark.usefixtures("with_uv")
def test_launchd_is_asked_again_and_its_cause_is_shown(pool, laptop):
    pretend(pool, "Darwin", "launchctl")
    (pool.worker.home / "bin/sleep").unlink()
    pool.worker.program("sleep", "")
    pool.worker.program(
        "launchctl",
        'cd; [ "$1" = bootstrap ] || exit 0; echo >>tries; [ "$(grep -c ^ tries)" != 3 ] || exit 0\n'
        "echo Bootstrap failed: 5: Input/output error >&2; echo Try it as root. >&2; exit 5",
    )
    assert setup(laptop, "--watch").stdout.startswith("mini: installed, with a watcher\n")
    assert "did not start: Bootstrap failed: 5: Input/output error\n" in setup(laptop).stdout


@pytest.mark.usefixtures("with_uv")
def test_a_watcher_that_pings(pool, laptop, herdr):
    pretend(pool, "Darwin", "launchctl")
    assert_refused(setup(laptop, "--notify"), 64, "--watch")
    done = setup(laptop, "--watch", "--notify")
    assert done.stdout.startswith("mini: installed, with a watcher that pings\n")
    assert "PINGS_TWICE" in done.stdout
    agent = plistlib.loads((pool.worker.home / "Library/LaunchAgents/mw-herdr.watch.plist").read_bytes())
    task = PoolTask(pool.worker.host_root)
    pool.worker.start(*agent["ProgramArguments"])
    wait_for(lambda: rows(herdr))
    task.end(summary="Parsed.")
    assert wait_for(lambda: herdr.notifications)[0]["body"] == "Fix the parser — Parsed."


@pytest.mark.usefixtures("with_uv")
def test_the_systemd_unit(pool, laptop):
    analyze, calls = needs("systemd-analyze"), pretend(pool, "Linux", "systemctl")
    pool.configure("mini", herdr=False)
    done = setup(laptop, "--watch")
    assert done.stdout.startswith("mini: installed, with a watcher\n")
    assert "HERDR_UNAVAILABLE" in done.stdout
    assert calls.read_text().endswith("--user restart mw-herdr-watch.service\n")
    unit = pool.worker.home / ".config/systemd/user/mw-herdr-watch.service"
    verified = pool.worker.run(
        analyze, "--user", "verify", unit, env={"XDG_RUNTIME_DIR": str(pool.worker.home)}
    )
    assert (verified.returncode, unit.name in verified.stderr) == (0, False), verified.stderr

    assert "installed, but is not running" in laptop.run("mw-cli", "doctor").stdout
    pool.worker.start(pool.worker.home / ".local/bin/mw-reporter", "watch")
    wait_for(lambda: "WATCHER_NOT_STARTED" not in laptop.run("mw-cli", "doctor").stdout)

    pool.worker.write("fail", "")
    assert "[WATCHER_NOT_STARTED]: the watcher did not start: no bus" in setup(laptop).stdout
    setup(laptop, "--remove")
    assert not unit.exists()


@pytest.mark.live
@pytest.mark.usefixtures("with_uv")
def test_setup_then_doctor_with_a_real_herdr(pool, laptop, real_herdr):
    version = real_herdr.call("ping")["version"]
    assert setup(laptop).stdout == f"mini: installed\n  herdr: available ({version})\n"
    assert laptop.run("mw-cli", "doctor").stdout.endswith(f"mini\n  herdr: available ({version})\n")
    real_herdr.stop()
    stopped = f"mini\n  herdr: installed ({version}), no socket\n  warning [HERDR_UNAVAILABLE]"
    assert stopped in laptop.run("mw-cli", "doctor").stdout
