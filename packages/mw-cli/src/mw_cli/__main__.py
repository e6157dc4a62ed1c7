"""The `mw-cli` command. Each subcommand is a module with a `USAGE` and an `act`, imported on demand."""

import importlib
import sys

from mw_herdr_client import program

from . import __version__
from .command_line import arguments
from .commands import NAMES

USAGE = """Usage:
  mw-cli <command> [<argument>...]

Every day:
  init        Find a project's setup and check, try them, and save them.
  start       Start an agent on a task, and return at once.
  list        List tasks, with those that need you first.
  wait        Wait until tasks have ended.
  reply       Answer a task, in its agent's same session.
  review      Read each task's work, and land what you accept.
  diff        Show the work in a task's worktree.
  merge       Put that work on your branch, checked, as one commit.
  push        Or push it as a branch of its own, for a pull request.
  open        Go to a task's pane, or to the next that needs you.
  close       Remove a task's row, worktree and records.

One task:  result, status, logs, path, check, undo, retry, cancel, attach, run
Machine:   demo, doctor, setup, skill, completion
A pool:    workers, pick, watch

Each has its own --help. --version shows the version.

Examples:
  mw-cli init && mw-cli start claude --jobs=TODO.md
"""


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv[:1] == ["help"]:
        argv = [*argv[1:2], "--help"]
    if not argv or argv[0] not in NAMES:
        return program.run("mw-cli", __version__, USAGE, _refuse, argv[:1])
    with program.importing():
        command = importlib.import_module(f"mw_cli.commands.{argv[0]}")
    return program.run("mw-cli", __version__, command.USAGE, command.act, argv, arguments.parse)


def _refuse(options: program.Options) -> int:
    word = options["<command>"]
    raise program.UsageError(
        "; ".join(filter(None, [f"unknown command {word}", program.did_you_mean(word, NAMES)]))
    )


def script() -> None:
    program.leave_at_once(main())


if __name__ == "__main__":
    script()
