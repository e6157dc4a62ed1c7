"""A task in a worktree of its own, from `start` to `merge` or `close`."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import views
from tests.support.machine import assert_refused, needs, wait_for
from tests.support.privacy import assert_private
from tests.support.terminals import Pty

pytestmark = pytest.mark.usefixtures("repository")


def work(cli, script, *more, name="t", **options):
    return cli.finish(f"do {script}", "--worktree", f"--title=Job {name}", *more, name=name, **options)


def path_of(cli, name="t"):
    return Path(cli("path", name).stdout.removesuffix("\n"))


def test_from_start_to_one_commit(cli, repository, herdr):
    repository.write({"a.txt": "mine\n", "notes": "mine too\n"})
    waited = work(cli, "echo c >c.txt; echo bb >b.txt", cwd=repository.folder / "src")
    assert waited.stdout == "t: done, +2 −1 — It is done.\n"
    folder = path_of(cli)
    assert (cli.calls()[0]["folder"], folder.name) == (str(folder), "src")
    sizes = {"files": 2, "insertions": 2, "deletions": 1}
    assert (
        cli.status()["worktree"]
        == {"branch": "mw/t", "target": "main", "state": "unmerged", "commit": None} | sizes
    )
    assert_private(cli.status())
    assert repository("show", "mw/t:src/c.txt") == "c"
    assert "+bb" in cli("diff", "t").stdout
    assert cli("diff", "t", "--", "--name-only", "src/c.txt").stdout == "src/c.txt\n"
    assert "src/c.txt +1 −0" in cli("logs", "t").stdout
    wait_for(
        lambda: [pane.get("display_agent") for pane in views.our_panes(herdr)] == ["+2 −1 · It is done."]
    )
    assert cli("merge", "t", "--dry-run").stdout == "t: would merge +2 −1 into main\n"
    assert repository.subjects() == []

    merged = cli("merge", "t")
    assert merged.stdout == f"t: merged into main as {repository('rev-parse', 'HEAD')[:12]}, +2 −1\n"
    assert repository("log", "-1", "--format=%an%n%B") == "Operator\nJob t"
    assert repository("status", "--short").split() == ["M", "a.txt", "??", "notes"]
    assert (folder.exists(), repository.branches(), views.rows(herdr)) == (False, ["main"], [])
    assert cli.status()["worktree"]["commit"] == repository("rev-parse", "HEAD")
    assert " merged " in cli("list").stdout
    assert "+bb" in cli("diff", "t").stdout
    assert "nothing to merge" in cli("merge", "t").stdout

    cli("reply", "t", "do cat c.txt c.txt >d.txt", "--wait")
    assert cli.calls(2)[1]["folder"] == str(folder)
    cli("merge", "--done", "--message=More")
    assert (repository.subjects(), repository("show", "HEAD:src/d.txt")) == (["Job t", "More"], "c\nc")


def test_what_cannot_have_a_worktree_is_refused_and_nothing_is_made(cli, machine, repository):
    start = ("start", "claude", "hi", "--worktree")
    assert_refused(cli(*start, cwd=machine.home), 64, "not in a git repository")
    assert_refused(cli(*start, "--base=nowhere"), 64, "nowhere")
    assert_refused(cli("start", "claude", "hi", "--base=main"), 64, "--worktree")
    repository("switch", "-q", "--detach")
    assert_refused(cli(*start), 64, "detached")
    assert not machine.own_root.exists()


def test_start_says_what_is_not_carried_over(cli, repository):
    repository.write({"a.txt": "mine\n"})
    assert "not carried over" in cli("start", "claude", "hold", "--worktree").stderr
    assert cli("start", "claude", "hold", "--name=first").stderr == ""


def test_a_base_a_taken_branch_and_inherited_git_variables(cli, repository):
    repository("branch", "mw/t")
    repository.commit({"later.txt": "later\n"})
    work(cli, "ls >listing", "--base=HEAD~", env={"GIT_DIR": "/nowhere"})
    assert (cli.status()["worktree"]["branch"], repository("show", "mw/t-2:listing")) == (
        "mw/t-2",
        "a.txt\nlisting\nsrc",
    )
    assert "GIT_DIR" not in cli.calls()[0]["env"]


def test_setup_runs_once_with_the_included_files_and_is_no_part_of_the_work(cli, machine, repository):
    repository.commit({".worktreeinclude": ".env\n"})
    repository.write({".env": "KEY=1\n"})
    setup = 'test -e ~/ready || { echo "error: no index" >&2; exit 3; }; '
    setup += 'cat .env >>made; echo "$MW_PROJECT" >>made'
    cli.settings(f"[projects.'~/shop']\nworktree = true\nsetup = '{setup}'\n")
    assert cli.finish("do echo c >c.txt").stdout == "t: failed — setup failed: no index\n"
    assert_refused(cli("reply", "t", "more"), 1, "mw-cli retry t")
    machine.write("ready", "")
    assert cli("retry", "t", "--wait").stdout.startswith("t: done, +1 −0")
    cli("reply", "t", "hi", "--wait")
    assert (path_of(cli) / "made").read_text() == f"KEY=1\n{repository.folder}\n"
    assert repository("diff", "--name-only", "main", "mw/t") == "c.txt"
    cli.finish("hi", "--no-worktree", name="plain")
    assert cli.status("plain")["worktree"] is None


def test_start_does_not_wait_for_setup_and_cancel_ends_it(cli, herdr):
    cli.settings("[projects.'~/shop']\nsetup = 'sleep 600'\n")
    cli.start("hi", "--worktree")
    wait_for(lambda: [pane.get("display_agent") for pane in views.our_panes(herdr)] == ["setting up"])
    assert cli("cancel", "t").stdout == "cancelled task t\n"


def test_work_is_committed_whatever_the_outcome_and_outlives_its_folder(cli, repository):
    assert work(cli, "echo c >c.txt; false").stdout.startswith("t: failed, +1 −0")
    shutil.rmtree(path_of(cli))
    assert "+c" in cli("diff", "t").stdout
    assert cli("reply", "t", "do test -e c.txt", "--wait").returncode == 0


def test_run_detach_and_a_turn_by_hand_work_in_the_worktree_too(cli, repository):
    cli("run", "--detach", "--worktree", "--name=t", "--", "sh", "-c", "echo c >c.txt")
    cli("wait", "t")
    cli("run", "--task=t", "--", "sh", "-c", "echo d >d.txt")
    assert (repository("diff", "--name-only", "main", "mw/t"), repository("status", "-s")) == (
        "c.txt\nd.txt",
        "",
    )


def test_attach_gets_the_worktree_back_and_commits_afterwards(cli, machine, repository):
    work(cli, "echo c >c.txt")
    shutil.rmtree(folder := path_of(cli))
    screen = Pty(machine, "mw-cli", "attach", "t")
    wait_for(lambda: "own screen" in screen.read())
    assert_refused(cli("merge", "t"), 75, "own screen")
    (folder / "d.txt").write_text("d\n")
    screen.type("0\n")
    assert screen.process.wait(20) == 0
    assert (cli.calls(2)[1]["folder"], cli.status()["worktree"]["files"]) == (str(folder), 2)


def test_no_commit_has_the_prompt(cli, repository):
    cli.finish("do touch c d e f g # Tr0ub4dor", "--worktree", "--check=true")
    cli("reply", "t", "do rm g # Tr0ub4dor", "--wait")
    assert repository("log", "--format=%s", "main..mw/t") == "Change c, d, e and 1 more"
    cli("merge", "t")
    assert "Tr0ub4dor" not in repository("log", "--all", "--reflog")


def test_a_conflict_stops_one_task_and_fix_has_its_agent_mend_it(cli, machine, repository):
    for name in "xy":
        work(cli, f"sed -i.bak s/two/{name}/ a.txt; rm a.txt.bak", name=name)
    work(cli, "echo z >z.txt", name="z")
    work(cli, "true", name="idle")
    merged = cli("merge", "--done")
    *lines, total = merged.stdout.splitlines()
    assert (merged.returncode, [line.partition(":")[0] for line in lines]) == (1, ["x", "z", "idle", "y"])
    assert lines[3].endswith("with that of x: a.txt; to have its agent mend that, run: mw-cli merge y --fix")
    assert (lines[2], total) == (
        "idle: nothing to merge",
        "2 merged, 1 with nothing to merge, 1 refused, no check had to run",
    )

    assert_refused(cli("merge", "y", "--fix"), 1, "markers")
    assert "a.txt" in cli.calls()[-1]["prompt"]
    machine.write("mend", "printf 'one\\nx y\\nthree\\n' >a.txt")
    assert cli("merge", "y", "--fix", "--force").returncode == 0
    assert repository.subjects() == ["Job x", "Job z", "Job y"]
    assert repository("show", "HEAD:a.txt") == "one\nx y\nthree"
    assert "mw-herdr asks for a fix" in cli("logs", "y", "--all").stdout


def test_merge_checks_the_combined_tree_and_not_one_that_has_passed(cli, machine, repository):
    check = "--check=echo run >>~/checks; test ! -e x -o ! -e y || { echo 'error: both'; exit 1; }"
    for name in "xy":
        assert "done, checked" in work(cli, f"touch {name}", check, name=name).stdout
    cli("merge", "x")
    assert (machine.home / "checks").read_text().count("run") == 2
    assert_refused(cli("merge", "y"), 1, "check failed: both")
    machine.write("mend", "mv y z")
    assert cli("merge", "y", "--fix").returncode == 0
    assert "error: both" in cli.calls()[-1]["prompt"]
    assert repository("ls-files", "x", "y", "z").split() == ["x", "z"]


def test_merge_refuses_what_is_running_in_the_way_or_without_a_worktree(cli, repository):
    cli.start("hold", "--worktree", name="busy")
    assert_refused(cli("merge", "busy"), 75, "still running")
    work(cli, "echo theirs >a.txt", "--check=false", "--repairs=0")
    assert_refused(cli("merge", "t", "--no-check"), 1, "mw-cli merge t --force")
    assert_refused(cli("merge", "t", "--force"), 1, "t was not merged: check failed")
    repository.write({"a.txt": "mine\n"})
    assert_refused(cli("merge", "t", "--force", "--no-check"), 1, "a.txt")
    assert ((repository.folder / "a.txt").read_text(), repository.subjects()) == ("mine\n", [])
    cli.finish("hi", name="plain")
    for command in ("merge", "diff"):
        assert_refused(cli(command, "plain"), 64, "without --worktree")
    assert path_of(cli, "plain") == repository.folder


def test_close_spares_unmerged_work(cli, repository):
    for name in ("kept", "thrown", "squashed"):
        work(cli, f"echo {name} >{name}", name=name)
    repository("merge", "-q", "--squash", "mw/squashed")
    repository("commit", "-q", "-m", "Squashed")
    assert cli("close", "kept", "--keep").returncode == 0
    assert cli("close", "--done", "--dry-run").stdout.startswith("would close")
    swept = cli("close", "--done")
    assert (swept.returncode, swept.stderr.count("has unmerged work"), set(cli.states())) == (
        0,
        2,
        {"kept", "thrown"},
    )
    (path_of(cli, "kept") / "late").write_text("late\n")
    assert "kept the branch mw/kept" in cli("close", "kept").stdout
    commit = cli("close", "thrown", "--discard").stdout.split()[-1]
    assert (repository("show", f"{commit}:thrown", "mw/kept:late"), repository.branches()) == (
        "thrown\nlate",
        ["main", "mw/kept"],
    )
    assert len(repository("worktree", "list").splitlines()) == 1


def test_work_that_is_not_saved_whole_goes_back_to_the_agent_and_never_lands(cli, machine, repository):
    assert work(cli, "git init -q inner && echo x >inner/x && echo c >c.txt", "--repairs=1").returncode == 1
    assert "inner is a repository of its own" in cli.calls(2)[1]["prompt"]
    assert "not saved whole: inner" in cli("list").stdout
    assert_refused(cli("close", "t"), 1, "--discard")
    assert_refused(cli("merge", "t", "--force"), 1, "inner is a repository")
    machine.write("mend", "rm -rf inner/.git")
    assert cli("reply", "t", "hi", "--wait").stdout.startswith("t: done, +2 −0")
    work(cli, "git init -q inner", "--repairs=0", name="other")
    assert "cannot be restored" in cli("close", "other", "--discard").stdout


def test_expiry_takes_only_what_has_nothing_unmerged(cli, machine, repository):
    for name, script in {"unmerged": "touch x", "empty": "true", "edited": "true"}.items():
        cli("run", "--detach", "--worktree", f"--name={name}", "--", *script.split())
        cli("wait", name)
    (path_of(cli, "edited") / "late").touch()
    wait_for(lambda: not machine.processes())
    for path in machine.own_root.glob("tasks/*/*/status.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"updated_at_millis": 1}))
    machine.run(sys.executable, "-m", "mw_cli.closing.expiry")
    assert (set(cli.states()), repository.branches()) == (
        {"unmerged", "edited"},
        ["main", "mw/edited", "mw/unmerged"],
    )


def test_a_task_after_another_starts_from_its_work_and_goes_with_it(cli, repository):
    cli.start("do until [ -e ~/go ]; do sleep 0.05; done; echo x >x", "--worktree", "--title=Job x", name="x")
    cli.start("do cp x y", "--after=x", "--title=Job y", name="y")
    cli.let_go()
    assert cli("wait", "y").stdout.startswith("y: done, +1 −0")
    assert cli("diff", "y", "--", "--name-only").stdout == "y\n"
    assert_refused(cli("merge", "y"), 1, "mw-cli merge x y")
    assert_refused(cli("close", "x"), 1, "mw-cli close y x")
    assert cli("merge", "y", "x", "--dry-run").stdout.count("would merge") == 2
    assert cli("merge", "y", "x").returncode == 0
    assert repository.subjects() == ["Job x", "Job y"]


def test_a_task_after_two_that_conflict_is_blocked_and_all_close_together(cli):
    for name in "xy":
        work(cli, f"echo {name} >a.txt", name=name)
    waited = cli.finish("hi", "--after=x", "--after=y")
    assert (waited.returncode, "a.txt" in waited.stdout, "mw-cli retry t" in waited.stderr) == (2, True, True)
    assert (cli("close", "x", "y", "t").returncode, cli.states()) == (0, {})


def test_list_runs_no_git(cli, machine):
    work(cli, "echo c >c.txt")
    machine.program("git", f'touch ~/ran; exec {needs("git")} "$@"')
    assert "+1 −0" in cli("list").stdout
    assert not (machine.home / "ran").exists()


def test_a_failed_task_that_is_merged_even_so_frees_those_after_it(cli):
    work(cli, "echo c >c.txt", "--check=no-such-program")
    cli.start("hi", "--after=t", "--no-check", name="next")
    cli("merge", "t", "--force", "--no-check")
    assert cli("wait", "next").returncode == 0
    assert "no such task" in cli("retry", "--failed").stderr
