"""The `mw-reporter` command."""

import gc


def main(argv: list[str] | None = None) -> int:
    # Imports make many objects and no garbage, and searching those would cost a tenth of a short run.
    gc.disable()
    from .command_line import run

    gc.freeze()
    gc.enable()
    return run(argv)


def script() -> None:
    code = main()
    from mw_herdr_client.program import leave_at_once

    leave_at_once(code)


if __name__ == "__main__":
    script()
