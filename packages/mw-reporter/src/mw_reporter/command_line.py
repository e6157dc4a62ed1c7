"""Parse the command line, run the command within its budget, and print its answer."""

import os
import sys

from mw_herdr_client import Deadline, HerdrError, default_socket, program
from mw_records import TASK_DIGITS, RecordError, TurnIds, checked_id

from . import commands
from .launch import RowOptions

USAGE = """Make herdr's sidebar match the records of headless turns.

Usage:
  mw-reporter start <project_id> <worktree_id> <job_id> [options]
  mw-reporter terminal <project_id> <worktree_id> <job_id> [options]
  mw-reporter open <project_id> <worktree_id> <job_id> [options]
  mw-reporter close <task_id>... [options]
  mw-reporter (gc | sync) [options]
  mw-reporter watch [--notify] [options]

Commands:
  start     A turn is running: give it a tab and a row. Within 10 s.
  terminal  A turn has ended: show its outcome. Within 5 s, as are the next four.
  open      Show the turn as those two do, and give its pane the focus.
  close     Remove these tasks' rows.
  gc        Remove the tabs of tasks that are closed or gone.
  sync      Do that, and repair all other rows, as after a restart of herdr.
  watch     Keep doing all of this, for a helper that calls nothing.

Options:
  --socket=PATH  herdr's socket, if not that of the default session.
  --titled       Give a pool's rows their titles and status in herdr's default sidebar.
  --notify       With watch, also call mw-notify for each of a pool's turns that ends.
  -h --help      Show this text.
  --version      Show the version.

Examples:
  mw-reporter start "$project_id" "$worktree_id" "$job_id"
  mw-reporter sync --socket="$HERDR_SOCKET_PATH"
  mw-reporter watch --titled --notify

Prints one JSON object, and exits 0 whatever herdr does. MW_HERDR_REPORT=0 switches it off.
"""

START_SECONDS = 10.0
OTHER_SECONDS = 5.0
# A budget is for the whole process, so this much is left for Python to start and stop.
INTERPRETER_SECONDS = 0.5


def act(options: program.Options) -> int:
    try:
        if options["<job_id>"] is not None:
            options["ids"] = TurnIds.parse(
                options["<project_id>"], options["<worktree_id>"], options["<job_id>"]
            )
        for task_id in options["<task_id>"]:
            checked_id("<task_id>", task_id, TASK_DIGITS)
    except ValueError as error:
        raise program.UsageError(str(error)) from None
    try:
        answer = commands.DISABLED if os.environ.get("MW_HERDR_REPORT") == "0" else _answer(options)
    # Reporting must never fail a turn, so even a bug of ours exits 0.
    except Exception as error:
        program.complain(f"herdr reporter: unavailable ({_kind(error)})")
        answer = {"state": "unavailable"}
    program.print_json(answer)
    return 0


def _answer(options: program.Options) -> commands.Answer:
    socket_path = options["--socket"] or default_socket()
    row_options = RowOptions.of_this_process(titled=options["--titled"])
    deadline = Deadline((START_SECONDS if options["start"] else OTHER_SECONDS) - INTERPRETER_SECONDS)
    if options["watch"]:
        return _watch(socket_path, row_options, notify=options["--notify"])
    if options["close"]:
        return commands.close(options["<task_id>"], socket_path, deadline)
    if options["gc"]:
        return commands.collect_garbage(socket_path, deadline)
    if options["sync"]:
        return commands.sync(socket_path, deadline, row_options)
    return commands.report_turn(options["ids"], socket_path, deadline, row_options, focus=options["open"])


def _watch(socket_path: str, options: RowOptions, *, notify: bool) -> commands.Answer:
    import signal

    from .instance import NOTIFYING_WATCHER, ROW_WATCHER, claim
    from .watch import Watcher

    # The second claim is how `mw-cli doctor` can tell that this watcher notifies.
    if claim(ROW_WATCHER, socket_path) and (not notify or claim(NOTIFYING_WATCHER, socket_path)):
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        Watcher(socket_path, options, notify=notify).run()
    program.complain("herdr reporter: a watcher is already running for this socket")
    return commands.DISABLED


def _kind(error: Exception) -> str:
    if isinstance(error, HerdrError):
        return error.kind
    return "record" if isinstance(error, RecordError) else type(error).__name__
