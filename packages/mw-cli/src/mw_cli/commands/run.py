"""`mw-cli run`."""

import contextlib
import os
import select
import stat

from mw_agents import AGENT_KINDS, AGENTS, COMMAND
from mw_herdr_client.program import ExitError, Options, UsageError, complain
from mw_records import RecordError, read_task

from ..command_line.given_text import read_stdin
from ..command_line.task_options import OPTIONS_HELP, task_options_of, warn_of_what_the_worktree_lacks
from ..command_line.telling import warn
from ..command_line.turn_news import tell_started
from ..foreground.turn import ForegroundTurn
from ..locating.lookup import Lookup
from ..locating.refusals import refuse_unless_ours
from ..running.detached import run_detached
from ..running.request import TurnRequest
from ..settings import Settings, load_settings
from ..starting.first_turn import command_turn
from ..starting.spec import specify
from ..supervisor.command import refuse_if_not_installed
from ..supervisor.ending import Ending
from ..viewing.hints import how_to_answer

SILENT_PIPE_SECONDS = 2

USAGE = f"""Run a headless agent, or any command, with a row in herdr, a transcript and a notification.

Usage:
  mw-cli run [options] -- <command>...

Options:
  --title=T           The task's title, if not "<command name> in <folder name>".
{OPTIONS_HELP}
  --task=ID           Add a turn to this task, instead of starting one.
  --agent=KIND        Overrule the stream: {", ".join(AGENT_KINDS)}.
  --raw               Print the command's own bytes, not the transcript.
  --detach            Print the task's id and return, while the command goes on.
  --no-stdin          With --detach, give the command no input. Otherwise a pipe is first read to its end.
  --json              With --detach, print the task as `status --json` does.
  -h --help           Show this text.

Examples:
  mw-cli run -- claude -p --output-format stream-json --verbose "Fix the tests"
  mw-cli run --title="Upgrade deps" --timeout=20m -- codex exec --json "Upgrade the dependencies"
  mw-cli run --detach --name=tests -- make test

Exits with the command's own code, whatever herdr does, and with 124 at the time-out.
"""


def act(options: Options) -> int:
    _refuse_what_does_not_combine(options)
    settings = _settings(are_needed=options["--worktree"])
    spec = specify(task_options_of(options), settings or Settings())
    joining = None if options["--task"] is None else Lookup(to_change=True).task(options["--task"])
    if joining:
        refuse_unless_ours(joining)
    stdin = None if not options["--detach"] else b"" if options["--no-stdin"] else _waiting_input()
    request = command_turn(spec, options["<command>"], kind=options["--agent"], stdin=stdin, joining=joining)
    request = request._replace(settings=settings)
    if not options["--detach"]:
        return _run_here(request, raw=options["--raw"])
    refuse_if_not_installed(request.command)
    run_detached(request)
    warn_of_what_the_worktree_lacks(spec)
    tell_started(request.task.place, in_json=options["--json"])
    return 0


def _refuse_what_does_not_combine(options: Options) -> None:
    if options["--agent"] not in (None, *AGENT_KINDS):
        raise UsageError(f"--agent must be one of {', '.join(AGENT_KINDS)}")
    for option in ("--json", "--worktree", "--no-stdin"):
        if options[option] and not options["--detach"]:
            raise UsageError(f"{option} needs --detach")
    if options["--raw"] and options["--detach"]:
        raise UsageError("--raw does not go with --detach; use mw-cli logs --raw")
    for option in ("--name", "--group", "--beside", "--worktree"):
        if options[option] and options["--task"] is not None:
            raise UsageError(f"{option} is for a new task, and does not go with --task")


def _settings(*, are_needed: bool) -> Settings | None:
    if are_needed:
        return load_settings()
    with contextlib.suppress(ExitError):  # A faulty file must not stop a command that can do without it.
        return load_settings()
    return None


def _waiting_input() -> bytes:
    """A detached command cannot share our stdin, so it gets a copy. An idle socket might never end."""
    with contextlib.suppress(OSError):  # Our stdin is closed.
        is_pipe = stat.S_ISFIFO(os.fstat(0).st_mode)
        is_ready = not os.isatty(0) and select.select([0], [], [], SILENT_PIPE_SECONDS * is_pipe)[0]
        if is_pipe and not is_ready:
            warn("waiting for the pipe on stdin to end; if it is not for the command, add --no-stdin")
        if is_pipe or is_ready:
            return read_stdin()
    return b""


def _run_here(request: TurnRequest, *, raw: bool) -> int:
    turn = ForegroundTurn(request, raw=raw)
    _warn_if_unrecorded(turn.recording_failure)
    shown = turn.run()
    _warn_if_unrecorded(shown.recording_failure)
    if not shown.was_cut_short:
        _give_hints(request, shown.ending, is_recorded=not turn.recording_failure)
    if shown.write_error:
        warn(f"the output could not be written ({shown.write_error.strerror}); mw-cli logs has it")
    turn.pass_on_ctrl_c(shown)
    return shown.exit_code


def _warn_if_unrecorded(failure: str) -> None:
    if failure:
        warn(f"this turn cannot be recorded ({failure}); the command is not affected")


def _give_hints(request: TurnRequest, ending: Ending, *, is_recorded: bool) -> None:
    if ending.exit.launch_error:
        warn(f"{request.command.argv[0]}: {ending.exit.launch_error}")
    elif request.agent != COMMAND and ending.stored.agent == COMMAND:
        warn(f"{request.agent} printed no events. For a transcript, add: {AGENTS[request.agent].event_flags}")
    with contextlib.suppress(RecordError):  # The task has been closed already.
        if is_recorded and (hint := how_to_answer(read_task(request.task.place))):
            complain(hint)
