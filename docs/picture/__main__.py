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
from mw_cli.demo.stage import Stage, temporary_folder
from mw_herdr_client import Client

from .scenes import GROUP, SCENES
from .svg import as_svg

PICTURE = Path(__file__).parents[1] / "herdr.svg"
# With fewer lines, herdr's sidebar would not have room for all ten rows.
COLUMNS, LINES = 130, 46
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
        client.call("workspace.create", {"label": "mine", "focus": True})
        capture = stack.enter_context(_in_tmux(herdr, folder / "tmux.sock", env))
        _wait_until(lambda: "mine" in capture())
        stage = stack.enter_context(Stage(folder, server.socket_path, env))
        for count, scene in enumerate(SCENES, 1):
            stage.start(scene)
            _wait_for_rows(client, count)  # The order of the rows would otherwise be left to chance.
        _wait_until(lambda: sum(row.agent_status == "working" for row in client.list_agents()) == 2)
        grid = [row for row in client.list_agents() if row.tokens.get("mw_group") == GROUP]
        client.focus_pane(next(row.pane_id for row in grid if row.agent_status == "blocked"))
        _wait_until(lambda: (screen := capture()).count("reply") == 3 and "cancel" in screen)
        time.sleep(2)  # A row's activity is renewed only once a second.
        return capture()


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


def _wait_for_rows(client: Client, count: int) -> None:
    _wait_until(lambda: len(client.list_agents()) == count)


def _wait_until(condition: Callable[[], bool]) -> None:
    give_up_at = time.monotonic() + WAIT_SECONDS
    while not condition():
        if time.monotonic() > give_up_at:
            raise TimeoutError("herdr did not show what the picture needs")
        time.sleep(0.1)


if __name__ == "__main__":
    main()
