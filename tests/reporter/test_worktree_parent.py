"""herdr makes a workspace of ours the parent of a worktree that the operator opens on its repository."""

import contextlib

import pytest

from mw_herdr_client import HerdrError
from tests.support import views
from tests.support.machine import wait_for
from tests.support.real_herdr import RealHerdr, needs_herdr


@pytest.fixture(params=[True, False], ids=["confirm_close", "no confirm_close"])
def confirm_close(request):
    return request.param


@pytest.fixture(params=["fake", pytest.param("real", marks=[pytest.mark.live, needs_herdr])])
def server(request, machine, new_fake, confirm_close):
    if request.param == "fake":
        yield new_fake(confirm_close=confirm_close)
        return
    machine.run("git", "init")
    machine.run(
        "git", "-c", "user.name=A", "-c", "user.email=a@example.test", "commit", "--allow-empty", "-mA"
    )
    with RealHerdr(machine) as herdr:
        with open(machine.socket.with_name("config.toml"), "a") as config:
            config.write(f"\n[ui]\nconfirm_close = {str(confirm_close).lower()}\n")
        herdr.call("server.reload_config")
        yield herdr


@pytest.fixture
def tasks(machine, server, started):
    """Two tasks, in a workspace under which the operator has opened the worktree `theirs`."""
    tasks = [started(folder=str(machine.folder)) for _ in range(2)]
    params = {"workspace_id": views.pane_of(server, tasks[0])["workspace_id"], "branch": "theirs"}

    def open_a_worktree():
        with contextlib.suppress(HerdrError):  # It is refused until our pane has entered the repository.
            return server.call("worktree.create", params)

    wait_for(open_a_worktree)
    return tasks


def test_closing_our_last_task_keeps_a_shell_and_so_their_worktree(server, tasks, report):
    answer = report("close", *(task.id for task in tasks))
    assert answer == {"state": "attached", "opened": 0, "closed": 2, "kept_shell": True}
    assert (views.workspaces(server), views.our_panes(server)) == (["mine", "↳ shop", "theirs"], [])
    assert views.tabs(server) == ["shell", "1"]


def test_no_shell_is_kept_while_a_task_stays_or_once_their_worktree_has_gone(server, tasks, report):
    assert "kept_shell" not in report("close", tasks[0].id)
    server.call("pane.close", {"pane_id": views.snapshot(server)["panes"][-1]["pane_id"]})
    assert "kept_shell" not in report("close", tasks[1].id)
    assert views.workspaces(server) == ["mine"]


def test_without_that_shell_herdr_would_refuse_or_close_their_worktree(server, tasks, confirm_close):
    with (
        pytest.raises(Exception, match=r"worktree group|confirmation_required")
        if confirm_close
        else contextlib.nullcontext()
    ):
        for pane in views.our_panes(server):
            server.call("pane.close", {"pane_id": pane["pane_id"]})
    assert ("theirs" in views.workspaces(server)) == confirm_close
