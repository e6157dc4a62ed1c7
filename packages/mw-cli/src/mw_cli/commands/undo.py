"""`mw-cli undo`."""

import os

from mw_herdr_client.program import ExitError, Options

from ..command_line.account import ANY_ACCOUNT_HELP
from ..command_line.landing import INTERRUPTED, Steps, landing_options_of, target_in_words
from ..command_line.removal_notes import removal_notes
from ..command_line.telling import say
from ..landing.batch import Batch, Verb
from ..landing.undoing import undo
from ..locating.lookup import Lookup
from ..locating.naming import handle_of
from ..locating.refusals import refuse_unless_ours

USAGE = f"""Revert a merged task with a new commit, checked, and give the task its work back.

Usage:
  mw-cli undo <task> [options]

The task is then held. Reply to it, land it again with `mw-cli merge --force`, or close it.

Options:
  --message=TEXT      The commit's message, if not the one that git revert would give.
  --no-check          Do not run the project's check.
{ANY_ACCOUNT_HELP}
  -h --help           Show this text.

Examples:
  mw-cli undo dates
"""


def act(options: Options) -> int:
    batch = Batch(landing_options_of(options, Verb.UNDO), Steps(is_shown=os.isatty(2)))
    refuse_unless_ours(task := Lookup(to_change=True).task(options["<task>"]))
    try:
        result = undo(task, batch)
    except KeyboardInterrupt:
        raise ExitError(INTERRUPTED, 130) from None
    if isinstance(result, ExitError):
        raise ExitError(f"{handle_of(task)} was not undone: {result}", result.code)
    work = result.work
    reverted = f"reverted on {target_in_words(result)} as {work.commit[:12]}, {work.size}"
    words = reverted if work.commit else "it has been undone already"
    say(
        "; ".join(
            [
                f"{handle_of(task)}: {words}",
                "it has its work back, and is held",
                *removal_notes(result.removed),
            ]
        )
    )
    return 0
