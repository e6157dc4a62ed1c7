"""Release 4a8c2ba leaves alone the tasks that it would misread, and can still use the others."""

import pytest

from tests.cli import shell_claude
from tests.cli.shell_claude import age_tasks, settle, stored_tasks
from tests.support.released import Released


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return Released(tmp_path_factory.mktemp("released"))


def contents(machine):
    paths = (
        path
        for part in ("tasks", "jobs", "names", "worktrees")
        for path in machine.home.glob(f"**/mw-herdr/{part}/**/*")
    )
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


def test_it_neither_changes_nor_deletes_a_task_of_format_2(cli, machine, repository, herdr, released):
    assert released.python(machine, "-c", "import mw_cli; print(mw_cli.__file__)").stdout.startswith(
        str(released.folder)
    )
    shell_claude.install(machine)
    cli.settings("max_running = 1")
    cli.start("until [ -e ~/go ]; do sleep 0.1; done; echo c >c.txt", "--worktree", name="worktree")
    cli.start("true", name="queued")
    cli.start("true", "--check=true", "--now", name="check")
    assert stored_tasks(machine)["queued"].state == "queued"
    assert released.run(machine, "mw-cli", "cancel", "queued").returncode
    cli.let_go()
    settle(machine)
    age_tasks(machine)
    tasks, before = stored_tasks(machine), contents(machine)
    assert [task.state for task in tasks.values()] == ["done"] * 3
    assert {"meta.json", "c.txt"} <= {path.name for path in before}

    del machine.env["MW_HERDR_REPORT"]
    for name, task in tasks.items():
        for words in (
            ["close", name, task.place.task_id],
            ["reply", name, "true"],
            ["cancel", name],
            ["run", f"--task={name}", "--", "true"],
        ):
            refused = released.run(machine, "mw-cli", *words)
            assert (bool(refused.returncode), "format" in refused.stderr) == (True, True), refused
    released.run(machine, "mw-cli", "close", "--finished")
    assert released.python(machine, "-m", "mw_cli.tasks.expiry").returncode == 0
    assert released.run(machine, "mw-reporter", "gc").returncode == 0
    assert contents(machine) == before
    assert repository("show", "mw/worktree:c.txt") == "c"


def test_a_plain_task_is_of_format_1_and_the_release_can_use_it(cli, machine, released):
    def succeed(*words):
        done = released.run(machine, "mw-cli", *words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    shell_claude.install(machine)
    for name in ("t", "old"):
        cli.start("true", name=name)
    settle(machine)
    assert "It is done." in succeed("result", "t")
    succeed("reply", "t", "touch replied", "--wait")
    succeed("run", "--task=t", "--", "true")
    assert [turn.state for turn in stored_tasks(machine)["t"].turns] == ["done"] * 3
    assert (machine.folder / "replied").exists()
    succeed("close", "t")
    assert set(stored_tasks(machine)) == {"old"}
    age_tasks(machine)
    released.python(machine, "-m", "mw_cli.tasks.expiry")
    assert not stored_tasks(machine)
