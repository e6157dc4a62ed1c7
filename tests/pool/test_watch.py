import json

import pytest

from mw_cli.pool import ended_turns
from tests.support.machine import wait_for
from tests.support.privacy import PATH
from tests.support.records import PoolTask


@pytest.fixture
def publish(machine):
    """Makes `worker` answer with these tasks, unless ~/fail-list, ~/fail-status or ~/hang exists."""
    machine.program(
        "worker",
        'cd; echo "$3" >>polls; [ ! -e hang ] || exec sleep 30\n'
        '[ ! -e "fail-$3" ] || { echo no route >&2; exit 1; }; cat "$3$4.json"',
    )

    def write(*tasks):
        entries = []
        for task in tasks:
            machine.write(f"status{task.id}.json", json.dumps({"task_id": task.id, "status": task.status}))
            running = task.turn["terminal"] is None
            entry = {"task_id": task.id, "title": "Fix it", "turn_count": len(task.status["turns"])}
            entries.append(
                task.status | entry | {"active_turn_id": task.turn["turn_id"] if running else None}
            )
        machine.write("draft", json.dumps({"tasks": entries})).replace(machine.home / "list.json")

    return write


def test_one_notification_for_each_turn_that_ends(machine, herdr, publish):
    machine.write(".config/mac-worker/config.toml", "[notifications]\nherdr = false\n")
    old, running = PoolTask(machine.host_root).end(), PoolTask(machine.host_root)
    publish(old, running)
    watcher = machine.start("mw-cli", "watch")
    wait_for((machine.home / "polls").exists)
    assert "already" in machine.run("mw-cli", "watch").stderr

    failing = machine.write("fail-list", "")
    assert watcher.stderr.readline() == b"mw-cli: no route; still trying\n"
    running.end("failed", reason="broke").begin().end("needs_input", questions=[f"Keep {PATH}?"])
    quick = PoolTask(machine.host_root).end(summary="Quick.").close()
    publish(old.close(), running, quick)
    failing.unlink()
    assert watcher.stderr.readline() == b"mw-cli: worker answers again\n"
    polls = (machine.home / "polls").read_text().count("list")
    wait_for(lambda: (machine.home / "polls").read_text().count("list") > polls + 1)
    assert [(sent["title"], sent["body"]) for sent in herdr.notifications] == [
        (f"task {running.id12}: failed", "Fix it — broke"),
        (f"task {running.id12}: needs_input", "Fix it — Keep [path]?"),
        (f"task {quick.id12}: done", "Fix it — Quick."),
    ]
    watcher.terminate()
    assert (len(watcher.communicate()[0].splitlines()), watcher.returncode) == (3, 0)


def poll(source):
    return [(turn.number, str(turn.outcome)) for turn in source.poll()]


def test_nothing_is_lost_while_worker_hangs_from_the_start(machine, publish, monkeypatch):
    monkeypatch.setenv("PATH", machine.env["PATH"])
    monkeypatch.setenv("HOME", machine.env["HOME"])
    task = PoolTask(machine.host_root).end(turn={"ended_at_millis": 5}).begin()
    source, hang = ended_turns.PoolPoller(None), machine.write("hang", "")
    with monkeypatch.context() as impatient:
        impatient.setattr(ended_turns, "WORKER_SECONDS", 0.3)
        with pytest.raises(ended_turns.WorkerError, match="did not finish"):
            poll(source)
    hang.unlink()
    publish(task.end(summary="Second."))
    assert (poll(source), poll(source)) == ([(2, "done — Second.")], [])

    machine.write("fail-status", "")
    publish(task.begin().end("failed", reason="From the list."))
    assert (poll(source), poll(source)) == ([(3, "failed — From the list.")], [])


@pytest.mark.parametrize(("auto_continue", "expected"), [(True, []), (False, [(1, "needs_input")])])
def test_a_question_that_the_pool_answered_itself_calls_nobody(
    machine, publish, monkeypatch, auto_continue, expected
):
    monkeypatch.setenv("PATH", machine.env["PATH"])
    monkeypatch.setenv("HOME", machine.env["HOME"])
    task, source = PoolTask(machine.host_root), ended_turns.PoolPoller(None)
    publish(task)
    assert poll(source) == []
    task.end("needs_input", questions=["Zone?"]).begin().turn["auto_continue"] = auto_continue
    publish(task)
    assert poll(source) == expected
    publish(task.end("needs_input", questions=["Still: which zone?"]))
    assert poll(source) == [(2, "needs_input — Still: which zone?")]
