import os
import shutil

import pytest

import mw_worktrees as w
from tests.worktrees.repositories import commit, git, read


def test_unmerged_work_keeps_its_branch_until_it_is_discarded(repo):
    repo.git("config", "status.showUntrackedFiles", "no")
    worktree = repo.worktree({"new": "new"})
    assert w.remove(worktree) == w.remove(worktree) == w.Removal(kept_branch="mw/x")
    assert not os.path.exists(worktree.path)
    assert repo.git("show", f"{w.remove(worktree, discard=True).discarded_commit}:new") == "new"
    assert repo.branches() == ["main"]
    assert os.listdir(repo.root / ".git/mw-worktrees/by-key") == []


def test_work_that_someone_else_squashed_is_merged(repo):
    worktree = repo.worktree({"new": "new"})
    assert not w.is_merged(worktree)
    commit(repo.root, {"new": "new", "b": "more"})
    assert w.is_merged(worktree)
    assert w.remove(worktree) == w.Removal()
    assert repo.branches() == ["main"]


@pytest.mark.parametrize("how", ["switched back", "folder deleted", "branch left"])
def test_commits_that_were_left_behind_get_a_branch(repo, how):
    worktree = repo.worktree()
    if how != "branch left":
        git(worktree.path, "switch", "--detach")
    left = commit(worktree.path, {"new": "new"})
    if how == "folder deleted":
        shutil.rmtree(worktree.path)
    else:
        git(worktree.path, "checkout", "mw/x" if how == "switched back" else "HEAD^")
    (rescued,) = w.remove(worktree).rescued_branches
    assert repo.git("rev-parse", rescued) == left


def test_the_operators_commit_after_landing_keeps_the_branch(repo):
    worktree = repo.worktree({"new": "new"})
    w.land(worktree, "landed")
    commit(worktree.path, {"later": "x"})
    assert w.remove(worktree).kept_branch == "mw/x"


def test_the_operators_missing_worktree_is_not_forgotten(repo):
    repo.git("worktree", "add", "../unmounted")
    shutil.rmtree(repo.root.parent / "unmounted")
    w.remove(repo.worktree())
    assert os.listdir(repo.root / ".git/worktrees") == ["unmounted"]


def test_a_worktree_that_was_never_made(repo):
    repo.git("branch", "mw/x")
    assert w.is_merged(repo.handle())
    assert w.remove(repo.handle(), discard=True) == w.Removal()
    assert repo.branches() == ["main", "mw/x"]


def test_a_project_that_has_moved(repo):
    worktree = repo.worktree({"new": "new"})
    repo.root.rename(repo.root.parent / "moved")
    assert not w.is_merged(worktree)
    with pytest.raises(w.LeftOutError, match="moved or deleted"):
        w.remove(worktree)
    assert read(worktree.path, "new") == "new"
    assert w.remove(worktree, discard=True).lost
    assert w.remove(worktree) == w.Removal()


def test_a_ledger_that_a_power_cut_has_emptied_loses_nothing(repo):
    worktree = repo.worktree({"new": "new"})
    w.save(worktree, "save")
    (repo.root / ".git/mw-worktrees/by-key/x/ledger.json").write_text("")
    with pytest.raises(w.LeftOutError):
        w.remove(worktree)
    w.remove(worktree, discard=True)
    assert repo.git("show", "mw/x:new") == "new"
