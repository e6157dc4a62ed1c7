"""The operator's prompt or reply: read it, and keep a reply that was refused."""

import contextlib
import os
import sys
from collections.abc import Callable

from mw_herdr_client.program import ExitError, UsageError
from mw_herdr_client.text import redact_secrets
from mw_records import TaskPlace
from mw_records.files import replace_file
from mw_records.store import locked

MAX_MESSAGE_BYTES = 16 * 1024 * 1024


def read_stdin() -> bytes:
    message = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1) if sys.stdin else b""
    if len(message) > MAX_MESSAGE_BYTES:
        raise ExitError(
            "stdin is over 16 MiB; put the text in a file, and name the file instead", os.EX_USAGE
        )
    return message


def refuse_if_empty(message: bytes, what: str) -> None:
    if not message.decode("utf-8-sig", "replace").strip():
        raise UsageError(f"{what} is empty; give it as an argument, or on stdin")


def keep_draft(place: TaskPlace, message: bytes, *, in_place_of: str = "") -> str:
    """Add it to those that are kept already. Returns the words that tell the operator where it is."""
    text = redact_secrets(message.decode(errors="replace"))
    try:
        _change_draft(
            place, lambda kept: f"{_without(_without(kept, in_place_of), text)}\n\n{text}".lstrip("\n")
        )
    except OSError:
        return f"your message was: {text}"
    note = ", without what looked like a secret," if "[token]" in text else ""
    return f"your message is kept{note} in {_draft_path(place)}"


def read_draft(place: TaskPlace) -> str:
    with (
        contextlib.suppress(OSError),
        open(_draft_path(place), encoding="utf-8", errors="replace", newline="") as draft,
    ):
        return draft.read()
    return ""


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
