import shutil
import sys
import time

import pytest

from tests.support.machine import wait_for
from tests.support.privacy import SECRET
from tests.support.records import PoolTask, now_millis
from tests.support.views import methods, outcome_of, pane_of, rows, tabs, visit


@pytest.fixture
def watcher(machine, herdr):
    def start():
        process = machine.start("mw-reporter", "watch")
        wait_for(lambda: herdr.requests)
        return process

    return start


def stop(process):
    process.terminate()
    log = process.communicate()[1].decode().splitlines()
    assert process.returncode == 0
    return log


def test_a_tasks_whole_life_in_a_root_that_did_not_exist(herdr, watcher, new_task):
    process = watcher()
    task = new_task()
    wait_for(lambda: outcome_of(herdr, task) == "running")
    task.end("needs_input")
    wait_for(lambda: outcome_of(herdr, task) == "needs_input")
    task.begin()
    wait_for(lambda: rows(herdr) == [(task.label, "working", "running")])
    task.end().close()
    wait_for(lambda: not tabs(herdr))
    assert stop(process) == []


def test_it_opens_running_turns_but_none_that_had_ended(herdr, watcher, new_task):
    ended, running = new_task().end(), new_task()
    watcher()
    ended.save(diff_stat="touched later")
    later = new_task()
    wait_for(lambda: outcome_of(herdr, later))
    assert sorted(tabs(herdr)) == sorted([running.label, later.label])


def test_a_turn_that_starts_ends_and_closes_between_polls_stays_until_seen(machine, herdr, watcher):
    watcher()
    task = PoolTask(machine.home / "staging", close_policy="done").end().close()
    machine.host_root.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(task.root, machine.host_root)
    wait_for(lambda: rows(herdr) == [(task.label, "done", "done")])
    visit(herdr, pane_of(herdr, task))
    looks = len(herdr.requests)
    wait_for(lambda: len(herdr.requests) > looks + 1)
    assert rows(herdr) == [(task.label, "idle", "done")]
    visit(herdr)
    task.root, task.folder = machine.host_root, machine.host_root / task.folder.relative_to(task.root)
    task.end(turn={"ended_at_millis": now_millis() - 11 * 60_000}, state="closed")
    wait_for(lambda: not tabs(herdr))


def test_elapsed_time_shows_while_a_turn_runs(herdr, watcher, task):
    task.turn["started_at_millis"] = now_millis() - 12 * 60_000
    task.save()
    watcher()
    wait_for(lambda: rows(herdr) and pane_of(herdr, task).get("tokens", {}).get("mw_elapsed") == "12m")
    assert pane_of(herdr, task)["display_agent"] == "mac-worker"
    task.turn["started_at_millis"] -= 53 * 60_000
    task.save()
    wait_for(lambda: pane_of(herdr, task)["tokens"]["mw_elapsed"] == "1h05m")
    task.end()
    wait_for(lambda: "mw_elapsed" not in pane_of(herdr, task)["tokens"])


def test_herdr_absent_at_first_then_restarted(machine, new_fake, new_task):
    running = new_task()
    process = machine.start("mw-reporter", "watch")
    assert process.stderr.readline() == b"herdr reporter: unavailable (absent)\n"
    ended = new_task().end("failed")
    time.sleep(3)  # Several polls, of which none may log again.
    herdr = new_fake()
    expected = sorted([(running.label, "working", "running"), (ended.label, "unknown", "failed")])
    assert process.stderr.readline() == b"herdr reporter: attached\n"
    assert rows(herdr) == expected
    herdr.restart()
    wait_for(lambda: rows(herdr) == expected)
    assert len(tabs(herdr)) == 2


def test_a_crash_is_seen_without_a_follower(machine, herdr, watcher, new_task):
    supervisor = machine.start("sleep", "60")
    task = new_task(supervisor=supervisor.pid)
    watcher()
    supervisor.kill()
    supervisor.wait()
    wait_for(lambda: outcome_of(herdr, task) == "lost", seconds=5)


def test_an_unreadable_record_is_logged_once_and_the_root_is_never_written(machine, herdr, watcher, new_task):
    bad, good = new_task(), new_task()
    (bad.folder / "meta.json").write_text("[]")

    def state_of_the_root():
        return {path: path.stat().st_ctime_ns for path in [machine.host_root, *machine.host_root.rglob("*")]}

    before = state_of_the_root()
    process = watcher()
    wait_for(lambda: methods(herdr).count("session.snapshot") >= 3)
    assert stop(process) == [f"herdr reporter: skipping task {bad.id12} (meta.json is not a JSON object)"]
    assert (tabs(herdr), state_of_the_root()) == ([good.label], before)
    assert methods(herdr)[-2:] == ["session.snapshot"] * 2


def test_a_second_watcher_says_so_and_exits(machine, watcher):
    first = watcher()
    second = machine.run("mw-reporter", "watch")
    assert (second.returncode, second.stderr) == (
        0,
        "herdr reporter: a watcher is already running for this socket\n",
    )
    first.kill()
    first.wait()
    for socket in (machine.socket, machine.home / "other.sock"):
        machine.start("mw-reporter", "watch", f"--socket={socket}")
    wait_for(lambda: len(list(machine.home.rglob("watch-*.lock"))) == 2)


def test_a_root_that_appears_or_returns_opens_no_tab_for_an_old_turn(machine, herdr, watcher):
    staging = machine.home / "staging"
    PoolTask(staging).end()
    dismissed, asking = PoolTask(staging), PoolTask(staging)
    watcher()
    machine.host_root.parent.mkdir(parents=True, exist_ok=True)
    staging.rename(machine.host_root)
    for task in (dismissed, asking):
        task.root, task.folder = machine.host_root, machine.host_root / task.folder.relative_to(staging)
        task.end("needs_input")
    wait_for(lambda: outcome_of(herdr, dismissed) == outcome_of(herdr, asking) == "needs_input")
    herdr.call("tab.close", {"tab_id": pane_of(herdr, dismissed)["tab_id"]})

    machine.host_root.rename(staging)
    looks = len(herdr.requests)
    wait_for(lambda: len(herdr.requests) > looks + 1)
    staging.rename(machine.host_root)
    later = PoolTask(machine.host_root)
    wait_for(lambda: outcome_of(herdr, later))
    assert tabs(herdr) == [asking.label, later.label]


def test_with_notify_each_of_a_pools_turns_pings_once_unless_the_pool_answers_it(
    machine, herdr, new_task, own_task
):
    machine.write(".config/mac-worker/config.toml", "[notifications]\nherdr = false\n")
    new_task().end()
    asking, answered, twice, ours = new_task(), new_task(), new_task(title=f"Use {SECRET}"), own_task()
    machine.start("mw-reporter", "watch", "--notify")
    wait_for(lambda: len(tabs(herdr)) == 4)
    probe = "from mw_reporter.diagnose import *; import sys; print(notifying_watcher_runs(sys.argv[1]))"
    assert machine.run(sys.executable, "-c", probe, herdr.socket_path).stdout == "True\n"

    ours.end()
    answered.end("needs_input", questions=["Tabs or spaces?"])
    wait_for(lambda: outcome_of(herdr, answered) == "needs_input")
    answered.begin().turn["auto_continue"] = True
    answered.save()
    twice.end("failed", reason="agent exited 1").begin().end("cancelled")
    asking.end("needs_input", questions=["Which time zone?"])
    wait_for(lambda: any("Which time zone?" in ping["body"] for ping in herdr.notifications))
    assert [ping["title"] for ping in herdr.notifications] == [
        f"task {twice.id12}: failed",
        f"task {twice.id12}: cancelled",
        f"task {asking.id12}: needs_input",
    ]


def test_a_link_to_the_socket_does_not_make_room_for_a_second_watcher(machine, watcher):
    watcher()
    link = machine.home / "link.sock"
    link.symlink_to(machine.socket)
    assert "already running" in machine.run("mw-reporter", "watch", f"--socket={link}", timeout=20).stderr
