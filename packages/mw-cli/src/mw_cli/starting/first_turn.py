"""The request for a new task's first turn: of an agent with a prompt, or of a whole command line."""

import os

from mw_agents import COMMAND, Agent, Site, agent_named
from mw_herdr_client.program import ExitError
from mw_herdr_client.text import printable
from mw_records import Private, Task, TurnStart
from mw_records.store import FollowUp, NewTask
from mw_records.stored_text import TITLE_BYTES, storable

from ..environment import callers_environment
from ..resuming.launch import KeptLaunch, keep_launch
from ..resuming.resumption import command_at, site_of
from ..running.request import TurnRequest
from ..supervisor.command import Command, find_program, refuse_if_not_installed
from .spec import TaskSpec


def installed_program(agent: Agent, typed: str) -> str:
    """An agent may go by several names. The operator can choose one by typing it."""
    environment, names = callers_environment(), [typed] if typed in agent.programs[1:] else agent.programs
    program = next((name for name in names if find_program(Command([name], environment))), names[0])
    refuse_if_not_installed(Command([program], environment))
    return program


def agent_turn(
    spec: TaskSpec, agent: Agent, program: str, given_flags: list[str], prompt: bytes
) -> TurnRequest:
    environment, settings = callers_environment(), spec.settings
    needs_sandbox = settings.of_agent(agent.kind).needs_sandbox
    if needs_sandbox and (lack := agent.sandbox(Site(program, spec.project, environment)).lack):
        cause = f"the flags in your settings let {agent.kind} work unasked, but here {lack}"
        raise ExitError(f"{cause}; mend that, or take those flags and needs_sandbox out", os.EX_CONFIG)
    flags = agent.with_flags(settings.of_agent(agent.kind).flags or [], given_flags)
    kept = keep_launch([program, *flags], environment, settings, may_hold_prompt=False, may_be_checked=True)
    kept = kept._replace(launch=kept.launch._replace(needs_sandbox=needs_sandbox))
    first_line = prompt.decode("utf-8-sig", "replace").lstrip().partition("\n")[0]
    new = _new_task(spec, kept, first_line)
    site = site_of(new.private, program, spec.project, environment)
    start = TurnStart(message=prompt, queue=spec.place_in_queue)
    command = command_at(site, agent.start(flags, prompt, site))
    task = _before_it_is_stored(spec, new, agent.kind)
    return TurnRequest(task, new, command, agent.kind, start, settings, spec.timeout)


def command_turn(
    spec: TaskSpec, argv: list[str], *, kind: str | None, stdin: bytes | None, joining: Task | None
) -> TurnRequest:
    """Without a `kind`, the stream decides. The turn is added to the task that it is `joining`, if any."""
    environment, named = callers_environment(), agent_named(argv[0])
    agent = kind or (named.kind if named else COMMAND)
    # A program that only resembles an agent by its name has none of its credentials stored.
    settings = spec.settings if named else spec.settings._replace(keep_credentials=False)
    kept = keep_launch(argv, environment, settings, may_hold_prompt=True, may_be_checked=bool(spec.worktree))
    new = _new_task(spec, kept, f"{os.path.basename(argv[0])} in {spec.labels.folder_name}")
    follow_up = FollowUp(storable(spec.title, TITLE_BYTES), lambda private: private.with_offer(new.private))
    return TurnRequest(
        joining or _before_it_is_stored(spec, new, agent),
        follow_up if joining else new,
        Command(argv, environment, stdin=stdin),
        agent,
        TurnStart(agent_is_guess=kind is None),
        timeout=spec.timeout,
    )


def _new_task(spec: TaskSpec, kept: KeptLaunch, default_title: str) -> NewTask:
    worktree = spec.worktree
    private = Private(
        project=spec.project,
        folder=spec.folder,
        socket=spec.socket,
        beside=spec.beside,
        wake=spec.wake,
        launch=kept.launch,
        fingerprints=kept.fingerprints,
        rules=spec.rules,
        worktree=worktree.stored if worktree else None,
        subject=printable(spec.title).strip() if worktree else "",
    )
    title = storable(spec.title, TITLE_BYTES) or storable(default_title, TITLE_BYTES)
    return NewTask(title, spec.labels, private, worktree.work if worktree else None)


def _before_it_is_stored(spec: TaskSpec, new: NewTask, agent: str) -> Task:
    return Task(
        place=spec.place,
        worktree_id=spec.place.project_id,
        title=new.title,
        agent=agent,
        ours=True,
        work=new.work,
        **new.labels._asdict(),
    )
