import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mw_worktrees as w
from tests.support.machine import PROJECT, wait_for
from tests.worktrees.repositories import (
    LINES,
    Repository,
    commit,
    land,
    needs_git,
    paths,
    read,
    shell,
    would_land,
    write,
)

UNHELPFUL_SETTINGS = """
[merge]\nautoStash = true\nff = false\nverifySignatures = true
[branch "main"]\nmergeOptions = --squash
[branch]\nautoSetupMerge = always
[pull]\ntwohead = ours
[status]\nshowUntrackedFiles = no\nbranch = true\nshowStash = true
[color]\nui = always
[diff]\nexternal = false\nrenames = copies\nnoprefix = true\nignoreSubmodules = all
[core]\nignoreStat = true\nsplitIndex = true\nlogAllRefUpdates = false\nabbrev = 4\nuntrackedCache = true
[commit]\ncleanup = strip\nverbose = true
[log]\nshowSignature = true
"""


@pytest.mark.parametrize("settings", ["", UNHELPFUL_SETTINGS], ids=["plain", "unhelpful"])
def test_work_lands_as_one_commit_and_the_operators_files_stay(repo, home, settings):
    write(repo.root, {"b": "stashed"})
    repo.git("stash")
    write(repo.root, {"b": "modified", "staged": "x", "untracked": "x"})
    repo.git("add", "staged")
    before = repo.git("status", "--porcelain"), repo.git("stash", "list")
    plain = read(home, ".gitconfig")
    write(home, {".gitconfig": plain + settings})
    worktree = repo.worktree({"a": LINES + "end\n", "new": "new"})
    assert w.inspect(str(repo.root)).has_changes
    assert would_land(worktree)
    landing = land(worktree, "#1 landed\n\nbody")
    assert land(worktree, "again") == landing
    assert not would_land(worktree)
    assert w.remove(worktree) == w.Removal()
    write(home, {".gitconfig": plain})
    assert paths(landing) == ["a", "new"]
    assert repo.git("log", "--format=%an %s") == "Operator #1 landed\nOperator first"
    assert (repo.git("status", "--porcelain"), repo.git("stash", "list")) == before


def test_nothing_to_merge(repo):
    assert land(repo.worktree(), "landed").files == ()


def test_work_that_goes_on_after_landing_lands_too(repo):
    worktree = repo.worktree({"b": "one\n"})
    land(worktree, "one")
    write(worktree.path, {"b": "two\n"})
    assert not w.is_merged(worktree)
    land(worktree, "two")
    assert (read(repo.root, "b"), repo.subjects()) == ("two\n", ["two", "one", "first"])


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [("b", "b"), ("new", "new"), (".env", ".env"), (".env", ".env/x"), ("ignored/x", "ignored")],
)
def test_the_operators_file_in_the_way_is_named(repo, theirs, mine):
    repo.git("config", "merge.autoStash", "true")
    worktree = repo.worktree()
    commit(worktree.path, {mine: "mine"})
    write(repo.root, {theirs: "theirs"})
    with pytest.raises(w.InTheWayError) as raised:
        land(worktree, "landed")
    assert raised.value.files == (theirs,)
    assert (read(repo.root, theirs), repo.subjects()) == ("theirs", ["first"])


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_the_operators_merge_or_rebase_is_not_disturbed(repo, verb):
    w.save(repo.worktree({"b": "other"}, "other"))
    commit(repo.root, {"b": "main"})
    repo.git(verb, "mw/other", check=False)
    with pytest.raises(w.InTheWayError, match=f"a {verb} .*under way"):
        land(repo.worktree({"new": "new"}), "landed")


def test_the_target_is_found_wherever_it_is(repo):
    repo.git("switch", "-c", "other")
    land(repo.worktree({"one": "1"}, "one"), "one")
    elsewhere = repo.root.parent / "elsewhere"
    repo.git("worktree", "add", elsewhere, "main")
    land(repo.worktree({"two": "2"}, "two"), "two")
    assert (read(elsewhere, "one"), read(elsewhere, "two")) == ("1", "2")
    assert not (repo.root / "one").exists()
    worktree = repo.worktree({"three": "3"})
    repo.git("branch", "-m", "main", "renamed")
    with pytest.raises(w.WorktreeError, match="there is no branch main"):
        land(worktree, "three")


def test_a_conflict_lands_only_once_its_markers_are_gone(repo):
    commit(repo.root, {"manual": "<<<<<<< example\n"})
    worktree = repo.worktree({"b": "mine\n", "manual": "<<<<<<< reworded\n"})
    commit(repo.root, {"b": "theirs\n"})
    for attempt in (would_land, lambda each: land(each, "landed")):
        with pytest.raises(w.ConflictError, match=r"conflicts with main: b$"):
            attempt(worktree)
    assert read(worktree.path, "b") == "mine\n"
    assert (
        w.bring_target_in(worktree, with_conflicts=True)
        == w.bring_target_in(worktree, with_conflicts=True)
        == ["b"]
    )
    assert "mine\n=======\ntheirs\n" in read(worktree.path, "b")
    with pytest.raises(w.ConflictError, match=r"markers are left: b$"):
        land(worktree, "landed")
    write(worktree.path, {"b": "both\n"})
    land(worktree, "landed")
    assert read(repo.root, "b") == "both\n"


def test_a_conflict_without_markers_lasts_until_someone_has_seen_to_it(repo):
    worktree = repo.worktree({"image": "\0mine", "b": "edited"})
    write(repo.root, {"b": None, "image": "\0theirs"})
    repo.git("add", "-A")
    repo.git("commit", "-m", "theirs")
    assert (
        w.bring_target_in(worktree, with_conflicts=True)
        == w.bring_target_in(worktree, with_conflicts=True)
        == ["b", "image"]
    )
    write(worktree.path, {"image": "\0both"})
    with pytest.raises(w.ConflictError, match=r"not been resolved: b$"):
        land(worktree, "landed")
    w.mark_resolved(worktree, (untouched := []).extend)
    assert (untouched, paths(land(worktree, "landed"))) == (["b"], ["b", "image"])


def test_a_conflict_for_which_git_names_no_file_is_one_all_the_same(repo):
    commit(repo.root, {"src/d": LINES})
    worktree = repo.worktree({"src/new": "new"})
    shell(repo.root, "mkdir one two; git mv src/c one; git mv src/d two; git commit -qm split")
    with pytest.raises(w.ConflictError, match="src/new"):
        land(worktree)


def test_markers_do_not_land_in_a_file_that_git_would_not_diff(repo):
    commit(repo.root, {".gitattributes": "b -diff\n"})
    with pytest.raises(w.ConflictError, match="markers"):
        land(repo.worktree({"b": "<<<<<<< ours\n"}))


def test_a_target_with_an_equals_sign_in_its_name(repo):
    shell(repo.root, "git switch -qc a=b; git config branch.a=b.mergeOptions --squash")
    w.ensure(worktree := repo.handle()._replace(target="a=b"))
    write(worktree.path, {"new": "new"})
    assert land(worktree).commit == repo.git("rev-parse", "HEAD")


def test_a_revert_under_way_is_seen_in_a_reftable_where_many_can_save_at_once(repo):
    needs_git(2, 47)
    repo = Repository.create(repo.root.parent / "reftable", "--ref-format=reftable")
    worktrees = [repo.worktree({"new": name}, name) for name in "0123456789abcdef"]
    with ThreadPoolExecutor(16) as threads:
        assert list(map(paths, threads.map(w.save, worktrees))) == [["new"]] * 16
    commit(repo.root, {"b": "B"})
    repo.git("revert", "--no-commit", "HEAD")
    with pytest.raises(w.InTheWayError, match="a revert is under way"):
        land(worktrees[0])


def test_hooks_run_as_for_a_person_on_the_targets_branch_and_what_they_stage_lands(repo, home):
    script = 'git clone -q . ~/clone; echo "$(git symbolic-ref --short HEAD) $(cat new)" >new; git add new'
    repo.hook("pre-commit", f"unset GIT_INDEX_FILE; {script}")
    worktree = repo.worktree({"new": "new"})
    land(worktree)
    assert (read(repo.root, "new"), read(home, "clone/b"), w.is_merged(worktree)) == (
        "main new\n",
        "b\n",
        True,
    )


def test_a_hook_that_is_defined_in_config_sees_the_files(repo):
    needs_git(2, 54)
    shell(repo.root, "git config hook.own.event pre-commit; git config hook.own.command 'cat new; false'")
    with pytest.raises(w.CommitRefusedError) as raised:
        land(repo.worktree({"new": "its content"}))
    assert raised.value.output == "its content"


def test_only_the_end_of_a_hooks_output_is_kept(repo):
    repo.hook("pre-commit", "head -c 5000000 /dev/zero; echo end; false")
    with pytest.raises(w.CommitRefusedError) as raised:
        land(repo.worktree({"new": "new"}))
    assert (len(raised.value.output), raised.value.output[-4:]) == (64 * 1024, "end\n")


def test_relative_hooks_are_the_projects_and_not_the_agents(repo):
    repo.git("config", "core.hooksPath", "ignored")
    repo.hook("pre-commit", "echo no: $(git diff --cached --name-only); exit 1", folder="ignored")
    worktree = repo.worktree({"new": "new"})
    repo.hook("pre-commit", "exit 0", folder=f"{worktree.path}/ignored")
    with pytest.raises(w.CommitRefusedError) as raised:
        land(worktree, "landed")
    assert raised.value.output == "no: new\n"
    assert repo.subjects() == ["first"]


def test_the_commit_is_signed_if_the_operator_signs(repo):
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")
    with pytest.raises(w.CommitRefusedError) as raised:
        land(repo.worktree({"new": "new"}), "landed")
    assert "sign" in raised.value.output


def test_a_target_that_has_moved_is_not_advanced(repo):
    worktree = repo.worktree({"new": "new"})
    assert land(worktree, before_advancing=lambda: commit(repo.root, {"b": "moved"})) is None
    assert (paths(land(worktree)), repo.subjects()) == (["new"], ["landed", "edit", "first"])


def test_a_half_written_fast_forward_is_named_with_the_command_that_finishes_it(repo):
    commit(repo.root, {".gitattributes": "z filter=dies\n"})
    worktree = repo.worktree({"a": None, "b": "B", "new": "new", "z": "z"})
    other = repo.worktree({"other": "x"}, "other")
    write(repo.root, {"src/c": "the operator's"})
    repo.git("config", "filter.dies.smudge", "kill -9 $PPID")
    for each in (worktree, other):
        with pytest.raises(w.HalfWrittenError) as raised:
            land(each, "landed")
        assert raised.value.files == ("a", "b", "new")
    repo.git("config", "--unset", "filter.dies.smudge")
    subprocess.run(raised.value.way_out, shell=True, check=True)
    assert land(worktree, "again").commit == repo.git("rev-parse", "main")
    assert repo.git("status", "--porcelain") == " M src/c"
    assert not Path(repo.root, "a").exists()


def test_a_fast_forward_that_ended_without_us_is_not_taken_for_half_written(repo):
    worktree = repo.worktree({"b": "landed"})
    repo.hook("post-merge", "kill -9 $(cat .git/pid)")
    script = f"from tests.worktrees.repositories import *; print(os.getpid(), flush=True); land(w.{worktree})"
    with open(repo.root / ".git/pid", "w") as pid:
        assert subprocess.run([sys.executable, "-c", script], stdout=pid, cwd=PROJECT).returncode == -9
    wait_for(lambda: not (repo.root / ".git/mw-worktrees/forwarding").exists())
    (repo.root / ".git/hooks/post-merge").unlink()
    repo.git("reset", "--hard", "HEAD^")
    write(repo.root, {"b": "the operator's"})
    land(repo.worktree({"new": "new"}, "other"), "other")
    assert read(repo.root, "b") == "the operator's"
