"""The structured result with which an agent says how its turn went."""

from ..turn import read_questions
from ..turn.decoding import loads
from .events import Result


def read_result(value: object) -> Result | None:
    match value:
        case {"status": "done" | "needs_input" | "blocked" as status, "summary": str(summary), **rest}:
            files = rest.get("files_changed")
            names = [name for name in files if isinstance(name, str)] if isinstance(files, list) else []
            return Result(status, summary, read_questions(rest.get("questions")), names)
    return None


def split_result(message: str) -> tuple[str, Result | None]:
    """A message's prose, and the result that it holds: bare, or in its last fence that has one."""
    if '"status"' not in message:
        return message, None
    if result := _parse(message):
        return "", result
    # A JSON string cannot hold a raw newline, so a fence at the start of a line is never inside one.
    parts = f"\n{message}".split("\n```")
    for index in reversed(range(1, len(parts))):
        if result := _parse(parts[index].removeprefix("json").rstrip().removesuffix("```")):
            before, after = "\n```".join(parts[:index]), "\n```".join(parts[index + 1 :])
            return f"{before.rstrip()}\n{after}".strip(), result
    return message, None


def _parse(candidate: str) -> Result | None:
    if not candidate.lstrip().startswith("{"):
        return None
    try:
        return read_result(loads(candidate.encode()))
    except ValueError:
        return None
