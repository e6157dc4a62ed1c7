"""Git is asked whether work is merged, and `undo` takes it off again."""

import sys

import pytest

from tests.cli.shell_claude import age_tasks, settle
from tests.support.machine import assert_refused


def squash(repository, name):
    repository("merge", "-q", "--squash", f"mw/{name}")
    repository("commit", "-qm", f"Squash {name}")


def test_work_that_the_target_once_had_is_merged_and_half_of_it_is_not(cli, jobs, repository):
    jobs(whole="echo 1 >a; echo 1 >b", half="echo 1 >c; echo 1 >d")
    squash(repository, "whole")
    repository.commit({"a": "2\n", "c": "1\n"})
    assert cli.stages()["whole"] == "ready"
    assert cli("merge", "whole").stdout == "whole: its work is merged into main already\n"
    assert (cli.stages()["whole"], cli("close", "--done").stderr.count("unmerged")) == ("merged", 1)
    assert (repository.branches(), repository("show", "main:a")) == (["main", "mw/half"], "2")


def test_work_that_takes_something_back_is_not_on_a_branch_that_never_had_that(cli, jobs, repository):
    repository.commit({"a.txt": "1\n2\n3\n4\n5\n"})
    repository.add_remote()
    repository.commit({"unpushed": ""})
    jobs(a="printf 'debug\\n2\\n3\\n4\\n5\\n' >a.txt; touch a", c="rm unpushed")
    jobs("--after=a", b="git checkout main -- a.txt")
    repository.commit({"a.txt": "1\n2\n3\n4\nmine\n"})
    assert cli("merge", "--done").stdout.count("merged into main as") == 3
    assert (repository("ls-files", "a", "unpushed"), repository("show", "main:a.txt")) == (
        "a",
        "1\n2\n3\n4\nmine",
    )


def test_work_that_a_merge_driver_drops_is_not_merged(cli, jobs, repository):
    repository("config", "merge.ours.driver", "true")
    repository.commit({".gitattributes": "a.txt merge=ours\n"})
    jobs(t="echo agent >a.txt")
    repository.commit({"a.txt": "mine\n"})
    assert "unmerged" in cli("close", "--done").stderr
    assert_refused(cli("merge", "t"), 1, "a merge driver drops all of the work")


def test_a_reset_is_seen_behind_a_turn_that_changed_nothing(cli, jobs, repository):
    jobs(t="touch a")
    cli("merge", "t")
    cli("reply", "t", "true", "--wait")
    repository("reset", "-q", "--hard", "HEAD~")
    assert (cli("merge", "t").returncode, repository("ls-files", "a")) == (0, "a")


@pytest.mark.parametrize("command", ["merge", "close", "expire"])
def test_work_that_was_reset_away_is_held_and_kept(cli, machine, jobs, repository, command):
    jobs(t="touch a")
    cli("merge", "t")
    repository("reset", "-q", "--hard", "HEAD~")
    repository("reflog", "expire", "--expire=now", "--all")
    repository("gc", "-q", "--prune=now")
    if command == "expire":
        settle(machine)
        age_tasks(machine)
        machine.run(sys.executable, "-m", "mw_cli.closing.expiry")
    else:
        cli(command, "--done")
    assert (cli.status()["stage"], cli.status()["holds"]) == (
        "held",
        ["it was merged, but main no longer has it"],
    )
    assert "kept the branch mw/t" in cli("close", "t").stdout
    assert (repository("diff", "--name-only", "main", "mw/t"), repository.subjects()) == ("a", [])


def test_a_reply_gets_work_that_was_reset_away_back(cli, jobs, repository):
    jobs(t="touch a")
    cli("merge", "t")
    repository("reset", "-q", "--hard", "HEAD~")
    assert cli("reply", "t", "cp a b", "--wait").stdout.startswith("t: done, +0 −0 — held: it was merged")
    assert (cli("merge", "t").returncode, repository("ls-files", "a", "b").split()) == (0, ["a", "b"])


def test_merged_work_stays_so_through_a_rebase_and_the_end_of_its_branch(cli, jobs, repository):
    repository("switch", "-qc", "feature")
    repository.hook("pre-commit", "[ ! -e a ] || { echo formatted >a; git add a; }")
    jobs(t="echo raw >a")
    cli("merge", "t")
    repository("switch", "-q", "main")
    repository.commit({"mine": ""})
    repository("rebase", "-q", "main", "feature")
    assert ("no such task" in cli("merge", "--done").stderr, cli.status()["stage"]) == (True, "merged")
    repository("switch", "-q", "main")
    repository("branch", "-qD", "feature")
    assert (cli("close", "--done").stdout.startswith("closed"), repository.branches()) == (True, ["main"])


def test_expiry_takes_a_task_that_others_have_merged(cli, machine, jobs, repository):
    jobs(a="touch a", b="touch b")
    squash(repository, "a")
    settle(machine)
    age_tasks(machine)
    machine.run(sys.executable, "-m", "mw_cli.closing.expiry")
    assert (cli.stages(), repository.branches()) == ({"b": "ready"}, ["main", "mw/b"])


def test_undo_reverts_one_task_of_a_batch_and_it_can_land_again(cli, machine, jobs, repository):
    machine.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "1800000000 +0000")
    jobs("--title=Add a", "--check=test -e a", a="echo 1 >a")
    jobs(b="touch b")
    assert_refused(cli("undo", "a"), 1, "main does not have its work")
    cli("merge", "--done")
    commit = cli.status("a")["worktree"]["commit"]
    assert cli("undo", "a").stdout.endswith("+0 −1; it has its work back, and is held\n")
    assert repository("log", "-1", "--format=%B") == f'Revert "Add a"\n\nThis reverts commit {commit}.'
    assert ("undone already" in cli("undo", "a").stdout, len(repository.subjects())) == (True, 3)
    assert (repository("ls-files", "a", "b"), cli.status("a")["holds"]) == ("b", ["its merge was undone"])
    assert "+1" in cli("diff", "a").stdout
    assert cli("reply", "a", "echo 2 >>a", "--wait").stdout.endswith("held: its merge was undone\n")
    assert_refused(cli("merge", "a"), 1, "mw-cli merge a --force")
    cli("merge", "a", "--force")
    assert (repository("show", "main:a"), cli.status("a")["stage"]) == ("1\n2", "merged")
    assert (cli("undo", "a").returncode, repository("ls-files", "a")) == (0, "")


def test_an_undo_that_conflicts_or_fails_the_check_changes_nothing(cli, jobs, repository):
    jobs(a="echo 1 >a", b="touch b")
    cli("merge", "--done")
    repository.commit({"a": "2\n"})
    cli.settings("[projects.'~/shop']\ncheck = 'test -e b'")
    assert_refused(cli("undo", "a"), 1, "conflicts with main: a")
    assert_refused(cli("undo", "b"), 1, "--no-check")
    assert (len(repository.subjects()), set(cli.stages().values())) == (3, {"merged"})
    assert cli("undo", "b", "--no-check").returncode == 0


def test_undo_takes_only_the_tasks_part_of_what_others_merged(cli, jobs, repository):
    jobs(t="touch a")
    repository("merge", "-q", "--squash", "mw/t")
    repository.commit({"mine": ""})
    assert (cli("undo", "t").returncode, repository("ls-files", "a", "mine")) == (0, "mine")
    assert (cli("merge", "t", "--force").returncode, repository("ls-files", "a")) == (0, "a")


def test_undo_finds_the_merge_behind_a_later_turn(cli, jobs, repository):
    jobs(t="touch a")
    cli("merge", "t")
    cli("reply", "t", "true", "--wait")
    assert (cli("undo", "t").returncode, repository("ls-files", "a")) == (0, "")
    assert cli("reply", "t", "cp a b", "--wait").returncode == 0
    assert cli("diff", "t", "--", "--name-only").stdout.split() == ["a", "b"]


def test_an_undo_holds_though_the_upstream_has_the_work_and_a_rebase_rewrites_it(cli, jobs, repository):
    repository.add_remote()
    jobs(t="touch a")
    cli("merge", "t")
    repository("push", "-q", env={"MAY_MERGE": "1"})
    cli("undo", "t")
    repository.colleague("touch theirs; git add theirs; git commit -qm Theirs; git push -q")
    repository("pull", "-q", "--rebase")
    assert "unmerged" in cli("close", "--done").stderr
    assert (cli("merge", "t", "--force").returncode, repository("ls-files", "a")) == (0, "a")


def test_a_task_stays_merged_when_the_one_that_it_landed_in_edits_its_work(cli, jobs, repository):
    jobs(outer="touch a")
    cli.finish("touch b junk", "--worktree", cwd=cli("path", "outer").stdout.strip())
    cli("merge", "t")
    cli("reply", "outer", "rm junk", "--wait")
    assert (cli("merge", "--done").returncode, repository("ls-files", "b", "junk")) == (0, "b")


@pytest.mark.parametrize("queued", [False, True])
@pytest.mark.parametrize(
    ("ending", "stage"),
    [("true", "merged"), ("false", "failed"), ("say='Shall I use UTC or local time?'", "waiting")],
)
def test_work_that_a_turn_finds_merged_hides_neither_its_failure_nor_its_question(
    cli, machine, jobs, repository, queued, ending, stage
):
    """The upstream has the same change already."""
    repository.commit({"a": "same\n"})
    repository.add_remote()
    repository("reset", "-q", "--hard", "HEAD~")
    machine.settings(f"max_running = {1 if queued else 2}")
    cli("start", "claude", "until [ -e ~/go ]; do sleep 0.05; done", "--worktree", "--name=first")
    cli("start", "claude", f"echo same >a; {ending}", "--worktree", "--name=t")
    assert (cli.stages()["t"] == "queued") is queued
    machine.write("go", "")
    settle(machine)
    assert cli.stages()["t"] == stage
