"""Find JSON objects inside other text: in prose, in an error message, or in an array that was cut short."""

import json
import re

from mw_records import Json, loads


def object_at(text: str, start: int) -> tuple[Json, int] | None:
    """The JSON object that begins at `start`, and the index after its end."""
    end = _end_of_value(text, start)
    try:
        value = loads(text[start:end].encode(errors="replace"))
    except ValueError:
        return None
    return (value, end) if type(value) is dict else None


def array_members(line: bytes) -> list[bytes]:
    """The text of each object in an array. If the array is damaged, the last member is all that remains."""
    text, members = line.decode("utf-8-sig", "replace").strip(), []
    separator, start = re.compile(r"\s*,?\s*"), text.find("{")
    while text.startswith("{", start) and (end := _end_of_value(text, start)) > start:
        members.append(text[start:end].encode())
        start = gap.end() if (gap := separator.match(text, end)) else end
    return members if text[start:] in ("]", "") else [*members, text[start:].encode()]


def _end_of_value(text: str, start: int) -> int:
    """Gives `start` if no value begins there. Unlike `json`, orjson cannot stop at the end of a value."""
    try:
        return json.JSONDecoder().raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        return start
