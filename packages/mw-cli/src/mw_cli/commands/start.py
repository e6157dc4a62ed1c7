"""`mw-cli start`."""

import os

from mw_agents import AGENTS, Agent, agent_named
from mw_herdr_client.program import Options, UsageError, did_you_mean
from mw_records import read_private, read_task

from ..command_line.given_text import STDIN_HELP, given_text
from ..command_line.option_values import refuse_both
from ..command_line.task_options import OPTIONS_HELP, task_options_of, warn_of_what_the_worktree_lacks
from ..command_line.telling import warn
from ..command_line.turn_news import tell_started
from ..queue.ordering import SAME_CHECKOUT
from ..running.detached import run_detached
from ..settings import load_settings
from ..starting.first_turn import agent_turn, installed_program
from ..starting.spec import TaskSpec, specify

USAGE = f"""Start an agent on a task, and return at once with the task's id.

Usage:
  mw-cli start <agent> [<prompt>] [--after=TASK]... [options] [-- <flag>...]

<agent> is one of {", ".join(AGENTS)}. Without <prompt>, it is read from stdin.
The flags after -- go to the agent. It gets no permission that they, or the settings, do not give.

Options:
  --jobs=FILE         Start a task in a worktree for each item of a Markdown list, or else for each line.
  --dry-run           With --jobs, list them and start none.
  --title=T           The task's title, if not the prompt's first line.
{OPTIONS_HELP}
  --check=COMMAND     When the agent is done, run this. If it fails, the agent is asked to repair that.
  --repairs=N         How often it is asked, if not twice.
  --after=TASK        Wait until that task is done. After one with a worktree, start from its work.
  --now               Wait neither for a free slot nor for another agent in this checkout.
  --no-worktree       Work in this folder, whatever the settings say.
  --no-check          Run no check, whatever the settings say.
{STDIN_HELP}
  --json              Print the task as `status --json` does.
  -h --help           Show this text.

Examples:
  mw-cli start claude --jobs=TODO.md
  mw-cli start claude "Fix dates" --name=dates --worktree --check="pytest -q" -- --permission-mode acceptEdits
  mw-cli start codex --name=docs --after=dates -- --sandbox workspace-write <prompt.md
  git diff | mw-cli start claude "Review this" --stdin
"""


def act(options: Options) -> int:
    agent = _agent_of(options["<agent>"])
    _refuse_what_does_not_combine(options)
    chosen = task_options_of(options)
    spec = specify(chosen if options["--jobs"] is None else chosen._replace(worktree=True), load_settings())
    program = installed_program(agent, options["<agent>"])
    if options["--jobs"] is None:
        _start_one(options, spec, agent, program)
    else:
        from ..command_line.jobs import start_jobs  # noqa: PLC0415 (markdown_it is slow to import)

        start_jobs(options, spec, agent, program)
    warn_of_what_the_worktree_lacks(spec, options["--jobs"])
    return 0


def _start_one(options: Options, spec: TaskSpec, agent: Agent, program: str) -> None:
    if options["<prompt>"] is None and os.isatty(0):
        raise UsageError("missing <prompt>; give it before the --, or on stdin")
    # Stdin is read last, so that a refusal leaves the prompt where it was.
    prompt = given_text(options["<prompt>"], options, "the prompt")
    run_detached(agent_turn(spec, agent, program, options["<flag>"], prompt))
    if spec.rules.check and (launch := read_private(spec.place).launch) and launch.obstacle:
        warn(f"a failed check cannot be sent for repair, because {launch.obstacle}")
    if (waiting_for := read_task(spec.place).waiting_for).endswith(SAME_CHECKOUT):
        warn(f"it is queued behind {waiting_for}; --worktree runs beside that, and --now does not wait")
    tell_started(spec.place, in_json=options["--json"])


def _refuse_what_does_not_combine(options: Options) -> None:
    for option in ("<prompt>", "--stdin", "--name", "--title", "--no-worktree", "--beside"):
        refuse_both(options, option, "--jobs")
    refuse_both(options, "--dry-run", "--json")
    if options["--dry-run"] and options["--jobs"] is None:
        raise UsageError("--dry-run needs --jobs")


def _agent_of(word: str) -> Agent:
    agent = AGENTS.get(word) or agent_named(word, loosely=True)
    if agent is None or "/" in word:
        way_out = did_you_mean(word, AGENTS, 0.8) or "for any other command, use run --detach"
        raise UsageError(f"<agent> must be one of {', '.join(AGENTS)}; {way_out}")
    return agent
