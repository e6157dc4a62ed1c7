"""`mw-cli watch`."""

import os
import signal
import sys
import time

from mw_herdr_client import current_socket
from mw_herdr_client.program import ExitError, Options, print_json
from mw_herdr_client.siblings import notify
from mw_records import Outcome, task_name
from mw_records.stored_text import DETAIL_BYTES, TITLE_BYTES, storable
from mw_reporter.instance import claim

from ..command_line.telling import warn
from ..pool.ended_turns import WATCH_INSTANCE, EndedTurn, PoolPoller, WorkerError

USAGE = """Notify, in this machine's herdr, for each turn that ends in a stock mac-worker pool.

Usage:
  mw-cli watch [--config=FILE] [--json]

It polls `worker --json task list`, and prints a line for each turn, until it is stopped.
A question that mac-worker has answered by itself does not ping; submit with `--questions ask` to be asked.

Options:
  --config=FILE  Passed on to `worker`.
  --json         Print each line as JSON.
  -h --help      Show this text.

Examples:
  mw-cli watch
"""

POLL_SECONDS = 2.0


def act(options: Options) -> int:
    config = options["--config"] and os.path.expanduser(options["--config"])
    poller, failure = PoolPoller(config), ""
    if not claim(WATCH_INSTANCE, current_socket()):
        warn("another mw-cli watch already notifies this herdr")
        return 0
    if config and not os.path.exists(config):
        raise ExitError(f"{config}: No such file or directory", os.EX_CONFIG)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    while True:
        earlier, failure = failure, ""
        try:
            for turn in poller.poll():
                _notify(turn, as_json=options["--json"])
        except WorkerError as error:
            failure = str(error)
        if bool(failure) != bool(earlier):
            warn(f"{failure}; still trying" if failure else "worker answers again")
        time.sleep(POLL_SECONDS)


def _notify(turn: EndedTurn, *, as_json: bool) -> None:
    title = storable(turn.title, TITLE_BYTES)
    outcome = Outcome(turn.outcome.kind, storable(turn.outcome.detail, DETAIL_BYTES))
    # Running this command is the opt-in. The config is ignored, because its switch has to be off
    # to silence mac-worker's own notifier.
    answer = notify(turn.task_id, title, outcome, f"--config={os.devnull}").answer()
    if as_json:
        described = {"task_id": turn.task_id, "title": title, "turn_number": turn.number}
        print_json(described | {"state": outcome.kind, "detail": outcome.detail, "notification": answer})
    else:
        print(f"{task_name(turn.task_id)} · turn {turn.number}: {outcome}")
