"""What `reply --allow` grants."""

import shlex
from typing import NamedTuple

from mw_agents import AGENTS
from mw_herdr_client.program import ExitError
from mw_records import Denial, Stage, Task, read_private, stage_of

from ..locating.naming import called, handle_of


class Grant(NamedTuple):
    flags: tuple[str, ...] = ()
    """The task keeps these from now on."""
    denials: tuple[Denial, ...] = ()
    """All that the turn was denied. The flags allow those that have a rule."""


def grant_for(task: Task) -> Grant:
    """An earlier release stored wider rules and no list of the calls, so those rules are never granted."""
    private, kind = read_private(task.place), task.turns[-1].agent
    if private.launch and any(denial.has_rule for denial in private.denials):
        agent = AGENTS[kind]
        flags = agent.join_grant(*map(agent.flags.flags_in, (private.grant_flags, private.launch.flags)))
        return Grant(tuple(flags), private.denials)
    wider = [*dict.fromkeys(flag for denial in private.denials for flag in denial.wider_flags)]
    if not wider and stage_of(task) is Stage.WAITING:
        wider = [*private.allow_flags]
    if not wider:
        raise ExitError(f"the last turn of {called(task)} was denied nothing that a flag could grant")
    command = shlex.join(["mw-cli", "reply", handle_of(task), "Go on.", "--", *wider])
    raise ExitError(f"{kind} has no narrow rule for that; if you accept a wider one, run: {command}")
