"""`mw-cli start`."""

import os

from mw_agents import AGENTS, Agent, Site, agent_named
from mw_herdr_client.program import Options, UsageError

from ..environment import callers_environment
from ..supervisor.command import Command, find_program, refuse_if_not_installed
from ..tasks.messages import read_stdin, refuse_if_empty
from ..turns.detached import run_detached, tell_started
from ..turns.options import OPTIONS_HELP, TurnOptions
from ..turns.request import TurnRequest
from ..turns.resuming import command_at, with_launch

USAGE = f"""Start an agent on a task, and return at once with the task's id.

Usage:
  mw-cli start <agent> [<prompt>] [options] [-- <flag>...]

<agent> is one of {", ".join(AGENTS)}. Without <prompt>, it is read from stdin.
The flags after -- go to the agent. It gets no permission that they, or its own settings, do not give.

Options:
  --title=T           The task's title, if not the prompt's first line.
{OPTIONS_HELP}
  --json              Print the task as `status --json` does.
  -h --help           Show this text.

Examples:
  mw-cli start claude "Fix the date parser" --name=dates -- --permission-mode acceptEdits
  mw-cli start codex --name=csv -- --sandbox workspace-write <prompt.md
"""


def act(options: Options) -> int:
    agent = AGENTS.get(options["<agent>"]) or agent_named(options["<agent>"], loosely=True)
    if agent is None or "/" in options["<agent>"]:
        raise UsageError(
            f"<agent> must be one of {', '.join(AGENTS)}; for any other command, use run --detach"
        )
    turn_options, environment, flags = TurnOptions.parse(options), callers_environment(), options["<flag>"]
    program = _installed_program(agent, environment)
    # Stdin is read last, so that a refusal leaves the prompt where it was.
    prompt = _prompt(options["<prompt>"])
    site = Site(program, turn_options.folder, environment)
    command = command_at(site, agent.start(flags, prompt, site))
    first_line = prompt.decode("utf-8-sig", "replace").lstrip().partition("\n")[0]
    task = turn_options.new_task(
        with_launch(turn_options.private, [program, *flags], environment, may_hold_prompt=False), first_line
    )
    place = run_detached(TurnRequest(command, agent.kind, task, timeout=turn_options.timeout))
    tell_started(place, in_json=options["--json"])
    return 0


def _installed_program(agent: Agent, environment: dict[str, str]) -> str:
    installed = (name for name in agent.programs if find_program(Command([name], environment)))
    program = next(installed, agent.programs[0])
    refuse_if_not_installed(Command([program], environment))
    return program


def _prompt(argument: str | None) -> bytes:
    if argument is None and os.isatty(0):
        raise UsageError("missing <prompt>; give it before the --, or on stdin")
    prompt = read_stdin() if argument is None else os.fsencode(argument)
    refuse_if_empty(prompt, "the prompt")
    return prompt
