"""`mw-cli demo`."""

import os
import shlex
import sys
import time
from pathlib import Path

from mw_herdr_client import Client, HerdrError, Snapshot
from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError, Options
from mw_herdr_client.testing import FakeHerdr

from ..demo.drawing import draw
from ..demo.playground import Playground, temporary_folder
from ..demo.scenes import ASKING, DOCUMENTING, FIXING, FOLDER, RUNNING, SCENES
from ..environment import session_socket
from ..waiting import wait_for

USAGE = """Show the whole job with four scripted agents on a scratch repository, from start to merge.

Usage:
  mw-cli demo

They appear in herdr if it is running, where you can answer, read the diff and merge with r, d and m. If not,
a fake herdr is started and drawn here. It needs git but no agent, and nothing is left behind.

Options:
  -h --help  Show this text.
"""

# The rows stay this long when there is nobody to press Enter.
LINGER_SECONDS = 3.0
# The fake's rows and panes are right within a second, so most of this is for a busy machine.
SETTLING_SECONDS = 30.0

_TOUR = f"""
Try these, in the workspace `↳ {FOLDER}`:

  1. Open `{FIXING.name}`, whose check failed once. Press d for its diff, q to leave that, and m to merge.
  2. Open `{ASKING.name}`, press r, and answer. `{DOCUMENTING.name}` is queued behind it, and then starts.
  3. Press c in `{RUNNING.name}` to cancel it, o in any pane for its full log, or a to take it over.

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
    with Playground(folder, session_socket(), os.environ) as playground:
        print(f"Four scripted tasks are starting in herdr, in the workspace `↳ {FOLDER}`.\n", flush=True)
        _hand_over(playground)
        if sys.stdin and sys.stdin.isatty():
            print(_TOUR, flush=True)
            sys.stdin.readline()
        else:
            time.sleep(LINGER_SECONDS)
            _bring_home(playground)


def _on_the_fake(folder: Path) -> None:
    socket = str(folder / "herdr.sock")
    client = Client(socket)
    with FakeHerdr(socket, pane_env=dict(os.environ)), Playground(folder, socket, os.environ) as playground:
        print("No herdr is running, so four scripted tasks will report to a fake one.\n", flush=True)
        client.create_workspace("mine")
        _hand_over(playground)
        for _ in polls(0.1, within=SETTLING_SECONDS):
            if transcript := _settled_pane(client, snapshot := client.snapshot()):
                break
        else:
            raise ExitError("the fake herdr did not get every row; run mw-cli doctor")
        print(f"\n{draw(snapshot, transcript)}")
        _bring_home(playground)
        print("\nIn herdr, d shows that diff, m merges it, and r answers the question. Try it there.")


def _hand_over(playground: Playground) -> None:
    """Start every task, and list them once the short ones have ended."""
    for command in map(playground.prepare, SCENES):
        print(f"$ {shlex.join(command)}", flush=True)
        playground.run(*command)
    wait_for([playground.task(scene.name) for scene in (FIXING, ASKING)])
    _show(playground, "mw-cli", "list")


def _bring_home(playground: Playground) -> None:
    _show(playground, "mw-cli", "diff", FIXING.name)
    _show(playground, "mw-cli", "merge", FIXING.name)
    _show(playground, "git", "log", "--oneline")


def _show(playground: Playground, *command: str) -> None:
    print(f"\n$ {shlex.join(command)}\n{playground.run(*command)}", end="", flush=True)


def _settled_pane(client: Client, snapshot: Snapshot) -> str:
    """The text of the checked task's pane, once that and every row have caught up with the records."""
    rows = {pane.tokens["mw_outcome"]: pane for pane in snapshot.panes if "mw_outcome" in pane.tokens}
    if rows.keys() != {"done", "needs_input", "running"} or "command" not in rows["running"].display_agent:
        return ""
    transcript = client.read_pane(rows["done"].pane_id)
    return transcript if "m merge" in transcript else ""
