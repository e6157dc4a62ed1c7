"""The two-line rows of the tasks that `mw-cli` makes."""

import shutil
from pathlib import Path

import pytest

from mw_herdr_client import Client
from mw_records import Attachment, find_tasks, read_task
from tests.support import views
from tests.support.machine import PROJECT, wait_for
from tests.support.own_tasks import OwnTask
from tests.support.privacy import SECRET
from tests.support.views import methods, pane_of, rows, sent, tabs, two_lines, workspaces


@pytest.mark.parametrize(
    ("kind", "texts", "line"),
    [
        ("running", {}, "working"),
        ("done", {"summary": "Leap days parse."}, "Leap days parse."),
        ("done", {"summary": "Fix the parser"}, "done"),
        ("done", {}, "done"),
        ("needs_input", {"question": "Which time zone?"}, "Which time zone?"),
        ("blocked", {"summary": "Edit was denied"}, "blocked: Edit was denied"),
        ("failed", {"reason": "401 invalid key"}, "failed: 401 invalid key"),
        ("failed", {"reason": "Failed to connect"}, "Failed to connect"),
        ("unknown", {}, "unknown: agent reported no structured result"),
        ("cancelled", {}, "cancelled"),
        ("timed_out", {}, "timed out"),
    ],
)
def test_the_two_lines(herdr, report, started, kind, texts, line):
    task = started()
    if kind != "running":
        report("terminal", *task.end(kind, **texts).ids)
    assert two_lines(herdr, task) == ("↳ shop · Fix the parser", line)
    pane = pane_of(herdr, task)
    assert pane["label"] == task.label
    assert pane["tokens"].keys() - {"mw_detail"} == {"task", "turn", "mw_title", "mw_agent", "mw_outcome"}


def test_each_folder_has_one_workspace_of_its_own(server, report, started, new_task):
    server.call("workspace.create", {"label": "shop"})
    folders = ["/a/shop", "/a/blog", "/b/shop", "/a/shop", "/b/shop"]
    homes = [pane_of(server, started(folder=folder))["workspace_id"] for folder in folders]
    report("start", *new_task().ids)
    assert workspaces(server) == ["mine", "shop", "↳ shop", "↳ blog", "↳ shop", "mac-worker"]
    assert homes[3:] == [homes[0], homes[2]]


def test_a_renamed_workspace_goes_on_serving_its_folder_alone(herdr, report, started, new_task):
    herdr.call("workspace.rename", {"workspace_id": pane_of(herdr, started())["workspace_id"], "label": "x"})
    assert two_lines(herdr, started("Second"))[0] == "x · Second"
    report("start", *new_task().ids)
    assert workspaces(herdr) == ["mine", "x", "mac-worker"]


def test_names_are_scrubbed(herdr, started):
    task = started(f"Use {SECRET}", folder=f"/work/{SECRET}")
    assert two_lines(herdr, task)[0] == "↳ [token] · Use [token]"


def test_the_tab_follows_the_title_until_the_operator_names_it(herdr, report, started):
    task = started()
    report("start", *task.end().begin("Second thoughts").ids)
    assert tabs(herdr) == ["Second thoughts"]
    herdr.call("tab.rename", {"tab_id": pane_of(herdr, task)["tab_id"], "label": "theirs"})
    report("start", *task.end().begin("Third").ids)
    assert tabs(herdr) == ["theirs"]


def test_a_split_tab_loses_the_title_when_the_task_is_closed(herdr, report, started):
    task = started()
    views.split(herdr, pane_of(herdr, task))
    report("close", task.delete().id)
    assert tabs(herdr) == ["1"]


def test_a_row_that_the_first_release_opened_gains_its_title(machine, herdr, report):
    shutil.copytree(next(PROJECT.glob("tests/**/format-1")), machine.own_root)
    task = read_task(find_tasks(str(machine.own_root))[0][0])
    ids, label = task.ids(task.turns[-1]), f"task {task.place.task_id[:12]} · turn {len(task.turns)}"
    client = Client(herdr.socket_path)
    first_tab = client.create_workspace("mac-worker").tab_id
    old = client.apply_layout(["sh", "-c", "", *ids], pane_label=label, tab_label=label, tab_id=first_tab)
    assert report("terminal", *ids)["pane_id"] == old.pane_id
    assert tabs(herdr) == [task.title]
    report("close", task.place.task_id)
    report("terminal", *ids)
    assert (workspaces(herdr), tabs(herdr)) == (["mine", "↳ tasks"], [task.title])


def test_a_task_in_a_newer_format_keeps_its_row(herdr, report, started):
    task = started()
    report("terminal", *task.end().ids)
    meta = Path(task.place.folder, "meta.json")
    meta.write_text(meta.read_text().replace('"mw_herdr_format":3', '"mw_herdr_format":99'))
    task_is_unreadable = meta.read_text().count(":99") == 1
    report("gc")
    report("sync")
    assert (task_is_unreadable, rows(herdr)) == (True, [(task.label, "done", "done")])


def test_sync_opens_a_row_only_in_the_session_where_its_task_started(
    machine, herdr, new_fake, report, own_task
):
    other = new_fake(machine.home / "other/herdr.sock")
    here, there = own_task("Here", socket=herdr.socket_path), own_task("There", socket=other.socket_path)
    report("sync")
    report("sync", f"--socket={other.socket_path}")
    assert (tabs(herdr), tabs(other)) == ([here.title], [there.title])


@pytest.mark.parametrize("data_home", [".local/share", "elsewhere"])
def test_on_a_mac_the_pane_is_told_of_a_root_under_xdg_data_home(machine, herdr, report, data_home):
    """The pane's own process would look under `~/Library`."""
    machine.write("mac/sitecustomize.py", "import socket, sys\nsys.platform = 'darwin'\n")
    root = machine.home / data_home / "mw-herdr"
    env = {"XDG_DATA_HOME": str(root.parent), "MW_ROOT": str(root), "PYTHONPATH": f"{machine.home}/mac"}
    report("start", *OwnTask(root).ids, env=env)
    assert sent(herdr, "layout.apply")[0]["root"]["env"] == {"MW_ROOT": str(root)}


def test_a_repair_of_the_state_alone_still_changes_the_texts_after_it(herdr, report, started):
    """Only that cancels herdr's own toast."""
    task = started()
    report("terminal", *task.end().ids)
    Client(herdr.socket_path).report_agent(pane_of(herdr, task)["pane_id"], "codex", "working")
    herdr.requests.clear()
    report("sync")
    assert methods(herdr)[1:4] == ["pane.report_metadata", "pane.report_agent", "pane.report_metadata"]
    before, after = sent(herdr, "pane.report_metadata")
    assert before["title"] != after["title"]


def test_attached_elsewhere_the_row_stays_and_says_so(server, report, started):
    task = started().end("needs_input", question="Zone?")
    with task.attached(Attachment.ELSEWHERE):
        report("terminal", *task.ids)
        assert two_lines(server, task)[1] == "attached in another terminal"
        assert rows(server) == [(task.label, "blocked", "needs_input")]
    report("terminal", *task.ids)
    assert two_lines(server, task)[1] == "Zone?"


def test_attached_in_herdr_the_row_goes_and_the_pane_stays(server, report, started):
    task = started().end("needs_input", question="Zone?")
    answer = report("terminal", *task.ids)
    with task.attached(Attachment.IN_HERDR):
        assert report("terminal", *task.ids) == answer
        report("sync")
        assert views.snapshot(server)["agents"] == []
        assert "display_agent" not in pane_of(server, task)
    assert report("terminal", *task.ids) == answer
    assert two_lines(server, task)[1] == "Zone?"
    assert "mw_attached" not in pane_of(server, task)["tokens"]


def test_after_the_agents_screen_ran_in_our_pane_a_new_pane_takes_its_place(herdr, report, started):
    task = started().end()
    old = pane_of(herdr, task)
    with task.attached(Attachment.IN_HERDR):
        report("terminal", *task.ids)
        views.type_line(herdr, old, "codex resume")
        herdr.call(
            "pane.report_agent", {"pane_id": old["pane_id"], "source": "s", "agent": "codex", "state": "idle"}
        )
        herdr.requests.clear()
        report("sync")
        assert methods(herdr) == ["session.snapshot"]
    assert report("terminal", *task.ids)["pane_id"] != old["pane_id"]
    assert (tabs(herdr), rows(herdr)) == ([task.title], [(task.label, "done", "done")])


def test_closing_thousands_takes_one_snapshot(herdr, report, started):
    tasks = [started(folder=f"/work/{number % 2}") for number in range(4)]
    herdr.requests.clear()
    unknown = [f"{number:012x}".ljust(32, "0") for number in range(3000)]
    assert report("close", *unknown, *(task.id for task in tasks), tasks[0].id)["closed"] == 4
    assert (methods(herdr).count("session.snapshot"), workspaces(herdr)) == (1, ["mine"])


def test_no_row_outlives_its_record_when_reporters_race_with_closers(machine, herdr, own_task):
    """A closer deletes the records and then calls `close`, so a late report finds nothing to show."""
    processes = []
    for number in range(6):
        task = own_task()
        processes += [machine.start("mw-reporter", "start", *task.ids)]
        processes += [machine.start("mw-reporter", "terminal", *task.end().ids)]
        wait_for(lambda count=number: len(herdr.requests) > 2 * count)
        processes += [machine.start("mw-reporter", "close", task.delete().id)]
    assert {process.wait() for process in processes} == {0}
    assert "layout.apply" in methods(herdr)
    wait_for(lambda: workspaces(herdr) == ["mine"])


def test_open_makes_the_row_if_need_be_and_focuses_its_pane(server, report, own_task, started):
    first, _ = (started(group="audit") for _ in range(2))
    for task in (own_task().end(), first):
        answer = report("open", *task.ids)
        assert answer["pane_id"] == views.focus(server) == views.pane_of(server, task)["pane_id"]
