"""The arguments of `mw-follow-turn`, and what each form of them does."""

import os
import signal

from mw_agents import AGENT_KINDS
from mw_herdr_client.program import ExitError, Options, UsageError
from mw_records import RecordError, Task, Turn, TurnIds, find_turn
from mw_records.logs import CHUNK_BYTES

from .pane.screen import DISPLAY, write
from .transcript import Look, Transcript

USAGE = f"""Show a headless agent's turn as a readable, live transcript.

Usage:
  mw-follow-turn render --agent=KIND [<file>]
  mw-follow-turn <project_id> <worktree_id> <job_id> [--exit]

Options:
  --exit        Leave when the turn has ended, instead of waiting for a signal.
  --agent=KIND  What wrote the stream: {", ".join(AGENT_KINDS)}.
  -h --help     Show this text.
  --version     Show the version.

Examples:
  codex exec --json "Fix the tests" | mw-follow-turn render --agent=codex
  mw-follow-turn render --agent=claude stdout.log
  mw-follow-turn "$project_id" "$worktree_id" "$job_id" --exit

Exits 64 for bad arguments, 66 for a file that cannot be read, and 70 for a job that is not a turn.
"""


def act(options: Options) -> int:
    if options["render"]:
        _render(options["--agent"], options["<file>"])
    elif options["<project_id>"] == "render":
        raise UsageError("missing --agent=KIND")
    else:
        _follow(options)
    return 0


def _follow(options: Options) -> None:
    # herdr's whole interface waits for a pane that it is closing, and we have nothing to save.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    try:
        ids = TurnIds.parse(options["<project_id>"], options["<worktree_id>"], options["<job_id>"])
    except ValueError as error:
        raise ExitError(str(error), os.EX_USAGE) from None
    try:
        task = find_turn(ids)
        _show(task, task.turn(ids.job_id), stay=not options["--exit"])
    except RecordError as error:
        raise ExitError(str(error), os.EX_SOFTWARE) from None


def _show(task: Task, turn: Turn, *, stay: bool) -> None:
    # The reporter sets this variable. Only then is the terminal ours alone, to read keys from and to erase.
    if "MW_HERDR_PANE" in os.environ and os.isatty(DISPLAY):
        from .pane.pane import Pane

        Pane(task, turn).show(stay=stay)
    else:
        from .pane.plain import follow_plainly

        follow_plainly(task, turn, stay=stay)


def _render(agent: str, path: str | None) -> None:
    if agent not in AGENT_KINDS:
        raise ExitError(f"--agent must be one of {', '.join(AGENT_KINDS)}", os.EX_USAGE)
    try:
        source = open(0 if path is None or path == "-" else path, "rb", buffering=0)  # noqa: SIM115
    except OSError as error:
        raise ExitError(f"{path}: {error.strerror}", os.EX_NOINPUT) from None
    transcript = Transcript(agent, Look.of(DISPLAY))
    with source:
        while data := source.read(CHUNK_BYTES):
            write(transcript.stdout(data))
    write(transcript.close())
