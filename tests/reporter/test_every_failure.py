"""Each fault, and the reporter's death, at each request of each command."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from mw_herdr_client.testing import FakeHerdr
from tests.support import views
from tests.support.machine import Machine, wait_for, within
from tests.support.privacy import check_requests
from tests.support.records import PoolTask

SCENES = ["first start", "terminal", "follow-up", "follow-up in a split", "close in a split", "gc", "sync"]


def set_the_scene(scene, machine, herdr):
    """Returns the command's arguments, and the rows that it should leave."""
    herdr.call("workspace.create", {"label": "mine"})
    task, other = PoolTask(machine.host_root), PoolTask(machine.host_root)
    if scene == "first start":
        other.end()
        return ["start", *task.ids], [(task.label, "working", "running")]
    machine.run("mw-reporter", "sync")
    others = [(other.label, "working", "running")]
    if "split" in scene:
        views.split(herdr, views.pane_of(herdr, task))
    task.end()
    if scene.startswith("follow-up"):
        return ["start", *task.begin().ids], [*others, (task.label, "working", "running")]
    if scene == "close in a split":
        return ["close", task.id], others
    if scene == "gc":
        task.close()
        return ["gc"], others
    if scene == "sync":
        herdr.call("tab.close", {"tab_id": views.pane_of(herdr, other)["tab_id"]})
        shutil.rmtree(other.folder)
        herdr.restart()
        return ["sync"], [(task.label, "done", "done")]
    return ["terminal", *task.ids], [*others, (task.label, "done", "done")]


def play(scene, fault=None, step=0):
    """Returns the methods that the command called."""
    with Machine() as machine, FakeHerdr(str(machine.socket)) as herdr:
        arguments, expected = set_the_scene(scene, machine, herdr)
        foreign = views.pane_ids(herdr) - {pane["pane_id"] for pane in views.our_panes(herdr)}
        herdr.requests.clear()
        started = []
        if fault:
            herdr.script(
                (lambda: wait_for(lambda: started)[0].kill()) if fault == "killed" else fault, skip=step
            )
        with within((10 if arguments[0] == "start" else 5) + 2):
            started.append(machine.start("mw-reporter", *arguments))
            output, complaint = started[0].communicate()
        called = views.methods(herdr)
        if fault == "killed":
            assert started[0].returncode == -9
        elif fault and "tab.create" not in called:  # A refused `layout.apply` has its fallback.
            assert (started[0].returncode, output) == (0, b'{"state":"unavailable"}\n')
            assert complaint.startswith(b"herdr reporter: unavailable (")
            assert complaint.count(b"\n") == 1

        assert machine.json("mw-reporter", *arguments)["state"] == "attached"
        if fault == "restart":
            machine.run("mw-reporter", "sync")  # The other task's row is not this command's to mend.
        assert views.rows(herdr) == sorted(expected)
        assert sorted(label for label in views.tabs(herdr) if "task" in label) == sorted(
            row[0] for row in expected
        )
        assert foreign <= views.pane_ids(herdr)
        assert not [request for request in herdr.requests if request["params"].get("pane_id") in foreign]
        check_requests(herdr.requests)
        return called


@pytest.mark.parametrize("fault", ["fail", "stall", "drip", "hang_up", "restart", "nonsense", "killed"])
@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.sampled(3)
def test_the_next_command_mends_it(scene, fault):
    steps = range(len(play(scene)))
    assert len(steps) >= 4
    # The slow faults only wait, so they can wait together.
    with ThreadPoolExecutor(4 if fault in ("stall", "drip") else 1) as threads:
        list(threads.map(lambda step: play(scene, fault, step), steps))
