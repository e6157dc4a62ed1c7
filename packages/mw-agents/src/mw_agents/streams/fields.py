"""Take values out of an event. A value of the wrong type raises, which folds that one line."""

from typing import Any

import orjson

from mw_records import Json, Question

# Most tools take one argument that says what the call is about.
_TELLING_ARGUMENTS = ("pattern", "globPattern", "query", "url", "description", "path", "dir_path", "skill")
_PATH_ARGUMENTS = ("file_path", "filePath", "path", "notebook_path", "absolute_path")
_REPLACEMENT_ARGUMENTS = (("old_string", "new_string"), ("oldString", "newString"), ("oldText", "newText"))


def text(value: object) -> str:
    if type(value) is not str:
        raise TypeError
    return value


def first_text(body: Json, *keys: str) -> str:
    """The first of these members that is a string with something in it, or else an empty string."""
    for key in keys:
        if type(value := body.get(key)) is str and value:
            return value
    return ""


def figure(body: Any, key: str) -> float:
    """A count or a cost. These only decorate a transcript, so one that is missing or malformed is 0."""
    value = body.get(key) if type(body) is dict else None
    return value if (type(value) is int or type(value) is float) and 0 < value < 1e18 else 0


def exit_code(value: object) -> int | None:
    return value if type(value) is int else None


def content_text(content: Any) -> str:
    """The text of MCP-style content, which is a string or a list of typed blocks."""
    if type(content) is list:
        return "\n".join([block["text"] if "text" in block else f"[{block['type']}]" for block in content])
    return "" if content is None else text(content)


def file_path(arguments: Json) -> str:
    return first_text(arguments, *_PATH_ARGUMENTS)


def arguments_text(arguments: Json | None) -> str:
    """The arguments of a tool that we know nothing about, on one line."""
    if not arguments:
        return ""
    return first_text(arguments, *_TELLING_ARGUMENTS) or " ".join(
        [f"{name}={orjson.dumps(value).decode()}" for name, value in arguments.items()]
    )


def plan_steps(todos: list[Json]) -> list[tuple[str, str]]:
    return [
        (
            text(todo.get("content") or todo["description"]),
            todo["status"].lower().removeprefix("todo_status_"),
        )
        for todo in todos
    ]


def asked_questions(arguments: Json) -> list[Question]:
    """The questions in a call of a question tool. Every agent's tool has nearly the same shape."""
    entries = arguments.get("questions") or [arguments]
    questions = [
        Question(_label(entry), [_label(option) for option in _options(entry) if _label(option)])
        for entry in entries
    ]
    return [question for question in questions if question.text]


def _options(entry: object) -> list[object]:
    options = entry.get("options") if isinstance(entry, dict) else None
    return options if isinstance(options, list) else []


def _label(entry: object) -> str:
    if isinstance(entry, dict):
        return first_text(entry, "question", "prompt", "label", "text", "title")
    return entry if isinstance(entry, str) else ""


def diff_lines(unified_diff: str) -> list[str]:
    """The lines of a diff without its header, whose `---` and `+++` would count as changes."""
    return f"\n{unified_diff}".partition("\n@@")[2].removesuffix("\n").split("\n")[1:]


def diff_from(arguments: Json) -> list[str]:
    """What a call to write or edit a file asked for, as a diff, for streams that have no real one."""
    if content := first_text(arguments, "content", "fileText"):
        return marked_lines("+", content)
    for old, new in _REPLACEMENT_ARGUMENTS:
        if old in arguments:
            return marked_lines("-", text(arguments[old])) + marked_lines("+", text(arguments[new]))
    return []


def marked_lines(mark: str, content: str) -> list[str]:
    return [mark + line for line in content.removesuffix("\n").split("\n")] if content else []
