"""`mw-cli push`."""

from mw_herdr_client.program import Options
from mw_records import Standing

from ..command_line.landing import LANDING_HELP, land_selected, landing_options_of
from ..command_line.selecting import selection_help
from ..landing.batch import Verb
from ..landing.pull_requests import refuse_without_gh

USAGE = f"""Push each task's work as a branch of its own, checked, for a target that takes pull requests.

Usage:
  mw-cli push [<task>...] [options]

The commit is made on the target's upstream, so none of your unpushed commits goes along. It never forces:
later work is a further commit, and what others have pushed to the branch is taken in first.

Options:
{selection_help(Standing.DONE)}
  --pr                Have gh open the pull request, if there is none.
{LANDING_HELP}
  --dry-run           Show what would be pushed, with no fetch, hook or check.
  -h --help           Show this text.

Examples:
  mw-cli push dates --pr
  mw-cli push --done

Exits 1 if a task was refused, or 75 if it was only in use. A remote that is silent for 30 s is given up.
"""


def act(options: Options) -> int:
    if (chosen := landing_options_of(options, Verb.PUSH)).opens_pull_request:
        refuse_without_gh()
    return land_selected(options, chosen)
