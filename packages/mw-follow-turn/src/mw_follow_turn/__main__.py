"""The `mw-follow-turn` command."""

import sys

from mw_herdr_client import program

from . import __version__


def main(argv: list[str] | None = None) -> int:
    with program.importing():
        from .command_line import USAGE, act
    return program.run("mw-follow-turn", __version__, USAGE, act, argv)


if __name__ == "__main__":
    sys.exit(main())
