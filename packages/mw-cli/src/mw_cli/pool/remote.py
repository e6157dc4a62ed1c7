"""Run `worker.sh` on workers, all at once, through the system's ssh."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib import resources
from typing import NamedTuple

from mw_herdr_client.text import printable

from ..time_limit import run_with_time_limit
from .config import Worker

MAX_CONNECTIONS = 64

_SSH_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=10",
    "RemoteCommand=none",
    # A worker runs agents, so it gets none of what the operator's ssh config forwards for their own logins.
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "Tunnel=no",
    # The operator's later logins would share a master connection of ours, and so lose what they forward.
    "ControlMaster=no",
)
# Any other line on stdout is a banner, or was printed by an rc file.
_REPLY = re.compile(r"^mw-herdr-reply ([a-z]+) (.*)$", re.MULTILINE)


class Reply(NamedTuple):
    """What a worker said, made safe to print. `failure` says why its script did not run to the end."""

    worker: Worker
    values: dict[str, str]
    failure: str


def ask_all(workers: list[Worker], calls: str, seconds: float) -> list[Reply]:
    """`calls` is shell text that calls the functions of `worker.sh`. Replies come in the workers' order."""
    library = resources.files(__package__).joinpath("worker.sh").read_text("utf-8")
    script = f"{library}\n{calls}\nreply end yes\n".encode()
    with ThreadPoolExecutor(MAX_CONNECTIONS) as threads:
        replies = [threads.submit(_ask, worker, script, seconds) for worker in workers]
        _progress(f"Asking {len(workers)} workers")
        for count, _ in enumerate(as_completed(replies), 1):
            _progress(f"{count} of {len(workers)} workers have answered")
        _progress("")
    return [reply.result() for reply in replies]


def shell_on(worker: Worker) -> list[str]:
    """Return a command that runs the script on its stdin on the worker.

    The worker's login shell may be fish or csh, so it is given only `sh -s` to parse.
    """
    options = [word for option in _SSH_OPTIONS for word in ("-o", option)]
    return ["ssh", "-T", *options, "--", worker.ssh, "sh", "-s"]


def _ask(worker: Worker, script: bytes, seconds: float) -> Reply:
    output, failure = run_with_time_limit(shell_on(worker), seconds, stdin=script)
    values = {key: printable(value[:1000]).strip() for key, value in _REPLY.findall(output)}
    if "end" not in values:
        failure = failure or "the login ended before our script had run; does an rc file read stdin, or exit?"
    return Reply(worker, values, values.get("error", "" if "end" in values else failure))


def _progress(text: str) -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"\r{text}\x1b[K", end="", file=sys.stderr, flush=True)
