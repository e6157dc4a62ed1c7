"""Start a task's agent again as its first turn did, in the same session."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from mw_agents import AGENTS, Agent, Invocation, NotResumableError, Site
from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError
from mw_records import (
    Action,
    Launch,
    Private,
    RecordError,
    Stage,
    Task,
    read_private,
    read_unsent,
    require_private,
    stage_of,
)
from mw_worktrees import main_checkout

from ..locating.lookup import read_or_refuse
from ..locating.naming import called, handle_of
from ..locating.refusals import refuse_if_attached, refuse_if_busy
from ..settings import load_settings
from ..supervisor.command import Command, refuse_if_not_installed
from .launch import environment_like_the_first, unset_notice
from .obstacles import NO_SESSION, by_hand, obstacle_to_resuming

SESSION_SECONDS = 30.0


class OtherAccountError(ExitError):
    def __init__(self, task: Task, missing: list[str]) -> None:
        self.cause = (
            f"{called(task)} was started with {', '.join(missing)} set, and here that is unset or differs"
        )
        super().__init__(f"{self.cause}; use a shell like that one, or add --any-account", os.EX_NOPERM)


class Resumption(NamedTuple):
    """All that is needed to go on with a task's session."""

    agent: Agent
    flags: list[str]
    session_id: str
    """Without one, the agent starts afresh."""
    site: Site
    unset: Sequence[str] = ()
    """The variables that the first turn had, and that this one has to do without."""
    may_start_afresh: bool = False

    def command(self, message: bytes, extra_flags: Sequence[str] = ()) -> Command:
        """This may have to run the agent to ask it something, so never call it under a task's lock."""
        if not self.session_id:
            flags = self.agent.with_flags(self.flags, extra_flags)
            return command_at(self.site, self.agent.start(flags, message, self.site))
        try:
            invocation = self.agent.resume(self.flags, extra_flags, self.session_id, message, self.site)
        except NotResumableError as error:
            if self.may_start_afresh:
                return self._replace(session_id="").command(message, extra_flags)
            raise ExitError(f"{error}; start a new task") from None
        return command_at(self.site, invocation)

    def screen(self) -> Command:
        return command_at(self.site, self.agent.screen(self.flags, self.session_id, self.site))

    @property
    def notice(self) -> str:
        return unset_notice(self.unset)


def site_of(private: Private, program: str, folder: str, environment: dict[str, str]) -> Site:
    if not (stored := private.worktree):
        return Site(program, folder, environment)
    started_in = os.path.normpath(os.path.join(stored.project, os.path.relpath(private.folder, stored.path)))
    stands_for = (started_in, stored.project, main_checkout(stored.project))
    return Site(program, folder, environment, os.path.realpath(stored.path), stands_for)


def command_at(site: Site, invocation: Invocation) -> Command:
    environment = {**site.environ, **invocation.environment}
    return Command([site.program, *invocation.arguments], environment, site.folder, stdin=invocation.stdin)


def resumption_of(
    task: Task, action: Action, *, may_be_running: bool = False, any_account: bool = False
) -> Resumption:
    """It refuses if the agent could not start as it first did."""
    if may_be_running and task.turns:
        refuse_if_attached(task)
        task = _once_it_has_a_session(task)
    else:
        refuse_if_busy(task, action, way_out="add --queue or --interrupt" if task.turns else "add --queue")
    return stored_resumption(task, any_account=any_account, is_checked=action is not Action.ATTACH)


def stored_resumption(
    task: Task, *, any_account: bool = False, may_start_afresh: bool = False, is_checked: bool = True
) -> Resumption:
    """The same, for a caller that knows the task to be free."""
    private = _private_or_refuse(task)
    launch, session = private.launch, private.last_session(task.turns)
    obstacle = obstacle_to_resuming(task, private)
    if obstacle == NO_SESSION and read_unsent(task.place) and not may_start_afresh:
        ways_out = (
            f"if a flag was wrong, close it and start again, or else use: mw-cli retry {handle_of(task)}"
        )
        raise ExitError(f"{called(task)} cannot be resumed, because {obstacle}; {ways_out}")
    if launch is None or (obstacle and not (obstacle == NO_SESSION and may_start_afresh)):
        way_out = by_hand(task, private, "your message", [])
        raise ExitError(
            f"{called(task)} cannot be resumed, because {obstacle}; in its folder, use: {way_out}"
        )
    environment, unset, account_keys, check_keys = environment_like_the_first(
        private, any_account=any_account
    )
    missing = account_keys + (check_keys if check_keys and is_checked and _has_check(private) else [])
    if missing and not any_account:
        raise OtherAccountError(task, missing)
    # A worktree that has gone is made again when the turn starts, and until then the project stands for it.
    folder = private.folder
    if private.worktree and not os.path.isdir(folder):
        folder = private.project if os.path.isdir(private.project) else private.worktree.project
    if not os.path.isdir(folder):
        raise ExitError(f"the folder of {called(task)} has gone; put it back at {folder}", os.EX_NOINPUT)
    refuse_if_not_installed(Command([launch.program], environment, folder))
    _refuse_without_sandbox(task, launch, Site(launch.program, private.project, environment))
    site = site_of(private, launch.program, folder, environment)
    return Resumption(
        AGENTS[launch.agent],
        launch.flags,
        session.session_id if session and not obstacle else "",
        site,
        unset,
        may_start_afresh,
    )


def _refuse_without_sandbox(task: Task, launch: Launch, site: Site) -> None:
    if launch.needs_sandbox and (lack := AGENTS[launch.agent].sandbox(site).lack):
        cause = f"the flags of {called(task)} let {launch.agent} work unasked, but now {lack}"
        raise ExitError(f"{cause}; mend that, or start a new task", os.EX_CONFIG)


def _has_check(private: Private) -> bool:
    rules = private.rules
    if rules.check or rules.no_check or not private.worktree:
        return bool(rules.check)
    return bool(load_settings(rules.settings_path).of_project(private.project).check)


def _private_or_refuse(task: Task) -> Private:
    try:
        return require_private(task.place)
    except RecordError as error:
        way_out = (
            f"mend it in {task.place.folder}, or read the task with: mw-cli logs {handle_of(task)} --all"
        )
        raise ExitError(f"{called(task)} cannot be resumed ({error}); {way_out}", os.EX_DATAERR) from None


def _once_it_has_a_session(task: Task) -> Task:
    """An agent that is interrupted before it has named its session would leave nothing to go on with."""
    for _ in polls(0.1, within=SESSION_SECONDS):
        task = read_or_refuse(task.place)
        if not (stage_of(task) is Stage.RUNNING and _is_without_a_session(task)):
            return task
    raise ExitError(f"the agent of {called(task)} is still starting; try again", os.EX_TEMPFAIL)


def _is_without_a_session(task: Task) -> bool:
    private = read_private(task.place)
    return bool(private.launch and not private.launch.obstacle and not private.last_session(task.turns))
