"""`merge` lands its tasks as one batch."""

import shutil

import pytest

from tests.cli.shell_claude import settle
from tests.support.machine import assert_refused, wait_for

# While `~/hold` is there, the check says that it has begun, and waits.
HOLDING = "if [ -e ~/hold ]; then touch ~/checking; while [ -e ~/hold ]; do sleep 0.05; done; fi"


@pytest.fixture
def check(cli, machine):
    """Sets the project's check, and gives a function that counts its runs since it was last called."""

    def runs():
        count = len((machine.home / "checks").read_text())
        machine.write("checks", "")
        return count

    def set_it(line, more=""):
        cli.settings(f"{more}\n[projects.'~/shop']\nrepairs = 0\ncheck = 'echo >>~/checks; {line}'")
        return runs

    return set_it


def touching(*names):
    return {name: f"echo {name} >{name}" for name in names}


def landed(repository):
    return [subject.removeprefix("Change ") for subject in repository.subjects()]


def test_the_culprit_and_its_follower_are_left_out_and_the_refusal_is_remembered(
    cli, jobs, check, repository
):
    runs = check('[ ! -e a ] || [ ! -e c ] || { echo "error: both"; exit 1; }')
    jobs(**touching("a", "b", "c", "d"))
    jobs("--after=c", idle="true")
    jobs("--after=idle", **touching("e"))
    runs()
    merged = cli("merge", "--done")
    *_, culprit, follower, total = merged.stdout.splitlines()
    assert (merged.returncode, landed(repository)) == (1, ["a", "b", "d"])
    assert culprit.startswith("c: not merged: check failed: both; to have its agent mend that")
    assert follower.startswith("e: not merged: it starts from the work of c")
    assert total == f"3 merged, 1 with nothing to merge, 2 refused, after {runs()} checks"
    assert "error: both" in cli("logs", "c").stdout
    assert (cli.stages()["c"], cli.stages()["e"]) == ("conflict", "ready")
    assert "└ check failed: both" in cli("list").stdout
    waited = cli("wait", "c")
    assert (waited.returncode, waited.stdout) == (
        0,
        "c: done, checked, +1 −0 — conflict: check failed: both\n",
    )

    cli("reply", "c", "true", "--wait")
    assert cli.status("c")["refusal"] == "check failed: both"
    cli("reply", "c", "mv c other", "--wait")
    assert (cli.status("c")["stage"], cli.status("c")["refusal"]) == ("ready", None)


def test_a_task_that_conflicts_only_with_the_culprit_lands(cli, jobs, check, repository):
    check("[ ! -e bad ] || [ ! -e mine ]")
    jobs(a="touch bad; echo a >a.txt", b="echo b >a.txt")
    repository.commit({"mine": ""})
    assert (
        "b: would not be merged: the work conflicts with that of a: a.txt"
        in cli("merge", "--done", "--dry-run").stdout
    )
    assert cli.stages() == {"a": "ready", "b": "ready"}
    cli("merge", "--done")
    assert cli.stages() == {"a": "conflict", "b": "merged"}


def test_if_the_target_fails_too_nothing_lands_and_nobody_is_blamed(cli, machine, jobs, check, repository):
    runs = check("[ ! -e ~/down ]")
    jobs(**touching("a", "b", "c"))
    machine.write("down", "")
    runs()
    merged = cli("merge", "--done", "--fix")
    assert (merged.stdout.count("it fails without this work too"), runs(), landed(repository)) == (3, 2, [])
    assert set(cli.stages().values()) == {"ready"}


def test_a_flaky_check_blames_nobody(cli, machine, jobs, check, repository):
    check("! rm ~/unlucky")
    jobs(**touching("a", "b"))
    machine.write("unlucky", "")
    assert "only at its second try" in cli("merge", "--done").stdout
    assert landed(repository) == ["a", "b"]


def test_each_distinct_check_runs_once_and_the_same_work_lands_once(cli, jobs, check, repository):
    runs = check("true")
    jobs(**touching("a", "b"), again="echo a >a")
    jobs("--check=echo >>~/checks; test -e c || test -e d", **touching("c", "d"))
    runs()
    assert "again: its work is merged into main already" in cli("merge", "--done").stdout
    assert (runs(), landed(repository), set(cli.stages().values())) == (2, ["a", "b", "c", "d"], {"merged"})


def test_fix_sends_all_at_once_and_lands_them_with_their_followers(cli, machine, jobs, check, repository):
    runs = check("true")
    jobs(a="echo a >a.txt", b="echo b >src/b.txt; echo b >>src/b.txt", **touching("c"))
    jobs("--after=a", **touching("d"))
    repository.commit({"a.txt": "mine\n", "src/b.txt": "mine\n"})
    # Each agent waits for the other to have begun.
    both = (
        "touch ~/began-$$; for _ in $(seq 200); do [ $(ls ~/began-* | wc -l) = 2 ] && break; sleep 0.1; done"
    )
    machine.write("mend", f"{both}; ls ~/began-* | wc -l | xargs >$(grep -rl '^<<<' a.txt src)")
    runs()
    merged = cli("merge", "--done", "--fix")
    assert (merged.returncode, merged.stdout.splitlines()[-1]) == (0, "4 merged, after 2 checks")
    assert landed(repository)[1:] == ["c", "a.txt", "b.txt", "d"]
    assert repository("show", "main:a.txt", "main:src/b.txt") == "2\n2"


def test_the_operator_commits_while_the_batch_is_checked(cli, machine, jobs, check, repository):
    check(f"{HOLDING}; [ ! -e mine ] || [ ! -e b ]")
    jobs(**touching("a", "b", "c"))
    hold = machine.write("hold", "")
    merging = machine.start("mw-cli", "merge", "--done")
    wait_for((machine.home / "checking").exists)
    assert_refused(cli("reply", "a", "true"), 75, "being merged")
    repository.commit({"mine": ""})
    hold.unlink()
    assert (merging.wait(60), landed(repository)) == (1, ["mine", "a", "c"])


def test_two_batches_race(cli, machine, jobs, check, repository):
    check(f"{HOLDING}; [ ! -e a ] || [ ! -e e ]")
    jobs(**touching("a", "b", "c", "d", "e"))
    hold = machine.write("hold", "")
    first = machine.start("mw-cli", "merge", "a", "b")
    wait_for((machine.home / "checking").exists)
    others = [machine.start("mw-cli", "merge", *names) for names in ("cb", "de")]
    for process in others:
        assert process.stderr.readline() == b"waiting for another merge\n"
    hold.unlink()
    assert [process.wait(60) for process in (first, *others)] == [0, 0, 1]
    assert (landed(repository)[:2], sorted(landed(repository)[2:])) == (["a", "b"], ["c", "d"])


def test_ctrl_c_during_the_check_lands_nothing_and_blames_nobody(cli, machine, jobs, check, repository):
    check(HOLDING)
    jobs(**touching("a", "b"))
    machine.write("hold", "")
    merging = machine.start("mw-cli", "merge", "--done")
    wait_for((machine.home / "checking").exists)
    merging.send_signal(2)
    assert (merging.wait(60), landed(repository), set(cli.stages().values())) == (130, [], {"ready"})


def test_force_takes_only_a_named_task(cli, jobs, repository):
    jobs(a="touch a; false")
    assert_refused(cli("merge", "a"), 1, "it is unfinished (failed")
    assert_refused(cli("merge", "--failed", "--force"), 64, "merge does not act on")
    assert (cli("merge", "a", "--force").returncode, landed(repository)) == (0, ["a"])


def test_into_lands_only_the_tasks_own_work_on_another_branch(cli, machine, jobs, repository):
    repository("switch", "-qc", "feature")
    repository.commit({"a.txt": "feature\n", "unfinished": ""})
    jobs(**touching("a"), b="echo b >a.txt")
    repository("switch", "-q", "main")
    repository("branch", "-D", "feature")
    assert_refused(cli("merge", "a"), 1, "--into")
    assert_refused(cli("merge", "a", "--into=nowhere"), 1, "there is no branch nowhere")
    assert cli("merge", "a", "--into=main", "--dry-run").stdout == "a: would merge +1 −0 into main\n"
    assert cli.status("a")["worktree"]["target"] == "feature"
    machine.write("mend", "echo both >a.txt")
    assert cli("merge", "--done", "--into=main", "--fix").returncode == 0
    assert (repository("ls-files", "a", "unfinished"), repository("show", "main:a.txt")) == ("a", "both")
    assert cli.status("a")["worktree"]["target"] == "main"


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_was_told_to_overlook_is_named_and_stops_only_its_task(cli, jobs, repository, mark):
    jobs(a="echo a >a.txt", **touching("b"))
    repository("update-index", mark, "a.txt")
    repository.write({"a.txt": "mine\n"})
    assert "are in the way: a.txt; commit or move them" in cli("merge", "--done").stdout
    assert ((repository.folder / "a.txt").read_text(), landed(repository)) == ("mine\n", ["b"])


def test_a_check_follows_its_renamed_folder_and_names_a_deleted_one(cli, jobs, repository):
    repository.commit({"docs/page": "text\n"})
    for name, folder, check in (("a", "src", "test -e b.txt"), ("b", "docs", "true")):
        cli.finish(
            f"touch ../{name}", "--worktree", f"--check={check}", name=name, cwd=repository.folder / folder
        )
    repository("mv", "src", "lib")
    shutil.rmtree(repository.folder / "docs")
    repository("commit", "-qam", "Change folders")
    assert "b: not merged: the check is to run in docs, whose files" in cli("merge", "--done").stdout
    assert landed(repository)[2:] == ["a"]


def test_a_hook_that_mends_and_fails_is_given_the_files_again(cli, jobs, check, repository):
    check("[ ! -e ~/merging ] || ! grep -qs untidy a")
    jobs(a="echo untidy >a", b="echo forbidden >b", **touching("c"))
    repository.machine.write("merging", "")
    mend = "if grep -qs untidy a; then echo tidy >a; echo also >a.txt; exit 1; fi"
    repository.hook("pre-commit", f"{mend}; ! grep -qs forbidden b || {{ echo 'error: not that'; exit 1; }}")
    assert "b: not merged: git commit was refused: not that" in cli("merge", "--done").stdout
    assert (landed(repository), repository("show", "main:a", "main:a.txt")) == (
        ["a", "c"],
        "tidy\none\ntwo\nthree",
    )
    assert cli.stages() == {"a": "merged", "b": "conflict", "c": "merged"}


def test_a_chain_is_built_on_what_each_task_has_now(cli, machine, jobs, repository):
    jobs(a="echo 1 >a")
    jobs("--after=a", b="cp a b")
    jobs("--after=b", c="cat a b >c")
    cli("reply", "a", "echo 2 >a", "--wait")
    jobs("--after=c", d="cat a c >d")
    repository.commit({"mine": "3\n"})
    jobs("--after=d", e="cat d mine >e")
    settle(machine)
    assert (cli("merge", "--done").returncode, repository("show", "main:e").split()) == (
        0,
        ["2", "1", "1", "3"],
    )


def test_a_follower_lands_only_where_the_work_that_it_follows_is(cli, jobs, repository):
    repository("branch", "release")
    jobs(a="touch a")
    jobs("--after=a", b="cp a b")
    assert_refused(cli("merge", "b", "--into=release"), 1, "run: mw-cli merge a b --into=release")
    assert (
        "b: not merged: it starts from the work of a; once release has that" in cli("merge", "a", "b").stdout
    )
    assert repository("ls-tree", "--name-only", "release", "a", "b") == ""


def test_a_task_that_breaks_anothers_own_check_is_told_whose(cli, jobs):
    jobs("--check=test ! -e b", a="touch a")
    jobs(b="touch b")
    assert "b: not merged: a's check failed" in cli("merge", "--done").stdout


def test_post_commit_runs_only_for_what_has_landed(cli, machine, jobs, check, repository):
    check("[ ! -e a ] || [ ! -e b ]")
    jobs(**touching("a", "b"))
    repository.hook("pre-commit", 'echo "$0" >~/before')
    repository.hook("post-commit", "git log -1 --format=%s >>~/published")
    cli("merge", "--done")
    assert (machine.home / "published").read_text() == "Change a\n"
    assert (machine.home / "before").read_text() == f"{repository.folder}/.git/hooks/pre-commit\n"


def test_an_edit_during_the_check_is_left_to_merge(cli, machine, jobs, check, repository):
    jobs(**touching("t"))
    check(HOLDING)
    hold = machine.write("hold", "")
    merging = machine.start("mw-cli", "merge", "t")
    wait_for((machine.home / "checking").exists)
    machine.write(f"{cli('path', 't').stdout.strip()}/late", "")
    hold.unlink()
    assert (merging.wait(60), cli.status()["stage"]) == (0, "ready")
    assert (cli("merge", "--done").returncode, landed(repository)) == (0, ["t", "late"])


def test_markers_that_an_attribute_shortens_never_land(cli, machine, jobs, repository):
    repository.commit({".gitattributes": "a.txt conflict-marker-size=5\n"})
    jobs(t="echo agent >a.txt")
    repository.commit({"a.txt": "mine\n"})
    machine.write("mend", "echo more >>a.txt")
    assert_refused(cli("merge", "t", "--fix"), 1, "a.txt has conflict markers")
