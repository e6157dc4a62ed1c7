"""`mw-cli doctor`."""

import os
from concurrent.futures import ThreadPoolExecutor

from mw_facts.fact import Fact
from mw_herdr_client import current_socket, scrub
from mw_herdr_client.program import Options, complain, print_json
from mw_notify.config import default_config

from ..diagnosis.findings import print_section
from ..diagnosis.this_machine import check_this_machine
from ..pool.config import Config, inspect_config
from ..pool.survey import survey

USAGE = """Find out why you see nothing, on this machine and on each worker of the pool.

Usage:
  mw-cli doctor [--config=FILE] [--json]

Options:
  --config=FILE  mac-worker's config, if not ~/.config/mac-worker/config.toml.
  --json         Print JSON.
  -h --help      Show this text.

Examples:
  mw-cli doctor

Warnings never fail it. It exits 78 for a faulty config, once it has checked all that it can.
"""


def act(options: Options) -> int:
    has_pool = options["--config"] is not None or os.path.exists(default_config())
    config = inspect_config(options["--config"]) if has_pool else Config()
    with ThreadPoolExecutor() as threads:
        local = threads.submit(check_this_machine, notifications=config.notifications if has_pool else None)
        standings = survey(config.workers, refresh=True)
    version, findings = local.result()
    if options["--json"]:
        here = {
            # Its last parts tell the session, without giving a whole path away.
            "socket": "/".join(current_socket().split("/")[-2:]),
            "available": version is not None,
            "version": Fact.parse({"state": "available", "version": version}).version,
            "warnings": [finding.as_json() for finding in findings],
        }
        problems = {"errors": list(map(scrub, config.errors)), "warnings": list(map(scrub, config.warnings))}
        workers = [standing.as_json(standing.diagnosis) for standing in standings]
        print_json({"local": here, "config": problems if has_pool else None, "workers": workers})
    else:
        lines = [f"herdr {version} answers at {current_socket()}"] if version else []
        print_section("this machine", lines if findings else [*lines, "no problem found"], findings)
        for standing in standings:
            standing.print(standing.diagnosis)
    for problem in [*(f"warning: {warning}" for warning in config.warnings), *config.errors]:
        complain(f"mw-cli: {problem}")
    return os.EX_CONFIG if config.errors else 0
