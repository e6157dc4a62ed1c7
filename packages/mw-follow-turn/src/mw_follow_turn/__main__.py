"""The `mw-follow-turn` command."""

import gc
import sys


def main(argv: list[str] | None = None) -> int:
    # A pane is blank until the imports are done, and they make no garbage that is worth looking for.
    gc.disable()
    from .command_line import run_follower

    gc.freeze()
    gc.enable()
    return run_follower(argv)


if __name__ == "__main__":
    sys.exit(main())
