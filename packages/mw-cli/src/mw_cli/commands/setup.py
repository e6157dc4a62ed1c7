"""`mw-cli setup`."""

import os

from mw_herdr_client.program import ExitError, Options
from mw_notify.config import default_config

from ..local.configure import configure_herdr
from ..pool.config import load_config
from ..pool.install import install, remove
from ..pool.source import choose_source

USAGE = """Install our programs on the pool's workers, or fit this machine's herdr for them.

Usage:
  mw-cli setup --local [--yes] [--remove]
  mw-cli setup [<name>...] [--from=WHEEL_OR_URL] [--watch] [--remove] [--config=FILE] [--json]

Options:
  --local              Add our sidebar rows, toasts and plugin to this machine's herdr.
  --yes                Do not ask first.
  --from=WHEEL_OR_URL  What to install, if not the same as is running here.
  --watch              Also run `mw-reporter watch` there, as a launchd agent or systemd user unit.
  --remove             Undo it.
  --config=FILE        mac-worker's config, if not ~/.config/mac-worker/config.toml.
  --json               Print JSON.
  -h --help            Show this text.

Examples:
  mw-cli setup --local
  mw-cli setup --watch
  mw-cli setup mini-2 --from=dist/mw_herdr-0.1.0-py3-none-any.whl

Exits 1 if a worker failed. A worker without herdr is a warning only.
"""


def act(options: Options) -> int:
    if options["--local"]:
        return configure_herdr(remove=options["--remove"], confirmed=options["--yes"])
    if options["--config"] is None and not os.path.exists(default_config()):
        hint = "for this machine's herdr, add --local"
        raise ExitError(f"there is no pool's config at {default_config()}; {hint}", os.EX_CONFIG)
    workers = load_config(options["--config"]).named(options["<name>"])
    if options["--remove"]:
        return remove(workers, as_json=options["--json"])
    return install(
        workers, choose_source(options["--from"]), watch=options["--watch"], as_json=options["--json"]
    )
