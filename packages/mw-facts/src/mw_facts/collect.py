"""Look for herdr on this machine."""

import os
import shutil
import subprocess

from mw_herdr_client import Client, Deadline, HerdrError, Pane, default_socket
from mw_herdr_client.places import account_home

from .fact import VERSION, Fact, now_millis

# These two and Python's own start add up to less than the 5 s that a refresh may take.
SERVER_SECONDS = 3.0
BINARY_SECONDS = 1.4

# A command run by sshd has few of these on its PATH.
_USUAL_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/bin")


def find_herdr() -> str | None:
    folders = [*os.get_exec_path(), f"{account_home()}/.local/bin", *_USUAL_FOLDERS]
    return shutil.which("herdr", path=os.pathsep.join(filter(os.path.isabs, folders)))


def collect() -> Fact:
    client = Client(default_socket(), Deadline(SERVER_SECONDS))
    try:
        version = _version_in(client.ping())
    except HerdrError as error:
        if not (binary := find_herdr()):
            return Fact("not_installed", None, None, now_millis())
        state = "no_socket" if error.kind == "absent" else "no_response"
        return Fact(state, binary_version(binary), None, now_millis())
    try:
        interactive_agents = sum(not _is_ours(agent) for agent in client.list_agents())
    except HerdrError:
        interactive_agents = None
    return Fact("available", version, interactive_agents, now_millis())


def _is_ours(agent: Pane) -> bool:
    """A row that shows its title or its status in place of `mac-worker` is known by its tokens."""
    return agent.display_agent == "mac-worker" or "mw_outcome" in agent.tokens


def binary_version(binary: str) -> str | None:
    try:
        answer = subprocess.run([binary, "--version"], input=b"", capture_output=True, timeout=BINARY_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return _version_in(answer.stdout.decode(errors="replace"))


def _version_in(text: str) -> str | None:
    found = VERSION.search(text[:200])
    return found[0] if found else None
