import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mw_worktrees as w
from tests.worktrees.repositories import commit, git, land, paths, read, write


def test_inspect_describes_the_checkout(repo):
    head = repo.git("rev-parse", "HEAD")
    assert w.inspect(str(repo.root)) == (str(repo.root), "", "main", "", False, False, "")
    write(repo.root, {"src/new": ""})
    assert w.inspect(str(repo.root / "src"), "@") == (str(repo.root), "src", "main", head, True, False, "")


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
    assert w.save(repo.worktree()).branch == "mw/x-3"


@pytest.mark.parametrize(("name", "branch"), [("x", "mw-x"), ("é a\n..b.lock", "mw-é-a-.b-")])
def test_a_branch_named_mw_and_odd_names(repo, name, branch):
    repo.git("branch", "mw")
    worktree = repo.handle(name, key="key")
    w.ensure(worktree)
    assert git(worktree.path, "branch", "--show-current") == branch


def test_a_folder_that_has_gone_comes_back_and_needs_setup_again(repo):
    worktree = repo.worktree({"new": "new"})
    w.mark_set_up(worktree, is_untouched=False)
    w.save(worktree)
    assert w.ensure(worktree) == (False, True)
    shutil.rmtree(worktree.path)
    assert w.ensure(worktree) == (True, False)
    assert paths(w.save(worktree)) == ["new"]


def test_a_folder_of_somebody_else_is_left(repo):
    write(repo.handle().path, {"theirs": "theirs"})
    with pytest.raises(w.WorktreeError, match="is no worktree"):
        w.ensure(repo.handle())
    assert read(repo.handle().path, "theirs") == "theirs"


def test_only_ignored_files_are_copied_and_none_is_committed(repo):
    files = {".env": "secret", "ignored/:a*": "x", "ignored/not": "x", "plain": "x"}
    write(repo.root, files | {".worktreeinclude": ".env\r\nplain\r\n:a*\r\n"})
    worktree = repo.worktree({".gitignore": ""})
    assert [name for name in files if Path(worktree.path, name).exists()] == [".env", "ignored/:a*"]
    assert not Path(worktree.path, ".env").is_symlink()
    assert w.save(worktree)[2:4] == (((".gitignore", 0, 2),), "")
    git(worktree.path, "add", "-A")
    assert (paths(work := w.save(worktree)), work.left_out[:15]) == ([".gitignore"], ".env is a copy ")


def test_an_included_folder_is_copied_whole_or_as_far_as_git_ignores_it(repo):
    commit(repo.root, {".gitignore": "/ignored/\n*.csv\n", "ignored/tracked": "theirs"})
    files = {"ignored/deep/x": "x", "data/a.csv": "a", "data/notes": "not ignored", "only/b.csv": "b"}
    write(repo.root, files | {".worktreeinclude": "ignored/\ndata/\nb.csv\n", "ignored/tracked": "edited"})
    worktree = repo.worktree({"ignored/deep/own": "own"})
    assert [name for name in files if Path(worktree.path, name).exists()] == [
        "ignored/deep/x",
        "data/a.csv",
        "only/b.csv",
    ]
    assert read(worktree.path, "ignored/tracked") == "theirs"
    git(worktree.path, "add", "-f", "ignored")
    assert paths(w.save(worktree)) == ["ignored/deep/own"]


def test_the_agents_local_files_are_copied_if_git_ignores_them(repo):
    write(repo.root, dict.fromkeys(["ignored/settings.json", "ignored/other", "plain.md", "own/.env"], "x"))
    worktree = repo.worktree(local_files=["ignored/settings.json", "plain.md", "own", "absent"])
    assert read(worktree.path, "own/.env") == "x"
    assert os.listdir(f"{worktree.path}/ignored") == ["settings.json"]
    assert not Path(worktree.path, "plain.md").exists()


def test_inherited_variables_are_dropped(repo, monkeypatch, home):
    with monkeypatch.context() as patch:
        for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
            patch.setenv(name, str(home / "elsewhere"))
        land(repo.worktree({"new": "new"}), "landed")
    assert read(repo.root, "new") == "new"
    assert w.without_git_variables({"GIT_DIR": "x", "GIT_SSH": "y"}) == {"GIT_SSH": "y"}


def test_stacked_work_excludes_what_it_builds_on_and_lands_after_a_squash(repo):
    first = repo.worktree({"b": "first\n"}, "first")
    w.save(first)
    second = repo.worktree({"new": "new"}, "second", after=["first"])
    assert paths(w.save(second)) == ["new"]
    third = repo.worktree(name="third", after=["second"])
    assert (read(third.path, "b"), read(third.path, "new")) == ("first\n", "new")
    write(second.path, {"b": "second\n"})
    w.save(second)
    land(first, "first")
    assert read(repo.worktree(name="fourth", after=["first", "second"]).path, "b") == "second\n"
    w.remove(first)
    assert read(repo.worktree(name="fifth", after=["first", "second"]).path, "b") == "second\n"
    land(second, "second")
    assert read(repo.root, "b") == "second\n"


def test_conflicting_predecessors_make_nothing(repo):
    both = [repo.worktree({"b": name}, name) for name in ("one", "two")]
    for each in both:
        w.save(each)
    with pytest.raises(w.ConflictError) as raised:
        w.ensure(repo.handle(), after=["one", "two"])
    assert raised.value.files == ("b",)
    assert repo.branches() == ["main", "mw/one", "mw/two"]


def test_a_follower_is_checked_on_top_of_what_it_follows_as_that_is_now(repo):
    first = repo.worktree({"b": "first\n"}, "first")
    w.save(first)
    second = repo.worktree({"new": "new"}, "second", after=["first"])
    write(first.path, {"b": "revised\n"})
    assert (paths(w.save(first)), paths(w.save(second))) == (["b"], ["new"])
    candidate = w.candidate(second)
    assert repo.git("show", f"{candidate.commit}:b") == "revised"
    assert repo.git("diff", "--name-only", candidate.base, candidate.commit) == "new"
    assert w.bring_target_in(second, with_conflicts=False) == []
    assert (read(second.path, "b"), paths(w.save(second))) == ("revised\n", ["new"])
    for worktree in (first, second):
        write(worktree.path, {"b": worktree.name})
        w.save(worktree)
    with pytest.raises(w.ConflictError, match="as that is now: b"):
        w.candidate(second)


def test_a_follower_that_merges_the_target_itself_has_neither_in_its_work(repo):
    w.save(repo.worktree({"b": "first\n"}, "first"))
    second = repo.worktree({"new": "new"}, "second", after=["first"])
    commit(repo.root, {"later": "later"})
    w.ensure(second)
    git(second.path, "merge", "--no-edit", "main")
    assert paths(w.save(second)) == ["new"]
    tip = repo.git("rev-parse", "mw/second")
    assert (paths(w.save(second)), repo.git("rev-parse", "mw/second")) == (["new"], tip)
