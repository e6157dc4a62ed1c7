"""Run scripted tasks on a private herdr, with its default look, and save what tmux shows of it."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from acceptance.private_herdr import PrivateHerdr, herdr_binary
from mw_cli.demo.playground import Playground, temporary_folder
from mw_cli.demo.scenes import JOBS
from mw_herdr_client import Client
from mw_herdr_client.siblings import sibling
from mw_records import stage_of

from .scenes import ALL_JOBS, ANSWERS, UNFINISHED
from .svg import as_svg

PICTURE = Path(__file__).parents[1] / "herdr.svg"
# This is room for a whole review, with the commands that lead to it on its left.
COLUMNS, LINES = 158, 52
WAIT_SECONDS = 60.0


def main() -> None:
    herdr = herdr_binary()
    if not herdr or not shutil.which("tmux"):
        sys.exit("the picture needs tmux, and a herdr in HERDR_BIN or on PATH")
    with temporary_folder() as folder:
        screen = _screen_with_tasks(herdr, folder)
    PICTURE.write_text(as_svg(_with_home_as_tilde(screen, folder), COLUMNS), encoding="utf-8")
    print(f"wrote docs/{PICTURE.name}")


def _screen_with_tasks(herdr: str, folder: Path) -> str:
    env = {"HOME": str(folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "SHELL": "/bin/sh"}
    server = PrivateHerdr(herdr, env, str(folder / ".config/herdr/herdr.sock"))
    client = Client(server.socket_path)
    with contextlib.ExitStack() as stack:
        server.start()
        stack.callback(server.stop)
        playground = stack.enter_context(Playground(folder, server.socket_path, env, project="shop"))
        client.call("workspace.create", {"label": "shop", "cwd": str(playground.project), "focus": True})
        capture = stack.enter_context(_in_tmux(herdr, folder / "tmux.sock", env))
        left, right = _open_shells(client, playground)
        playground.write_jobs(ALL_JOBS)
        for command in ("cat TODO.md", "mw-cli init --yes", "mw-cli start claude --jobs=TODO.md"):
            _type(client, left, command)
        _wait_until(lambda: sum(stage_of(task).is_at_rest for task in playground.tasks()) == len(JOBS))
        _wait_until(
            lambda: sum(row.agent_status == "working" for row in client.list_agents()) == len(UNFINISHED)
        )
        for line in ("mw-cli review", *ANSWERS):
            _type(client, right, line)
        _type(client, left, "git log --oneline -2")
        time.sleep(2)  # A row's activity is renewed only once a second.
        return capture()


def _with_home_as_tilde(screen: str, home: Path) -> str:
    """`init` names the settings file by its whole path. Spaces after it keep the panes' borders in line."""
    return re.sub(
        rf"{re.escape(str(home))}([\w./-]*)", lambda path: f"~{path[1]}".ljust(len(path[0])), screen
    )


def _open_shells(client: Client, playground: Playground) -> list[str]:
    """Replace the workspace's shell with two that have the demo's variables, and return their panes' ids."""
    path = os.pathsep.join([playground.env["PATH"], os.path.dirname(sibling("mw-cli"))])
    os.symlink("/bin/cat", f"{playground.env['PATH']}/cat")
    variables = playground.env | {"PATH": path, "PS1": "\n\x1b[1;34m$\x1b[m ", "GIT_PAGER": ""}
    shell = {"type": "pane", "command": ["/bin/sh"], "cwd": str(playground.project), "env": variables}
    root = {"type": "split", "direction": "right", "ratio": 0.5, "first": shell, "second": shell}
    client.call("layout.apply", {"tab_id": client.snapshot().tabs[0].tab_id, "root": root, "focus": True})
    return [pane.pane_id for pane in client.snapshot().panes]


def _type(client: Client, pane_id: str, line: str) -> None:
    """It returns at the next prompt, be that the shell's or the review's."""

    def prompts() -> int:
        return len(re.findall(r"^\$|,\?\]", client.read_pane(pane_id), re.MULTILINE))

    _wait_until(lambda: prompts() > 0)
    before = prompts()
    client.call("pane.send_input", {"pane_id": pane_id, "text": line, "keys": ["Enter"]})
    _wait_until(lambda: prompts() > before)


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


def _wait_until(condition: Callable[[], bool]) -> None:
    give_up_at = time.monotonic() + WAIT_SECONDS
    while not condition():
        if time.monotonic() > give_up_at:
            raise TimeoutError("herdr did not show what the picture needs")
        time.sleep(0.1)


if __name__ == "__main__":
    main()
