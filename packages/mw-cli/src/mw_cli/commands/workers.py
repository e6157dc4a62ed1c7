"""`mw-cli workers`."""

from mw_herdr_client.program import Options, print_json

from ..command_line.telling import warn
from ..pool.config import load_config
from ..pool.survey import survey

USAGE = """Ask the workers of a mac-worker pool about their herdr, over ssh.

Usage:
  mw-cli workers [--refresh] [--config=FILE] [--json]

Options:
  --refresh      Collect new facts. Cached ones are unknown after 15 minutes.
  --config=FILE  mac-worker's config, if not ~/.config/mac-worker/config.toml.
  --json         Print JSON.
  -h --help      Show this text.

Examples:
  mw-cli workers --refresh
"""


def act(options: Options) -> int:
    statuses = survey(load_config(options["--config"], warn).workers, refresh=options["--refresh"])
    if options["--json"]:
        print_json({"workers": [status.as_json([]) for status in statuses]})
    elif not statuses:
        warn("the config has no [[workers]]")
    else:
        for status in statuses:
            status.print([])
    return 0
