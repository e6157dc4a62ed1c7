import pytest

from mw_herdr_client import Deadline
from mw_records import TurnIds
from mw_reporter import commands
from mw_reporter.launch import RowOptions
from tests.support import views
from tests.support.views import our_panes, pane_of, rows, tabs, workspaces

STATES = {"running": "working", "done": "done", "needs_input": "blocked", "failed": "unknown"}


@pytest.mark.parametrize("story", range(12))
def test_any_order_and_repetition_ends_in_the_same_rows(machine, herdr, new_task, monkeypatch, rng, story):
    """Records move on while calls come early, late, twice and across restarts. In process, to be quick."""
    monkeypatch.setattr("os.environ", machine.env)
    rng.seed(f"{rng.random()} {story}")
    tasks = [new_task() for _ in range(3)]
    turns = [task.ids for task in tasks]

    def report(ids):
        return lambda: commands.report_turn(TurnIds(*ids), herdr.socket_path, Deadline(10), RowOptions())

    def sweeps():
        return [
            lambda: commands.collect_garbage(herdr.socket_path, Deadline(10)),
            lambda: commands.sync(herdr.socket_path, Deadline(10), RowOptions()),
        ]

    for _ in range(25):
        task = rng.choice(tasks)
        if rng.random() < 0.6:
            rng.choice([*map(report, turns), *sweeps(), herdr.restart])()
        elif task.turn["terminal"]:
            turns.append(task.begin().ids)
        else:
            task.end(rng.choice(["done", "needs_input", "failed"]))
    closed = tasks.pop().end().close()
    calls = [
        *map(report, turns),
        *sweeps(),
        lambda: commands.close([closed.id], herdr.socket_path, Deadline(10)),
    ]
    calls += rng.choices(calls, k=8)
    rng.shuffle(calls)
    for call in calls:
        call()

    kinds = {task.label: (task.turn["outcome"] or {"kind": "running"})["kind"] for task in tasks}
    assert rows(herdr) == sorted((label, STATES[kind], kind) for label, kind in kinds.items())
    assert sorted(tabs(herdr)) == sorted(kinds) == sorted(pane["label"] for pane in our_panes(herdr))
    assert workspaces(herdr) == ["mine", "mac-worker"]


class Day:
    """An operator's day with a group and a grid beside their pane. Each method is one thing that happens."""

    def __init__(self, herdr, own_task, rng):
        self.herdr, self.own_task, self.rng = herdr, own_task, rng
        self.grids = {"group": [], "beside": []}
        self.theirs = [{"pane_id": "w1:p1", "tab_id": "w1:t1"}]
        self.rearranged = set()

    @property
    def tasks(self):
        return [task for grid in self.grids.values() for task in grid]

    def report(self, task):
        commands.report_turn(task.ids, self.herdr.socket_path, Deadline(10), RowOptions())

    def start(self):
        kind, value = self.rng.choice([("group", "audit"), ("beside", "w1:p1")])
        self.grids[kind].append(self.own_task(**{kind: value}))
        self.report(self.grids[kind][-1])

    def next_step(self):
        for task in self.rng.sample(self.tasks, bool(self.tasks)):
            self.report(
                task.end(self.rng.choice(list(STATES)[1:])) if task.state == "running" else task.begin()
            )

    def close(self):
        closed = self.rng.sample(self.tasks, min(self.rng.choice([1, 1, 2]), len(self.tasks)))
        commands.close([task.delete().id for task in closed], self.herdr.socket_path, Deadline(10))
        self.grids = {
            kind: [task for task in grid if task not in closed] for kind, grid in self.grids.items()
        }

    def restart(self):
        self.herdr.restart()
        if self.rng.random() < 0.7:
            self.sync()

    def sync(self):
        commands.sync(self.herdr.socket_path, Deadline(10), RowOptions())

    def operator_splits(self):
        kind = self.rng.choice(list(self.grids))
        if self.grids[kind] and self.rng.random() < 0.4:
            self.rearranged.add(kind)
            self.theirs.append(
                views.split(self.herdr, pane_of(self.herdr, self.rng.choice(self.grids[kind])))
            )
        else:
            self.theirs.append(self.herdr.call("tab.create", {"workspace_id": "w1"})["root_pane"])

    def operator_looks(self):
        pane = self.rng.choice([*self.theirs, *our_panes(self.herdr)])
        self.herdr.call(self.rng.choice(["pane.focus", "pane.zoom"]), {"pane_id": pane["pane_id"]})

    def in_view(self):
        """Whose pane has the focus, and whether it is zoomed. A task's pane gets a new id with each turn."""
        (pane,) = (pane for pane in views.snapshot(self.herdr)["panes"] if pane["focused"])
        layout = views.layout_of(self.herdr, pane)
        return pane.get("label", "")[5:17] or pane["pane_id"], layout["zoomed"], len(layout["panes"])


@pytest.mark.parametrize("story", range(16))
@pytest.mark.sampled(6)
def test_any_day_ends_in_the_right_grids(machine, herdr, own_task, monkeypatch, rng, rounds, story):
    monkeypatch.setattr("os.environ", machine.env)
    rng.seed(f"{rng.random()} {story}")
    herdr.resize(*rng.choice([(94, 39), (67, 23), (211, 57)]))
    day = Day(herdr, own_task, rng)
    ours = [day.start] * 4 + [day.next_step] * 3 + [day.close] * 2 + [day.restart]
    for _ in range(40 * rounds):
        if rng.random() < 0.2:
            rng.choice([day.operator_splits, day.operator_looks, day.operator_looks])()
            continue
        (watched, zoomed, _), event = day.in_view(), rng.choice(ours)
        if len(day.tasks) > 16:  # A long day would otherwise gather more panes than a sync has time for.
            event = day.close
        places = [views.rect_of(herdr, pane) for pane in day.theirs[1:]]
        event()
        if ":" in watched or watched in [task.id12 for task in day.tasks]:
            now, still_zoomed, panes = day.in_view()
            assert (now, still_zoomed) == (watched, zoomed and panes > 1)
        if event != day.close:
            assert [views.rect_of(herdr, pane) for pane in day.theirs[1:]] == places
        for kind in day.grids.keys() - day.rearranged:
            panes = [pane_of(herdr, task) for task in day.grids[kind]]
            for tab_id in {pane["tab_id"] for pane in panes}:
                in_tab = [pane for pane in panes if pane["tab_id"] == tab_id]
                if len(in_tab) <= 4:
                    assert views.shape(herdr, in_tab) == views.GRID_SHAPES[len(in_tab)]
                else:
                    rects = [views.rect_of(herdr, pane) for pane in in_tab]
                    assert all(rect["width"] >= 40 and rect["height"] >= 10 for rect in rects)

    day.sync()
    assert sorted((label, kind) for label, _, kind in rows(herdr)) == sorted(
        (t.label, t.state) for t in day.tasks
    )
    commands.close([task.id for task in day.tasks], herdr.socket_path, Deadline(10))
    assert views.pane_ids(herdr) == {pane["pane_id"] for pane in day.theirs}
