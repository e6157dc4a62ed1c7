"""`mw-cli demo`."""

import os
import sys
import time
from pathlib import Path

from mw_herdr_client import Client, HerdrError, Snapshot
from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError, Options
from mw_herdr_client.testing import FakeHerdr
from mw_records import TaskPlace, read_task

from ..demo.drawing import draw
from ..demo.scenes import ASKING, FOLDER, GROUP, RUNNING, SCENES
from ..demo.stage import Stage, temporary_folder
from ..environment import session_socket
from ..tasks.describing import in_words
from ..tasks.waiting import Awaited, await_ends

USAGE = """Run five scripted agents: two finish, one fails, one goes on working, and one asks you a question.

Usage:
  mw-cli demo

They appear in herdr if it is running, where you can answer the question with r. If not, a fake herdr is
started and drawn here. No agent needs to be installed, and nothing is left behind.

Options:
  -h --help  Show this text.
"""

# The rows stay this long when there is nobody to press Enter.
LINGER_SECONDS = 3.0
# The fake's rows and panes are right within a second, so most of this is for a busy machine.
SETTLING_SECONDS = 30.0

_TOUR = f"""
Try these, in the workspace `↳ {FOLDER}`:

  1. Open `{ASKING.title}`, press r, and answer its question.
  2. Open `{GROUP}`, where four tasks share a grid. Press c and then y in `{RUNNING.title}` to cancel it.
  3. Press o in any pane for its full log, or a to take the task over.

Press Enter here to remove them all."""


def act(options: Options) -> int:
    with temporary_folder() as folder:
        try:
            Client(session_socket()).ping()
        except HerdrError:
            _on_the_fake(folder)
        else:
            _on_herdr(folder)
    return 0


def _on_herdr(folder: Path) -> None:
    print(f"Five scripted tasks are starting in herdr, in the workspace `↳ {FOLDER}`.\n", flush=True)
    with Stage(folder, session_socket(), os.environ) as stage:
        _play(stage)
        if sys.stdin and sys.stdin.isatty():
            print(_TOUR, flush=True)
            sys.stdin.readline()
        else:
            time.sleep(LINGER_SECONDS)


def _on_the_fake(folder: Path) -> None:
    print("No herdr is running, so five scripted tasks will report to a fake one.\n", flush=True)
    socket = str(folder / "herdr.sock")
    client = Client(socket)
    with FakeHerdr(socket, pane_env=dict(os.environ)), Stage(folder, socket, os.environ) as stage:
        client.create_workspace("mine")
        asking = _play(stage)
        for _ in polls(0.1, within=SETTLING_SECONDS):
            if transcript := _settled_pane(client, snapshot := client.snapshot(), asking):
                break
        else:
            raise ExitError("the fake herdr did not get every row; run mw-cli doctor")
        print(f"\n{draw(snapshot, transcript)}")
        print(f"\nIn herdr, `{GROUP}` is a grid of four panes, and r answers the question. Try it there.")


def _play(stage: Stage) -> TaskPlace:
    """Start every task, and list them once the short ones have ended. Returns the one that asks."""
    awaited = {scene: Awaited(read_task(stage.start(scene))) for scene in SCENES}
    await_ends([each for scene, each in awaited.items() if scene is not RUNNING])
    for scene, each in awaited.items():
        outcome = each.task.turns[-1].outcome
        detail = f" — {outcome.detail}" if outcome else ""
        print(f"  {scene.title:16}{in_words(each.task.state)}{detail}", flush=True)
    return awaited[ASKING].task.place


def _settled_pane(client: Client, snapshot: Snapshot, place: TaskPlace) -> str:
    """The text of the task's pane, once that and every row have caught up with the records."""
    rows = {pane.tokens["task"]: pane for pane in snapshot.panes if "mw_outcome" in pane.tokens}
    working = [row.display_agent for row in rows.values() if row.tokens["mw_outcome"] == "running"]
    if len(rows) < len(SCENES) or len(working) != 1 or not working[0].endswith("running a command"):
        return ""
    transcript = client.read_pane(rows[place.task_id[:12]].pane_id)
    return transcript if "r reply" in transcript else ""
