"""Keep how a task's first turn started its agent, and give a later turn the same environment."""

import os
from typing import NamedTuple

from mw_agents import AGENTS, NotResumableError, Site, agent_named
from mw_records import Launch, Private

from ..environment import callers_environment
from . import kept_environment

# Some agents keep their sessions and their login under these, and a herdr pane may have other values.
_FOLDER_VARIABLES = {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}


class KeptLaunch(NamedTuple):
    launch: Launch
    fingerprints: dict[str, str] | None = None


def keep_launch(
    argv: list[str], environment: dict[str, str], *, may_hold_prompt: bool, keep_credentials: bool
) -> KeptLaunch:
    """What may be stored of a command line, which is neither the prompt nor a credential in a flag."""
    program, agent = argv[0], agent_named(argv[0], loosely=True)
    if agent is None:
        return KeptLaunch(Launch("", "", [], {}, [], "its program was not the agent itself"))
    try:
        flags = agent.reusable_flags(argv[1:], may_hold_prompt=may_hold_prompt)
    except NotResumableError as error:
        return KeptLaunch(Launch(agent.kind, "", [], {}, [], str(error)))
    stored, fingerprints = kept_environment.kept(environment, keep_credentials=keep_credentials)
    agents_own = [name for name in agent.credentials_in(environment) if name in fingerprints]
    return KeptLaunch(Launch(agent.kind, program, flags, stored, agents_own), fingerprints)


def environment_like_the_first(
    private: Private, launch: Launch, *, any_account: bool
) -> tuple[dict[str, str], list[str]]:
    """Also returns the first turn's credentials that it lacks."""
    agent, caller = AGENTS[launch.agent], callers_environment()
    agents_own = {*launch.credential_names, *account_variables(private, launch)}
    agents_own.update(agent.credentials_in(caller) if any_account else ())
    if private.fingerprints is None:  # The task has only the agent's settings, so the rest is the caller's.
        dropped = {*agent.settings_in(caller), *agent.credentials_in(caller), *_FOLDER_VARIABLES} - agents_own
        environment = {
            name: value for name, value in caller.items() if name not in dropped
        } | launch.environment
    else:
        environment = kept_environment.restored(launch.environment, private.fingerprints, caller, agents_own)
    had = private.fingerprints or launch.credential_names
    return environment | {"PWD": private.folder}, [name for name in had if not environment.get(name)]


def account_variables(private: Private, launch: Launch) -> list[str]:
    had = dict.fromkeys(private.fingerprints or launch.credential_names, "not stored")
    site = Site(launch.program, private.folder, {"HOME": os.path.expanduser("~")} | launch.environment | had)
    return AGENTS[launch.agent].account_variables(site, launch.flags, private.account)
