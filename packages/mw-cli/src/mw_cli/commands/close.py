"""`mw-cli close`."""

from mw_herdr_client.program import Options
from mw_records import Standing

from ..closing.closing import Closing, Extent
from ..command_line.closing import close_and_tell
from ..command_line.option_values import refuse_both
from ..command_line.selecting import (
    DRY_RUN_HELP,
    Refusals,
    refuse_if_empty,
    selection_help,
    selection_of,
    warn_that_none_fits,
)
from ..command_line.telling import warn
from ..locating.lookup import Lookup

USAGE = f"""Remove the rows and worktrees of tasks that are not running, and delete their records.

Usage:
  mw-cli close [<task>...] [options]

A branch with work that its target lacks is kept. A task that has one, or that is queued, is closed only
if you name it.

Options:
{selection_help(Standing.WAITING, Standing.FAILED, Standing.DONE)}
  --finished          Those that have ended in any way, even if they wait for an answer.
  --keep              Remove only the rows.
  --discard           Throw unmerged work away too, and print the commit that still has it.
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli close --done --dry-run
  mw-cli close dates csv
"""


def act(options: Options) -> int:
    refuse_both(options, "--keep", "--discard")
    refuse_if_empty(selection := selection_of(options))
    extent, is_dry = _extent_of(options), options["--dry-run"]
    lookup, refusals, named = Lookup(warn, to_change=True), Refusals(), []
    for word in selection.words:
        with refusals.noted():
            named.append(lookup.place(word))
    closing = Closing(named, selection, lookup, extent, is_dry=is_dry)
    if not (closing.places or selection.words):
        warn_that_none_fits(selection, lookup, "close")
    close_and_tell(closing, refusals)
    return refusals.exit_code


def _extent_of(options: Options) -> Extent:
    if options["--keep"]:
        return Extent.ROW
    return Extent.ALL if options["--discard"] else Extent.ALL_BUT_UNMERGED_WORK
