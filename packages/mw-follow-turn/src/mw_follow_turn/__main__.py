"""The `mw-follow-turn` command."""

import os
import signal
import sys
from typing import Any

from docopt import DocoptExit, docopt

from . import __version__
from .follow import CHUNK_BYTES
from .pane.pane import Pane, write
from .streams import AGENT_KINDS
from .transcript import Look, Transcript
from .transcript.cleaning import clean_line
from .turn import RecordError, TurnIds, find_turn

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


def main(argv: list[str] | None = None) -> int:
    # herdr's whole interface waits for a pane that it is closing, and we have nothing to save.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    argv = sys.argv[1:] if argv is None else argv
    try:
        options = docopt(USAGE, argv, version=f"mw-follow-turn {__version__}")
        return _render(options["--agent"], options["<file>"]) if options["render"] else _follow(options)
    except DocoptExit:
        return _refuse(f"{_fault_in(argv)} (see --help)", os.EX_USAGE)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        sys.stdout = None  # Or Python would try to flush it again on the way out, and complain.
        return 0
    except RecordError as error:
        return _refuse(str(error), os.EX_SOFTWARE)
    except Exception as error:
        return _refuse(f"{type(error).__name__}: {error}", os.EX_SOFTWARE)


def _follow(options: dict[str, Any]) -> int:
    if options["<project_id>"] == "render":
        raise DocoptExit
    try:
        ids = TurnIds.parse(options["<project_id>"], options["<worktree_id>"], options["<job_id>"])
    except ValueError as error:
        return _refuse(str(error), os.EX_USAGE)
    task = find_turn(ids)
    Pane(task, task.turn(ids.job_id)).show(stay=not options["--exit"])
    return 0


def _render(agent: str, path: str | None) -> int:
    if agent not in AGENT_KINDS:
        return _refuse(f"--agent must be one of {', '.join(AGENT_KINDS)}", os.EX_USAGE)
    try:
        source = open(0 if path is None or path == "-" else path, "rb", buffering=0)  # noqa: SIM115
    except OSError as error:
        return _refuse(f"{path}: {error.strerror}", os.EX_NOINPUT)
    transcript = Transcript(agent, Look.of(1))
    with source:
        while data := source.read(CHUNK_BYTES):
            write(transcript.stdout(data))
    write(transcript.close())
    return 0


def _fault_in(argv: list[str]) -> str:
    """docopt says only that the arguments do not fit."""
    rendering = argv[:1] == ["render"]
    for word in argv:
        if word.startswith("--") and word.partition("=")[0] != ("--agent" if rendering else "--exit"):
            return f"unexpected option {word}"
    words = [word for word in argv if not word.startswith("--")]
    if rendering:
        named = len(words) > 2 and len(words) < len(argv)
        return f"unexpected argument {words[-1]}" if named else "missing --agent=KIND"
    names = ("<project_id>", "<worktree_id>", "<job_id>")
    return f"missing {names[len(words)]}" if len(words) < 3 else f"unexpected argument {argv[-1]}"


def _refuse(message: str, code: int) -> int:
    print(f"mw-follow-turn: {clean_line(message)}", file=sys.stderr)
    return code


if __name__ == "__main__":
    sys.exit(main())
