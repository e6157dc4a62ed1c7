import time

import pytest

from tests.support.machine import SCRIPTS, wait_for
from tests.support.privacy import PATH, SECRET
from tests.support.records import PoolTask
from tests.support.views import methods, pane_of, pane_text, rows, sent, two_lines

TEXTS = {"summary": "Summed up.", "questions": [{"text": "Zone?", "options": ["UTC"]}]}


@pytest.mark.parametrize(
    ("kind", "record", "state", "message"),
    [
        ("running", {}, "working", "Fix the parser"),
        ("done", TEXTS, "idle", "Summed up."),
        ("needs_input", TEXTS, "blocked", "Zone?"),
        ("needs_input", {"summary": "Summed up."}, "blocked", "Summed up."),
        ("blocked", TEXTS, "blocked", "Summed up."),
        ("blocked", {"questions": ["Zone?"]}, "blocked", "Zone?"),
        ("unknown", TEXTS, "unknown", "agent reported no structured result"),
        ("failed", TEXTS | {"reason": "agent exited 1"}, "unknown", "agent exited 1"),
        ("cancelled", TEXTS, "unknown", "cancelled"),
        ("timed_out", TEXTS, "unknown", "timed out"),
        ("lost", TEXTS, "unknown", "lost"),
    ],
)
def test_the_state_table(herdr, report, task, kind, record, state, message):
    assert report("start", *task.ids) == {"state": "attached", "pane_id": "w2:p2"}
    if kind != "running":
        assert report("terminal", *task.end(kind, **record).ids) == {"state": "attached", "pane_id": "w2:p2"}
    status = f"{kind}: {message}" if kind in ("blocked", "unknown", "failed") else message
    common = {"pane_id": "w2:p2", "source": "mac-worker", "agent": "codex"}
    assert sent(herdr, "pane.report_agent")[-1] == common | {"state": state, "message": message}
    assert sent(herdr, "pane.report_metadata")[-1] == common | {
        "title": f"task {task.id12} · Fix the parser",
        "display_agent": "mac-worker",
        "state_labels": {
            "working": "turn 1",
            "blocked": "needs input",
            "idle": "done",
            "done": "done",
            "unknown": kind,
        },
        "tokens": {
            "task": task.id12,
            "turn": "1",
            "mw_title": "Fix the parser",
            "mw_agent": "codex",
            "mw_outcome": kind,
            "mw_row_title": "Fix the parser",
            **({} if kind == "running" else {"mw_detail": message, "mw_row_status": status}),
        },
    }


def test_the_requests_of_a_turn_and_none_for_a_repeat(herdr, report, task):
    reports = ["pane.report_agent", "pane.report_metadata"]
    for command, expected in [
        ("start", ["workspace.create", "layout.apply", *reports]),
        ("start", []),
        ("terminal", [*reports, "pane.get"]),
        ("terminal", []),
    ]:
        herdr.requests.clear()
        report(command, *(task.end(summary="Long. " * 50) if command == "terminal" else task).ids)
        assert methods(herdr) == ["session.snapshot", *expected]


@pytest.mark.parametrize(
    ("kind", "name"), [("done", "Fix the parser · done"), ("lost", "Fix the parser · lost")]
)
def test_titled(herdr, report, task, kind, name):
    report("terminal", *task.end(kind).ids, "--titled")
    assert two_lines(herdr, task) == (f"mac-worker · {task.label}", name)
    assert "mw_row_title" not in pane_of(herdr, task)["tokens"]


def test_a_tab_made_at_the_end_still_reads_done(herdr, report, task):
    report("start", *task.end().ids)
    assert rows(herdr) == [(task.label, "done", "done")]


def test_a_turn_without_a_result_shows_nothing_of_the_one_before(herdr, report, task):
    report("terminal", *task.end("needs_input", **TEXTS).ids)
    herdr.requests.clear()
    report("start", *task.begin().ids)
    report("terminal", *task.end("a_future_kind").ids)
    assert rows(herdr) == [(task.label, "unknown", "unknown")]
    assert "Summed" not in str(herdr.requests)
    assert "Zone" not in str(herdr.requests)


@pytest.mark.parametrize("method", ["pane.report_agent", "pane.report_metadata"])
def test_the_outcome_shows_after_the_clock_has_stepped_back(herdr, report, task, method):
    pane_id = report("start", *task.ids)["pane_id"]
    ahead = {"pane_id": pane_id, "source": "mac-worker", "agent": "codex", "seq": time.time_ns() * 2}
    herdr.call(method, ahead | {"state": "working", "tokens": {"turn": "1"}})
    assert report("terminal", *task.end().ids)["pane_id"] == pane_of(herdr, task)["pane_id"]
    assert rows(herdr) == [(task.label, "done", "done")]


def test_text_is_scrubbed_then_cut(herdr, report, new_task):
    task = new_task(title=f"Use {SECRET} BYTE").end(summary=f"\x1b[2J{PATH} " + "🍵" * 400)
    meta = task.folder / "meta.json"
    meta.write_bytes(meta.read_bytes().replace(b"BYTE", b"\xff"))
    report("terminal", *task.ids)
    assert sent(herdr, "pane.report_agent")[-1]["message"] == "[path] " + "🍵" * 254
    assert pane_of(herdr, task)["tokens"]["mw_title"] == "Use [token] \ufffd"


def test_the_command_is_one_constant_and_the_ids(herdr, report, new_task):
    first, second = new_task(), new_task(title="Other", agent="claude")
    for task in (first, second):
        report("start", *task.ids)
    one, other = (params["root"] for params in sent(herdr, "layout.apply"))
    assert one == {"type": "pane", "label": first.label, "command": [*other["command"][:-3], *first.ids]}
    assert not any(word.startswith("/") or " /" in word for word in one["command"])


def test_a_follower_and_a_root_elsewhere_are_named_in_the_env(machine, new_fake, report):
    herdr = new_fake(pane_env=machine.env | {"PATH": "/usr/bin:/bin"})
    env = {"MW_ROOT": f"{machine.home}/else where", "MW_FOLLOW_TURN": f"{SCRIPTS}/mw-follow-turn"}
    task = PoolTask(machine.home / "else where").end()
    report("terminal", *task.ids, env=env)
    assert sent(herdr, "layout.apply")[0]["root"]["env"] == env
    wait_for(lambda: "turn 1: done" in pane_text(herdr, pane_of(herdr, task)))


def test_the_follower_is_found_in_local_bin_or_the_pane_says_so_and_stays(machine, new_fake, report, task):
    herdr = new_fake(pane_env=machine.env | {"PATH": "/usr/bin:/bin"})
    first = report("start", *task.ids)
    wait_for(lambda: "mw-follow-turn was not found" in pane_text(herdr, pane_of(herdr, task)))
    assert report("terminal", *task.end().ids) == first

    (machine.home / ".local/bin").mkdir()
    (machine.home / ".local/bin/mw-follow-turn").symlink_to(SCRIPTS / "mw-follow-turn")
    report("terminal", *task.begin().end().ids, env={"MW_FOLLOW_TURN": f"{SCRIPTS}/mw-follow-turn"})
    wait_for(lambda: "turn 2: done" in pane_text(herdr, pane_of(herdr, task)))
    assert "env" not in sent(herdr, "layout.apply")[-1]["root"]


def test_a_crash_is_reported_by_the_follower_with_the_panes_socket_and_options(
    machine, new_fake, report, new_task
):
    herdr = new_fake(machine.home / "other.sock", pane_env=machine.env)
    supervisor = machine.start("sleep", "60")
    task = new_task(supervisor=supervisor.pid)
    report("start", *task.ids, "--titled", f"--socket={herdr.socket_path}")
    supervisor.kill()
    supervisor.wait()
    wait_for(lambda: rows(herdr) == [(task.label, "unknown", "lost")], seconds=5)
    assert pane_of(herdr, task)["display_agent"] == "Fix the parser · lost"
    assert "turn 1: lost" in pane_text(herdr, pane_of(herdr, task))
