"""Change one setting in the text of a TOML file, and keep its comments and its layout.

tomlkit garbles some styles, so each edit is read back and has to mean what was intended.
"""

import tomllib
from collections.abc import Callable
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

Key = tuple[str, ...]

_BOM = "\ufeff"


class UnsafeEditError(ValueError):
    """The file is valid, but is written in a way that cannot be edited without changing its meaning."""


def parse(text: str) -> dict[str, Any]:
    """Raises a `ValueError` that names the line."""
    return tomllib.loads(text.removeprefix(_BOM))


def setting(document: Any, key: Key) -> Any:
    for name in key:
        document = document.get(name) if isinstance(document, dict) else None
    return document


def with_setting(text: str, key: Key, value: object, comment: str = "") -> str:
    """`text` with that setting. `comment` follows it, except in an inline table."""
    intended = parse(text)
    _put(intended, key, value)
    line = f"{tomlkit.key(key).as_string()} = {tomlkit.item(value).as_string()}{comment}\n"
    item = setting(tomlkit.parse(line), key)
    # A table that is made of dotted keys, which tomlkit cannot extend, can gain another in the first line.
    return _edited(text, intended, _in_place(lambda toml: _put(toml, key, item)), lambda rest: line + rest)


def with_setting_at_an_end(text: str, key: Key, value: object) -> str:
    """It goes first or last where it can. In between, tomlkit would part a table from the comment above."""
    intended, lines = parse(text), with_setting("", key, value)
    _put(intended, key, value)

    def rewrite(rest: str) -> str:
        parts = (rest, lines) if key[1:] else (lines, rest)
        return "\n".join(part.removesuffix("\n") + "\n" for part in parts if part)

    try:
        return _edited(text, intended, rewrite)
    except UnsafeEditError:
        return with_setting(text, key, value)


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
        array = setting(toml, key)
        for index in reversed(range(len(present))):
            if present[index] not in items:
                del array[index]
        for index, item in enumerate(items):
            if item not in present:
                array.insert(index, item)

    def edit_with_a_line_for_each(toml: Any) -> None:
        """tomlkit loses a comma when it appends after a comment, unless it lays the whole array out anew."""
        edit(toml)
        setting(toml, key).multiline(True)

    return _edited(text, intended, _in_place(edit), _in_place(edit_with_a_line_for_each))


def _without_empty_table(text: str, table: Key) -> str:
    """tomlkit would also delete the operator's comments below a header, so we take out that line alone."""
    header = f"[{'.'.join(table)}]\n"

    def rewrite(text: str) -> str:
        before, found, after = f"\n{text}".partition(f"\n{header}")
        if not found:
            return _in_place(lambda toml: _delete(toml, table))(text)
        return (before + ("" if before.endswith("\n") and after[:1] in "\n" else "\n") + after)[1:]

    return _edited(text, parse(text), rewrite)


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
