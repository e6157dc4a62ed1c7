import shutil
from pathlib import Path

from tests.support import views
from tests.support.machine import assert_refused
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
    _, waiting, question, done = listed.stdout.splitlines()
    assert (waiting.split()[1:4], question) == (["needs_input", "1", "codex"], "  └ Zone?")
    assert done.split()[1:5] == ["done", "1", "command", "shop"]
    assert [task["state"] for task in machine.json("mw-cli", "list", "--json")["tasks"]] == [
        "done",
        "needs_input",
    ]
    assert listed.stderr == f"mw-cli: skipping task {broken.id12}: status.json is not a JSON object\n"
    assert "\x1b" not in listed.stdout
    assert machine.run("mw-cli", "status", pool.id[:8]).stdout.endswith(
        "needs_input — Zone?\n  ? Zone?\n    1. UTC\n"
    )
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


def test_records_of_format_1_still_open_whole(machine):
    """`format-1` was written by the first release. It must never be edited."""
    for path in (Path(__file__).parent / "format-1").rglob("*.*"):
        machine.write(f"old/{path.relative_to(Path(__file__).parent / 'format-1')}", path.read_bytes())
    env = {"MW_ROOT": f"{machine.home}/old"}
    (task,) = machine.json("mw-cli", "list", "--json", env=env)["tasks"]
    assert (task["title"], task["source"], task["agent"]) == ("Add CSV export", "run", "claude")
    assert [(turn["state"], turn["detail"]) for turn in task["turns"]] == [
        ("failed", "agent exited 2"),
        ("needs_input", "Zone?"),
    ]
    assert task["questions"] == [{"text": "Zone?", "options": ["UTC"]}]
    assert machine.run("mw-cli", "logs", task["task_id"], "--turn=1", env=env).stdout.startswith(
        "no such flag\n"
    )
    assert "? Zone?\n  1. UTC" in machine.run("mw-cli", "logs", task["task_id"], env=env).stdout
    assert (
        machine.run("mw-cli", "run", f"--task={task['task_id']}", "--", "true", env=env).stdout
        == "turn 3: done\n"
    )
