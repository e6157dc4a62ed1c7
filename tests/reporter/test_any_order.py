import pytest

from mw_follow_turn.turn import TurnIds
from mw_herdr_client import Deadline
from mw_reporter import commands
from tests.support.views import our_panes, rows, tabs, workspaces

STATES = {"running": "working", "done": "done", "needs_input": "blocked", "failed": "unknown"}


@pytest.mark.parametrize("story", range(12))
def test_any_order_and_repetition_ends_in_the_same_rows(machine, herdr, new_task, monkeypatch, rng, story):
    """Records move on while calls come early, late, twice and across restarts. In process, to be quick."""
    monkeypatch.setattr("os.environ", machine.env)
    rng.seed(f"{rng.random()} {story}")
    tasks = [new_task() for _ in range(3)]
    turns = [task.ids for task in tasks]

    def report(ids):
        return lambda: commands.report_turn(TurnIds(*ids), herdr.socket_path, Deadline(10), titled=False)

    def sweeps():
        return [
            lambda: commands.collect_garbage(herdr.socket_path, Deadline(10)),
            lambda: commands.sync(herdr.socket_path, Deadline(10), titled=False),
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
