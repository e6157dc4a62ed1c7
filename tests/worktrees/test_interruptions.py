"""Kills, full disks and races. Whatever happens, the same call again finishes the job."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest

import mw_worktrees as w
from tests.worktrees.repositories import Repository, commit, git, paths, read, write

processes = multiprocessing.get_context("fork")


def ensuring(repo):
    write(repo.root, {".env": "secret", ".worktreeinclude": ".env"})
    worktree = repo.handle()

    def verify():
        assert (read(worktree.path, "b"), read(worktree.path, ".env")) == ("b\n", "secret")
        assert git(worktree.path, "status", "--short", "--branch") == "## mw/x"
        assert repo.branches() == ["main", "mw/x"]

    return lambda: w.ensure(worktree), verify


def saving(repo):
    worktree = repo.worktree({"new": "new"})
    git(worktree.path, "switch", "--detach")

    def verify():
        assert repo.git("log", "--format=%s", "--name-only", "main..mw/x") == "save\n\nnew"
        assert git(worktree.path, "status", "--short", "--branch") == "## mw/x"

    return lambda: w.save(worktree, "save"), verify


def landing(repo):
    worktree = repo.worktree({"new": "new"})
    w.save(worktree, "save")
    commit(repo.root, {"b": "theirs"})

    def verify():
        log = repo.git("log", "--format=%s", "--name-only", "-2")
        assert log.split() == ["landed", "new", "edit", "b"]
        assert repo.git("status", "--porcelain") == ""

    return lambda: w.land(worktree, "landed", lambda: ""), verify


def removing(repo):
    worktree = repo.worktree({"new": "new"})

    def verify():
        assert repo.git("log", "--format=%s", "--name-only", "main..mw/x") == "left\n\nnew"
        assert os.listdir(repo.root / ".git/worktrees") == os.listdir(repo.root.parent / "trees") == []

    return lambda: w.remove(worktree, message="left"), verify


def removing_merged(repo):
    worktree = repo.worktree({"new": "new"})
    w.land(worktree, "landed")

    def verify():
        assert repo.branches() == ["main"]
        assert os.listdir(repo.root / ".git/mw-worktrees/by-key") == []

    return lambda: w.remove(worktree), verify


SCENES = [ensuring, saving, landing, removing, removing_merged]
# Before any other command the state is the same as before the next of these, but for unused objects.
CHANGING = {"update-ref", "read-tree", "reset", "add", "checkout-index", "commit", "merge"}


def interrupt(call, step, accident, everywhere):
    """Runs `call` in a child, with `accident` before git command number `step`. Counts those it came to."""

    def child():
        start = subprocess.Popen

        def popen(command, **options):
            if everywhere or CHANGING.intersection(command):
                count.value += 1
                if count.value - 1 == step:
                    accident()
            return start(command, **options)

        subprocess.Popen = popen
        with suppress(w.WorktreeError):
            call()

    count = processes.RawValue("i")
    process = processes.Process(target=child)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return count.value


@pytest.fixture
def scenes(rng, rounds):
    return SCENES if rounds > 1 else [rng.choice(SCENES)]


def try_steps(folder, scene, rng, rounds, accident, afterwards=lambda: None):
    """One step that changes something is tried, and with `--rounds` above 1 every step."""
    (folder / scene.__name__ / "disk").mkdir(parents=True)
    repo = Repository.create(folder / scene.__name__ / "disk" / "my project")
    call, verify = scene(repo)
    w.inspect(str(repo.root))  # A process asks for git's version only once, which must not count as a step.
    disk, everywhere = repo.root.parent, rounds > 1
    pristine = shutil.copytree(disk, disk.parent / "pristine")

    def from_the_start(step):
        shutil.rmtree(disk)
        shutil.copytree(pristine, disk)
        return interrupt(call, step, accident, everywhere)

    steps = range(from_the_start(None))
    assert steps
    for step in steps if everywhere else [rng.choice(steps)]:
        assert from_the_start(step) > step
        afterwards()
        call()
        verify()
    shutil.rmtree(disk.parent)


def test_a_kill_before_any_git_command(tmp_path, scenes, rng, rounds):
    for scene in scenes:
        try_steps(tmp_path, scene, rng, rounds, lambda: os.kill(os.getpid(), signal.SIGKILL))


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "small"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("cannot mount a tmpfs")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_a_disk_that_fills_before_any_git_command(small_disk, scenes, rng, rounds):
    def fill():
        with suppress(OSError):
            filler.write_bytes(bytes(2**21))

    filler = small_disk / "filler"
    for scene in scenes:
        try_steps(small_disk, scene, rng, rounds, fill, filler.unlink)


def test_a_kill_just_after_the_branch_is_made_takes_no_second_one(repo):
    def child():
        def run(command, **options):
            done = real(command, **options)
            return os.kill(os.getpid(), signal.SIGKILL) if "update-ref" in command else done

        real, subprocess.run = subprocess.run, run
        w.ensure(repo.handle())

    assert run_at_once([child]) == [-signal.SIGKILL]
    w.ensure(repo.handle())
    assert repo.branches() == ["main", "mw/x"]


def test_git_killed_while_it_writes_files(repo):
    commit(repo.root, {".gitattributes": "b filter=dies\n"})
    worktree = repo.handle()
    for call in (lambda: w.ensure(worktree), lambda: w.land(worktree, "landed")):
        repo.git("config", "filter.dies.smudge", "kill -9 $PPID")
        with pytest.raises(w.WorktreeError):
            call()
        repo.git("config", "--unset", "filter.dies.smudge")
        for lock in repo.root.glob(".git/worktrees/x/*.lock"):
            os.utime(lock, (0, 0))
        call()
        write(worktree.path, {"new": "new"})
        commit(repo.root, {"b": str(repo.subjects())})
    assert repo.git("show", "--format=%s", "--name-only", "main^") == "landed\n\nnew"


def test_stale_locks_do_not_wedge_the_worktree(repo):
    worktree = repo.worktree({"new": "new"})
    for name in ("worktrees/x/index.lock", "worktrees/x/HEAD.lock", "refs/heads/mw/x.lock"):
        write(repo.root / ".git", {name: ""})
        os.utime(repo.root / ".git" / name, (0, 0))
    assert paths(w.save(worktree, "save")) == ["new"]


def test_an_edit_after_a_kill_inside_not_work_is_work(repo):
    def child():
        with w.not_work(worktree):
            os.kill(os.getpid(), signal.SIGKILL)

    worktree = repo.worktree({"before": "x"})
    assert run_at_once([child]) == [-signal.SIGKILL]
    write(worktree.path, {"after": "x"})
    with w.not_work(worktree):
        pass
    assert paths(w.save(worktree, "save")) == ["after", "before"]


def run_at_once(calls):
    children = [processes.Process(target=call) for call in calls]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return [child.exitcode for child in children]


def wait_for(path):
    deadline = time.monotonic() + 30
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_twenty_at_once(repo):
    worktrees = [repo.handle("x", key=f"key{number}") for number in range(20)]
    assert run_at_once([lambda each=each: w.ensure(each) for each in worktrees]) == [0] * 20
    assert len({git(each.path, "branch", "--show-current") for each in worktrees}) == 20


def test_one_landing_waits_for_another_and_nothing_else_does(repo, home):
    def check():
        (home / "checking").touch()
        wait_for(home / "waiting")
        return ""

    def second():
        wait_for(home / "checking")
        worktree = repo.worktree({"two": "2"}, "two")
        w.save(worktree, "save")
        w.land(worktree, "two", on_wait=(home / "waiting").touch)

    assert run_at_once([lambda: w.land(repo.worktree({"one": "1"}), "one", check), second]) == [0, 0]
    assert repo.subjects() == ["two", "one", "first"]


def test_the_fast_forward_outlives_us_and_holds_the_lock(repo, home):
    def child():
        os.setsid()
        w.land(worktree, "landed")

    commit(repo.root, {".gitattributes": "new filter=slow\n"})
    worktree = repo.worktree({"new": "new"})
    pause = "for i in $(seq 3000); do test -e ~/go && break; sleep 0.01; done"
    repo.git("config", "filter.slow.smudge", f"touch ~/writing; {pause}; cat")
    process = processes.Process(target=child)
    process.start()
    wait_for(home / "writing")
    os.killpg(process.pid, signal.SIGKILL)
    process.join()
    assert w.land(worktree, "again", on_wait=(home / "go").touch).commit == repo.git("rev-parse", "main")
    assert (home / "go").exists()
    assert (read(repo.root, "new"), repo.subjects()[0]) == ("new", "landed")
