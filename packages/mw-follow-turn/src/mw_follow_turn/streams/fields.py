"""Take values out of an event. A wrong type raises, which folds that one line."""

from typing import Any

import orjson

from ..turn.decoding import Json

# Most tools take one argument that says it all.
_TELLING_ARGUMENTS = ("pattern", "globPattern", "query", "url", "description", "path", "skill")


def text(value: object) -> str:
    if type(value) is not str:
        raise TypeError
    return value


def figure(body: Any, key: str) -> float:
    """A count or a cost. These only decorate, so one that is missing or malformed is 0."""
    value = body.get(key) if type(body) is dict else None
    return value if isinstance(value, int | float) and 0 < value < 1e18 else 0


def exit_code(value: object) -> int | None:
    return value if type(value) is int else None


def content_text(content: Any) -> str:
    """The text of MCP-style content, which is a string or a list of typed blocks."""
    if type(content) is list:
        return "\n".join([block["text"] if "text" in block else f"[{block['type']}]" for block in content])
    return "" if content is None else text(content)


def arguments_text(arguments: Json | None) -> str:
    """The arguments of a tool that we know nothing about, on one line."""
    if not arguments:
        return ""
    for name in _TELLING_ARGUMENTS:
        if type(value := arguments.get(name)) is str:
            return value
    return " ".join([f"{name}={orjson.dumps(value).decode()}" for name, value in arguments.items()])


def plan_steps(todos: list[Json]) -> list[tuple[str, str]]:
    return [(text(todo["content"]), todo["status"].lower().removeprefix("todo_status_")) for todo in todos]


def diff_lines(unified_diff: str) -> list[str]:
    """Without the header, whose `---` and `+++` would count as changes."""
    return unified_diff.partition("\n@@")[2].split("\n")[1:]


def new_file_diff(content: str) -> list[str]:
    return [f"+{line}" for line in content.removesuffix("\n").split("\n")]
