"""`mw-cli demo`."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from mw_follow_turn.siblings import sibling
from mw_follow_turn.turn import find_tasks
from mw_herdr_client import Client, HerdrError, current_socket
from mw_herdr_client.program import ExitError, Options
from mw_herdr_client.testing import FakeHerdr

from ..demo import agents
from ..demo.drawing import draw

USAGE = """Run three scripted agents, to the outcomes done, needs input and failed.

Usage:
  mw-cli demo

They appear in herdr if it is running. If not, a fake one is started and drawn here.
No agent needs to be installed, and nothing is left behind.

Options:
  -h --help  Show this text.
"""

# How long the rows stay when there is nobody to press Enter, and how long a pane may take to finish.
LINGER_SECONDS = 3.0
PANE_SECONDS = 5.0


def act(options: Options) -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # To clean up as after Ctrl-C.
    # Not the default temporary folder, whose path on macOS leaves little room for a socket's.
    with tempfile.TemporaryDirectory(prefix="mw-demo-", dir="/tmp") as folder:
        env = {**os.environ, "MW_ROOT": f"{folder}/records", "MW_HERDR_REPORT": "1"}
        try:
            Client(current_socket()).ping()
        except HerdrError:
            _on_the_fake(f"{folder}/herdr.sock", env)
        else:
            _on_herdr(env)
    return 0


def _on_herdr(env: dict[str, str]) -> None:
    print("Three scripted turns are starting in herdr. Look for the workspace `mac-worker`.\n")
    with _finished_turns(env):
        if sys.stdin and sys.stdin.isatty():
            print("\nVisit their tabs, then press Enter here to remove them.")
            sys.stdin.readline()
        else:
            time.sleep(LINGER_SECONDS)


def _on_the_fake(socket_path: str, env: dict[str, str]) -> None:
    print("No herdr is running, so three scripted turns will report to a fake one.\n")
    client = Client(socket_path)
    with FakeHerdr(socket_path, pane_env=env):
        client.create_workspace("mine")
        with _finished_turns(env | {"HERDR_SOCKET_PATH": socket_path}):
            rows = [pane for pane in client.snapshot().panes if pane.agent]
            shown = next((row for row in rows if row.tokens.get("mw_outcome") == "done"), None)
            if shown is None:
                raise ExitError("the fake herdr got no finished row; run mw-cli doctor")
            give_up_at = time.monotonic() + PANE_SECONDS
            while (
                "turn 1: " not in (text := client.read_pane(shown.pane_id)) and time.monotonic() < give_up_at
            ):
                time.sleep(0.05)
            print(f"\n{draw(rows, shown, text)}")


@contextlib.contextmanager
def _finished_turns(env: dict[str, str]) -> Iterator[None]:
    cli, runs = sibling("mw-cli"), {}
    try:
        for kind, script in agents.SCRIPTS.items():
            command = [cli, "run", f"--agent={kind}", f"--title={script.title}", "--"]
            runs[script.title] = subprocess.Popen(
                [*command, sys.executable, "-P", "-m", agents.__name__, kind],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        for title, run in runs.items():
            outcome_line = run.communicate()[0].decode().rstrip().rpartition("\n")[2]
            print(f"  {title:21}{outcome_line}")
        yield
    finally:
        for run in runs.values():
            run.terminate()
            run.wait()
        # Only the demo's own records, never every finished task in the user's roots.
        task_ids = [place.task_id for place in find_tasks(env["MW_ROOT"])[0]]
        if task_ids:
            subprocess.run([cli, "close", *task_ids], env=env, capture_output=True, check=False)
