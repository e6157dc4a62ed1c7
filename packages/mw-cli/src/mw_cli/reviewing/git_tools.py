"""Lend the terminal to git's pager, or to its editor."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

from mw_herdr_client.program import ExitError
from mw_worktrees import without_git_variables

from ..environment import callers_environment


def edited(message: str, project: str) -> str:
    """No line is taken for a comment, since one may begin with `#12`."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "COMMIT_EDITMSG")).write_bytes(os.fsencode(f"{message}\n"))
        script = 'editor=$(git var GIT_EDITOR) && eval "$editor" \'"$1"\''
        if run_at_terminal(["/bin/sh", "-c", script, "sh", str(path)], project):
            raise ExitError("the editor failed, so the message is as it was")
        return path.read_text("utf-8-sig", "replace").replace("\0", "").strip()


def run_at_terminal(argv: list[str], folder: str | None = None) -> int:
    """Ctrl-C is the tool's own to handle. Answers that are piped to us are not for it."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        stdin = None if os.isatty(0) else subprocess.DEVNULL
        environment = without_git_variables(callers_environment())
        return subprocess.run(argv, cwd=folder, stdin=stdin, env=environment, check=False).returncode
    finally:
        signal.signal(signal.SIGINT, before)
