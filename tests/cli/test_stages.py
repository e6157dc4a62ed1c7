"""Every command takes a task to be in the same stage."""

import pytest

from mw_records import Stage
from tests.cli import shell_claude
from tests.support.machine import assert_refused, wait_for
from tests.support.records import PoolTask
from tests.support.views import rows

HOLD = "until [ -e ~/go ]; do sleep 0.1; done"
ASK = """echo '{"type": "result", "subtype": "success", "result": "Which zone?"}' >&3; exit"""
# This has the option that selects each stage, in the order of `list`.
OPTIONS = {
    "waiting": "--waiting",
    "held": "--done",
    "conflict": "--done",
    "failed": "--failed",
    "ready": "--done",
    "unchanged": "--done",
    "running": "--running",
    "queued": "--queued",
    "cancelled": "--failed",
    "pushed": "--done",
    "done": "--done",
    "merged": "--done",
}


@pytest.fixture(autouse=True)
def cheap_agent(cli, machine):
    shell_claude.install(machine)
    machine.program("claude", f"exec 3>&1\n{shell_claude.SCRIPT}")


def named_in(done):
    return {name for name in OPTIONS if f"task {name}" in done.stdout or f"({name})" in done.stdout}


def test_the_commands_agree_on_a_task_in_each_stage(cli, machine, repository):
    cli.start(ASK, "--group=g", name="waiting")
    cli.start("touch f; false", "--worktree", "--group=g", name="failed")
    cli.start("touch r", "--worktree", "--group=g", name="ready")
    cli.start("true", "--worktree", "--group=g", name="unchanged")
    cli.start(HOLD, "--now", "--group=g", name="running")
    cli.start("true", "--after=running", "--group=g", name="queued")
    cli.start(HOLD, "--now", "--group=g", name="cancelled")
    cli.start("true", "--now", "--group=g", name="done")
    cli.start("touch m; false", "--worktree", "--group=g", name="merged")
    for name in ("held", "conflict", "pushed"):
        cli.start(f"echo {name} >{name}", "--worktree", "--group=g", name=name)
    cli("cancel", "cancelled")
    cli("wait", *OPTIONS.keys() - {"running", "queued"})
    repository.add_remote()
    repository.commit({"conflict": "mine"})
    cli("merge", "merged", "held", "conflict", "--force")
    cli("undo", "held")
    cli("push", "pushed")

    assert cli.stages() == {stage: stage for stage in Stage}
    assert cli.status("merged")["state"] == "failed"
    _, *lines, totals = [line for line in cli("list").stdout.splitlines() if "└" not in line]
    assert [line.split()[:2] for line in lines] == [[stage, stage] for stage in OPTIONS]
    assert totals == ", ".join(f"1 {stage}" for stage in OPTIONS)
    codes = {"--done": 0, "--failed": 1, "--waiting": 2, "--running": 124, "--queued": 124}
    for option, code in codes.items():
        listed = {task["name"] for task in machine.json("mw-cli", "list", option, "--json")["tasks"]}
        assert listed == {stage for stage in OPTIONS if OPTIONS[stage] == option}
        assert cli("wait", option, "--timeout=0.1").returncode == code
    assert cli("wait", "merged").stdout == "merged: merged, +0 −0\n"

    assert named_in(cli("cancel", "--group=g", "--dry-run")) == {"running", "queued"}
    assert named_in(cli("retry", "--group=g", "--dry-run")) == {"failed"}
    closable = {"waiting", "unchanged", "cancelled", "done", "merged"}
    assert named_in(cli("close", "--finished", "--dry-run")) == closable
    assert_refused(cli("retry", "merged"), 1, "nothing to retry, as its stage is merged")


def test_a_merge_does_not_hide_what_a_later_turn_comes_to(cli, machine, repository):
    cli.finish("touch m", "--worktree")
    cli("merge", "t")
    for message, stage, code in [(ASK, "waiting", 2), ("false", "failed", 1), ("true", "merged", 0)]:
        assert cli("reply", "t", message, "--wait").returncode == code
        assert ("nothing to merge" in cli("merge", "t").stdout, cli.status()["stage"]) == (bool(code), stage)

    cli.settings("max_running = 1")
    cli.start(HOLD, name="other")
    cli("reply", "t", "true")
    assert cli.status()["stage"] == "queued"
    cli("cancel", "t")
    assert (cli("wait", "t").returncode, cli.status()["stage"]) == (1, "cancelled")


def test_a_failed_task_is_merged_even_if_its_worktree_has_to_stay(cli, repository):
    cli.finish("touch m; false", "--worktree")
    cli.start("sleep 600", name="guest", cwd=cli("path", "t").stdout.strip())
    assert "is left, because" in cli("merge", "t", "--force").stdout
    assert (cli("wait", "t").returncode, cli.status()["stage"]) == (0, "merged")


def test_the_row_of_a_failed_task_that_was_merged_asks_for_nothing(cli, machine, repository, herdr):
    cli.finish("touch m; false", "--worktree")
    cli("merge", "t", "--force")
    wait_for(lambda: not machine.processes())
    del machine.env["MW_HERDR_REPORT"]
    assert "no task needs you" in cli("open").stderr
    cli("open", "t")
    assert [row[1:] for row in rows(herdr)] in ([("idle", "failed")], [("done", "failed")])


def test_a_bare_wait_does_not_hang_on_a_pools_task_that_has_had_no_turn(cli, machine):
    status = PoolTask(machine.host_root).folder / "status.json"
    status.write_text('{"state": "queued", "turns": []}')
    assert (cli.stages(), cli("wait", "--timeout=20s").returncode) == ({None: "queued"}, 0)


def test_a_pools_task_that_was_closed_waits_for_nobody(cli, machine):
    PoolTask(machine.host_root).end("needs_input", questions=["Zone?"]).close()
    (task,) = machine.json("mw-cli", "list", "--failed", "--json")["tasks"]
    assert (task["stage"], task["state"]) == ("cancelled", "needs_input")
    assert "no task needs you" in cli("open").stderr
