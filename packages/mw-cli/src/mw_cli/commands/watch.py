"""`mw-cli watch`."""

import os
import signal
import sys
import time

from mw_follow_turn.turn import Outcome, task_name
from mw_herdr_client import current_socket
from mw_herdr_client.program import ExitError, Options, complain, print_json
from mw_reporter.instance import claim

from ..pool.ended_turns import Ending, Endings, WorkerError
from ..programs import hooks
from ..tasks.stored_text import DETAIL_BYTES, TITLE_BYTES, storable

USAGE = """Notify, in this machine's herdr, for each turn that ends in a stock mac-worker pool.

Usage:
  mw-cli watch [--config=FILE] [--json]

It polls `worker --json task list`, and prints a line for each turn, until it is stopped.

Options:
  --config=FILE  Passed on to `worker`.
  --json         Print each line as JSON.
  -h --help      Show this text.

Examples:
  mw-cli watch
"""

INSTANCE = "notify"
POLL_SECONDS = 2.0


def act(options: Options) -> int:
    config = options["--config"] and os.path.expanduser(options["--config"])
    endings, failure = Endings(config), ""
    if not claim(INSTANCE, current_socket()):
        complain("mw-cli: another mw-cli watch already notifies this herdr")
        return 0
    if config and not os.path.exists(config):
        raise ExitError(f"{config}: No such file or directory", os.EX_CONFIG)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    while True:
        earlier, failure = failure, ""
        try:
            for ending in endings.poll():
                _notify(ending, as_json=options["--json"])
        except WorkerError as error:
            failure = str(error)
        if bool(failure) != bool(earlier):
            complain(f"mw-cli: {failure}; still trying" if failure else "mw-cli: worker answers again")
        time.sleep(POLL_SECONDS)


def _notify(ending: Ending, *, as_json: bool) -> None:
    title = storable(ending.title, TITLE_BYTES)
    outcome = Outcome(ending.outcome.kind, storable(ending.outcome.detail, DETAIL_BYTES))
    # Running this is the opt-in. The config's switch has to be off, to silence mac-worker's own notifier.
    answer = hooks.notifier(ending.task_id, title, outcome, f"--config={os.devnull}").answer()
    if as_json:
        turn = {"task_id": ending.task_id, "title": title, "turn_number": ending.turn_number}
        print_json(turn | {"state": outcome.kind, "detail": outcome.detail, "notification": answer})
    else:
        print(f"{task_name(ending.task_id)} · turn {ending.turn_number}: {outcome}")
