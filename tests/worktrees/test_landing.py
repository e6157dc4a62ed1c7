import subprocess
import sys
from pathlib import Path

import pytest

import mw_worktrees as w
from tests.support.machine import wait_for
from tests.worktrees.repositories import LINES, commit, git, paths, read, write

UNHELPFUL_SETTINGS = """
[merge]\nautoStash = true\nff = false\nverifySignatures = true
[branch "main"]\nmergeOptions = --squash
[branch]\nautoSetupMerge = always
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
    assert w.would_land(worktree)
    landing = w.land(worktree, "#1 landed\n\nbody")
    assert w.land(worktree, "again") == landing
    assert not w.would_land(worktree)
    assert w.remove(worktree) == w.Removal()
    write(home, {".gitconfig": plain})
    assert paths(landing.work) == ["a", "new"]
    assert repo.git("log", "--format=%an %s") == "Operator #1 landed\nOperator first"
    assert (repo.git("status", "--porcelain"), repo.git("stash", "list")) == before


def test_nothing_to_merge(repo):
    assert w.land(repo.worktree(), "landed") == ("", ("mw/x", (), ""))


def test_work_that_goes_on_after_landing_lands_too(repo):
    worktree = repo.worktree({"b": "one\n"})
    w.land(worktree, "one")
    write(worktree.path, {"b": "two\n"})
    assert not w.is_merged(worktree)
    w.land(worktree, "two")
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
        w.land(worktree, "landed")
    assert raised.value.files == (theirs,)
    assert (read(repo.root, theirs), repo.subjects()) == ("theirs", ["first"])


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_the_operators_merge_or_rebase_is_not_disturbed(repo, verb):
    commit(repo.worktree(name="other").path, {"b": "other"})
    commit(repo.root, {"b": "main"})
    repo.git(verb, "mw/other", check=False)
    with pytest.raises(w.InTheWayError, match=f"a {verb} .*under way"):
        w.land(repo.worktree({"new": "new"}), "landed")


def test_the_target_is_found_wherever_it_is(repo):
    repo.git("switch", "-c", "other")
    w.land(repo.worktree({"one": "1"}, "one"), "one")
    elsewhere = repo.root.parent / "elsewhere"
    repo.git("worktree", "add", elsewhere, "main")
    w.land(repo.worktree({"two": "2"}, "two"), "two")
    assert (read(elsewhere, "one"), read(elsewhere, "two")) == ("1", "2")
    assert not (repo.root / "one").exists()
    worktree = repo.worktree({"three": "3"})
    repo.git("branch", "-m", "main", "renamed")
    with pytest.raises(w.WorktreeError, match="no longer exists"):
        w.land(worktree, "three")


def test_a_conflict_lands_only_once_its_markers_are_gone(repo):
    commit(repo.root, {"manual": "<<<<<<< example\n"})
    worktree = repo.worktree({"b": "mine\n", "manual": "<<<<<<< reworded\n"})
    commit(repo.root, {"b": "theirs\n"})
    for attempt in (w.would_land, lambda each: w.land(each, "landed")):
        with pytest.raises(w.ConflictError, match=r"conflicts with main: b$"):
            attempt(worktree)
    assert read(worktree.path, "b") == "mine\n"
    assert w.merge_target_in(worktree) == w.merge_target_in(worktree) == ["b"]
    assert "mine\n=======\ntheirs\n" in read(worktree.path, "b")
    with pytest.raises(w.ConflictError, match=r"markers are left: b$"):
        w.land(worktree, "landed")
    write(worktree.path, {"b": "both\n"})
    w.land(worktree, "landed")
    assert read(repo.root, "b") == "both\n"


def test_a_conflict_without_markers_lasts_until_someone_has_seen_to_it(repo):
    worktree = repo.worktree({"image": "\0mine", "b": "edited"})
    write(repo.root, {"b": None, "image": "\0theirs"})
    repo.git("add", "-A")
    repo.git("commit", "-m", "theirs")
    assert w.merge_target_in(worktree) == w.merge_target_in(worktree) == ["b", "image"]
    write(worktree.path, {"image": "\0both"})
    with pytest.raises(w.ConflictError, match=r"not been resolved: b$"):
        w.land(worktree, "landed")
    w.mark_resolved(worktree)
    assert paths(w.land(worktree, "landed").work) == ["b", "image"]


def test_a_failed_check_saw_the_combined_tree_and_leaves_all_as_it_was(repo):
    def check():
        write(worktree.path, {"junk": "x"})
        return f"saw {read(worktree.path, 'new')} and {read(worktree.path, 'b')}"

    worktree = repo.worktree({"new": "mine"})
    work = w.save(worktree, "save")
    w.mark_checked(worktree)
    commit(repo.root, {"b": "theirs"})
    refs = repo.git("show-ref", "--heads")
    with pytest.raises(w.CheckFailedError, match=r"^saw mine and theirs$"):
        w.land(worktree, "landed", check)
    assert (w.save(worktree, "save"), repo.git("show-ref", "--heads")) == (work, refs)
    assert read(worktree.path, "b") == "b\n"


def test_a_check_is_skipped_only_on_the_tree_that_passed(repo):
    same = repo.worktree({"one": "1"}, "same")
    w.mark_checked(same)
    assert w.land(same, "same", lambda: "ran").commit

    formatted = repo.worktree({"two": "ugly"}, "formatted")
    with w.not_work(formatted):
        write(formatted.path, {"two": "pretty"})
    w.mark_checked(formatted)
    with pytest.raises(w.CheckFailedError, match="ugly"):
        w.land(formatted, "formatted", lambda: read(formatted.path, "two"))

    hooked = repo.worktree({"three": "3"}, "hooked")
    w.mark_checked(hooked)
    repo.hook("pre-commit", "echo hook > three; git add three")
    with pytest.raises(w.CheckFailedError, match="hook"):
        w.land(hooked, "hooked", lambda: read(hooked.path, "three"))
    w.land(hooked, "hooked", lambda: "")
    assert read(repo.root, "three") == "hook\n"
    assert w.is_merged(hooked)


def test_relative_hooks_are_the_projects_and_not_the_agents(repo):
    repo.git("config", "core.hooksPath", "ignored")
    repo.hook("pre-commit", "echo no: $(git diff --cached --name-only); exit 1", folder="ignored")
    worktree = repo.worktree({"new": "new"})
    repo.hook("pre-commit", "exit 0", folder=f"{worktree.path}/ignored")
    with pytest.raises(w.CommitRefusedError) as raised:
        w.land(worktree, "landed")
    assert raised.value.output == "no: new\n"
    assert repo.subjects() == ["first"]
    assert git(worktree.path, "status", "--short", "--branch") == "## mw/x"


def test_the_commit_is_signed_if_the_operator_signs(repo):
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")
    with pytest.raises(w.CommitRefusedError) as raised:
        w.land(repo.worktree({"new": "new"}), "landed")
    assert "sign" in raised.value.output


def test_a_target_that_moves_is_tried_three_times(repo):
    def check():
        if moves:
            commit(repo.root, {moves.pop(): "x"})
        return ""

    moves = list("1234")
    worktree = repo.worktree({"new": "new"})
    with pytest.raises(w.WorktreeError, match="moved during each of 3"):
        w.land(worktree, "landed", check)
    assert paths(w.land(worktree, "landed", check).work) == ["new"]
    assert repo.subjects() == ["landed", *["edit"] * 4, "first"]


def test_a_half_written_fast_forward_is_named_with_the_command_that_finishes_it(repo):
    commit(repo.root, {".gitattributes": "z filter=dies\n"})
    worktree = repo.worktree({"a": None, "b": "B", "new": "new", "z": "z"})
    write(repo.root, {"src/c": "the operator's"})
    repo.git("config", "filter.dies.smudge", "kill -9 $PPID")
    for each in (worktree, repo.worktree({"other": "x"}, "other")):
        with pytest.raises(w.HalfWrittenError) as raised:
            w.land(each, "landed")
        assert raised.value.files == ("a", "b", "new")
    repo.git("config", "--unset", "filter.dies.smudge")
    subprocess.run(raised.value.way_out, shell=True, check=True)
    assert w.land(worktree, "again").commit == repo.git("rev-parse", "main")
    assert repo.git("status", "--porcelain") == " M src/c"
    assert not Path(repo.root, "a").exists()


def test_a_fast_forward_that_ended_without_us_is_not_taken_for_half_written(repo):
    worktree = repo.worktree({"b": "landed"})
    repo.hook("post-merge", "kill -9 $(cat .git/pid)")
    script = f"import os; import mw_worktrees as w; print(os.getpid(), flush=True); w.land(w.{worktree}, 'x')"
    with open(repo.root / ".git/pid", "w") as pid:
        assert subprocess.run([sys.executable, "-c", script], stdout=pid).returncode == -9
    wait_for(lambda: not (repo.root / ".git/mw-worktrees/forwarding").exists())
    (repo.root / ".git/hooks/post-merge").unlink()
    repo.git("reset", "--hard", "HEAD^")
    write(repo.root, {"b": "the operator's"})
    w.land(repo.worktree({"new": "new"}, "other"), "other")
    assert read(repo.root, "b") == "the operator's"
