"""`mw-cli run` never harms its command."""

import contextlib
import os
import resource
import signal
import sys
import time

import pytest

from tests.support.machine import SCRIPTS, assert_refused, is_alive, memory_cap, state_of, wait_for, within


def run_script(machine, script, *options, **more):
    return machine.run("mw-cli", "run", *options, "--", "sh", "-c", script, **more)


def test_it_keeps_stdin_and_other_descriptors_and_loses_herdrs_variables(machine):
    env = {"HERDR_PANE_ID": "w1:p1", "HERDR_ENV": "1", "KEPT": "yes"}
    script = 'cat; cat <&5; env | grep -E "^(HERDR_|MW_|KEPT)"'
    machine.write("shop/five", "five\n")
    done = machine.run("sh", "-c", 'mw-cli run --raw -- sh -c "$0" 5<five', script, env=env, stdin="in\n")
    assert done.stdout == "in\nfive\nKEPT=yes\n"


@pytest.mark.parametrize(("program", "code"), [("no-such-program", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_start(machine, newest, program, code):
    done = machine.run("mw-cli", "run", "--", program)
    assert (done.returncode, done.stderr.count("\n"), newest()["state"]) == (code, 1, "failed")
    assert program in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_reaches_it_and_its_whole_group_ends(machine, newest, number):
    run = machine.start(
        "mw-cli", "run", "--", "sh", "-c", "(trap '' INT TERM HUP; exec sleep 60) & echo $!; wait"
    )
    grandchild = int(run.stdout.readline())
    run.send_signal(number)
    assert (run.wait(20), newest()["state"]) == (128 + number, "cancelled")
    assert not is_alive(grandchild)


def test_under_nohup_a_hangup_stays_ignored(machine):
    run = machine.start("nohup", "mw-cli", "run", "--", "sh", "-c", "echo ready; cat; kill -HUP $$", stdin=-1)
    run.stdout.readline()
    run.send_signal(signal.SIGHUP)
    assert run.communicate()[0].endswith(b"turn 1: done\n")


@pytest.mark.parametrize(
    "script", ["sleep 60", "trap '' TERM; sleep 60", "trap 'exit 0' TERM; sleep 60 & wait"]
)
def test_a_time_out(machine, newest, script):
    with within(15):
        assert run_script(machine, script, "--timeout=500ms").returncode == 124
    assert newest()["state"] == "timed_out"


def test_a_time_out_and_a_signal_work_while_nobody_reads_our_output(machine):
    run = machine.start("mw-cli", "run", "--timeout=1s", "--", "sh", "-c", "echo $$; exec yes")
    child = int(run.stdout.readline())
    wait_for(lambda: not is_alive(child))
    wait_for(lambda: not state_of(child))  # Reaped.
    run.terminate()
    assert run.wait(20) == 124


def test_a_closed_stdout(machine, newest):
    done = machine.run("sh", "-c", "mw-cli run -- sh -c 'seq 300000; touch finished' | head -1")
    assert (done.stdout, done.stderr, newest()["state"]) == ("1\n", "", "done")
    assert (machine.folder / "finished").exists()
    assert machine.run("sh", "-c", "mw-cli run -- echo hi >&- 2>&- <&-").returncode == 0
    assert machine.run("mw-cli", "logs", newest()["task_id"]).stdout == "hi\n\nturn 1: done\n"


def test_a_grandchild_that_keeps_the_pipes_neither_holds_us_nor_dies(machine):
    daemon = "(while [ ! -e go ]; do sleep 0.05; done; echo late; echo late; touch survived) & echo early"
    assert run_script(machine, daemon, timeout=20).stdout == "early\n\nturn 1: done\n"
    (machine.folder / "go").touch()
    wait_for((machine.folder / "survived").exists)


def test_a_data_folder_that_cannot_be_written(machine, herdr):
    done = run_script(machine, "echo hi; exit 3", env={"MW_ROOT": f"{machine.write('a-file', '')}/root"})
    assert (done.returncode, done.stdout) == (3, "hi\n\nturn 1: failed — exited 3\n")
    assert done.stderr.count("\n") == 1
    assert len(herdr.notifications) == 1


@pytest.mark.parametrize("room", [0, 4096])
def test_a_disk_that_is_full_or_fills(machine, newest, room):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    # Python would otherwise leave bytecode files that the limit has cut short.
    env = {"PYTHONDONTWRITEBYTECODE": "1"}
    done = run_script(machine, "seq 50000", "--raw", preexec_fn=limit_file_size, env=env)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 50000)
    assert (newest() and newest()["state"]) == ("done" if room else None)


def test_output_past_the_cap_flows_on_in_bounded_memory(machine, newest, status):
    flood = "head -c 270000000 /dev/zero; echo; echo the end"
    done = machine.run("sh", "-c", f"mw-cli run --raw -- sh -c '{flood}' | wc -c", preexec_fn=memory_cap(100))
    assert int(done.stdout) == 270000009
    assert next(machine.own_root.rglob("stdout.log")).stat().st_size == 256 << 20
    assert status()["turns"][0]["log_truncated"]
    shown = machine.run("mw-cli", "logs", newest()["task_id"], preexec_fn=memory_cap(150)).stdout
    assert shown.endswith("the end\n\nturn 1: done\n")


def test_after_sigkill_at_any_moment_every_record_opens(machine, newest, rng):
    began = time.monotonic()
    machine.run("mw-cli", "run", "--", "true")
    lifetime, follow_up = time.monotonic() - began, f"--task={newest()['task_id']}"
    for attempt in range(30):
        run = machine.start("mw-cli", "run", *[follow_up] * (attempt % 2), "--", "echo", "hi")
        time.sleep(rng.uniform(0.1, 0.7) * lifetime)
        run.kill()
        run.wait()
    listed = machine.run("mw-cli", "list")
    assert (listed.returncode, listed.stderr) == (0, "")
    assert "running" not in listed.stdout
    assert machine.run("mw-cli", "run", follow_up, "--", "true").returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cuts_short_the_wait_for_a_stalling_herdr(machine, herdr, status, number):
    herdr.script("stall", times=None)
    run = machine.start("mw-cli", "run", "--", "sh", "-c", "exit 3")
    run.stdout.readline()
    time.sleep(0.5)
    run.send_signal(number)
    assert run.wait(20) == 3
    assert "herdr" not in status()["turns"][0]


def test_a_line_for_which_memory_runs_out_does_not_end_the_turn(machine):
    # Near 100 MB, glibc's arena of 64 MB for the second thread would just fit, and leave room for nothing.
    done = run_script(machine, "head -c 60000000 /dev/zero; echo; exit 3", preexec_fn=memory_cap(80))
    assert (done.returncode, done.stdout.endswith("exited 3\n")) == (3, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a pipe be enlarged")
@pytest.mark.parametrize("descriptor", [1, 2])
def test_a_megabyte_that_is_written_without_waiting_is_not_lost(machine, descriptor):
    hasty = f"import os; os.set_blocking({descriptor}, False); os.write({descriptor}, b'x' * 1_000_000)"
    done = machine.run("mw-cli", "run", "--raw", "--", sys.executable, "-c", hasty)
    assert len(done.stdout + done.stderr) == 1_000_000


def test_the_turn_ends_though_nobody_reads_our_output_and_a_close_loses_none_of_it(machine, herdr, newest):
    run = machine.start("mw-cli", "run", "--raw", "--", "seq", "2000000")
    wait_for(lambda: herdr.notifications)
    assert (newest()["state"], run.poll()) == ("done", None)
    assert machine.run("mw-cli", "close", "--done").returncode == 0
    assert run.communicate()[0].split() == [b"%d" % number for number in range(1, 2000001)]


def test_without_records_every_byte_still_flows_to_a_slow_reader(machine):
    env = {"MW_ROOT": f"{machine.write('a-file', '')}/root"}
    script = "mw-cli run --raw -- head -c 30000000 /dev/zero | (sleep 1; wc -c)"
    assert int(machine.run("sh", "-c", script, env=env).stdout) == 30_000_000


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_an_output_that_cannot_be_written_is_said_and_fails(machine, newest):
    done = machine.run("sh", "-c", "mw-cli run -- echo hi >/dev/full")
    assert_refused(done, 1, "No space left")
    assert newest()["state"] == "done"


def test_an_ignored_sigchld_does_not_cost_the_exit_code(machine):
    done = run_script(machine, "exit 3", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert done.returncode == 3


@pytest.mark.parametrize("locale", [[], ["LC_CTYPE=C"], ["LC_CTYPE=C.UTF-8"]])
def test_the_command_gets_no_variable_that_python_added(machine, locale):
    given = [f"HOME={machine.home}", *locale]
    done = machine.run("env", "-i", *given, SCRIPTS / "mw-cli", "run", "--raw", "--", "/usr/bin/env")
    assert [line for line in sorted(done.stdout.split()) if not line.startswith("__")] == given


def test_a_script_without_an_interpreter_line(machine):
    machine.write("bin/bare", 'echo "got $1"\n').chmod(0o755)
    assert machine.run("mw-cli", "run", "--raw", "--", "bare", "a b").stdout == "got a b\n"


def test_many_descriptors_and_many_arguments(machine):
    def open_many():
        resource.setrlimit(resource.RLIMIT_NOFILE, (2048, 2048))
        for descriptor in range(20, 1120):
            os.dup2(0, descriptor)
        for descriptor in range(3, 20):
            with contextlib.suppress(OSError):
                os.fstat(descriptor)
                continue
            os.dup2(0, descriptor)

    script = ["sh", "-c", "echo $#", "sh", *["-x"] * 50_000]
    done = machine.run(
        "mw-cli", "run", "--raw", "--", *script, preexec_fn=open_many, close_fds=False, timeout=30
    )
    assert done.stdout == "50000\n"


def test_a_long_line_of_progress_takes_little_memory(machine):
    progress = (
        "import sys; [sys.stdout.write('working 50%\\r' * 5000) for _ in range(1000)]; print('finished')"
    )
    done = machine.run("mw-cli", "run", "--", sys.executable, "-c", progress, preexec_fn=memory_cap(60))
    assert done.stdout == "finished\n\nturn 1: done\n"


def test_stderr_past_the_cap_keeps_its_last_lines(machine, newest):
    flood = "head -c 270000000 /dev/zero >&2; echo >&2; echo 'Error: the real cause.' >&2; exit 1"
    machine.run("sh", "-c", 'mw-cli run --raw -- sh -c "$0" 2>/dev/null', flood)
    with next(machine.own_root.rglob("stderr.log")).open("rb") as log:
        log.seek(256 << 20)
        beyond = log.read()
    assert beyond.startswith(b"\n[mw-herdr: 1,499,032 bytes are missing from the log here]\n")
    assert beyond.endswith(b"the real cause.\n")


@pytest.fixture
def small_disk(machine):
    disk = machine.home / "disk"
    disk.mkdir()
    if (
        sys.platform != "linux"
        or machine.run("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk).returncode
    ):
        pytest.skip("a small file system cannot be mounted here")
    yield disk
    machine.run("umount", "-l", disk)


@pytest.mark.parametrize("freed", [True, False], ids=["for a moment", "to the end"])
def test_a_disk_that_really_fills(machine, small_disk, freed):
    env, filler = {"MW_ROOT": f"{small_disk}/root"}, small_disk / "filler"
    script = (
        f"until [ -e {small_disk}/root/tasks/*/*/.outcome ]; do sleep 0.05; done; sleep 0.2; "
        f"cat /dev/zero >{filler} 2>/dev/null; seq 20000; sleep 0.5; "
        f"{f'rm {filler}' if freed else ':'}; echo last"
    )
    done = run_script(machine, script, "--raw", "--name=full", env=env)
    assert (done.returncode, len(done.stdout.split()), done.stderr) == (0, 20001, "")
    shown = machine.run("mw-cli", "logs", "full", env=env).stdout
    assert shown.endswith("turn 1: done\n")
    assert ("bytes are missing from the log here]\nlast\n" if freed else "The log was cut") in shown


def test_records_that_are_deleted_in_mid_turn_cost_no_output(machine):
    done = run_script(machine, f"rm -rf '{machine.own_root}'; echo hi; sleep 0.2; echo there", "--raw")
    assert (done.returncode, done.stdout) == (0, "hi\nthere\n")
