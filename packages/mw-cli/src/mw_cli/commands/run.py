"""`mw-cli run`."""

import contextlib
import os
import select
import stat

from mw_agents import AGENT_KINDS, COMMAND, agent_named
from mw_herdr_client.program import Options, UsageError, complain
from mw_records.store import NewTask

from ..environment import callers_environment
from ..supervisor.command import Command
from ..tasks.lookup import Lookup
from ..tasks.messages import read_stdin
from ..tasks.refusals import refuse_unless_ours
from ..turns.options import OPTIONS_HELP, TurnOptions
from ..turns.request import FollowUp, TurnRequest
from ..turns.resuming import with_launch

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
    argv: list[str] = options["<command>"]
    turn_options, environment = TurnOptions.parse(options), callers_environment()
    named = agent_named(argv[0])
    request = TurnRequest(
        Command(argv, environment),
        options["--agent"] or (named.kind if named else COMMAND),
        timeout=turn_options.timeout,
        agent_is_guess=options["--agent"] is None,
        destination=_destination(options["--task"], turn_options, argv, environment),
    )
    if not options["--detach"]:
        from ..turns.foreground import run_in_foreground  # A detached turn need not load the transcript.

        return run_in_foreground(request, raw=options["--raw"])
    from ..turns.detached import run_detached, tell_started

    place = run_detached(request._replace(command=request.command._replace(stdin=_waiting_input())))
    tell_started(place, in_json=options["--json"])
    return 0


def _refuse_what_does_not_combine(options: Options) -> None:
    if options["--agent"] not in (None, *AGENT_KINDS):
        raise UsageError(f"--agent must be one of {', '.join(AGENT_KINDS)}")
    if options["--json"] and not options["--detach"]:
        raise UsageError("--json needs --detach")
    if options["--raw"] and options["--detach"]:
        raise UsageError("--raw does not go with --detach; use mw-cli logs --raw")
    for option in ("--name", "--group", "--beside"):
        if options[option] and options["--task"] is not None:
            raise UsageError(f"{option} is for a new task, and does not go with --task")


def _destination(
    task_word: str | None, options: TurnOptions, argv: list[str], environment: dict[str, str]
) -> NewTask | FollowUp:
    private = with_launch(options.private, argv, environment, may_hold_prompt=True)
    if task_word is None:
        return options.new_task(private, f"{os.path.basename(argv[0])} in {options.folder_name}")
    task = Lookup().task(task_word)
    refuse_unless_ours(task)
    return FollowUp(task, options.title, private)


def _waiting_input() -> bytes:
    """A detached command cannot share our stdin, so it gets a copy. An idle pipe might never end."""
    with contextlib.suppress(OSError):  # Our stdin is closed.
        if not os.isatty(0) and select.select([0], [], [], 0)[0]:
            return read_stdin()
        if stat.S_ISFIFO(os.fstat(0).st_mode):
            complain("mw-cli: the pipe on stdin was still empty, so the command gets no input; use a file")
    return b""
