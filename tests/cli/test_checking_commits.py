"""A check runs on the commit, in the project's check folder, and is sure before it blames anyone."""

import os
import signal
from pathlib import Path

import pytest

from tests.cli import shell_claude
from tests.cli.test_checks import turns
from tests.cli.test_worktrees import path_of, work
from tests.support import views
from tests.support.machine import assert_refused, is_alive, wait_for
from tests.support.terminals import Pty

pytestmark = pytest.mark.usefixtures("repository")
COUNT = "echo >>~/checks"


def checks(machine):
    return (machine.home / "checks").read_text().count("\n")


def project(cli, *lines):
    cli.settings("\n".join(["[projects.'~/shop']", *lines]))


def test_the_agent_is_told_why_an_ignored_file_is_missing(cli, machine, repository):
    machine.write("mend", "git add -f .env")
    assert work(cli, "echo x >.env; touch c", "--check=test -e .env").stdout.startswith(
        "t: done, checked, +1"
    )
    assert all(words in cli.calls(2)[1]["prompt"] for words in ("clean checkout", "without your work too"))
    cli("merge", "t")
    assert repository("show", "main:.env") == "x"


def test_a_pass_belongs_to_a_tree_a_setup_and_a_check(cli, machine, repository):
    project(cli, f"check = '{COUNT}'")
    work(cli, "touch c")
    assert "checked" in cli("reply", "t", "hi", "--wait").stdout
    assert "checked" in work(cli, "touch c", name="same").stdout
    assert checks(machine) == 1
    project(cli, f"check = '{COUNT}'", "setup = 'true'")
    cli("merge", "t")
    assert (checks(machine), cli("logs", "t").stdout.count("check passed")) == (2, 1)


def test_check_runs_again_and_its_failure_cancels_the_pass(cli, machine, repository):
    work(cli, "touch c", "--check=test ! -e ~/broken")
    machine.write("broken", "")
    checked = cli("check", "t")
    assert (checked.returncode, checked.stdout[:33], cli.status()["stage"]) == (
        1,
        "t: failed, +0 −0 — check failed: ",
        "failed",
    )
    assert_refused(cli("merge", "t"), 1, "check failed")
    (machine.home / "broken").unlink()
    cli.start("hi", "--after=t", name="next")
    assert cli("check", "--failed").stdout == "t: done, checked, +0 −0 — It is done.\n"
    assert (cli("wait", "next").returncode, len(cli.calls())) == (0, 2)


def test_check_brings_the_target_in_only_if_that_is_clean(cli, repository):
    project(cli, "check = 'true'")
    work(cli, "touch c", name="clean")
    work(cli, "echo mine >a.txt", name="behind")
    repository.commit({"a.txt": "theirs\n"})
    checked = cli("check", "--done")
    assert (checked.returncode, "a.txt would conflict" in checked.stderr) == (0, True)
    assert [(path_of(cli, name) / "a.txt").read_text() for name in ("clean", "behind")] == [
        "theirs\n",
        "mine\n",
    ]
    assert repository("rev-parse", "mw/clean^") == repository("rev-parse", "main")


def test_check_does_not_make_done_what_the_agent_did_not_finish(cli):
    work(cli, "touch c; false", "--check=true")
    assert cli("check", "t").stdout == "t: its check passes, and it is still failed\n"
    work(cli, "touch c", name="unchecked")
    assert_refused(cli("check", "unchecked"), 1, "has no check")


def test_a_persons_edit_takes_checked_away(cli):
    work(cli, "echo c >c", "--check=grep -q c c")
    (path_of(cli) / "c").write_text("x\n")
    assert_refused(cli("merge", "t"), 1, "check failed")
    assert turns(cli) == [("done", None)]


def test_of_a_checks_changes_only_those_that_belong_to_the_work_are_added(cli, machine, repository):
    repository.commit({"lock": "", "stamp": ""})
    check = "echo $$ >stamp; touch created; [ -e c ] || exit 0; echo c >lock; echo ran >>c; grep -c ran c"
    assert work(cli, "touch c", f"--check={check}").stdout.startswith("t: done, checked, +2 −0")
    assert (path_of(cli) / "c").read_text() == "ran\n"
    cli("merge", "t")
    assert (repository("show", "--format=", "--name-only").split(), repository("show", "main:c")) == (
        ["c", "lock"],
        "ran",
    )


def test_a_formatter_that_fails_when_it_changes_something_costs_no_repair(cli):
    work(cli, "echo BAD >c", "--check=if grep -q BAD c; then echo good >c; false; fi")
    assert (turns(cli), cli.status()["turns"][0]["flaky"]) == ([("done", "passed")], False)


def test_a_flaky_pass_is_marked_everywhere(cli):
    assert "done, checked, flaky" in work(cli, "touch c", "--check=! mkdir ~/once").stdout
    assert (" flaky " in cli("list").stdout, cli.status()["turns"][0]["flaky"]) == (True, True)


def test_a_red_base_is_tried_once_and_only_a_tasks_own_check_asks_for_repair(cli, machine):
    project(cli, f"check = '{COUNT}; false'")
    for name in "xy":
        assert "it fails without this work too" in work(cli, f"touch {name}", name=name).stdout
    assert (checks(machine), len(cli.calls())) == (5, 2)
    assert_refused(cli("merge", "x", "--fix"), 1, "without this work too")
    work(cli, "touch c", "--check=false", "--repairs=1")
    assert len(turns(cli)) == 2


@pytest.mark.parametrize("ending", ["no-such-program", "sleep 600"])
def test_a_check_that_cannot_start_or_times_out_runs_once(cli, machine, ending):
    project(cli, f"check = '{COUNT}; {ending}'", "check_timeout = '1s'")
    assert (work(cli, "touch c").returncode, checks(machine)) == (1, 1)


def test_a_setup_that_the_work_breaks_goes_back_to_the_agent(cli, machine):
    project(cli, "setup = 'test ! -e bad'", "check = 'true'")
    machine.write("mend", "mv bad good")
    assert "checked" in work(cli, "touch bad").stdout
    assert "test ! -e bad" in cli.calls(2)[1]["prompt"]


def test_a_follower_has_the_checks_of_all_that_it_follows_each_in_its_folder(cli, repository):
    work(cli, "touch x", "--check=test -e b.txt", name="x", cwd=repository.folder / "src")
    work(cli, "touch y", "--check=test -e a.txt; exit", name="y")
    for name, script in {"fine": "touch z", "first": "rm src/b.txt", "second": "rm a.txt"}.items():
        work(cli, script, "--after=y", "--after=x", "--repairs=0", name=name)
    assert [turns(cli, name)[0][1] for name in ("fine", "first", "second")] == ["passed", "failed", "failed"]
    project(cli, "check = 'false'")
    work(cli, "touch n", "--no-check", name="n")
    assert work(cli, "touch m", "--after=n").returncode == 0


def test_waiting_for_the_check_folder_takes_no_time_out_and_can_be_cancelled(cli, machine):
    shell_claude.install(machine)
    cli.start(
        "touch a", "--worktree", "--check=touch ~/held; until [ -e ~/go ]; do sleep 0.05; done", name="a"
    )
    wait_for((machine.home / "held").exists)
    for name in "bc":
        cli.start(f"touch {name}", "--worktree", "--check=true", "--timeout=2s", name=name)
        wait_for(lambda name=name: "waiting to be checked" in cli("status", name).stdout)
    assert cli("cancel", "c").returncode == 0
    assert cli("wait", "b", "--timeout=2s").returncode == 124
    project(cli, "parallel_checks = 2")
    assert "checked" in cli.finish("touch d", "--worktree", "--check=true", name="d").stdout
    cli.let_go()
    assert cli("wait", "a", "b").returncode == 0


def test_a_check_that_has_lost_its_supervisor_does_not_write_into_the_next(cli, machine):
    cli.start("do touch a", "--worktree", "--check=echo $$ >~/pid; sleep 600")
    pid = int(wait_for(lambda: (machine.home / "pid").exists() and (machine.home / "pid").read_text()))
    os.kill(cli.supervisor(), signal.SIGKILL)
    assert "checked" in work(cli, "touch b", "--check=true", name="next").stdout
    assert not is_alive(pid)


def test_hooks_run_after_setup_whose_config_they_do_not_get(cli, machine, repository):
    project(cli, """setup = 'touch made; git config user.name Setup; git config core.hooksPath .'""")
    machine.program("../shop/.git/hooks/pre-commit", "test -e made && test -e c && pwd >~/hooked")
    work(cli, "touch c")
    assert cli("merge", "t").returncode == 0
    assert Path((machine.home / "hooked").read_text().strip()).is_relative_to(
        machine.home / ".local/share/mw-herdr/checks"
    )
    assert repository("show", "--format=%an", "--name-only").split() == ["Operator", "c"]


def test_a_target_that_moves_during_the_check_is_combined_again(cli, machine, repository):
    work(cli, "touch c")
    commit = "git -C ~/shop commit -q --allow-empty -m Moved && git -C ~/shop tag -f moved"
    project(cli, "confine = false", f"check = 'test -e ~/shop/.git/refs/tags/moved || {{ {commit}; }}'")
    assert (cli("merge", "t").returncode, repository.subjects()) == (0, ["Moved", "Job t"])


def test_the_second_try_installs_the_dependencies_afresh(cli):
    project(
        cli, "setup = 'mkdir -p node_modules; cp -n c node_modules || true'", "check = 'cmp c node_modules/c'"
    )
    work(cli, "echo 1 >c", name="first")
    assert "checked" in work(cli, "echo 2 >c", "--repairs=0").stdout


def test_a_commit_of_the_operators_that_conflicts_with_a_turn_keeps_it_from_being_done(cli, repository):
    work(cli, "echo first >c", "--check=true", "--repairs=0")
    theirs = "git switch -q mw/t; echo theirs >c; git commit -qam Theirs; git switch -q main"
    waited = cli("reply", "t", f"do echo mine >c; cd ~/shop; {theirs}", "--wait")
    assert (waited.returncode, "c has conflict markers" in waited.stdout) == (1, True)


def test_what_setup_changed_and_what_a_hook_said_are_in_the_log(cli, machine):
    project(cli, "setup = 'echo x >a.txt'")
    machine.program("../shop/.git/hooks/commit-msg", "echo first; echo 'error: no ticket'; false")
    work(cli, "touch c")
    assert_refused(cli("merge", "t"), 1, "no ticket")
    assert all(
        words in cli("logs", "t").stdout for words in ("setup changed a.txt", "first\nerror: no ticket")
    )


def test_the_row_and_the_pane_show_what_check_has_found(cli, machine, herdr_with_panes):
    def shows(words):
        panes = views.our_panes(herdr_with_panes)
        return len(panes) == 1 and words in views.pane_text(herdr_with_panes, panes[0]) and panes[0]

    work(cli, "touch c", "--check=test -e ~/mended", "--repairs=0")
    wait_for(lambda: shows("turn 1: failed"))
    machine.write("mended", "")
    cli("check", "t")
    assert "checked" in wait_for(lambda: shows("turn 1: done"))["display_agent"]


def test_a_merge_says_that_it_waits_for_another_tasks_check(cli, machine, repository):
    work(cli, "touch b")
    work(cli, "touch c", "--check=true", name="c")
    repository.commit({"later": ""})
    cli.start(
        "do touch d", "--worktree", "--check=touch ~/held; until [ -e ~/go ]; do sleep 0.05; done", name="d"
    )
    wait_for((machine.home / "held").exists)
    assert cli("merge", "t").returncode == 0  # It has no check, and so needs no folder.
    terminal = Pty(machine, "mw-cli", "merge", "c")
    wait_for(lambda: "waiting for another task's check" in terminal.read())
    cli.let_go()
    assert terminal.process.wait(20) == 0
