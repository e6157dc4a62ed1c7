"""Read the operator's prompt or reply, from an argument or from stdin."""

import contextlib
import fcntl
import os
import stat
import sys
import termios

from mw_herdr_client.program import ExitError, Options, UsageError

from .option_values import refuse_both
from .telling import warn

STDIN_HELP = """\
  --stdin             Add stdin after the text that is given.
  --no-stdin          Leave stdin alone, and say nothing of it."""

MAX_MESSAGE_BYTES = 16 * 1024 * 1024


def read_stdin() -> bytes:
    message = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1) if sys.stdin else b""
    if len(message) > MAX_MESSAGE_BYTES:
        raise ExitError(
            "stdin is over 16 MiB; put the text in a file, and name the file instead", os.EX_USAGE
        )
    return message


def given_text(argument: str | None, options: Options, what: str) -> bytes:
    """A prompt or a message: the argument, else stdin, or with `--stdin` the one and then the other."""
    refuse_both(options, "--stdin", "--no-stdin")
    parts = [] if argument is None else [os.fsencode(argument)]
    if options["--stdin"] or (argument is None and not options["--no-stdin"]):
        parts.append(read_stdin())
    elif not options["--no-stdin"] and _has_unread_input():
        warn(f"stdin is not read, since {what} was given; add --stdin to send it, or --no-stdin")
    if not decoded(text := b"\n\n".join(filter(None, parts)), what).strip():
        raise UsageError(f"{what} is empty; give it as an argument, or on stdin")
    return text


def _has_unread_input() -> bool:
    """A file that has been partly read is some loop's, as in `while read job; do …; done <jobs.txt`."""
    with contextlib.suppress(OSError):
        status = os.fstat(0)
        if stat.S_ISREG(status.st_mode):
            return status.st_size > 0 and os.lseek(0, 0, os.SEEK_CUR) == 0
        return not os.isatty(0) and any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    return False


def decoded(text: bytes, what: str) -> str:
    """Each agent would garble other bytes in a way of its own."""
    try:
        return text.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = text.count(b"\n", 0, error.start) + 1
        raise ExitError(
            f"{what} is not UTF-8, in line {line}; convert it, as with iconv", os.EX_USAGE
        ) from None
