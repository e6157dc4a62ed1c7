"""The `mw-cli` command. Each subcommand is a module with a `USAGE` and an `act`, imported on demand."""

import importlib
import sys

from mw_herdr_client import program

from . import __version__

USAGE = """Put headless coding agents in herdr's sidebar.

Usage:
  mw-cli <command> [<argument>...]

On this machine:
  run      Run an agent or any command, with a row, a transcript and a notification.
  list     List tasks.
  status   Show how a task stands.
  logs     Print a turn's transcript.
  close    Remove a task's row and delete its records.
  demo     See it all work, with scripted agents.
  doctor   Find out why you see nothing, here or on a worker.
  setup    Install on the workers, or with --local fit this machine's herdr.

For a mac-worker pool:
  workers  Show each worker's herdr.
  pick     Name the worker with the fewest interactive agents.
  watch    Notify for each turn that ends in the pool.

Options:
  -h --help  Show this text, or a command's after its name.
  --version  Show the version.

Examples:
  mw-cli run -- claude -p --output-format stream-json --verbose "Fix the tests"
  mw-cli logs e632 -f
  mw-cli setup --local
"""

_MODULES = {
    "run": "commands.run",
    "list": "commands.tasks",
    "status": "commands.tasks",
    "logs": "commands.tasks",
    "close": "commands.tasks",
    "demo": "commands.demo",
    "doctor": "commands.doctor",
    "setup": "commands.setup",
    "workers": "commands.workers",
    "pick": "commands.pick",
    "watch": "commands.watch",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv[:1] == ["help"]:
        argv = [*argv[1:2], "--help"]
    if argv and argv[0] in _MODULES:
        command = importlib.import_module(f"mw_cli.{_MODULES[argv[0]]}")
        return program.run("mw-cli", __version__, command.USAGE, command.act, argv)
    return program.run("mw-cli", __version__, USAGE, _refuse, argv[:1])


def _refuse(options: program.Options) -> int:
    raise program.UsageError(f"unknown command {options['<command>']}")


if __name__ == "__main__":
    sys.exit(main())
