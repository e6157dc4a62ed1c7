"""`mw-cli run`."""

import os
import re
import shlex

from mw_follow_turn.agents import AGENT_KINDS, AGENTS, COMMAND, StreamReader, agent_named
from mw_follow_turn.turn import Turn
from mw_herdr_client.program import Options, UsageError, complain

from ..run.display import Display
from ..run.side_channel import SideChannel, outcome_of
from ..supervisor.child import STDOUT, Child
from ..supervisor.verdict import judge
from ..tasks.lookup import own_task_by_prefix
from ..tasks.store import TurnRecord
from ..tasks.stored_text import TITLE_BYTES, storable

USAGE = f"""Run a headless agent, or any command, with a row in herdr, a transcript and a notification.

Usage:
  mw-cli run [options] -- <command>...

Options:
  --title=T           The row's title, if not "<command name> in <folder name>".
  --task=ID           Add a turn to this task, instead of starting one.
  --agent=KIND        If the command's name does not say: {", ".join(AGENT_KINDS)}.
  --timeout=DURATION  End the command after, say, 90s, 10m or 1h30m, and exit 124.
  --raw               Print the command's own bytes, not the transcript.
  -h --help           Show this text.

Examples:
  mw-cli run -- claude -p --output-format stream-json --verbose "Fix the tests"
  mw-cli run --title="Upgrade deps" --timeout=20m -- codex exec --json "Upgrade the dependencies"
  mw-cli run -- make test

Exits with the command's own code, whatever herdr does.
"""

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"(\d{1,7}(?:\.\d{1,6})?)(ms|[smhd]|$)"
_LONGEST_SECONDS = 365 * 86400


def act(options: Options) -> int:
    command: list[str] = options["<command>"]
    timeout = None if options["--timeout"] is None else _seconds(options["--timeout"])
    agent = _agent_named(command[0]) if options["--agent"] is None else options["--agent"]
    if agent not in AGENT_KINDS:
        raise UsageError(f"--agent must be one of {', '.join(AGENT_KINDS)}")
    display = Display(agent, raw=options["--raw"])
    side = _begin(options["--task"], storable(options["--title"] or "", TITLE_BYTES), command[0], agent)

    child = Child(command, timeout)
    side.started(child.pid)
    opening = b""
    for stream, data in child.output():
        if stream == STDOUT and not opening:
            opening = data[:16]
        side.log(stream, data)
        display.show(stream, data)
    display.close(interrupted=child.exit.interrupted)

    events = display.events if display.events.saw_event else None
    lacked_events = agent != COMMAND and not events and (opening != b"" or child.exit.code == 0)
    verdict = judge(child.exit, display.events)
    side.record_end(child.exit, verdict, COMMAND if lacked_events else agent)
    display.show_outcome(Turn(side.record.number, side.record.ids.job_id, agent, outcome_of(verdict)))
    if child.exit.launch_error:
        complain(f"mw-cli: {command[0]}: {child.exit.launch_error}")
    if lacked_events:
        complain(f"mw-cli: {agent} printed no events. For a transcript, add: {AGENTS[agent].event_flags}")
    if agent == COMMAND and options["--agent"] is None and not options["--raw"] and b'{"type":' in opening:
        complain("mw-cli: if that was an agent behind a wrapper, name it with --agent for a transcript")
    if events and verdict.kind == "needs_input":
        complain(f"To answer: {_answering_command(side.record.place.task_id, command[0], agent, events)}")
    side.report_end(verdict)
    child.pass_on_ctrl_c()
    return child.exit.code


def _begin(task_prefix: str | None, title: str, program: str, agent: str) -> SideChannel:
    if task_prefix is None:
        folder = _working_folder()
        default_title = f"{os.path.basename(program)} in {os.path.basename(folder) or 'the root folder'}"
        side = SideChannel(
            TurnRecord.for_new_task(folder, agent), title or storable(default_title, TITLE_BYTES)
        )
    else:
        task = own_task_by_prefix(task_prefix)
        side = SideChannel(TurnRecord(task.place, task.worktree_id, agent), title or task.title)
    side.begin(follow_up=task_prefix is not None, retitle=bool(title))
    return side


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It has been removed, which the command may not mind.
        return os.environ.get("PWD", "")


def _agent_named(program: str) -> str:
    return agent.kind if (agent := agent_named(program)) else COMMAND


def _seconds(duration: str) -> float:
    parts = re.findall(_DURATION_PART, duration) if re.fullmatch(f"(?:{_DURATION_PART})+", duration) else []
    seconds = sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise UsageError("--timeout must be a duration such as 90s, 10m or 1h30m, of at most 365d")
    return seconds


def _answering_command(task_id: str, program: str, agent: str, events: StreamReader) -> str:
    # A wrapper's arguments are its own affair, so the agent is then named directly.
    if _agent_named(program) != agent:
        program = AGENTS[agent].programs[0]
    arguments = AGENTS[agent].by_hand(events.session_id)
    return shlex.join(["mw-cli", "run", f"--task={task_id[:12]}", "--", program, *arguments, "your answer"])
