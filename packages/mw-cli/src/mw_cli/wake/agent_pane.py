"""The herdr pane of an interactive agent: whose it is, and whether it is safe to type there."""

import contextlib
from collections.abc import Callable
from enum import Enum, auto
from pathlib import PurePath

from mw_agents import AGENTS
from mw_herdr_client import Client, HerdrError
from mw_records import WakeTarget

from .screen import legible_lines


class Readiness(Enum):
    READY = auto()
    NOT_NOW = auto()
    GONE = auto()


def agent_above_us(client: Client, pane_id: str) -> WakeTarget | None:
    """The agent in that pane, if this process is one of its commands.

    The pane's id alone proves nothing, because all that is started from a pane inherits it. That includes
    Codex's background server, which then runs the commands of the Codex screens in every other pane too.
    """
    match client.call("pane.get", {"pane_id": pane_id}):
        case {"pane": {"pane_id": str(pane_id), "terminal_id": str(terminal_id), "agent": str(agent)}}:
            if pid := _nearest_ancestor_named(agent):
                target = WakeTarget(pane_id, terminal_id, agent, pid)
                return target if _has_foreground(client, target) else None
    return None


def screen_check_of(target: WakeTarget) -> Callable[[list[str]], bool] | None:
    """How to tell that this agent's input box is empty, if we know."""
    return AGENTS[target.agent].awaits_prompt if target.agent in AGENTS else None


def readiness(client: Client, target: WakeTarget) -> Readiness:
    """`READY` only if the same agent is idle in the same pane, with no dialog and nothing typed."""
    import psutil  # noqa: PLC0415 (psutil is slow to import)

    if not psutil.pid_exists(target.pid):
        return Readiness.GONE
    try:
        match client.call("pane.get", {"pane_id": target.pane_id}):
            case {"pane": {"terminal_id": terminal_id}} if terminal_id != target.terminal_id:
                return Readiness.GONE
            case {"pane": {"terminal_id": _, "agent": target.agent, "agent_status": "idle" | "done"}}:
                if _has_foreground(client, target) and _shows_empty_input(client, target):
                    return Readiness.READY
    except HerdrError as error:
        if error.kind == "herdr:pane_not_found":
            return Readiness.GONE
    return Readiness.NOT_NOW


def type_prompt(client: Client, target: WakeTarget, text: str) -> bool:
    """Whether herdr took the text. After a failure it may have been typed even so: never try again."""
    try:
        client.call("agent.prompt", {"target": target.pane_id, "text": text})
    except HerdrError as error:
        # This error means that herdr typed the text, and then did not see the agent start on it.
        return error.kind == "herdr:agent_prompt_stalled"
    return True


def _nearest_ancestor_named(agent: str) -> int | None:
    """The name may be that of a program, as in `claude.exe`, or of the script that a program runs."""
    import psutil  # noqa: PLC0415 (psutil is slow to import)

    names = {agent, *(AGENTS[agent].programs if agent in AGENTS else ())}
    for ancestor in psutil.Process().parents():
        with contextlib.suppress(psutil.Error):  # It may have exited, or belong to another user.
            if names & {PurePath(word).stem for word in (ancestor.name(), *ancestor.cmdline()[:2])}:
                # OpenCode 2 runs commands in a server, which belongs to one screen if that is standalone.
                parent = ancestor.parent() if agent == "opencode" else None
                return parent.pid if parent and "--standalone" in parent.cmdline() else ancestor.pid
    return None


def _has_foreground(client: Client, target: WakeTarget) -> bool:
    return any(process.pid == target.pid for process in client.process_info(target.pane_id).processes)


def _shows_empty_input(client: Client, target: WakeTarget) -> bool:
    """herdr also calls an agent idle while it shows a menu or holds a draft, so read the screen."""
    with_colours = {"pane_id": target.pane_id, "source": "visible", "format": "ansi", "strip_ansi": False}
    match client.call("pane.read", with_colours):
        case {"read": {"text": str(screen)}} if awaits_prompt := screen_check_of(target):
            return awaits_prompt(legible_lines(screen))
    return False
