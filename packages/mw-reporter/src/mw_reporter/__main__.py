"""The `mw-reporter` command."""

import gc
import sys


def main(argv: list[str] | None = None) -> int:
    # Imports make many objects and no garbage, and searching those would cost a tenth of a short run.
    gc.disable()
    from .command_line import run

    gc.freeze()
    gc.enable()
    return run(argv)


if __name__ == "__main__":
    sys.exit(main())
