"""`mw-cli run`."""

import contextlib
import os
import select
import stat

from mw_agents import AGENT_KINDS, COMMAND, agent_named
from mw_herdr_client.program import ExitError, Options, UsageError, complain
from mw_records import Private, Task, TurnStart
from mw_records.store import FollowUp
from mw_records.stored_text import TITLE_BYTES, storable

from ..environment import callers_environment, working_folder
from ..settings import ProjectSettings, load_settings
from ..supervisor.command import Command, refuse_if_not_installed
from ..tasks.lookup import Lookup
from ..tasks.messages import read_stdin
from ..tasks.refusals import refuse_unless_ours
from ..turns.new_task import OPTIONS_HELP, TaskOutline
from ..turns.request import TurnRequest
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
  --no-stdin          With --detach, give the command no input, and leave ours alone.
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
    environment, named = callers_environment(), agent_named(argv[0])
    agent = options["--agent"] or (named.kind if named else COMMAND)
    defaults = load_settings().of_project(working_folder()) if options["--worktree"] else ProjectSettings()
    outline = TaskOutline.parse(options, defaults)
    private = with_launch(
        outline.private,
        argv,
        environment,
        may_hold_prompt=True,
        keep_credentials=bool(named) and _keeps_credentials(),
    )
    default_title = f"{os.path.basename(argv[0])} in {outline.details.folder_name}"
    word = options["--task"]
    task, changes = (
        outline.finished(private, agent, default_title)
        if word is None
        else _follow_up(word, outline, private)
    )
    start = TurnStart(agent_is_guess=options["--agent"] is None)
    request = TurnRequest(
        task, changes, Command(argv, environment), agent, start, timeout=private.rules.timeout
    )
    if not options["--detach"]:
        from ..turns.foreground import run_in_foreground  # A detached turn need not load the transcript.

        return run_in_foreground(request, raw=options["--raw"])
    from ..turns.detached import run_detached, tell_started

    stdin = b"" if options["--no-stdin"] else _waiting_input()
    refuse_if_not_installed(request.command)
    run_detached(request._replace(command=request.command._replace(stdin=stdin)))
    outline.warn()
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


def _keeps_credentials() -> bool:
    with contextlib.suppress(ExitError):  # A faulty file must not stop a command that can do without it.
        return load_settings(warn=lambda _: None).keep_credentials
    return False


def _follow_up(word: str, outline: TaskOutline, offered: Private) -> tuple[Task, FollowUp]:
    task, title = Lookup().task(word), storable(outline.title, TITLE_BYTES)
    refuse_unless_ours(task)
    return task, FollowUp(title, lambda private: private.with_offer(offered))


def _waiting_input() -> bytes:
    """A detached command cannot share our stdin, so it gets a copy. An idle pipe might never end."""
    with contextlib.suppress(OSError):  # Our stdin is closed.
        if not os.isatty(0) and select.select([0], [], [], 0)[0]:
            return read_stdin()
        if stat.S_ISFIFO(os.fstat(0).st_mode):
            complain("mw-cli: the pipe on stdin was still empty, so the command gets no input; use a file")
    return b""
