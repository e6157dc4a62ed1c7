import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import mw_worktrees as w
from tests.worktrees.repositories import LINES, Repository, commit, git, paths, read, write


def assert_tidy(worktree):
    assert git(worktree.path, "status") == "On branch mw/x\nnothing to commit, working tree clean"


def test_save_needs_no_identity_and_runs_no_hook_and_no_signing(repo, home):
    worktree = repo.worktree({"a": None, "b": "B\nB\n", "binary": "\0", ".env": "ignored"})
    write(home, {".gitconfig": "[user]\nuseConfigOnly\n[commit]\ngpgSign\n[gpg]\nprogram = false\n"})
    for name in ("prepare-commit-msg", "post-commit", "reference-transaction", "post-index-change"):
        repo.hook(name, f"touch {home}/ran")
    work = w.save(worktree, "save")
    assert work == ("mw/x", (("a", 0, 20), ("b", 2, 1), ("binary", 0, 0)), "")
    assert (work.insertions, work.deletions) == (2, 21)
    assert w.save(worktree, "again") == work
    assert not (home / "ran").exists()
    assert repo.git("log", "--format=%s", "mw/x") == "save\nfirst"
    assert_tidy(worktree)


@pytest.mark.parametrize(
    "command",
    [
        "git switch --detach",
        "git switch -c other",
        "git checkout --orphan other",
        "git branch -m renamed",
        "git update-index --assume-unchanged b",
        "git update-index --skip-worktree b",
        "git rm --cached b && echo b > ~/.ignore",
        "rm .git",
    ],
)
def test_the_work_is_found_whatever_the_agent_did_with_git(repo, home, command):
    repo.git("config", "core.excludesFile", home / ".ignore")
    worktree = repo.worktree()
    commit(worktree.path, {"committed": "x"})
    subprocess.run(command, shell=True, cwd=worktree.path, check=True, capture_output=True)
    write(worktree.path, {"b": "B\n"})
    assert paths(w.save(worktree, "save")) == ["b", "committed"]
    assert repo.git("show", "mw/x:b") == "B"
    w.ensure(worktree)
    assert_tidy(worktree)


def test_files_folders_and_links_change_places(repo):
    worktree = repo.worktree({"b": None, "b/inner": "x", "lib/c": "c\n"})
    shutil.rmtree(f"{worktree.path}/src")
    os.symlink("lib", f"{worktree.path}/src")
    other = repo.worktree({"new": "new"}, "other")
    assert paths(w.land(worktree, "landed").work) == ["b", "b/inner", "lib/c", "src", "src/c"]
    w.land(other, "other")
    assert (os.readlink(f"{other.path}/src"), read(other.path, "b/inner")) == ("lib", "x")


@pytest.mark.parametrize("verb", ["merge", "rebase"])
@pytest.mark.parametrize("mine", ["new", "b"], ids=["finished", "stopped"])
def test_the_base_moves_with_the_agents_merge_or_rebase(repo, verb, mine):
    worktree = repo.worktree()
    commit(worktree.path, {mine: "mine\n"})
    commit(repo.root, {"b": "theirs\n", "unrelated": "x"})
    git(worktree.path, verb, "main", check=False)
    assert paths(w.save(worktree, "save")) == [mine]
    assert_tidy(worktree)


def test_undoing_a_merge_of_the_target_is_not_work(repo):
    worktree = repo.worktree({"new": "new"})
    commit(repo.root, {"b": "theirs\n"})
    w.merge_target_in(worktree)
    git(worktree.path, "reset", "--hard", "HEAD^")
    assert paths(w.save(worktree, "save")) == ["new"]


def test_going_back_beyond_the_first_base_is_work(repo):
    commit(repo.root, {"b": "a mistake"})
    worktree = repo.worktree()
    git(worktree.path, "reset", "--hard", "HEAD^")
    w.land(worktree, "landed")
    assert read(repo.root, "b") == "b\n"


def test_a_commit_added_to_the_branch_from_outside_joins_the_work(repo):
    worktree = repo.worktree({"new": "new"})
    repo.git("switch", "--detach")
    repo.git("update-ref", "refs/heads/mw/x", commit(repo.root, {"b": "operator"}))
    assert paths(w.save(worktree, "save")) == ["b", "new"]
    assert read(worktree.path, "b") == "operator"
    assert_tidy(worktree)


@pytest.mark.parametrize("kind", ["empty", "committed", "linked"])
def test_a_nested_repository_is_named_and_never_linked(repo, kind):
    worktree = repo.worktree({"new": "new"})
    git(worktree.path, "init", "inner")
    if kind != "empty":
        commit(f"{worktree.path}/inner", {"file": "x"})
    if kind == "linked":
        git(worktree.path, "add", "-A")
    work = w.save(worktree, "save")
    assert (paths(work), work.left_out) == (["new"], "inner is a repository of its own")
    assert paths(w.land(worktree, "landed").work) == ["new"]
    with pytest.raises(w.LeftOutError, match="inner"):
        w.remove(worktree)
    assert w.remove(worktree, discard=True).lost == work.left_out


def test_a_submodule_is_left_out_only_while_it_holds_work(repo):
    library = Repository.create(repo.root.parent / "library")
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("submodule", "add", library.root, "lib")
    repo.git("commit", "-m", "submodule")
    assert w.inspect(str(repo.root)).has_submodules
    worktree = repo.worktree()
    assert w.save(worktree, "save") == ("mw/x", (), "")
    newer = commit(library.root, {"b": "newer"})
    git(worktree.path, "submodule", "update", "--init")
    commit(f"{worktree.path}/lib", {"b": "only here"})
    git(f"{worktree.path}/lib", "tag", "never-pushed")
    assert w.save(worktree, "save") == ("mw/x", (), "lib is a repository of its own")
    git(f"{worktree.path}/lib", "checkout", newer)
    assert paths(w.land(worktree, "landed").work) == ["lib"]
    assert w.remove(worktree) == w.Removal()


def test_too_much_is_left_out_even_across_a_check(repo, monkeypatch):
    worktree = repo.worktree({"b": "B", "big/file": ""})
    os.truncate(f"{worktree.path}/big/file", 101 * 2**20)
    with w.not_work(worktree):
        pass
    work = w.save(worktree, "save")
    assert paths(work) == ["b"]
    assert work.left_out == "101 MiB of new files is too much to commit, and the largest part is big/"
    monkeypatch.setattr("mw_worktrees.snapshot.MAX_NEW_FILES", 2)
    write(worktree.path, {"many/a/1": "", "many/b/2": ""})
    git(worktree.path, "add", "many")
    assert w.save(worktree, "save").left_out.endswith("too many to commit, and the largest part is many/")
    assert not w.is_merged(worktree)
    with pytest.raises(w.LeftOutError, match="many/"):
        w.land(worktree, "landed")


def test_what_only_setup_changed_is_not_work_until_it_is_written_again(repo):
    worktree = repo.worktree({"new": "agent"})
    with w.not_work(worktree):
        write(worktree.path, {"a": "lock", "b": None, "junk": "x", "new": "formatted"})
        repo.git("clone", repo.root, f"{worktree.path}/dependency")
    git(worktree.path, "add", "-A")
    for _ in range(2):
        assert w.save(worktree, "save") == ("mw/x", (("new", 1, 0),), "")
        assert repo.git("show", "mw/x:new") == "agent"
        with w.not_work(worktree):
            write(worktree.path, {"junk": "again"})
    write(worktree.path, {"a": "lock"})
    assert paths(w.save(worktree, "save")) == ["a", "new"]
    removal = w.remove(worktree)
    repo.git("gc", "--prune=now")
    assert removal.byproducts == ("b", "dependency/", "junk", "new")
    assert repo.git("show", f"{removal.byproducts_commit}:new") == "formatted"


@pytest.mark.parametrize("origin", ["setup", "agent"])
def test_no_program_is_run_that_a_nested_repositorys_config_names(repo, home, origin):
    worktree = repo.worktree({".gitmodules": '[submodule "inner"]\npath = inner\n'})
    with w.not_work(worktree) if origin == "setup" else contextlib.nullcontext():
        repo.git("clone", repo.root, inner := f"{worktree.path}/inner")
    if origin == "agent":
        git(worktree.path, "add", "inner")
    git(inner, "config", "filter.own.clean", f"touch {home}/ran; cat")
    write(inner, {".git/info/attributes": "* filter=own", "b": "B\n"})
    assert w.save(worktree, "save").left_out == "inner is a repository of its own"
    assert not (home / "ran").exists()


def test_diff_shows_the_work_as_it_is_and_changes_nothing(repo):
    def diff(*arguments, **options):
        return subprocess.check_output(w.diff_command(worktree, arguments, **options), text=True)

    worktree = repo.worktree({"a": LINES + "end\n", "new": "new\n"})
    index = Path(repo.root, ".git/worktrees/x/index").read_bytes()
    assert diff("--name-only") == "a\nnew\n"
    assert diff("--name-only", "--", "new") == "new\n"
    assert Path(repo.root, ".git/worktrees/x/index").read_bytes() == index
    assert repo.git("rev-parse", "mw/x") == repo.git("rev-parse", "main")
    whole = diff()
    w.save(worktree, "save")
    shutil.rmtree(worktree.path)
    assert diff() == whole
    w.ensure(worktree)
    landed = w.land(worktree, "landed").commit
    w.remove(worktree)
    assert diff(commit=landed) == whole
