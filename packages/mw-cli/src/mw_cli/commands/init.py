"""`mw-cli init`."""

from mw_herdr_client.program import Options

from ..environment import working_folder
from ..initialising.dialogue import initialise

USAGE = """Find this project's setup and check, try them, and save them in your settings.

Usage:
  mw-cli init [--yes]

It also proposes worktrees, a cap, and the flags that let each installed agent work unasked in its own
sandbox. What your settings already have is kept. Nothing from the repository runs before you say yes.

Options:
  --yes      Do not ask. Save the proposal if its trial passes.
  -h --help  Show this text.

Examples:
  mw-cli init

Exits 1 if it found no check, the trial failed, or you said no. Nothing is saved then.
"""


def act(options: Options) -> int:
    return 0 if initialise(working_folder(), confirmed=options["--yes"]) else 1
