import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mw_worktrees as w
from tests.worktrees.repositories import LINES, Repository, commit, git, paths, read, write


def test_inspect_describes_the_checkout(repo):
    head = repo.git("rev-parse", "HEAD")
    assert w.inspect(str(repo.root)) == (str(repo.root), "", "main", "", False, False)
    write(repo.root, {"src/new": ""})
    assert w.inspect(str(repo.root / "src"), "@") == (str(repo.root), "src", "main", head, True, False)


def test_inspect_says_why_nothing_can_start(repo, home):
    with pytest.raises(w.NoRepositoryError):
        w.inspect(str(home))
    with pytest.raises(w.WorktreeError, match=r"^--no\\nsuch names no commit$"):
        w.inspect(str(repo.root), "--no\nsuch")
    repo.git("switch", "--detach")
    with pytest.raises(w.WorktreeError, match="detached"):
        w.inspect(str(repo.root))
    repo.git("switch", "--orphan", "empty")
    with pytest.raises(w.WorktreeError, match="no commit yet"):
        w.inspect(str(repo.root))


def test_an_old_git_is_refused(repo):
    repo.hook("git", "echo git version 2.37.1", folder="bin")
    script = "import mw_worktrees; mw_worktrees.inspect('.')"
    env = os.environ | {"PATH": str(repo.root / "bin")}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=repo.root, env=env, capture_output=True, text=True
    )
    assert "need git 2.38 or later, and this is git version 2.37.1" in done.stderr


def test_a_branch_that_exists_is_never_reused(repo):
    repo.git("branch", "mw/x")
    repo.git("branch", "mw/x-2/deeper")
    assert w.save(repo.worktree(), "save").branch == "mw/x-3"


@pytest.mark.parametrize(("name", "branch"), [("x", "mw-x"), ("é a\n..b.lock", "mw-é-a-.b-")])
def test_a_branch_named_mw_and_odd_names(repo, name, branch):
    repo.git("branch", "mw")
    worktree = repo.handle(name, key="key")
    w.ensure(worktree)
    assert git(worktree.path, "branch", "--show-current") == branch


def test_a_folder_that_has_gone_comes_back_and_needs_setup_again(repo):
    worktree = repo.worktree({"new": "new"})
    w.mark_set_up(worktree)
    w.save(worktree, "save")
    assert (w.ensure(worktree), w.is_set_up(worktree)) == (False, True)
    shutil.rmtree(worktree.path)
    assert (w.ensure(worktree), w.is_set_up(worktree)) == (True, False)
    assert paths(w.save(worktree, "save")) == ["new"]


def test_a_folder_of_somebody_else_is_left(repo):
    write(repo.handle().path, {"theirs": "theirs"})
    with pytest.raises(w.WorktreeError, match="is no worktree"):
        w.ensure(repo.handle())
    assert read(repo.handle().path, "theirs") == "theirs"


def test_a_branch_that_the_operator_has_checked_out_stays_theirs(repo):
    worktree = repo.worktree({"new": "new"})
    w.save(worktree, "save")
    w.remove(worktree)
    repo.git("switch", "mw/x")
    w.ensure(worktree)
    work = w.save(worktree, "save")
    assert (work.branch, paths(work)) == ("mw/x-2", ["new"])


def test_only_ignored_files_are_copied_and_none_is_committed(repo):
    files = {".env": "secret", "ignored/:a*": "x", "ignored/not": "x", "plain": "x"}
    write(repo.root, files | {".worktreeinclude": ".env\r\nplain\r\n:a*\r\n"})
    worktree = repo.worktree({".gitignore": ""})
    assert [name for name in files if Path(worktree.path, name).exists()] == [".env", "ignored/:a*"]
    assert not Path(worktree.path, ".env").is_symlink()
    git(worktree.path, "add", "-A")
    assert paths(w.save(worktree, "save")) == [".gitignore"]


def test_a_failing_post_checkout_hook_runs_and_is_not_work(repo):
    repo.hook("post-checkout", "echo $3 > generated; exit 1")
    worktree = repo.worktree()
    assert read(worktree.path, "generated") == "1\n"
    assert paths(w.save(worktree, "save")) == []


def test_inherited_variables_are_dropped(repo, monkeypatch, home):
    with monkeypatch.context() as patch:
        for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
            patch.setenv(name, str(home / "elsewhere"))
        w.land(repo.worktree({"new": "new"}), "landed")
    assert read(repo.root, "new") == "new"
    assert w.without_git_variables({"GIT_DIR": "x", "GIT_SSH": "y"}) == {"GIT_SSH": "y"}


def test_stacked_work_excludes_what_it_builds_on_and_lands_after_a_squash(repo):
    first = repo.worktree({"b": "first\n"}, "first")
    w.save(first, "save")
    second = repo.worktree({"new": "new"}, "second", after=[first])
    assert paths(w.save(second, "save")) == ["new"]
    third = repo.worktree(name="third", after=[second])
    assert (read(third.path, "b"), read(third.path, "new")) == ("first\n", "new")
    write(second.path, {"b": "second\n"})
    w.save(second, "save")
    w.land(first, "first")
    assert read(repo.worktree(name="fourth", after=[first, second]).path, "b") == "second\n"
    w.remove(first)
    assert read(repo.worktree(name="fifth", after=[first, second]).path, "b") == "second\n"
    w.land(second, "second")
    assert read(repo.root, "b") == "second\n"


def test_conflicting_predecessors_make_nothing(repo):
    both = [repo.worktree({"b": name}, name) for name in ("one", "two")]
    for each in both:
        w.save(each, "save")
    with pytest.raises(w.ConflictError) as raised:
        w.ensure(repo.handle(), after=both)
    assert raised.value.files == ("b",)
    assert repo.branches() == ["main", "mw/one", "mw/two"]


def test_a_project_that_is_a_linked_worktree(repo):
    linked = repo.root.parent / "linked é\nhere"
    repo.git("switch", "-c", "other")
    repo.git("worktree", "add", linked, "main")
    assert w.checkout_root(str(linked / "src")) == str(linked)
    assert w.main_checkout(str(linked / "src")) == str(repo.root)
    worktree = Repository(linked).worktree({'é \n\t"*': "odd"})
    assert paths(w.land(worktree, "landed").work) == ['é \n\t"*']
    assert read(linked, 'é \n\t"*') == "odd"
    assert repo.git("status", "--porcelain") == ""


def test_a_shallow_clone(repo):
    commit(repo.root, {"b": "second"})
    clone = Repository(repo.root.parent / "clone")
    repo.git("clone", "--depth=1", repo.root.as_uri(), clone.root)
    worktree = clone.worktree({"a": LINES + "end\n"})
    commit(clone.root, {"a": "start\n" + LINES})
    w.land(worktree, "landed")
    assert read(clone.root, "a") == f"start\n{LINES}end\n"


def test_a_sparse_checkout_deletes_nothing(repo):
    repo.git("sparse-checkout", "set", "docs")
    worktree = repo.worktree({"outside/new": "new"})
    commit(repo.root, {"b": "moved"})
    assert paths(w.land(worktree, "landed").work) == ["outside/new"]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_git_lfs(repo):
    repo.git("lfs", "install")
    commit(repo.root, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old"})
    worktree = repo.worktree({"new.bin": "new"})
    commit(repo.root, {"later.bin": "later"})
    w.land(worktree, "landed")
    assert [read(worktree.path, name) for name in ("old.bin", "later.bin")] == ["old", "later"]
    assert read(repo.root, "new.bin") == "new"
    assert "oid sha256:" in repo.git("show", "main:new.bin")
