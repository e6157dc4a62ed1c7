"""Change one setting in the text of a TOML file, and keep its comments and its layout.

tomlkit garbles some styles, so each edit is read back and has to mean what was intended.
"""

import re
import tomllib
from collections.abc import Callable
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

Key = tuple[str, ...]

_BOM = "\ufeff"
_STRING_OR_COMMENT = re.compile(r"""("(?:[^"\\]|\\.)*"|'[^']*')|#.*""")


class UnsafeEditError(ValueError):
    """The file is valid, but is written in a way that cannot be edited without changing its meaning."""


def parse(text: str) -> dict[str, Any]:
    """Raises a `ValueError` that names the line."""
    return tomllib.loads(text.removeprefix(_BOM))


def setting(document: Any, key: Key) -> Any:
    for name in key:
        document = document.get(name) if isinstance(document, dict) else None
    return document


def with_setting(text: str, key: Key, value: object) -> str:
    """`text` with a setting that it did not have."""
    intended = parse(text)
    _put(intended, key, value)
    line = f"{'.'.join(key)} = {tomlkit.item(value).as_string()}\n"

    def beside_the_dotted_keys(text: str) -> str:
        return re.sub(rf"(?m)^(?=[ \t]*{key[0]}[ \t]*\.)", lambda _: line, text, count=1)

    return _edited(text, intended, _in_place(lambda toml: _put(toml, key, value)), beside_the_dotted_keys)


def without_setting(text: str, key: Key) -> str:
    """`text` without that setting, and without the tables that held nothing else."""
    intended = parse(text)
    del setting(intended, key[:-1])[key[-1]]
    text = _edited(text, intended, _in_place(lambda toml: _delete(toml, key)))
    for table in (key[:length] for length in range(len(key) - 1, 0, -1)):
        if setting(parse(text), table) == {}:
            text = _without_empty_table(text, table)
    return text


def with_items(text: str, key: Key, items: list[Any]) -> str:
    """`text` with `items` in the array at `key`. An item that stays keeps its place and its comment."""
    intended = parse(text)
    present = setting(intended, key)
    if present == items:
        return text
    setting(intended, key[:-1])[key[-1]] = items

    def edit(toml: Any) -> None:
        array = tomlkit.array(_ready_to_grow(setting(toml, key).as_string()))
        for index in reversed(range(len(present))):
            if present[index] not in items:
                del array[index]
        for index, item in enumerate(items):
            if item not in present:
                array.insert(index, item)
        setting(toml, key[:-1])[key[-1]] = array

    return _edited(text, intended, _in_place(edit))


def _ready_to_grow(array: str) -> str:
    """tomlkit would append after a comment with no comma, so an array with comments gets a last one."""
    code = _STRING_OR_COMMENT.sub(lambda found: found[1] or " " * len(found[0]), array)
    end = len(code[:-1].rstrip())
    if code == array or array[end - 1] in "[,":
        return array
    return f"{array[:end]},{array[end:]}"


def _without_empty_table(text: str, table: Key) -> str:
    def without_its_header(text: str) -> str:
        # tomlkit would also delete the comments below the header, which are the operator's.
        header = rf"\[{re.escape('.'.join(table))}\][ \t]*(?:\n|\Z)"
        return re.sub(rf"(?m)^\n{header}(?=\n|\Z)|^{header}", "", text, count=1)

    def without_it(text: str) -> str:
        shorter = without_its_header(text)
        return shorter if shorter != text else _in_place(lambda toml: _delete(toml, table))(text)

    return _edited(text, parse(text), without_it)


def _put(document: Any, key: Key, value: object) -> None:
    """This sets the deepest table that exists, so that what is new takes that table's style."""
    name, *below = key
    if below and name in document:
        if not isinstance(document[name], dict):
            raise ValueError(f"{name} is not a table")
        _put(document[name], tuple(below), value)
        return
    for inner in reversed(below):
        value = {inner: value}
    document[name] = value


def _delete(document: Any, key: Key) -> None:
    del setting(document, key[:-1])[key[-1]]


def _in_place(edit: Callable[[Any], None]) -> Callable[[str], str]:
    def rewrite(text: str) -> str:
        document = tomlkit.parse(text)
        edit(document)
        return tomlkit.dumps(document)

    return rewrite


def _edited(text: str, intended: dict[str, Any], *rewrites: Callable[[str], str]) -> str:
    """The result of the first rewrite that means `intended`, with the BOM and line endings of `text`."""
    for rewrite in rewrites:
        try:
            edited = rewrite(text.removeprefix(_BOM).replace("\r\n", "\n"))
            is_right = _pruned(parse(edited)) == _pruned(intended)
        except (TOMLKitError, ValueError):
            continue
        if is_right:
            edited = edited.replace("\n", "\r\n") if "\r\n" in text else edited
            return _BOM + edited if text.startswith(_BOM) else edited
    raise UnsafeEditError("it is written in a way that cannot be edited safely")


def _pruned(value: object) -> object:
    """`value` without its empty tables, which mean nothing."""
    if not isinstance(value, dict):
        return value
    pruned = {name: _pruned(inner) for name, inner in value.items()}
    return {name: inner for name, inner in pruned.items() if inner != {}}
