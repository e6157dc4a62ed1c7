import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import mw_worktrees as w
from tests.worktrees.repositories import LINES, Repository, commit, git, land, paths, read, shell, write


def git_state(worktree):
    return git(worktree.path, "rev-parse", "HEAD"), Path(worktree.path, ".git/index").read_bytes()


def test_save_needs_no_identity_runs_no_hook_and_leaves_head_index_and_locks(repo, home):
    worktree = repo.worktree(
        {"a": None, "b": "B\nB\n", "binary": "\0", ".env": "ignored", ".git/index.lock": ""}
    )
    write(home, {".gitconfig": "[user]\nuseConfigOnly\n[commit]\ngpgSign\n[gpg]\nprogram = false\n"})
    for name in ("prepare-commit-msg", "post-commit", "reference-transaction", "post-index-change"):
        repo.hook(name, f"touch {home}/ran")
        repo.git("config", "--add", "hook.own.event", name)
    repo.git("config", "hook.own.command", f"touch {home}/ran")
    before, work = git_state(worktree), w.save(worktree)
    assert (work.files, work.insertions, work.deletions) == (
        (("a", 0, 20), ("b", 2, 1), ("binary", 0, 0)),
        2,
        21,
    )
    assert (w.save(worktree), git_state(worktree), (home / "ran").exists()) == (work, before, False)
    assert repo.git("log", "--format=%s", "mw/x") == "Change a, b and binary\nfirst"
    assert Path(worktree.path, ".git/index.lock").exists()


@pytest.mark.parametrize(
    "command",
    [
        "git switch --detach",
        "git switch -c other",
        "git checkout --orphan other",
        "git branch -m renamed",
        "git update-index --assume-unchanged b",
        "git update-index --skip-worktree b",
        "git update-index --split-index",
        "git rm --cached b",
        "rm .git/index",
        "rm -rf .git",
        "rm -rf .git; git init",
    ],
)
def test_the_work_is_found_whatever_the_agent_did_with_git(repo, command):
    worktree = repo.worktree()
    commit(worktree.path, {"committed": "x"})
    shell(worktree.path, command)
    write(worktree.path, {"b": "B\n"})
    assert (paths(w.save(worktree)), repo.git("show", "mw/x:b")) == (["b", "committed"], "B")


def test_add_force_and_rm_cached_mean_what_they_say(repo):
    worktree = repo.worktree(
        {"ignored/added": "x", "ignored/not": "x", ".git/info/exclude": "b\nscratch\n", "scratch": "x"}
    )
    shell(worktree.path, "git add -f ignored/added; git rm -q --cached b")
    assert repo.git("diff", "--name-status", "main", w.save(worktree).tree).split() == [
        "D",
        "b",
        "A",
        "ignored/added",
    ]


def test_files_folders_and_links_change_places(repo):
    worktree = repo.worktree({"b": None, "b/inner": "x", "lib/c": "c\n", 'é \n\t"*': "odd"})
    shutil.rmtree(f"{worktree.path}/src")
    os.symlink("lib", f"{worktree.path}/src")
    other = repo.worktree({"new": "new"}, "other")
    assert paths(land(worktree)) == ["b", "b/inner", "lib/c", "src", "src/c", 'é \n\t"*']
    w.bring_target_in(other, with_conflicts=False)
    assert (os.readlink(f"{other.path}/src"), read(other.path, "b/inner")) == ("lib", "x")
    assert (paths(w.save(other)), git(other.path, "status", "--short")) == (["new"], "")


@pytest.mark.parametrize("verb", ["merge --no-edit", "rebase"])
def test_the_base_moves_with_the_agents_merge_or_rebase(repo, verb):
    worktree = repo.worktree()
    commit(worktree.path, {"new": "mine\n"})
    moved = commit(repo.root, {"b": "theirs\n"})
    w.ensure(worktree)
    shell(worktree.path, f"git {verb} main")
    assert (paths(w.save(worktree)), repo.git("rev-parse", "mw/x^")) == (["new"], moved)
    repo.git("commit", "--amend", "-m", "reworded")
    assert paths(w.save(worktree)) == ["new"]


@pytest.mark.parametrize("look", ["reset --hard HEAD^", "checkout HEAD^", "switch -c fix HEAD^"])
def test_an_agent_on_an_old_commit_reverts_nothing_and_is_checked_on_its_base(repo, look):
    base = commit(repo.root, {"b": "newer"})
    worktree = repo.worktree()
    shell(worktree.path, f"git {look}; echo new >new")
    assert paths(w.save(worktree)) == ["new"]
    assert repo.git("diff", "--name-only", base, w.candidate(worktree).commit) == "new"
    land(worktree)
    assert read(repo.root, "b") == "newer"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("merge main", "a git merge"),
        ("rebase main", "a git rebase"),
        ("cherry-pick main", "a git cherry-pick"),
        ("bisect start HEAD HEAD~3", "a git bisect"),
    ],
)
def test_a_command_left_half_way_is_named_and_nothing_lands_or_goes(repo, command, words):
    worktree = repo.worktree()
    for text in "123":
        commit(worktree.path, {"b": text})
    commit(repo.root, {"b": "theirs"})
    w.ensure(worktree)
    git(worktree.path, *command.split(), check=False)
    assert w.save(worktree).left_out.startswith(f"{words} is under way")
    for refused in (land, w.remove):
        with pytest.raises(w.LeftOutError, match=words):
            refused(worktree)


def test_the_branch_has_one_commit_since_its_last_push(repo):
    repo.git("init", "--bare", hub := repo.root.parent / "hub")
    repo.git("remote", "add", "origin", hub)
    worktree = repo.worktree()._replace(title="Job")
    for files in ({"key": "hunter42"}, {"key": None, "one": "1"}, "push", {"two": "2"}, {"three": "3"}):
        repo.git("push", "origin", "mw/x") if files == "push" else write(worktree.path, files)
        work = w.save(worktree)
    assert repo.git("log", "--format=%s", "--name-only", "main..mw/x").split() == [
        "Job",
        "three",
        "two",
        "Job",
        "one",
    ]
    assert paths(work) == ["one", "three", "two"]
    repo.git("push", "origin", "mw/x")


def test_a_branch_that_the_operator_has_checked_out_is_left_and_their_commits_are_taken_in(repo):
    worktree = repo.worktree({"new": "new"})
    w.save(worktree)
    repo.git("switch", "mw/x")
    theirs = commit(repo.root, {"b": "operator", "ignored/forced": "x"})
    write(worktree.path, {"later": "x"})
    assert paths(w.save(worktree)) == ["b", "ignored/forced", "later", "new"]
    assert (repo.git("rev-parse", "mw/x"), repo.git("status", "--porcelain")) == (theirs, "")
    commit(repo.root, {"b": "again"})
    repo.git("switch", "main")
    w.ensure(worktree)
    assert (read(worktree.path, "b"), repo.git("rev-list", "--count", "main..mw/x")) == ("again", "1")
    assert repo.git("diff", "--name-only", "main", "mw/x").split() == ["b", "ignored/forced", "later", "new"]


def test_the_operators_rebase_of_the_branch_moves_the_base(repo):
    worktree = repo.worktree({"new": "new"})
    w.save(worktree)
    commit(repo.root, {"b": "moved"})
    shell(repo.root, "git rebase -q main mw/x; git switch -q main")
    assert (paths(w.save(worktree)), read(worktree.path, "b")) == (["new"], "moved")
    assert paths(w.save(worktree)) == ["new"]


@pytest.mark.parametrize("kind", ["empty", "committed", "added"])
def test_a_nested_repository_is_named_and_never_linked(repo, home, kind):
    worktree = repo.worktree({"new": "new"})
    git(worktree.path, "init", "inner")
    if kind != "empty":
        commit(inner := f"{worktree.path}/inner", {"file": "x"})
        git(worktree.path, "add", *(["-A"] if kind == "added" else ["new"]))
        git(inner, "config", "filter.own.clean", f"touch {home}/ran; cat")
        write(inner, {".git/info/attributes": "* filter=own", "file": "y"})
    work = w.save(worktree)
    assert (paths(work), work.left_out) == (["new"], "inner is a repository of its own")
    assert (w.discard(worktree).lost, (home / "ran").exists()) == (work.left_out, False)


@pytest.fixture
def library(repo):
    library = Repository.create(repo.root.parent / "library")
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("submodule", "add", library.root, "lib")
    repo.git("commit", "-m", "submodule")
    return library


@pytest.mark.parametrize(
    "change",
    [
        "echo x >new",
        "echo x >b",
        "echo x >b; git add b",
        "echo x >b; git stash",
        "git commit --allow-empty -m x",
    ],
)
def test_a_change_in_a_submodule_is_named(repo, library, change):
    worktree = repo.worktree()
    git(worktree.path, "submodule", "update", "--init")
    assert w.save(worktree).left_out == ""
    shell(f"{worktree.path}/lib", change)
    assert w.save(worktree)[2:4] == ((), "the submodule lib has changes of its own")


def test_a_submodules_commit_changes_only_if_the_agent_changed_it(repo, library):
    second, third = (commit(library.root, {"b": text}) for text in "23")
    worktree = repo.worktree({"new": "new"})
    git(worktree.path, "submodule", "update", "--init")
    shell(repo.root, f"git -C lib fetch -q; git -C lib checkout -q {second}; git commit -qam moved")
    w.bring_target_in(worktree, with_conflicts=False)
    git(worktree.path, "add", "-A")
    assert paths(w.save(worktree)) == ["new"]
    git(f"{worktree.path}/lib", "checkout", third)
    assert (paths(land(worktree)), repo.git("rev-parse", "main:lib")) == (["lib", "new"], third)


def test_new_content_past_a_limit_is_left_out_but_what_git_has_is_not_new(repo, monkeypatch):
    worktree = repo.worktree({"big/file": "", "src/c": None, "moved/c": "c\n", "copy": LINES})
    os.truncate(f"{worktree.path}/big/file", 101 * 2**20)
    work = w.save(worktree)
    assert paths(work) == ["copy", "moved/c", "src/c"]
    assert work.left_out == "101 MiB of new content is too much to commit, and the largest part is big/"
    monkeypatch.setattr("mw_worktrees.limits.MAX_NEW_FILES", 1)
    monkeypatch.setattr("mw_worktrees.limits.MAX_NEW_BYTES", 100)
    write(worktree.path, {"big/file": None, "a": LINES + "end\n"})
    assert w.save(worktree).left_out == ""
    write(worktree.path, {"many/a/1": "1", "many/b/2": "2"})
    assert w.save(worktree).left_out.endswith("too many to commit, and the largest part is many/")
    write(worktree.path, {"many/a/1": None, "b": LINES * 2})
    assert w.save(worktree).left_out.endswith("too much to commit, and the largest part is b")


def test_folders_that_can_be_rebuilt_are_no_work_unless_the_base_tracks_them(repo):
    commit(repo.root, {"vendor/node_modules/old": "x"})
    built = [
        "node_modules/x/i.js",
        "src/__pycache__/c.pyc",
        "env/pyvenv.cfg",
        "env/bin/x",
        "out/CACHEDIR.TAG",
    ]
    worktree = repo.worktree(dict.fromkeys([*built, "vendor/node_modules/new", "src/pyvenv.cfg"], "x"))
    shell(worktree.path, "git add -A; git init -q node_modules/cloned")
    work = w.save(worktree)
    assert (paths(work), work.left_out) == (["src/pyvenv.cfg", "vendor/node_modules/new"], "")


def test_what_setup_changed_is_no_work_until_it_is_changed_again(repo):
    worktree = repo.worktree({"new": "agent"})
    for _ in range(2):
        with w.setting_up(worktree):
            write(worktree.path, {"a": "lock", "junk": "x", "new": "formatted"})
            shell(worktree.path, f"rm -f b; test -e dependency || git clone -q '{repo.root}' dependency")
        git(worktree.path, "add", "-A")
        assert w.save(worktree)[2:4] == ((("new", 1, 0),), "")
    assert repo.git("show", "mw/x:new") == "agent"
    write(worktree.path, {"a": "lock and more"})
    assert paths(w.save(worktree)) == ["a", "new"]


def test_a_change_that_setup_made_and_the_target_then_made_too_is_not_reverted(repo):
    worktree = repo.worktree({"new": "new"})
    with w.setting_up(worktree):
        write(worktree.path, {"b": "lock"})
    commit(repo.root, {"b": "lock"})
    w.bring_target_in(worktree, with_conflicts=False)
    assert paths(w.save(worktree)) == ["new"]


def test_a_rename_in_case_alone_lands_one_name(repo):
    repo.git("config", "core.ignoreCase", "true")
    worktree = repo.worktree()
    shell(worktree.path, "git mv b B; git mv src tmp; git mv tmp Src")
    land(worktree)
    assert repo.git("ls-files").split() == [".gitignore", "B", "Src/c", "a"]


def test_a_folder_whose_case_changed_behind_gits_back_keeps_one_name(repo):
    if not (repo.root / "SRC").exists():
        pytest.skip("needs a file system that ignores case")
    worktree = repo.worktree()
    shell(worktree.path, "mv src tmp; mv tmp SRC; touch SRC/new")
    assert paths(w.save(worktree)) == ["src/new"]


def test_diff_shows_the_work_as_it_is_and_changes_nothing(repo):
    def diff(*arguments, **options):
        return subprocess.check_output(w.diff_command(worktree, arguments, **options), text=True)

    worktree = repo.worktree({"a": LINES + "end\n", "new": "new\n"})
    before = git_state(worktree)
    assert (diff("--name-only"), diff("--name-only", "new")) == ("a\nnew\n", "new\n")
    assert (git_state(worktree), repo.git("rev-parse", "mw/x")) == (before, repo.git("rev-parse", "main"))
    whole = diff()
    w.save(worktree)
    shutil.rmtree(worktree.path)
    assert diff() == whole
    landed = land(worktree).commit
    w.remove(worktree)
    assert diff(sides=[f"{landed}^", landed]) == whole


def test_a_file_that_setup_writes_does_not_revert_what_the_target_did_to_it(repo):
    worktree = repo.worktree({"new": "new"})
    with w.setting_up(worktree):
        write(worktree.path, {"b": "local"})
    commit(repo.root, {"b": "second"})
    w.ensure(worktree)
    shell(worktree.path, "git checkout b; git merge main; printf local >b")
    assert (paths(land(worktree)), read(repo.root, "b")) == (["new"], "second")


def test_a_commit_that_the_operator_has_pushed_is_never_rewritten(repo):
    shell(repo.root, "git init -q --bare ../hub; git remote add origin ../hub")
    w.save(worktree := repo.worktree({"new": "new"}))
    shell(repo.root, "git switch -q mw/x; git commit -q --allow-empty -m Theirs; git push -q origin mw/x")
    shell(repo.root, "git commit -q --allow-empty -m Unpushed; git switch -q main")
    for files in ({}, {"later": "x"}):
        write(worktree.path, files)
        w.save(worktree)
        repo.git("push", "origin", "mw/x")
    assert repo.git("log", "--format=%s", "main..mw/x") == "Change later and new\nTheirs\nChange new"


def test_work_that_goes_on_after_a_landing_is_checked_with_what_landed(repo):
    land(worktree := repo.worktree({"first": "1"}))
    write(worktree.path, {"second": "2"})
    assert paths(w.save(worktree)) == ["second"]
    assert repo.git("diff", "--name-only", "main", w.candidate(worktree).commit) == "second"


def test_an_edit_in_the_second_of_the_checkout_stays_work_and_so_does_a_later_one(repo):
    time.sleep(1 - time.time() % 1)
    worktree = repo.worktree({"b": "B\n"})
    time.sleep(1)
    assert paths(w.save(worktree)) == paths(w.save(worktree)) == ["b"]
    write(worktree.path, {"b": "b\n", "src/c": "C\n"})
    assert paths(w.save(worktree)) == ["src/c"]
