"""The operator's prompt or reply: read it, and keep a reply that was refused."""

import contextlib
import fcntl
import os
import stat
import sys
import termios
from collections.abc import Callable

from mw_herdr_client.program import ExitError, Options, UsageError, complain
from mw_herdr_client.text import redact_secrets
from mw_records import Private, RecordError, TaskPlace, read_private
from mw_records.files import replace_file
from mw_records.store import change_private, locked

from .option_values import refuse_both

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
        complain(f"mw-cli: stdin is not read, since {what} was given; add --stdin to send it, or --no-stdin")
    refuse_if_empty(text := b"\n\n".join(filter(None, parts)), what)
    return text


def _has_unread_input() -> bool:
    """A file that has been partly read is some loop's, as in `while read job; do …; done <jobs.txt`."""
    with contextlib.suppress(OSError):
        status = os.fstat(0)
        if stat.S_ISREG(status.st_mode):
            return status.st_size > 0 and os.lseek(0, 0, os.SEEK_CUR) == 0
        return not os.isatty(0) and any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    return False


def refuse_if_empty(message: bytes, what: str) -> None:
    if not message.decode("utf-8-sig", "replace").strip():
        raise UsageError(f"{what} is empty; give it as an argument, or on stdin")


def keep_draft(place: TaskPlace, message: bytes, *, in_place_of: str = "") -> str:
    """Add it to those that are kept already. Returns the words that tell the operator where it is."""
    text = redact_secrets(message.decode(errors="replace"))
    try:
        _add_to_draft(place, text, in_place_of)
    except OSError:
        return f"your message was: {text}"
    note = ", without what looked like a secret," if "[token]" in text else ""
    return f"your message is kept{note} in {_draft_path(place)}"


def keep_left_messages_as_draft(place: TaskPlace) -> None:
    """They were left for a turn that would end `done`, and are no answer to how it did end."""

    def moved(private: Private) -> Private:
        for message in private.messages:
            _add_to_draft(place, redact_secrets(os.fsencode(message).decode(errors="replace")))
        return private._replace(messages=())

    if read_private(place).messages:
        with contextlib.suppress(OSError, RecordError):  # They then stay where they are.
            change_private(place, moved)


def _add_to_draft(place: TaskPlace, text: str, in_place_of: str = "") -> None:
    _change_draft(place, lambda kept: f"{_without(_without(kept, in_place_of), text)}\n\n{text}".lstrip("\n"))


def read_draft(place: TaskPlace) -> str:
    with (
        contextlib.suppress(OSError),
        open(_draft_path(place), encoding="utf-8", errors="replace", newline="") as draft,
    ):
        return draft.read()
    return ""


def draft_note(place: TaskPlace) -> str:
    return (
        f"A message of yours was not sent, and is kept in {_draft_path(place)}" if read_draft(place) else ""
    )


def discard_draft(place: TaskPlace, used: str) -> None:
    """Take out the part that the operator has now had before them, or has sent. Any other part stays."""
    with contextlib.suppress(OSError):
        if used and used in read_draft(place):
            _change_draft(place, lambda kept: _without(kept, used))


def _without(kept: str, message: str) -> str:
    """The messages in a draft are set apart by blank lines."""
    return f"\n\n{kept}\n\n".replace(f"\n\n{message}\n\n", "\n\n", 1)[2:-2] if message else kept


def _change_draft(place: TaskPlace, change: Callable[[str], str]) -> None:
    with locked(place.folder):
        if text := change(read_draft(place)):
            replace_file(_draft_path(place), text.encode())
        else:
            os.unlink(_draft_path(place))


def _draft_path(place: TaskPlace) -> str:
    return f"{place.folder}/draft.txt"
