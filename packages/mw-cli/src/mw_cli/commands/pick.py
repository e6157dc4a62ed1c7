"""`mw-cli pick`."""

import os

from mw_herdr_client.program import ExitError, Options, print_json

from ..command_line.telling import warn
from ..pool.config import load_config
from ..pool.survey import survey

USAGE = """Name the worker with the fewest interactive agents, and of those the first by name.

Usage:
  mw-cli pick [<name>...] [--config=FILE] [--json]

It chooses among the workers that you name, or among all of them, and excludes none.

Options:
  --config=FILE  mac-worker's config, if not ~/.config/mac-worker/config.toml.
  --json         Print JSON.
  -h --help      Show this text.

Examples:
  worker task submit --worker "$(mw-cli pick mini-1 mini-2)" --agent codex --prompt "Fix the tests"
"""


def act(options: Options) -> int:
    statuses = survey(load_config(options["--config"], warn).named(options["<name>"]), refresh=True)
    if not statuses:
        raise ExitError("the config has no [[workers]] to pick from", os.EX_CONFIG)
    best = min(statuses, key=lambda status: (status.fact.interactive_agents or 0, status.worker.name))
    if best.reason:
        warn(f"warning: {best.worker.name} did not say how busy it is: {best.reason}")
    if options["--json"]:
        print_json(best.as_json([]))
    else:
        print(best.worker.name)
    return 0
