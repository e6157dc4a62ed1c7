"""`mw-cli start`."""

import contextlib
import os

from mw_agents import AGENTS, Agent, Site, agent_named
from mw_herdr_client.program import Options, UsageError, complain, did_you_mean
from mw_records import QueuePlace, RecordError, TaskPlace, TurnStart, read_private, read_task

from ..environment import callers_environment, working_folder
from ..queue.dispatching import Queue
from ..settings import load_settings
from ..supervisor.command import Command, find_program, refuse_if_not_installed
from ..tasks.messages import STDIN_HELP, given_text
from ..tasks.projects import checkout_of
from ..tasks.refusals import called
from ..turns.detached import run_detached, tell_started
from ..turns.new_task import OPTIONS_HELP, TaskOutline
from ..turns.request import TurnRequest
from ..turns.resuming import command_at, with_launch

USAGE = f"""Start an agent on a task, and return at once with the task's id.

Usage:
  mw-cli start <agent> [<prompt>] [--after=TASK]... [options] [-- <flag>...]

<agent> is one of {", ".join(AGENTS)}. Without <prompt>, it is read from stdin.
The flags after -- go to the agent. It gets no permission that they, or the settings, do not give.

Options:
  --title=T           The task's title, if not the prompt's first line.
{OPTIONS_HELP}
  --check=COMMAND     When the agent is done, run this. If it fails, the agent is asked to repair that.
  --repairs=N         How often it is asked, if not twice.
  --after=TASK        Wait until that task is done. After one with a worktree, start from its work.
  --now               Neither wait for a free slot, nor take one.
  --no-worktree       Work in this folder, whatever the settings say.
  --no-check          Run no check, whatever the settings say.
{STDIN_HELP}
  --json              Print the task as `status --json` does.
  -h --help           Show this text.

Examples:
  mw-cli start claude "Fix dates" --name=dates --worktree --check="pytest -q" -- --permission-mode acceptEdits
  mw-cli start codex --name=docs --after=dates -- --sandbox workspace-write <prompt.md
  git diff | mw-cli start claude "Review this" --stdin
"""


def act(options: Options) -> int:
    agent = AGENTS.get(options["<agent>"]) or agent_named(options["<agent>"], loosely=True)
    if agent is None or "/" in options["<agent>"]:
        way_out = did_you_mean(options["<agent>"], AGENTS, 0.8) or "for any other command, use run --detach"
        raise UsageError(f"<agent> must be one of {', '.join(AGENTS)}; {way_out}")
    settings, environment = load_settings(), callers_environment()
    outline = TaskOutline.parse(options, settings.of_project(working_folder()))
    program = _installed_program(agent, options["<agent>"], environment)
    if options["<prompt>"] is None and os.isatty(0):
        raise UsageError("missing <prompt>; give it before the --, or on stdin")
    # Stdin is read last, so that a refusal leaves the prompt where it was.
    prompt = given_text(options["<prompt>"], options, "the prompt")

    flags = agent.with_flags(settings.of_agent(agent.kind).flags, options["<flag>"])
    private = outline.private._replace(
        rules=outline.private.rules._replace(resume_after_limit=settings.resume_after_limit)
    )
    private = with_launch(
        private,
        [program, *flags],
        environment,
        may_hold_prompt=False,
        keep_credentials=settings.keep_credentials,
    )
    site = Site(program, private.project, environment, is_worktree=bool(private.worktree))
    first_line = prompt.decode("utf-8-sig", "replace").lstrip().partition("\n")[0]
    start = TurnStart(message=prompt, queue=QueuePlace(counts=not options["--now"], after=outline.after))
    command = command_at(site, agent.start(flags, prompt, site))
    run_detached(
        TurnRequest(
            *outline.finished(private, agent.kind, first_line),
            command,
            agent.kind,
            start,
            settings,
            private.rules.timeout,
        )
    )

    outline.warn()
    if private.rules.check and private.launch and private.launch.obstacle:
        complain(f"mw-cli: a failed check cannot be sent for repair, because {private.launch.obstacle}")
    if not private.worktree:
        with contextlib.suppress(RecordError):  # It has been closed already.
            _warn_of_a_neighbour(outline.place, private.folder)
    tell_started(outline.place, in_json=options["--json"])
    return 0


def _installed_program(agent: Agent, typed: str, environment: dict[str, str]) -> str:
    names = [typed] if typed in agent.programs[1:] else agent.programs
    program = next((name for name in names if find_program(Command([name], environment))), names[0])
    refuse_if_not_installed(Command([program], environment))
    return program


def _warn_of_a_neighbour(place: TaskPlace, folder: str) -> None:
    if not (read_task(place).running and (checkout := checkout_of(folder))):
        return
    for task in Queue(place.root).tasks():
        is_agent = task.running and task.place != place and task.turns[-1].agent in AGENTS
        if is_agent and checkout_of(read_private(task.place).folder) == checkout:
            risk = f"{called(task)} is running in this checkout too, and one may undo the other's edits"
            complain(f"mw-cli: {risk}; --worktree gives each its own")
            return
