"""`mw-cli merge`."""

from mw_herdr_client.program import Options
from mw_records import Standing

from ..command_line.landing import LANDING_HELP, land_selected, landing_options_of
from ..command_line.selecting import selection_help
from ..landing.batch import Verb

USAGE = f"""Put the work of tasks on the branch that each was started from: one commit each, after one check.

Usage:
  mw-cli merge [<task>...] [options]

If the check fails, the task at fault is found and left out, and the rest land. Your own uncommitted files
are never touched, and nothing is pushed.

Options:
{selection_help(Standing.DONE)}
{LANDING_HELP}
  --dry-run           Show what would land and what would conflict, with no hook or check.
  -h --help           Show this text.

Examples:
  mw-cli merge dates
  mw-cli merge --done --fix

Exits 1 if a task was refused, or 75 if it was only in use. The others are merged even so.
"""


def act(options: Options) -> int:
    return land_selected(options, landing_options_of(options, Verb.MERGE))
