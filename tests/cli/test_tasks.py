import json
import os
import re
import shutil
import signal

from mw_records.store import TurnRecorder
from tests.cli.stored import STORED
from tests.support import views
from tests.support.machine import assert_refused, wait_for
from tests.support.own_tasks import store_tasks
from tests.support.privacy import PATH, assert_private
from tests.support.records import PoolTask
from tests.support.streams import codex_says, lines


def test_list_and_status_read_every_root(machine):
    assert machine.run("mw-cli", "list").stdout.startswith("No tasks yet")
    pool = PoolTask(machine.host_root, title=f"\x1b[2JMove {PATH}")
    pool.end("needs_input", questions=[{"text": "Zone?", "options": ["UTC"]}])
    broken = PoolTask(machine.host_root)
    (broken.folder / "status.json").write_text("")
    machine.run("mw-cli", "run", "--", "true")

    listed = machine.run("mw-cli", "list")
    _, waiting, question, done, title, totals = listed.stdout.splitlines()
    assert (waiting.split()[:3], question.endswith(" — Zone?")) == ([pool.id12, "waiting", "codex"], True)
    assert (done.split()[1:4], title, totals) == (
        ["done", "command", "shop"],
        "  └ true in shop",
        "1 waiting, 1 done",
    )
    assert [task["state"] for task in machine.json("mw-cli", "list", "--json")["tasks"]] == [
        "done",
        "needs_input",
    ]
    assert listed.stderr == f"mw-cli: skipping task {broken.id12}: status.json is not a JSON object\n"
    assert "\x1b" not in listed.stdout
    assert machine.run("mw-cli", "status", pool.id[:8]).stdout.endswith("needs_input — Zone?\n    1. UTC\n")
    described = machine.json("mw-cli", "status", pool.id, "--json")
    assert (described["source"], described["title"]) == ("pool", "Move [path]")
    assert_private(described)
    assert_refused(machine.run("mw-cli", "status", broken.id), 65, "status.json")


def test_a_prefix_must_name_one_task(machine):
    task = PoolTask(machine.host_root)
    shutil.copytree(task.folder, task.folder.with_name(task.id[:8] + "0" * 24))
    assert_refused(machine.run("mw-cli", "status", task.id[:8]), 64, "2 tasks")
    assert_refused(machine.run("mw-cli", "logs", "xyz"), 64, "xyz")


def test_logs_of_an_earlier_turn_and_of_a_running_one(machine):
    task = (
        PoolTask(machine.host_root).log(lines(codex_says("one"))).end().begin().log(lines(codex_says("two")))
    )
    assert machine.run("mw-cli", "logs", task.id, "--turn=1").stdout == "• one\n\nturn 1: done\n"
    assert machine.run("mw-cli", "logs", task.id).stdout == "• two\n"
    assert_refused(machine.run("mw-cli", "logs", task.id, "--turn=3"), 64, "--turn")
    following = machine.start("mw-cli", "logs", task.id, "-f")
    assert following.stdout.readline().decode() == "• two\n"
    task.end("lost")
    assert following.communicate(timeout=20)[0] == b"\nturn 2: lost\n"


def test_close_removes_our_finished_tasks_and_refuses_a_pools(machine, herdr):
    pool = PoolTask(machine.host_root).end()
    for command in ("true", "false"):
        machine.run("mw-cli", "run", "--", command)
    assert_refused(machine.run("mw-cli", "close", pool.id), 1, "pool")
    assert_refused(machine.run("mw-cli", "run", f"--task={pool.id}", "--", "true"), 1, "pool")
    assert machine.run("mw-cli", "close", "--finished").stdout.count("closed task") == 2
    assert [task["task_id"] for task in machine.json("mw-cli", "list", "--json")["tasks"]] == [pool.id]
    assert views.workspaces(herdr) == ["mine"]
    assert not [path for path in machine.own_root.rglob("*") if path.is_file()]


def test_a_newer_format_is_named_and_never_changed_or_deleted(cli, machine):
    cli.finish("hi")
    wait_for(lambda: not machine.processes())
    (meta,) = machine.own_root.glob("tasks/*/*/meta.json")
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"mw_herdr_format": 4}))
    status = meta.with_name("status.json")
    status.write_text(json.dumps(json.loads(status.read_text()) | {"updated_at_millis": 1}))
    before = {path: path.read_bytes() for path in meta.parent.iterdir()}
    for words in (["status", "t"], ["close", "t"], ["reply", "t", "x"], ["run", "--task=t", "--", "true"]):
        assert_refused(cli(*words), 65, "newer format 4; upgrade mw-herdr")
    cli("run", "--", "true")
    assert "newer format 4" in cli("close", "--finished").stderr
    assert {path: path.read_bytes() for path in meta.parent.iterdir()} == before


def test_close_by_outcome_by_group_and_only_the_row(cli, herdr):
    for name, prompt in {"good": "hi", "asks": "ask", "bad": "fail", "kept": "ask"}.items():
        cli.finish(prompt, *["--group=g"] * (name == "bad"), name=name)
    wait_for(lambda: not cli.machine.processes())
    for words, tasks, rows in [(["--done"], 3, 3), (["--group=g"], 2, 2), (["kept", "--keep"], 2, 1)]:
        assert cli("close", *words).returncode == 0
        assert (cli("list").stdout.count(" claude "), len(views.rows(herdr))) == (tasks, rows)
    assert cli.status("asks")["state"] == cli.status("kept")["state"] == "needs_input"


def test_a_task_whose_status_is_cut_is_named_with_its_remedy_and_can_be_closed(cli, machine):
    id12 = cli.start("hi")
    wait_for(lambda: not machine.processes())
    next(machine.own_root.glob("tasks/*/*/status.json")).write_text('{"state": "op')
    listed = cli("list")
    assert (listed.stdout, listed.stderr.partition("; ")[2]) == ("", f"remove it with: mw-cli close {id12}\n")
    assert cli("close", id12).returncode == 0
    assert not [path for path in machine.own_root.rglob("*") if path.is_file()]


def test_a_running_turn_whose_job_folder_is_gone_is_lost(cli):
    cli.start("hold")
    os.kill(cli.supervisor(), signal.SIGKILL)
    shutil.rmtree(cli.job().parent)
    assert cli.status()["state"] == "lost"
    assert "logs are missing" in cli("logs", "t").stdout
    assert_refused(cli("close", "t"), 75, "mw-cli cancel t")
    assert cli("cancel", "t").returncode == cli("close", "t").returncode == 0


def test_what_cannot_be_read_or_deleted_is_said(cli, machine):
    unreadable = cli("list", env={"MW_ROOT": str(machine.write("a-file", ""))})
    assert_refused(unreadable, 65, "cannot be read")
    cli.finish("hi")
    wait_for(lambda: not machine.processes())
    job = cli.job().parent
    # Permissions do not bind root, but nobody can read a folder as a log, or remove a link as a tree.
    (job / "stdout.log").unlink()
    (job / "stdout.log").mkdir()
    (job / "stdout.log/entry").touch()
    assert_refused(cli("result", "t"), 65, "stdout.log cannot be read")
    job.symlink_to(job.rename(machine.home / "moved"))
    assert_refused(cli("close", "t"), 74, "cannot be deleted")
    assert cli.status()["state"] == "done"


def test_runs_that_race_with_two_closers_leave_no_row_without_its_record(machine, herdr):
    loop = "until [ -e stop ]; do mw-cli close --finished >/dev/null 2>>errors || exit; done"
    closers = [machine.start("sh", "-c", loop) for _ in range(2)]
    runs = machine.run("sh", "-c", "seq 30 | xargs -P 4 -n 1 mw-cli run -- echo", timeout=300)
    (machine.folder / "stop").touch()
    assert (runs.returncode, runs.stderr, [closer.wait() for closer in closers]) == (0, "", [0, 0])
    assert set((machine.folder / "errors").read_text().splitlines()) <= {
        "mw-cli: there is no such task to close"
    }
    ids = {task["task_id"][:12] for task in machine.json("mw-cli", "list", "--json")["tasks"]}
    wait_for(lambda: {label.split()[1] for label, _, _ in views.rows(herdr)} <= ids)


def test_thousands_of_tasks_are_closed_with_a_few_requests(machine, herdr):
    store_tasks(machine.own_root, 2500)
    assert machine.run("mw-cli", "close", "--finished").stdout.count("closed task") == 2500
    assert views.methods(herdr) == ["session.snapshot"] * 2


def test_an_id_may_be_typed_in_capitals(machine):
    shutil.copytree(STORED / "format-1", machine.own_root)
    assert machine.json("mw-cli", "status", "DD9E", "--json")["title"] == "Add CSV export"


def test_a_task_whose_status_is_cut_is_not_deleted_under_its_running_turn(cli, machine):
    id12 = cli.start("hold")
    cli.supervisor()
    job, status = cli.job(), next(machine.own_root.glob("tasks/*/*/status.json"))
    status.write_text('{"state": "op')
    assert_refused(cli("close", id12), 65, "status.json")
    assert (job.exists(), status.exists()) == (True, True)


def test_a_half_typed_name_never_reaches_another_task(cli):
    other = cli("run", "--detach", "--", "true").stdout.strip()
    cli.finish("hi", name=f"{other[:6]}-dates")
    assert_refused(cli("close", other[:6]), 64, "starts both the name")
    assert_refused(cli("result", f"{other[:6]}-date"), 64, f"did you mean {other[:6]}-dates?")
    assert cli("close", f"{other[:6]}-dates").stdout.endswith(f" ({other[:6]}-dates)\n")


def test_no_new_id_starts_as_a_word_does():
    """Otherwise, once the task `b` was closed, `status b` would now and then show another."""
    ids = [TurnRecorder.new_place("/root", "/shop").task_id for _ in range(500)]
    assert [each for each in ids if not re.fullmatch("[0-9][0-9a-f]{31}", each)] == []


def test_a_question_that_came_while_herdr_was_down_gets_its_row_from_sync(cli, machine, new_fake):
    ids = {name: cli.start(prompt, name=name) for name, prompt in [("a", "ask"), ("b", "hi"), ("c", "ask")]}
    wait_for(lambda: not machine.processes())
    cli("close", "c", "--keep")
    herdr = new_fake()
    machine.run("mw-reporter", "sync")
    assert views.rows(herdr) == [(f"task {ids['a']} · turn 1", "blocked", "needs_input")]
