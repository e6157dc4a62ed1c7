"""`mw-cli workers` and `pick`."""

import os

from mw_herdr_client.program import ExitError, Options, complain, print_json

from ..pool.config import load_config
from ..pool.survey import survey

USAGE = """Ask the workers of a mac-worker pool about their herdr, over ssh.

Usage:
  mw-cli workers [--refresh] [--config=FILE] [--json]
  mw-cli pick [<name>...] [--config=FILE] [--json]

`pick` prints the worker with the fewest interactive agents, then the first by name.

Options:
  --refresh      Collect new facts. Cached ones are unknown after 15 minutes.
  --config=FILE  mac-worker's config, if not ~/.config/mac-worker/config.toml.
  --json         Print JSON.
  -h --help      Show this text.

Examples:
  mw-cli workers --refresh
  worker task submit --worker "$(mw-cli pick mini-1 mini-2)" --agent codex --prompt "Fix the tests"
"""


def act(options: Options) -> int:
    workers = load_config(options["--config"]).named(options["<name>"])
    standings = survey(workers, refresh=options["--refresh"] or options["pick"])
    if options["pick"]:
        if not standings:
            raise ExitError("the config has no [[workers]] to pick from", os.EX_CONFIG)
        best = min(
            standings, key=lambda standing: (standing.fact.interactive_agents or 0, standing.worker.name)
        )
        if best.reason:
            complain(f"mw-cli: warning: {best.worker.name} did not say how busy it is: {best.reason}")
        if options["--json"]:
            print_json(best.as_json([]))
        else:
            print(best.worker.name)
    elif options["--json"]:
        print_json({"workers": [standing.as_json([]) for standing in standings]})
    elif not standings:
        complain("mw-cli: the config has no [[workers]]")
    else:
        for standing in standings:
            standing.print([])
    return 0
