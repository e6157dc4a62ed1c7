"""Our settings in herdr's config.toml: merge them in and take them out, as text and with no I/O."""

import tomllib
from collections.abc import Callable
from typing import Any

import tomlkit

ROWS_KEY = ("ui", "sidebar", "agents", "rows")
TOAST_KEY = ("ui", "toast", "delivery")
TOKEN_ROWS = [["$mw_title"], ["$mw_detail"]]
ROWS = [["state_icon", "workspace", "tab"], ["agent", "state_text"], *TOKEN_ROWS]

_BOM = "\ufeff"


def parse(text: str) -> dict[str, Any]:
    """Raises a `ValueError` that names the line."""
    return tomllib.loads(text.removeprefix(_BOM))


def setting(document: Any, key: tuple[str, ...]) -> Any:
    for name in key:
        document = document.get(name) if isinstance(document, dict) else None
    return document


def missing_token_rows(rows: object) -> list[list[str]]:
    """A token is a string, or a table that gives it a colour."""
    cells = [cell for row in rows if isinstance(row, list) for cell in row] if isinstance(rows, list) else []
    shown = [cell.get("token") if isinstance(cell, dict) else cell for cell in cells]
    return [row for row in TOKEN_ROWS if row[0] not in shown]


def merged(text: str) -> str:
    """A choice of the operator's stays: their rows gain ours at the end, and their toasts are left alone."""

    def merge(document: Any) -> None:
        if setting(document, TOAST_KEY) is None:
            _put(document, TOAST_KEY, "herdr")
        rows = setting(document, ROWS_KEY)
        if rows is None:
            _put(document, ROWS_KEY, ROWS)
        elif isinstance(rows, list):
            rows.extend(missing_token_rows(rows))

    return _edited(text, merge)


def unmerged(text: str, original: str) -> str:
    """`text` without what merging added to `original`. What the operator has changed since then stays."""
    if text == merged(original):
        return original
    before = parse(original)

    def unmerge(document: Any) -> None:
        for key, ours in ((TOAST_KEY, "herdr"), (ROWS_KEY, ROWS)):
            if setting(before, key) is None and setting(document, key) == ours:
                del setting(document, key[:-1])[key[-1]]
        rows = setting(document, ROWS_KEY)
        for row in missing_token_rows(setting(before, ROWS_KEY)):
            if isinstance(rows, list) and row in rows:
                rows.remove(row)

    return _edited(text, unmerge)


def _put(document: Any, key: tuple[str, ...], value: object) -> None:
    """Sets the deepest table that exists, so that what is new takes that table's style."""
    name, *below = key
    if below and name in document:
        if not isinstance(document[name], dict):
            raise ValueError(f"{name} is not a table")
        _put(document[name], tuple(below), value)
        return
    for inner in reversed(below):
        value = {inner: value}
    document[name] = value


def _edited(text: str, edit: Callable[[Any], None]) -> str:
    """The same edit is made to plain values, to be sure that the new text means what it should."""
    expected = parse(text)
    edit(expected)
    if expected == parse(text):
        return text
    document = tomlkit.parse(text.removeprefix(_BOM).replace("\r\n", "\n"))
    edit(document)
    edited = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    if _without_empty_tables(parse(edited)) != _without_empty_tables(expected):
        raise ValueError("its [ui] tables are written in a way that cannot be edited safely")
    return _BOM + edited if text.startswith(_BOM) else edited


def _without_empty_tables(value: object) -> object:
    if not isinstance(value, dict):
        return value
    pruned = {name: _without_empty_tables(inner) for name, inner in value.items()}
    return {name: inner for name, inner in pruned.items() if inner != {}}
