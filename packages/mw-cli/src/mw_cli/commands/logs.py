"""`mw-cli logs`."""

import os
import sys
import time
from collections.abc import Iterator

from mw_follow_turn.follow import Follower, whole_task
from mw_follow_turn.transcript import Look, clean
from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError, Options
from mw_records import RecordError, Task, Turn, job_folder, read_prompt, read_task
from mw_records.logs import COMMAND_LOGS, Log, LogReader, UnreadableLogError

from ..command_line.telling import warn
from ..locating.lookup import Lookup, chosen_turn, read_or_refuse

USAGE = """Print a turn's transcript. It is not scrubbed.

Usage:
  mw-cli logs <task> [-f] [--turn=N | --all] [--full | --raw]

Options:
  -f --follow  Keep printing until the turn ends.
  --turn=N     An earlier turn, counted from 1.
  --all        Every turn, with your prompt and your replies.
  --full       Shorten nothing.
  --raw        Print the command's own bytes, on stdout and stderr as it did.
  -h --help    Show this text.

Examples:
  mw-cli logs csv -f
  mw-cli logs e632 --all --full | less
"""

RAW_POLL_SECONDS = 0.1


def act(options: Options) -> int:
    task = Lookup().task(options["<task>"])
    for _ in polls(RAW_POLL_SECONDS) if options["--follow"] and not options["--turn"] else ():
        if not (task := read_or_refuse(task.place)).queued_turn:
            break
    if options["--all"] and not options["--raw"] and _print_prompt(task) and not task.turns:
        return 0
    turn, follow = chosen_turn(task, options["--turn"]), options["--follow"]
    try:
        if options["--raw"]:
            for each in task.turns if options["--all"] else [turn]:
                _copy_logs(task, each, follow=follow)
        else:
            for piece in _transcript(
                task, None if options["--all"] else turn, full=options["--full"], follow=follow
            ):
                print(piece, end="")
    except (RecordError, UnreadableLogError) as error:
        raise ExitError(str(error), os.EX_DATAERR) from None
    return 0


def _print_prompt(task: Task) -> bool:
    """A pane does not get it, since whoever can attach to that herdr could read it there."""
    prompt = "" if "MW_HERDR_PANE" in os.environ else clean(read_prompt(task.place)).strip()
    if prompt:
        print(Look.of(1).hang("> ", "  ", prompt))
    return bool(prompt)


def _transcript(task: Task, turn: Turn | None, *, full: bool, follow: bool) -> Iterator[str]:
    if turn is None:
        return whole_task(task, Look.of(1), full=full, follow=follow)
    follower = Follower(task, turn, Look.of(1), full=full)
    return follower.follow() if follow else follower.so_far()


def _copy_logs(task: Task, turn: Turn, *, follow: bool) -> None:
    logs = LogReader(job_folder(task.place.root, task.ids(turn)))
    if turn.outcome and logs.are_missing():
        raise UnreadableLogError(f"the logs of turn {turn.number} are missing")
    while True:
        for log, data in logs.new_output():
            if log not in COMMAND_LOGS:
                continue
            output = (sys.stdout if log is Log.STDOUT else sys.stderr).buffer
            output.write(data)
            output.flush()
        if turn.outcome or not follow:
            break
        time.sleep(RAW_POLL_SECONDS)
        turn = read_task(task.place).turn(turn.job_id)
    if turn.log_truncated:
        warn(f"the log of turn {turn.number} was cut, so the end of its output is missing")
