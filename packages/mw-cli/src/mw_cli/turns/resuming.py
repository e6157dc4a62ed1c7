"""Keep how a task's first turn started its agent, and start the agent so again."""

import os
from typing import NamedTuple

from mw_agents import AGENTS, Agent, Invocation, NotResumableError, Site, agent_named
from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError
from mw_records import Launch, Task, read_private

from ..environment import callers_environment
from ..supervisor.command import Command, refuse_if_not_installed
from ..tasks.hints import by_hand, obstacle_to_resuming
from ..tasks.lookup import read_or_refuse
from ..tasks.refusals import called, refuse_if_attached, refuse_if_busy

SESSION_SECONDS = 30.0
# Some agents keep their sessions and their login under these, and a herdr pane may have other values.
_FOLDER_VARIABLES = {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}


def launch_of(argv: list[str], environment: dict[str, str], *, may_hold_prompt: bool) -> Launch:
    """What may be stored of a command line. It holds neither the prompt nor a credential."""
    program, agent = argv[0], agent_named(argv[0])
    if agent is None:
        return Launch("", "", [], {}, [], "its program was not the agent itself")
    try:
        flags = agent.reusable_flags(argv[1:], may_hold_prompt=may_hold_prompt)
    except NotResumableError as error:
        return Launch(agent.kind, "", [], {}, [], str(error))
    folders = {name: environment[name] for name in _FOLDER_VARIABLES & environment.keys()}
    settings = agent.settings_in(environment) | folders | {"PATH": environment.get("PATH", os.defpath)}
    return Launch(agent.kind, program, flags, settings, agent.credentials_in(environment))


class Resumption(NamedTuple):
    """All that is needed to go on with a task's session."""

    agent: Agent
    flags: list[str]
    session_id: str
    site: Site

    def command(self, message: bytes, extra_flags: list[str]) -> Command:
        return command_at(
            self.site, self.agent.resume(self.flags, extra_flags, self.session_id, message, self.site)
        )

    def screen(self) -> Command:
        return command_at(self.site, self.agent.screen(self.flags, self.session_id, self.site))


def command_at(site: Site, invocation: Invocation) -> Command:
    environment = {**site.environ, **invocation.environment}
    return Command([site.program, *invocation.arguments], environment, site.folder, stdin=invocation.stdin)


def resumption_of(task: Task, *, may_be_running: bool) -> Resumption:
    """It refuses if the agent could not start as it first did."""
    if may_be_running:
        refuse_if_attached(task)
        task = _once_it_has_a_session(task)
    else:
        refuse_if_busy(task, way_out="add --interrupt")
    private = read_private(task.place)
    launch, session = private.launch, private.last_session(task.turns)
    obstacle = obstacle_to_resuming(task, private)
    if obstacle or launch is None or session is None:
        way_out = by_hand(task, private, "your message", [])
        raise ExitError(
            f"{called(task)} cannot be resumed, because {obstacle}; in its folder, use: {way_out}"
        )
    agent = AGENTS[launch.agent]
    environment = _environment_like_the_first(task, agent, launch) | {"PWD": private.folder}
    if not os.path.isdir(private.folder):
        raise ExitError(
            f"the folder of {called(task)} has gone; put it back at {private.folder}", os.EX_NOINPUT
        )
    refuse_if_not_installed(Command([launch.program], environment, private.folder))
    return Resumption(
        agent, launch.flags, session.session_id, Site(launch.program, private.folder, environment)
    )


def _once_it_has_a_session(task: Task) -> Task:
    """An agent that is interrupted before it has named its session would leave nothing to go on with."""
    for _ in polls(0.1, within=SESSION_SECONDS):
        task = read_or_refuse(task.place)
        if not (task.running and _is_without_a_session(task)):
            return task
    raise ExitError(f"the agent of {called(task)} is still starting; try again", os.EX_TEMPFAIL)


def _is_without_a_session(task: Task) -> bool:
    private = read_private(task.place)
    return bool(private.launch and not private.launch.obstacle and not private.last_session(task.turns))


def _environment_like_the_first(task: Task, agent: Agent, launch: Launch) -> dict[str, str]:
    """A credential more or less than the first turn had could mean another account."""
    ours = callers_environment()
    credentials = agent.credentials_in(ours)
    if missing := [name for name in launch.credential_names if name not in credentials]:
        names = " and ".join(missing)
        raise ExitError(
            f"{called(task)} was started with {names} set; run this from a shell that has it", os.EX_NOPERM
        )
    dropped = {*agent.settings_in(ours), *credentials, *_FOLDER_VARIABLES} - set(launch.credential_names)
    return {name: value for name, value in ours.items() if name not in dropped} | launch.environment
