import os
import shutil
from pathlib import Path

import pytest

import mw_worktrees as w
from tests.support.machine import wait_for
from tests.worktrees.repositories import commit, land, read, shell, write


def test_unmerged_work_keeps_its_branch_until_it_is_discarded(repo):
    worktree = repo.worktree({"new": "new"})
    assert w.remove(worktree) == w.remove(worktree) == w.Removal(kept_branch="mw/x")
    wait_for(lambda: not os.listdir(os.path.dirname(worktree.path)))
    assert repo.git("show", f"{w.discard(worktree).discarded_commit}:new") == "new"
    w.forget(worktree)
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert os.listdir(repo.root / ".git/mw-worktrees/by-key") == []


def test_work_that_someone_else_squashed_is_merged(repo):
    worktree = repo.worktree({"new": "new"})
    assert not w.is_merged(worktree)
    commit(repo.root, {"new": "new", "b": "more"})
    assert w.is_merged(worktree)
    assert (w.remove(worktree), repo.branches()) == (w.Removal(), ["main"])


@pytest.mark.parametrize(
    "aside",
    [
        "git add new; git stash",
        "git add new; git stash; echo x >b; git stash",
        "git switch -c other; git add new; git commit -m x; git switch -",
        "git switch -d; git add new; git commit -m x; git switch mw/x",
    ],
)
def test_what_the_agent_left_aside_gets_a_branch(repo, aside):
    worktree = repo.worktree({"new": "new"})
    shell(worktree.path, aside)
    rescued = w.remove(worktree).rescued_branches
    assert "new" in [repo.git("show", f"{branch}:new", check=False) for branch in rescued]
    assert repo.git("fsck", "--no-dangling") == ""


def test_only_what_was_written_after_setup_and_cannot_be_rebuilt_goes_to_the_trash(repo):
    write(repo.root, {".env": "copied", "ignored/copied": "x", ".worktreeinclude": ".env\nignored/\n"})
    worktree = repo.worktree()
    write(worktree.path, {"ignored/by-setup": "x", "ignored/changed": "x"})
    w.mark_set_up(worktree, is_untouched=True)
    write(worktree.path, {".env": "edited", "ignored/changed": "y", "ignored/deep/notes": "notes"})
    write(
        worktree.path,
        {"ignored/node_modules/x": "x", "src/__pycache__/x": "x", "ignored/out/CACHEDIR.TAG": ""},
    )
    os.utime(f"{worktree.path}/ignored/changed", (0, 0))
    os.chmod(f"{worktree.path}/ignored/deep", 0o500)
    trash = w.remove(worktree).trash
    kept = {
        str(path.relative_to(trash.folder)): path.read_text()
        for path in Path(trash.folder).rglob("*")
        if path.is_file()
    }
    assert kept == {".env": "edited", "ignored/changed": "y", "ignored/deep/notes": "notes"}
    assert (trash.files, trash.size) == (3, 12)

    w.sweep_trash(worktree.store)
    assert os.path.exists(trash.folder)
    os.utime(trash.folder, (0, 0))
    w.sweep_trash(worktree.store)
    assert not os.path.exists(trash.folder)


def test_an_ignored_file_that_the_target_brings_in_goes_to_the_trash_first(repo):
    worktree = repo.worktree(
        {".env": "the agent's", "ignored": "a file", "new": "new", ".git/info/exclude": "ignored"}
    )
    commit(repo.root, {".env": "the target's", "ignored/x": "x"})
    w.bring_target_in(worktree, with_conflicts=False)
    assert read(worktree.path, ".env") == "the target's"
    folder = w.remove(worktree).trash.folder
    assert (read(folder, ".env"), read(folder, "ignored")) == ("the agent's", "a file")


def test_work_after_a_landing_keeps_the_branch(repo):
    worktree = repo.worktree({"new": "new"})
    land(worktree)
    write(worktree.path, {"later": "x"})
    assert w.remove(worktree).kept_branch == "mw/x"


def test_work_that_a_checked_out_branch_lacks_gets_a_branch_of_its_own(repo):
    worktree = repo.worktree({"new": "new"})
    w.save(worktree)
    repo.git("switch", "mw/x")
    write(worktree.path, {"later": "later"})
    (rescued,) = w.remove(worktree).rescued_branches
    assert (repo.git("show", f"{rescued}:later"), repo.git("status", "--porcelain")) == ("later", "")


def test_a_worktree_that_was_never_made(repo):
    repo.git("branch", "mw/x")
    assert w.is_merged(repo.handle())
    assert (w.discard(repo.handle()), repo.branches()) == (w.Removal(), ["main", "mw/x"])


@pytest.mark.parametrize(
    "damage",
    [
        "echo junk >$TREE/.git/index",
        "echo junk >.git/HEAD",
        "echo [ >.git/config",
        "rm -rf .git/objects/??",
        "rm -rf .git",
    ],
)
def test_discard_works_whatever_state_git_is_in(repo, damage):
    worktree = repo.worktree({"new": "new"})
    shell(repo.root, f"TREE={worktree.path}; {damage}")
    with pytest.raises(w.WorktreeError):
        w.remove(worktree)
    assert (read(worktree.path, "new"), bool(w.discard(worktree).lost)) == ("new", True)
    w.forget(worktree)
    assert not os.path.exists(worktree.path)


def test_a_ledger_that_a_power_cut_has_emptied_loses_nothing(repo):
    worktree = repo.worktree({"new": "new"})
    w.save(worktree)
    (repo.root / ".git/mw-worktrees/by-key/x/ledger.json").write_text("")
    with pytest.raises(w.LeftOutError):
        w.remove(worktree)
    w.discard(worktree)
    assert repo.git("show", "mw/x:new") == "new"


def test_a_folder_that_has_gone_leaves_its_branch(repo):
    worktree = repo.worktree({"new": "new"})
    w.save(worktree)
    shutil.rmtree(worktree.path)
    assert w.remove(worktree) == w.Removal(kept_branch="mw/x")


def test_a_folder_that_was_moved_in_goes_to_the_trash_whole(repo, home):
    write(home, {"data/deep/only-copy": "x"})
    (home / "data/empty").mkdir()
    worktree = repo.worktree()
    os.rename(home / "data", f"{worktree.path}/ignored")
    folder = Path(w.remove(worktree).trash.folder)
    assert (read(folder, "ignored/deep/only-copy"), (folder / "ignored/empty").is_dir()) == ("x", True)
