"""The `mw-facts` command."""

import os
import sys

from mw_herdr_client import program

from . import __version__, cache
from .collect import collect

USAGE = """Say whether this machine has a working herdr.

Usage:
  mw-facts [refresh] [--json]

`refresh` looks, within 5 s, and caches what it finds. Without it, the cached fact is
printed, or `unknown` once that is over 15 minutes old.

Options:
  --json     Print state, version, interactive_agents and collected_at_millis.
  -h --help  Show this text.
  --version  Show the version.

Examples:
  mw-facts refresh
  mw-facts --json
"""


def main(argv: list[str] | None = None) -> int:
    return program.run("mw-facts", __version__, USAGE, _tell, argv)


def _tell(options: program.Options) -> int:
    if options["refresh"]:
        fact = collect()
        try:
            cache.store(fact)
        except OSError as error:
            program.complain(f"mw-facts: the fact was not cached: {error.strerror}")
    else:
        fact = cache.load()
        if fact.state == "unknown" and os.isatty(2):
            program.complain("mw-facts: nothing recent is cached; run: mw-facts refresh")
    if options["--json"]:
        program.print_json(fact._asdict())
    else:
        print(fact.line)
    return 0


if __name__ == "__main__":
    sys.exit(main())
