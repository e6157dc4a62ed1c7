"""`push`, against a real remote whose hook protects main."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.machine import assert_refused

ON_THE_BRANCH = "git switch -q -C mw/t origin/mw/t; {}; git push -q"
SQUASH = """git switch -q main; git merge -q --squash origin/mw/t; git commit -qm Squash
git push -q origin main :mw/t"""


@pytest.fixture(autouse=True)
def hub(machine, repository):
    """The operator has a commit that is not to be pushed."""
    machine.program("gh", f'exec {sys.executable} -S {Path(__file__).parent}/stand_in_gh.py "$@"')
    folder = repository.add_remote()
    repository.commit({"private": "unfinished\n"})
    return folder


@pytest.fixture
def pushed(repository, hub):
    """The subjects of a remote branch's own commits, oldest first, and the files that they touch."""

    def read(branch="mw/t"):
        subjects = repository("-C", hub, "log", "--reverse", "--format=%s", f"main..{branch}").splitlines()
        return subjects, repository("-C", hub, "diff", "--name-only", f"main...{branch}").split()

    return read


def adding(name, text=""):
    return f"echo {text} >{name}; git add {name}; git commit -qm 'Add {name}'"


def test_from_a_push_through_a_review_to_a_squash(cli, machine, jobs, repository, pushed):
    cli.settings("[projects.'~/shop']\ncheck = 'ls >~/checked'")
    jobs(t="touch a; say='Done.\\n```commit\\n-Add a\\n\\nIt was missing.\\n```'")
    repository.hook("pre-commit", "git symbolic-ref --short HEAD >~/hooked")
    repository.colleague(f"{adding('theirs')}; git push -q")
    url = "https://hub.example.test/pull/1"
    assert cli("push", "t", "--pr").stdout == f"t: pushed to origin/mw/t, +0 −0; {url}\n"
    assert (pushed(), cli.status()["stage"]) == ((["-Add a"], ["a"]), "pushed")
    assert cli("wait", "t").stdout == "t: done, checked, pushed, +0 −0 — Done.\n"
    assert (machine.home / "checked").read_text().split() == ["a", "a.txt", "src", "theirs"]
    assert (machine.home / "hooked").read_text() == "mw/t\n"
    assert repository("rev-parse", "mw/t") == repository("rev-parse", "origin/mw/t")
    assert cli("push", "t", "--pr").stdout == f"t: origin/mw/t has its work already, +0 −0; {url}\n"
    (pull,) = json.loads((machine.home / "pulls.json").read_text())
    assert (pull["title"], pull["body"], pull["baseRefName"]) == ("-Add a", "It was missing.", "main")

    repository.colleague(ON_THE_BRANCH.format(adding("b")))
    assert cli("reply", "t", "git checkout -q . && git clean -qf && cp b c", "--wait").returncode == 0
    assert cli.status()["stage"] == "ready"
    repository.colleague(ON_THE_BRANCH.format(adding("d")))
    cli("push", "t", "--message=Add c")
    assert pushed() == (["-Add a", "Add b", "Add d", "Add c"], ["a", "b", "c", "d"])

    assert "unmerged" in cli("close", "--done").stderr
    repository.colleague(SQUASH)
    assert cli("push", "--done").stdout.startswith("t: its work is merged into origin/main already")
    assert (cli.status()["stage"], repository.branches()) == ("merged", ["main"])
    assert cli("reply", "t", "cp c e", "--wait").returncode == 0
    cli("push", "t")
    assert pushed() == (["Change e"], ["e"])


def test_the_operators_commit_neither_goes_along_nor_is_reverted(cli, jobs, repository, pushed):
    jobs("--check=true", t="touch a; git add a; git commit -qm 'Add a'")
    cli("push", "t")
    cli("reply", "t", "touch b; git add b; git commit -qm 'Add b'; git merge -q --no-edit main", "--wait")
    cli("push", "t")
    assert pushed() == (["Add a", "Add b"], ["a", "b"])
    cli("merge", "t")
    assert repository("ls-files", "a", "b", "private").split() == ["a", "b", "private"]


def test_a_conflict_with_the_upstream_is_fixed_by_a_merge_on_the_branch(
    cli, machine, jobs, repository, pushed
):
    jobs("--title=Job", t="echo 1 >a")
    cli("push", "t")
    repository.hook("pre-commit", "true")
    repository.colleague(f"{adding('a', 2)}; git push -q")
    assert_refused(
        cli("push", "t"), 1, "conflicts with origin/main: a; to have its agent mend that, run: mw-cli push"
    )
    machine.write("mend", "echo 3 >a")
    assert cli("push", "t", "--fix").returncode == 0
    assert (pushed(), repository("show", "origin/mw/t:a")) == ((["Job", "Job"], ["a"]), "3")
    assert repository("merge-base", "origin/mw/t", "origin/main") == repository("rev-parse", "origin/main")


def test_a_branch_that_others_have_rebased_or_brought_up_to_date_is_built_on(cli, jobs, repository, pushed):
    jobs(t="touch a")
    cli("push", "t")
    for name, command in (("x", "merge --no-edit"), ("y", "rebase")):
        repository.colleague(f"git switch -q main; {adding(name)}; git push -q")
        repository.colleague(f"git switch -q -C mw/t origin/mw/t; git {command} -q main; git push -qf")
        assert cli("reply", "t", f"cp {name} from-{name}", "--wait").returncode == 0
        assert cli("push", "t").returncode == 0
    assert pushed() == (["Change a", "Change from-x", "Change from-y"], ["a", "from-x", "from-y"])
    assert cli.status()["worktree"]["files"] == 3


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [
        (adding("a", 3), "conflict markers are left: a"),
        ("git rm -q a; git commit -qm Drop", "not been resolved: a"),
    ],
)
def test_a_conflict_with_what_others_pushed_is_not_pushed_over(cli, jobs, repository, pushed, theirs, cause):
    jobs(t="echo 1 >a; touch b")
    cli("push", "t")
    cli("reply", "t", "echo 2 >a", "--wait")
    repository.colleague(ON_THE_BRANCH.format(theirs))
    assert_refused(cli("push", "t"), 1, cause)
    assert len(pushed()[0]) == 2


def test_someone_elses_branch_of_the_same_name_is_left_alone(cli, jobs, repository, pushed):
    repository.colleague(f"git switch -qc mw/t; {adding('theirs')}; git push -q origin mw/t")
    jobs(t="touch a")
    assert cli("push", "t").stdout.startswith("t: pushed to origin/mw/t-2,")
    cli("reply", "t", "touch b", "--wait")
    cli("push", "t")
    assert (pushed()[1], pushed("mw/t-2")[1]) == (["theirs"], ["a", "b"])


def test_a_follower_waits_until_the_upstream_has_what_it_follows(cli, jobs, repository, pushed):
    jobs(t="echo 1 >a")
    jobs("--after=t", u="cp a b")
    assert "u: not pushed: it starts from the work of t" in cli("push", "--done").stdout
    repository.colleague(SQUASH)
    assert cli("push", "u").returncode == 0
    assert pushed("mw/u") == (["Change b"], ["b"])
    assert_refused(cli("merge", "u"), 1, "it starts from the work of t")


def test_with_land_set_to_push_tasks_start_from_the_upstream(cli, jobs, repository):
    cli.settings("[projects.'~/shop']\nland = 'push'")
    jobs(t="ls >listing")
    assert repository("show", "mw/t:listing").split() == ["a.txt", "listing", "src"]
    assert cli("push", "t", "--dry-run").stdout == "t: would push +3 −0 to origin/mw/t\n"
    assert not repository("ls-remote", "origin", "mw/t")
    cli.settings("[projects.'~/shop']\nland = 'pull'")
    assert_refused(cli("start", "claude", "true"), 78, '"merge" or "push"')


def test_a_failed_check_pushes_nothing(cli, jobs, repository):
    jobs("--check=test -e private", t="touch a")
    assert_refused(cli("push", "t"), 1, "check failed")
    assert (repository("ls-remote", "origin", "mw/t"), cli.status()["stage"]) == ("", "conflict")


def test_a_remote_that_refuses_or_is_absent_loses_nothing(cli, machine, jobs, repository, hub, pushed):
    jobs(t="touch a")
    hook = repository.hook("update", "echo 'error: no such names here'; exit 1", hub)
    assert_refused(cli("push", "t"), 1, "no such names here")
    assert (cli.status()["stage"], cli("diff", "t", "--", "--name-only").stdout) == ("ready", "a\n")
    hook.unlink()
    away = shutil.move(hub, machine.home / "away")
    assert_refused(cli("push", "t"), 1, "does not appear to be a git repository")
    assert cli("reply", "t", "touch b", "--wait").returncode == 0
    assert "what others have pushed is not taken in" in cli("logs", "t").stdout
    shutil.move(away, hub)
    assert (cli("push", "t").returncode, pushed()) == (0, (["Change a and b"], ["a", "b"]))
    repository("branch", "--unset-upstream")
    assert_refused(cli("push", "t"), 1, "main has no upstream")


def test_trouble_with_gh_is_named(cli, machine, jobs, pushed):
    jobs(t="touch a")
    done = cli("push", "t", "--pr", env={"NOT_LOGGED_IN": "1"})
    assert (done.returncode, pushed()[1]) == (1, ["a"])
    assert (
        "no pull request was opened: To get started with GitHub CLI, please run:  gh auth login"
        in done.stdout
    )
    assert_refused(
        machine.run(shutil.which("mw-cli", path=machine.env["PATH"]), "push", "t", "--pr", env={"PATH": ""}),
        127,
        "gh",
    )


def test_the_branch_goes_to_a_fork_if_the_operator_pushes_there(cli, jobs, repository, hub):
    repository("clone", "-q", "--bare", hub, fork := hub.parent / "me" / hub.name)
    repository("remote", "add", "mine", fork)
    repository("config", "remote.pushDefault", "mine")
    jobs(t="touch a")
    assert (
        cli("push", "t", "--pr").stdout == "t: pushed to mine/mw/t, +0 −0; https://hub.example.test/pull/1\n"
    )
    assert not repository("ls-remote", "origin", "mw/t")


def test_what_a_forced_push_dropped_stays_off_the_branch_and_is_kept(cli, jobs, repository, pushed):
    jobs(t="touch a")
    cli("push", "t")
    cli("reply", "t", "echo key >leak", "--wait")
    cli("push", "t")
    repository.colleague("git push -qf origin origin/mw/t~:refs/heads/mw/t")
    cli("reply", "t", "touch b", "--wait")
    cli("push", "t")
    assert pushed() == (["Change a", "Change b"], ["a", "b"])
    assert repository("show", f"{repository.branches()[-1]}:leak") == "key"


def test_a_branch_that_was_deleted_or_taken_for_other_work_is_no_longer_ours(cli, jobs, repository, pushed):
    jobs(t="touch a key")
    cli("push", "t")
    repository.colleague("git push -q origin :mw/t")
    cli("reply", "t", "rm key", "--wait")
    assert_refused(cli("push", "--done"), 1, "it is held, because its remote branch has been deleted")
    assert (cli("push", "t").returncode, pushed()) == (0, (["Change a"], ["a"]))
    repository.colleague(f"git switch -qC other main; {adding('theirs')}; git push -qf origin other:mw/t")
    assert cli("push", "t").stdout.startswith("t: pushed to origin/mw/t-2,")
    assert (pushed()[1], pushed("mw/t-2")[1]) == (["theirs"], ["a"])


def test_no_agent_is_asked_to_settle_a_conflict_with_an_unpushed_commit(cli, jobs, repository):
    jobs(t="echo more >>private")
    assert_refused(cli("push", "t", "--fix"), 1, "builds on commits of yours that origin/main lacks: private")
    assert (repository("ls-remote", "origin", "mw/t"), len(cli.status()["turns"])) == ("", 1)


def test_a_squashed_pull_request_is_undone_once_it_has_been_pulled(cli, jobs, repository):
    jobs(t="touch a")
    cli("push", "t")
    repository.colleague(SQUASH)
    repository("fetch", "-q")
    assert_refused(cli("undo", "t"), 1, "only the upstream of main has its work")
    repository("pull", "-q", "--rebase")
    assert (cli("undo", "t").returncode, repository("ls-files", "a")) == (0, "")
    assert ("unmerged" in cli("close", "--done").stderr, cli.status()["stage"]) == (True, "held")


def test_a_backup_on_another_remote_is_not_what_was_pushed(cli, jobs, repository, hub, pushed):
    repository("init", "-q", "--bare", backup := hub.with_name("backup"))
    repository("remote", "add", "backup", backup)
    jobs(t="touch a")
    cli("push", "t")
    cli("reply", "t", "git merge -q --no-edit main; touch b", "--wait")
    repository("push", "-q", "backup", "--all")
    assert (cli("push", "t").returncode, pushed()) == (0, (["Change a", "Change b"], ["a", "b"]))


def test_a_worktree_that_is_behind_the_pushed_branch_reverts_nothing_upstream(cli, jobs, repository, pushed):
    repository.colleague(f"{adding('theirs')}; git push -q")
    jobs("--check=true", t="touch a")
    cli("push", "t")
    repository.write({"a": "mine"})
    assert_refused(cli("merge", "t"), 1, "in the way")
    cli("check", "t")
    assert (cli("push", "t").returncode, pushed()) == (0, (["Change a"], ["a"]))


def test_what_is_taken_back_after_a_push_is_work_too(cli, jobs, repository, pushed):
    jobs(t="touch a oops", u="touch b")
    cli("push", "--done")
    cli("reply", "t", "rm oops", "--wait")
    cli("reply", "u", "rm b", "--wait")
    repository.colleague(SQUASH)
    assert cli("push", "--done").returncode == 0
    assert (pushed(), pushed("mw/u")) == ((["Change oops"], ["oops"]), (["Change b", "Change b"], []))


def test_a_true_merge_counts_whatever_a_reviewer_did_and_can_be_undone(cli, jobs, repository, pushed):
    jobs(t="touch a junk")
    cli("push", "t")
    repository.colleague(ON_THE_BRANCH.format("git rm -q junk; git commit -qm Drop"))
    repository.colleague(SQUASH.replace("--squash", "--no-ff --no-commit"))
    repository("pull", "-q", "--prune", "--rebase")
    assert cli("merge", "--done").stdout == "t: its work is merged into main already\n"
    assert (cli("undo", "t").returncode, repository("ls-files", "a", "junk")) == (0, "")
    assert cli("diff", "t", "--", "--name-only").stdout.split() == ["a", "junk"]


def test_a_commit_that_is_amended_away_during_a_turn_is_not_the_agents_work(
    cli, machine, jobs, repository, pushed
):
    jobs(t="touch a")
    repository.commit({"secret": "", "other": ""})
    amend = f"cd {repository.folder}; git rm -q secret; git commit -q --amend --no-edit"
    cli("reply", "t", f"git merge -q main && ({amend})", "--wait")
    assert (cli("push", "t").returncode, pushed()[1]) == (0, ["a"])


def test_the_operator_merges_a_diverged_main_into_the_branch(cli, jobs, repository, pushed):
    jobs(t="touch a")
    repository.colleague(f"{adding('theirs')}; git push -q")
    cli("push", "t")
    repository("switch", "-q", "mw/t")
    repository("merge", "-q", "--no-edit", "main")
    repository.commit({"b": ""})
    repository("switch", "-q", "main")
    assert (cli("push", "t").returncode, pushed()[1]) == (0, ["a", "b"])


def test_a_follower_is_fixed_though_what_it_follows_was_reviewed_squashed_and_changed(
    cli, machine, jobs, repository, pushed
):
    jobs(t="echo 1 >a")
    jobs("--after=t", u="echo 1 >b")
    cli("push", "t")
    repository.colleague(ON_THE_BRANCH.format(adding("a", 2)))
    repository.colleague(f"{SQUASH.removesuffix(' :mw/t')}; {adding('a', 3)}; {adding('b', 3)}; git push -q")
    machine.write("mend", "echo both >b")
    assert (cli("push", "u", "--fix").returncode, pushed("mw/u")[1]) == (0, ["b"])
