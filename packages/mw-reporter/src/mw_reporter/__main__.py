"""The `mw-reporter` command."""

from mw_herdr_client import program

from . import __version__


def main(argv: list[str] | None = None) -> int:
    with program.importing():
        from .command_line import USAGE, act
    return program.run("mw-reporter", __version__, USAGE, act, argv)


def script() -> None:
    program.leave_at_once(main())


if __name__ == "__main__":
    script()
