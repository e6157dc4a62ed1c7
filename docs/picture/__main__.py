"""Run scripted tasks on a private herdr, with its default look, and save what tmux shows of it."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from acceptance.private_herdr import PrivateHerdr, herdr_binary
from mw_cli.demo.playground import Playground, temporary_folder
from mw_herdr_client import Client
from mw_herdr_client.siblings import sibling
from mw_records import Task

from .scenes import MERGED, SCENES
from .svg import as_svg

PICTURE = Path(__file__).parents[1] / "herdr.svg"
# This is room for a shell's whole story, with a task's pane beside it.
COLUMNS, LINES = 150, 38
WAIT_SECONDS = 60.0


def main() -> None:
    herdr = herdr_binary()
    if not herdr or not shutil.which("tmux"):
        sys.exit("the picture needs tmux, and a herdr in HERDR_BIN or on PATH")
    with temporary_folder() as folder:
        screen = _screen_with_tasks(herdr, folder)
    PICTURE.write_text(as_svg(screen, COLUMNS), encoding="utf-8")
    print(f"wrote docs/{PICTURE.name}")


def _screen_with_tasks(herdr: str, folder: Path) -> str:
    home = folder / "home"
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "SHELL": "/bin/sh"}
    server = PrivateHerdr(herdr, env, str(home / ".config/herdr/herdr.sock"))
    client = Client(server.socket_path)
    with contextlib.ExitStack() as stack:
        server.start()
        stack.callback(server.stop)
        playground = stack.enter_context(Playground(folder, server.socket_path, env, project="shop"))
        client.call("workspace.create", {"label": "shop", "cwd": str(playground.project), "focus": True})
        capture = stack.enter_context(_in_tmux(herdr, folder / "tmux.sock", env))
        shell = _open_shell(client, playground)
        playground.env["HERDR_PANE_ID"] = shell  # `--beside` puts its task next to this pane.
        for scene in SCENES:
            playground.run(*playground.prepare(scene))
            if "--after" not in scene.options:  # The order of the rows would otherwise be left to chance.
                _wait_for_row(client, playground.task(scene.name))
        _wait_until(lambda: sum(row.agent_status == "working" for row in client.list_agents()) == 2)
        _wait_until(lambda: "turn 1: done" in capture())
        for command in ("list", f"diff {MERGED.name}", f"merge {MERGED.name}"):
            _type(client, shell, f"mw-cli {command}")
        time.sleep(2)  # A row's activity is renewed only once a second.
        return capture()


def _open_shell(client: Client, playground: Playground) -> str:
    """Replace the workspace's shell with one that has the demo's variables, and return its pane's id."""
    path = os.pathsep.join([playground.env["PATH"], os.path.dirname(sibling("mw-cli"))])
    variables = playground.env | {"PATH": path, "PS1": "\n\x1b[1;34m$\x1b[m ", "GIT_PAGER": ""}
    root = {"type": "pane", "command": ["/bin/sh"], "cwd": str(playground.project), "env": variables}
    client.call("layout.apply", {"tab_id": client.snapshot().tabs[0].tab_id, "root": root, "focus": True})
    return client.snapshot().panes[0].pane_id


def _type(client: Client, pane_id: str, line: str) -> None:
    client.call("pane.send_input", {"pane_id": pane_id, "text": line, "keys": ["Enter"]})
    _wait_until(lambda: client.read_pane(pane_id).partition(line)[2].rstrip().endswith("\n$"))


@contextlib.contextmanager
def _in_tmux(program: str, socket: Path, env: dict[str, str]) -> Iterator[Callable[[], str]]:
    """Yields a function that captures the screen, with its colours."""

    def tmux(*words: str) -> str:
        command = ["tmux", "-u", "-f", os.devnull, "-S", str(socket), *words]
        return subprocess.check_output(command, env=env, encoding="utf-8")

    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(LINES), shlex.quote(program))
    try:
        yield lambda: tmux("capture-pane", "-p", "-e", "-N")
    finally:
        tmux("kill-server")


def _wait_for_row(client: Client, task: Task) -> None:
    _wait_until(
        lambda: any(row.tokens.get("task") == task.place.task_id[:12] for row in client.list_agents())
    )


def _wait_until(condition: Callable[[], bool]) -> None:
    give_up_at = time.monotonic() + WAIT_SECONDS
    while not condition():
        if time.monotonic() > give_up_at:
            raise TimeoutError("herdr did not show what the picture needs")
        time.sleep(0.1)


if __name__ == "__main__":
    main()
