import psutil
import pytest

import mw_worktrees as w
from mw_worktrees import remote
from tests.support.machine import wait_for
from tests.worktrees.repositories import git, paths, read, shell


@pytest.fixture
def worktree(repo, monkeypatch):
    monkeypatch.setattr(remote, "SILENCE_SECONDS", 1.0)
    shell(repo.root, "git clone -q --bare . ../hub; git remote add origin ../hub; git fetch -q")
    repo.git("branch", "--set-upstream-to=origin/main")
    return repo.worktree({"new": "new"})._replace(is_for_upstream=True)


def push(worktree, hook_seconds=0):
    w.fetch(worktree)
    destination, committer = w.destination_of(offer := w.offer_of(worktree)), w.Committer(worktree)
    draft = committer.draft(offer._replace(pushed=destination.pushed), destination.base, "origin/main")
    commit = committer.commit_without_hooks(draft, "Pushed") if draft else destination.pushed
    return w.send(offer, destination, commit, hook_seconds)


@pytest.mark.parametrize(("setting", "command"), [("uploadpack", "fetch"), ("receivepack", "push")])
def test_a_remote_that_hangs_is_given_up_and_leaves_no_process(repo, home, worktree, setting, command):
    repo.git("config", f"remote.origin.{setting}", "echo $$ >~/pid; exec sleep 600 #")
    with pytest.raises(w.RemoteError, match=f"origin has not answered git {command} for 1 s"):
        push(worktree)
    pid = int(read(home, "pid"))
    wait_for(lambda: not any(each.pid == pid and each.status() != "zombie" for each in psutil.process_iter()))
    assert (paths(saved := w.save(worktree)), saved.is_pushed) == (["new"], False)


def test_a_push_that_arrived_unanswered_is_built_on(repo, worktree):
    repo.hook("post-receive", "sleep 600", folder="../hub/hooks")
    with pytest.raises(w.RemoteError):
        push(worktree)
    (repo.root / "../hub/hooks/post-receive").unlink()
    shell(worktree.path, "touch more")
    w.save(worktree)
    assert push(worktree).is_pushed
    assert git(repo.root / "../hub", "log", "--format=%s", "main..mw/x") == "Pushed\nPushed"
    assert git(repo.root / "../hub", "branch", "--format=%(refname:short)").split() == ["main", "mw/x"]


def test_a_slow_hook_of_the_operators_is_no_silent_remote(repo, worktree):
    repo.hook("pre-push", "sleep 2.5")
    assert push(worktree, hook_seconds=60).is_pushed
