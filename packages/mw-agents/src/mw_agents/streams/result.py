"""The structured result with which an agent says how its turn went."""

import re

from mw_records import loads, read_questions

from ..events import Result
from .embedded import object_at

# Each try may read to the end of the message, so their number is bounded to keep the time linear.
_MOST_TRIES = 40
_FENCE_OPENINGS = ("```json", "```JSON", "```jsonc", "```", "~~~json", "~~~", "`")
_FENCE_CLOSINGS = ("```", "~~~", "`")


def read_result(value: object) -> Result | None:
    if type(value) is not dict:
        return None
    status, summary, files = value.get("status"), value.get("summary"), value.get("files_changed")
    if status not in ("done", "needs_input", "blocked") or type(summary) is not str:
        return None
    names = [name for name in files if type(name) is str] if type(files) is list else []
    return Result(status, summary, read_questions(value.get("questions")), names)


def split_result(message: str) -> tuple[str, Result | None]:
    """A message's prose, and the last result in it, whether or not that is in a code fence.

    A result in the middle of a sentence is only a quotation.
    It has to end the message, or stand on lines of its own.
    """
    if '"status"' not in message:
        return message, None
    if message[0] == "{" and (result := _whole(message)):
        return "", result
    starts = [found.start() for found in re.finditer(r'\{(?=\s{0,40}")', message)]
    for start in starts[: -_MOST_TRIES - 1 : -1]:
        if (found := object_at(message, start)) and (result := read_result(found[0])):
            before, after = _without_fence(message[:start], message[found[1] :])
            if after.strip() in ("", ".") or (
                _is_blank(before.rpartition("\n")[2], after.partition("\n")[0])
            ):
                return f"{before.rstrip()}\n\n{after.lstrip('.').strip()}".strip(), result
    return message, None


def _whole(message: str) -> Result | None:
    try:
        return read_result(loads(message.encode()))
    except ValueError:
        return None


def _without_fence(before: str, after: str) -> tuple[str, str]:
    opening = next((mark for mark in _FENCE_OPENINGS if before.rstrip().endswith(mark)), "")
    closing = next((mark for mark in _FENCE_CLOSINGS if after.lstrip().startswith(mark)), "")
    if opening and (closing or not after.strip()):
        return before.rstrip().removesuffix(opening), after.lstrip().removeprefix(closing)
    return before, after


def _is_blank(*texts: str) -> bool:
    return not "".join(texts).strip()
