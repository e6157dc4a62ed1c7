"""`mw-cli setup`."""

import os
from typing import NamedTuple

from mw_herdr_client.program import ExitError, Options, UsageError
from mw_notify.config import default_config

from ..command_line.telling import warn
from ..pool.config import load_config
from ..pool.install import Watcher, install, remove
from ..pool.pings import Laptop
from ..pool.setup_report import report_installs, report_removals
from ..pool.source import choose_source
from ..setup import configure

USAGE = """Install our programs on the pool's workers, or fit this machine's herdr for them.

Usage:
  mw-cli setup --local [--yes] [--remove]
  mw-cli setup [<name>...] [--from=WHEEL_OR_URL] [--watch] [--notify] [--remove] [--config=FILE] [--json]

Options:
  --local              Give this machine's herdr our toasts, sidebar order and plugin, and offer the
                       skill to its agents.
  --yes                Do not ask first.
  --from=WHEEL_OR_URL  What to install, if not the same as is running here.
  --watch              Also run `mw-reporter watch` there, as a launchd agent or systemd user unit.
  --notify             Have that watcher ping too. herdr 0.9 carries its pings to this machine.
  --remove             Undo it.
  --config=FILE        mac-worker's config, if not ~/.config/mac-worker/config.toml.
  --json               Print JSON.
  -h --help            Show this text.

Examples:
  mw-cli setup --local
  mw-cli setup --watch --notify
  mw-cli setup mini-2 --from=dist/mw_herdr-0.1.0-py3-none-any.whl

Exits 1 if a worker failed. A worker without herdr is only a warning.
"""


class PoolRequest(NamedTuple):
    names: list[str]
    source: str | None
    watcher: Watcher | None
    remove: bool
    config_path: str | None
    as_json: bool


def act(options: Options) -> int:
    if options["--local"]:
        change = configure.undo if options["--remove"] else configure.set_up
        return change(confirmed=options["--yes"])
    return _set_up_the_pool(_parse(options))


def _parse(options: Options) -> PoolRequest:
    if options["--notify"] and not options["--watch"]:
        raise UsageError("--notify needs --watch, because it is the watcher that pings")
    watcher = Watcher.NOTIFYING if options["--notify"] else Watcher.SILENT
    return PoolRequest(
        names=options["<name>"],
        source=options["--from"],
        watcher=watcher if options["--watch"] else None,
        remove=options["--remove"],
        config_path=options["--config"],
        as_json=options["--json"],
    )


def _set_up_the_pool(request: PoolRequest) -> int:
    if request.config_path is None and not os.path.exists(default_config()):
        hint = "for this machine's herdr, add --local"
        raise ExitError(f"there is no pool's config at {default_config()}; {hint}", os.EX_CONFIG)
    config = load_config(request.config_path, warn)
    workers = config.named(request.names)
    if request.remove:
        replies = remove(workers)
        report_removals(replies, as_json=request.as_json)
    else:
        replies = install(workers, choose_source(request.source), request.watcher)
        report_installs(replies, Laptop.now(config), as_json=request.as_json)
    return int(any(reply.failure for reply in replies))
