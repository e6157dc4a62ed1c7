"""The `mw-cli` command. Each subcommand is a module with a `USAGE` and an `act`, imported on demand."""

import importlib
import sys

from mw_herdr_client import program

from . import __version__
from .commands import NAMES, arguments

USAGE = """Run headless coding agents, watch them in herdr's sidebar, and answer them.

Usage:
  mw-cli <command> [<argument>...]

Tasks:
  start       Start an agent on a task, and return at once.
  run         Run an agent's own command line, or any command, as a task.
  wait        Wait until tasks have ended their turns.
  result      Print an agent's last message.
  reply       Answer a task, in its agent's same session.
  cancel      End a task's running turn.
  attach      Take a task over, on its agent's own screen.
  list        List tasks.
  status      Show how a task stands.
  logs        Print a transcript.
  close       Remove a task's row and delete its records.

This machine:
  demo        See it all work, with scripted agents.
  doctor      Find out why you see nothing, here or on a worker.
  setup       Fit this machine's herdr with --local, or install on the workers.
  skill       Print the page that teaches an agent to delegate.
  completion  Print the completion script for bash, zsh or fish.

A mac-worker pool:
  workers     Show each worker's herdr.
  pick        Name the worker with the fewest interactive agents.
  watch       Notify for each turn that ends in the pool.

Options:
  -h --help  Show this text, or a command's after its name.
  --version  Show the version.

Examples:
  mw-cli start claude "Fix the date parser" --name=dates -- --permission-mode acceptEdits
  mw-cli wait dates
  mw-cli reply dates "Now add a test" --wait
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
