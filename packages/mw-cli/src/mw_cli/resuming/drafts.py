"""Keep a reply that could not be sent, so that the operator need not type it again."""

import contextlib
import os
from collections.abc import Callable

from mw_herdr_client.text import redact_secrets
from mw_records import Private, RecordError, TaskPlace, read_private
from mw_records.files import replace_file
from mw_records.store import change_private, locked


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
