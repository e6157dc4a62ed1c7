"""The operator's prompt or reply: read it, and keep a reply that was refused."""

import contextlib
import os
import sys

from mw_herdr_client.program import ExitError, UsageError
from mw_herdr_client.text import redact_secrets
from mw_records import Question, TaskPlace
from mw_records.files import replace_file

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


def numbered_options(questions: tuple[Question, ...]) -> dict[str, str]:
    """A number stands for an option only if a single question has options, so that it is not ambiguous."""
    with_options = [question for question in questions if question.options]
    options = with_options[0].options if len(with_options) == 1 else []
    return {str(number): option for number, option in enumerate(options, 1)}


def keep_draft(place: TaskPlace, message: bytes) -> str:
    """Returns the words that tell the operator where it is."""
    text = redact_secrets(message.decode(errors="replace"))
    try:
        replace_file(_draft_path(place), text.encode())
    except OSError:
        return f"your message was: {text}"
    note = ", without what looked like a secret," if "[token]" in text else ""
    return f"your message is kept{note} in {_draft_path(place)}"


def read_draft(place: TaskPlace) -> str:
    with contextlib.suppress(OSError), open(_draft_path(place), encoding="utf-8", errors="replace") as draft:
        return draft.read()
    return ""


def discard_draft(place: TaskPlace) -> None:
    with contextlib.suppress(OSError):
        os.unlink(_draft_path(place))


def _draft_path(place: TaskPlace) -> str:
    return f"{place.folder}/draft.txt"
