"""Kills and races that the commands' own tests cannot bring about. The same call again finishes the job."""

import multiprocessing
import os
import signal
import subprocess
import time

import pytest

import mw_worktrees as w
from tests.worktrees.repositories import commit, git, land, paths, read, write

processes = multiprocessing.get_context("fork")


def test_a_kill_just_after_the_branch_is_made_takes_no_second_one(repo):
    def child():
        def run(command, **options):
            done = real(command, **options)
            return (
                os.kill(os.getpid(), signal.SIGKILL)
                if "refs/heads/mw/x" in command and "update-ref" in command
                else done
            )

        real, subprocess.run = subprocess.run, run
        w.ensure(repo.handle())

    assert run_at_once([child]) == [-signal.SIGKILL]
    w.ensure(repo.handle())
    assert repo.branches() == ["main", "mw/x"]


def test_git_killed_while_it_writes_files(repo):
    commit(repo.root, {".gitattributes": "b filter=dies\n"})
    worktree = repo.handle()

    def reset():
        with w.CheckFolders.of(worktree).one(1, pytest.fail) as folder:
            folder.reset(repo.git("rev-parse", "main"), "mw/x", "")

    for call in (
        lambda: w.ensure(worktree),
        lambda: w.bring_target_in(worktree, with_conflicts=False),
        reset,
    ):
        repo.git("config", "filter.dies.smudge", "kill -9 $PPID")
        with pytest.raises(w.WorktreeError):
            call()
        repo.git("config", "--unset", "filter.dies.smudge")
        call()
        write(worktree.path, {"new": "new"})
        commit(repo.root, {"b": str(repo.subjects())})
    assert paths(land(worktree)) == ["new"]


def test_stale_locks_on_our_refs_do_not_wedge_the_worktree(repo):
    worktree = repo.worktree({"new": "new"})
    for ref in ("heads/mw/x", f"mw-herdr/x/{repo.git('rev-parse', 'main')}"):
        write(repo.root, {f".git/refs/{ref}.lock": ""})
        os.utime(repo.root / f".git/refs/{ref}.lock", (0, 0))
    assert paths(w.save(worktree)) == ["new"]


def test_an_edit_after_a_kill_during_setup_is_work(repo):
    def child():
        with w.setting_up(worktree):
            os.kill(os.getpid(), signal.SIGKILL)

    worktree = repo.worktree({"before": "x"})
    assert run_at_once([child]) == [-signal.SIGKILL]
    write(worktree.path, {"after": "x"})
    with w.setting_up(worktree):
        pass
    assert paths(w.save(worktree)) == ["after", "before"]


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

    def second():
        wait_for(home / "checking")
        worktree = repo.worktree({"two": "2"}, "two")
        w.save(worktree)
        land(worktree, "two", on_wait=(home / "waiting").touch)

    assert run_at_once([lambda: land(repo.worktree({"one": "1"}), "one", check), second]) == [0, 0]
    assert repo.subjects() == ["two", "one", "first"]


def test_the_fast_forward_outlives_us_and_holds_the_lock(repo, home):
    def child():
        os.setsid()
        land(worktree, "landed")

    commit(repo.root, {".gitattributes": "new filter=slow\n"})
    worktree = repo.worktree({"new": "new"})
    pause = "for i in $(seq 3000); do test -e ~/go && break; sleep 0.01; done"
    repo.git("config", "filter.slow.smudge", f"touch ~/writing; {pause}; cat")
    process = processes.Process(target=child)
    process.start()
    wait_for(home / "writing")
    os.killpg(process.pid, signal.SIGKILL)
    process.join()
    assert land(worktree, "again", on_wait=(home / "go").touch).commit == repo.git("rev-parse", "main")
    assert (home / "go").exists()
    assert (read(repo.root, "new"), repo.subjects()[0]) == ("new", "landed")
