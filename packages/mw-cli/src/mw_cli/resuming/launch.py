"""Keep how a task's first turn started its agent, and give a later turn or check the same environment."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from mw_agents import AGENTS, Agent, NotResumableError, Site, agent_named
from mw_records import Launch, Private

from ..environment import callers_environment
from ..settings import Settings
from .kept_environment import Kept, has_fingerprint, kept, restored

# Some agents keep their sessions and their login under these, and a herdr pane may have other values.
_FOLDER_VARIABLES = {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}


class KeptLaunch(NamedTuple):
    launch: Launch
    fingerprints: dict[str, str] | None = None


class LaterEnvironment(NamedTuple):
    variables: dict[str, str]
    unset: list[str]
    """All that the first turn had, and that this lacks."""
    account_keys: list[str]
    """Those that the agent needs for the account that it used, and that are unset or have changed."""
    check_keys: list[str]
    """Those of `unset` that are credentials, and not the agent's. Tests tend to skip without them."""


def keep_launch(
    argv: list[str],
    environment: dict[str, str],
    settings: Settings,
    *,
    may_hold_prompt: bool,
    may_be_checked: bool,
) -> KeptLaunch:
    """What may be stored of a command line, which is neither the prompt nor a credential in a flag."""
    program, agent = argv[0], agent_named(argv[0], loosely=True)

    def unrepeatable(obstacle: str) -> KeptLaunch:
        fingerprints = kept(environment, Settings(), ()).fingerprints if may_be_checked else None
        return KeptLaunch(Launch(agent.kind if agent else "", "", [], {}, [], obstacle), fingerprints)

    if agent is None:
        return unrepeatable("its program was not the agent itself")
    try:
        flags = agent.reusable_flags(argv[1:], may_hold_prompt=may_hold_prompt)
    except NotResumableError as error:
        return unrepeatable(str(error))
    values, fingerprints, others = kept(environment, settings, agent.settings_in(environment))
    agents_own = [name for name in agent.credentials_in(environment) if name in fingerprints]
    launch = Launch(agent.kind, program, flags, values, agents_own, unstored_names=tuple(others))
    return KeptLaunch(launch, fingerprints)


def environment_like_the_first(private: Private, *, any_account: bool) -> LaterEnvironment:
    launch, caller, fingerprints = private.launch, callers_environment(), private.fingerprints or {}
    if not launch or launch.obstacle:  # No value is stored, so all are the caller's.
        unset = [name for name in fingerprints if not caller.get(name)]
        return LaterEnvironment(caller, unset, [], unset)
    agent, account = AGENTS[launch.agent], _account_variables(private, launch)
    agents_own = {*launch.credential_names, *account}  # These may have been renewed.
    of_any_value = agents_own | ({*fingerprints, *agent.credentials_in(caller)} if any_account else set())
    if private.fingerprints is None:  # The task has only the agent's settings, so the rest is the caller's.
        dropped = {
            *agent.settings_in(caller),
            *agent.credentials_in(caller),
            *_FOLDER_VARIABLES,
        } - of_any_value
        variables = {name: caller[name] for name in caller.keys() - dropped} | launch.environment
    else:
        first = Kept(launch.environment, fingerprints, list(launch.unstored_names))
        variables = restored(first, caller, of_any_value)
    has_new_key = has_another_key(private) or (any_account and set(agent.credentials_in(caller)) - agents_own)
    moved = _moved_services(agent, variables, caller) if has_new_key else []
    variables = {name: variables[name] for name in variables.keys() - moved}
    variables |= {name: caller[name] for name in moved if name in caller}
    unset = sorted(set(_not_stored(private, launch)) - variables.keys())
    return LaterEnvironment(
        variables | {"PWD": private.folder},
        unset,
        [name for name in unset if name in account] + moved,
        [name for name in unset if name in fingerprints and name not in agents_own],
    )


def _moved_services(agent: Agent, first: dict[str, str], caller: dict[str, str]) -> list[str]:
    """A new key is meant for the caller's service, and must not be sent to the first turn's."""
    names = {*agent.service_variables_in(first), *agent.service_variables_in(caller)}
    return sorted(
        name
        for name in names
        if name.endswith(("URL", "ENDPOINT", "BASE")) and first.get(name) != caller.get(name)
    )


def unset_notice(names: Sequence[str]) -> str:
    listed = ", ".join(names)
    return listed and f"Left unset, since this shell lacks the value that the first turn had: {listed}"


def has_another_key(private: Private) -> bool:
    """Whether the caller has another key for the task's agent than its first turn had."""
    names = private.launch.credential_names if private.launch else []
    fingerprints = private.fingerprints or {}
    return any(
        not has_fingerprint(os.environ[name], fingerprints[name])
        for name in names
        if os.environ.get(name) and name in fingerprints
    )


def has_every_credential(private: Private) -> bool:
    """Whether the caller has the very values that the first turn had."""
    had = (private.fingerprints or {}).items()
    return all(has_fingerprint(os.environ.get(name, ""), fingerprint) for name, fingerprint in had)


def _account_variables(private: Private, launch: Launch) -> list[str]:
    had = dict.fromkeys(_not_stored(private, launch), "not stored")
    site = Site(launch.program, private.folder, {"HOME": os.path.expanduser("~")} | launch.environment | had)
    return AGENTS[launch.agent].account_variables(site, launch.flags, private.account)


def _not_stored(private: Private, launch: Launch) -> list[str]:
    return [*(private.fingerprints or launch.credential_names), *launch.unstored_names]
