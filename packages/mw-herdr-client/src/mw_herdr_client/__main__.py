"""The `mw-herdr-client` command."""

import os
import sys

import orjson

from . import Client, HerdrError, __version__, current_socket, program

USAGE = """Call herdr over its socket, and print the result as JSON.

Usage:
  mw-herdr-client ping [--socket=PATH]
  mw-herdr-client call <method> [<params-json>] [--socket=PATH]

Options:
  --socket=PATH  herdr's socket, if not that of the current session.
  -h --help      Show this text.
  --version      Show the version.

Examples:
  mw-herdr-client ping
  mw-herdr-client call tab.list '{"workspace_id": "w1"}'

Exits 1 when herdr answers with an error, and 69 when it cannot be reached.
"""


def main(argv: list[str] | None = None) -> int:
    return program.run("mw-herdr-client", __version__, USAGE, _call, argv)


def _call(options: program.Options) -> int:
    try:
        params = orjson.loads(options["<params-json>"] or "{}")
    except orjson.JSONDecodeError as error:
        raise program.UsageError(f"<params-json> is not JSON: {error}") from None
    if not isinstance(params, dict):
        raise program.UsageError("<params-json> must be a JSON object")
    path = options["--socket"] or current_socket()
    try:
        program.print_json(Client(path).call(options["<method>"] or "ping", params))
    except HerdrError as error:
        if error.answered:
            raise program.ExitError(str(error)) from None
        raise program.ExitError(f"cannot reach herdr at {path} ({error})", os.EX_UNAVAILABLE) from None
    return 0


if __name__ == "__main__":
    sys.exit(main())
