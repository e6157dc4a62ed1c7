"""Run the `mw-cli` command behind a key. The follower itself changes nothing."""

import contextlib
import os
import subprocess
import tempfile

from mw_herdr_client.siblings import sibling

from ..transcript.look import PAGER_COLUMNS
from .keys import ATTACH, CANCEL, CLOSE, CONFIRMED, DIFF, MERGE, OPEN, PAGED, PUSH, REPLY

MAX_COMPLAINT_BYTES = 1024 * 1024

_COMMANDS = {REPLY: "reply", ATTACH: "attach", CANCEL: "cancel", CLOSE: "close", MERGE: "merge", PUSH: "push"}
_PAGED_COMMANDS = {OPEN: 'logs "$1" --all --full', DIFF: 'diff "$1" -- --color=always --patch-with-stat'}
# The trap keeps the shell waiting for the pager after a Ctrl-C, which a pager survives.
_PAGER_SCRIPT = 'trap : INT QUIT; "$0" {} 2>&1 | ${{PAGER:-less}}'


class KeyCommand:
    """A running command. Starting it raises `OSError` if `mw-cli` is missing.

    `accepted_tree` is that of held work which the operator has agreed to land, and `pasted` begins a reply.
    """

    def __init__(
        self, key: str, task_id: str, *, width: int, any_account: bool, accepted_tree: str, pasted: bytes
    ) -> None:
        self.key = key
        self._complaint = b""
        program = sibling("mw-cli")
        if key in PAGED:
            # `less` is to show colour, to stay for a short text, and to run nothing that is typed into it.
            options = f"{os.environ.get('LESS', '')} -R -+F -+E"
            added = {PAGER_COLUMNS: str(width), "LESS": options, "LESSSECURE": "1"}
            command = ["sh", "-c", _PAGER_SCRIPT.format(_PAGED_COMMANDS[key]), program, task_id]
            environment = os.environ | added
        else:
            command = [program, _COMMANDS[key], task_id, *["--any-account"] * any_account]
            environment = dict(os.environ)
        if accepted_tree:
            command.append("--force")
            environment["MW_HERDR_SHOWN_TREE"] = accepted_tree
        # A command that uses the terminal stays in our process group, where herdr looks for an agent.
        # The others leave our session, because herdr ends every process in it when they remove this pane.
        unseen = subprocess.DEVNULL if key in CONFIRMED else None
        with contextlib.ExitStack() as files:
            passed = []
            if pasted:  # It may be too long for a variable, and anyone on the machine can read an argv.
                paste = files.enter_context(tempfile.TemporaryFile())
                paste.write(pasted)
                paste.seek(0)
                passed.append(paste.fileno())
                environment["MW_HERDR_PASTE_FD"] = str(paste.fileno())
            self._process = subprocess.Popen(
                command,
                env=environment,
                stdin=unseen,
                stdout=unseen,
                stderr=None if key in (ATTACH, *PAGED) else subprocess.PIPE,
                pass_fds=passed,
                start_new_session=key in CONFIRMED,
            )
        if self._process.stderr:
            os.set_blocking(self._process.stderr.fileno(), False)

    @property
    def descriptors(self) -> list[int]:
        """These are to be watched, so that the command never waits for its stderr to be read."""
        stderr = self._process.stderr
        return [stderr.fileno()] if stderr and not stderr.closed else []

    @property
    def complaint(self) -> str:
        return self._complaint.decode(errors="replace").strip()

    def poll(self) -> int | None:
        """Return the command's exit code, once it has one."""
        code, stderr = self._process.poll(), self._process.stderr
        if stderr and not stderr.closed:
            data = stderr.read()
            self._complaint = (self._complaint + (data or b""))[:MAX_COMPLAINT_BYTES]
            if data == b"" or code is not None:
                stderr.close()
        return code
