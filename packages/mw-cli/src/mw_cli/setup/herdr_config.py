"""Our settings in herdr's config.toml: merge them in and take them out, as text and with no I/O.

`backup` is the config as it was before our first change, or `None` if there is no such copy.
"""

import re
from itertools import product

import tomlkit

from . import sidebar_layout
from .sidebar_layout import Layout
from .toml_text import Key, parse, setting, with_items, with_setting, without_setting

ROWS_KEY = ("ui", "sidebar", "agents", "rows")
ROWS_BY_AGENT_KEY = ("ui", "sidebar", "agents", "rows_by_agent")
SORT_KEY = ("ui", "agent_panel_sort")
TOAST_KEY = ("ui", "toast", "delivery")
TOAST_DELAY_KEY = ("ui", "toast", "delay_seconds")

# herdr shows no toasts by default, and leaves a task that asks wherever it is in a long list of rows.
_SETTINGS = {SORT_KEY: "priority", TOAST_KEY: "herdr"}
# This comment marks a setting as ours. Without a backup, nothing else would tell it from the same setting
# made by the operator, which `--remove` must keep.
_MARK = "  # added by mw-cli setup"
# The order needs the header `[ui]`, which is of no use once only its own tables follow it.
_BARE_UI_HEADER = re.compile(r"^\[ui\]\s+(?=\[ui\.)", re.MULTILINE)


def merged(text: str, backup: str | None = None, *, with_machine: bool = False, with_pool: bool) -> str:
    """The operator's choices stay: their layout gains our lines, and their settings are left alone."""
    for key, value in _missing_settings(text):
        text = with_setting(text, key, value, _MARK)
    return _with_layout(text, wanted_layout(text, backup, with_machine=with_machine, with_pool=with_pool))


def unmerged(text: str, backup: str | None) -> str:
    """`text` without what merging added. What the operator has changed since then stays."""
    if backup is not None and any(
        text == merged(backup, with_machine=with_machine, with_pool=with_pool)
        for with_machine, with_pool in product((False, True), repeat=2)
    ):
        return backup
    text = _with_layout(text, _operators_layout(text, backup))
    for key, value in _SETTINGS.items():
        is_marked = f'{key[-1]} = "{value}"{_MARK}' in text
        # The first release did not mark the delivery. An unmarked order is from a click in herdr's sidebar.
        was_unset = key == TOAST_KEY and backup is not None and setting(parse(backup), key) is None
        if setting(parse(text), key) == value and (is_marked or was_unset):
            text = _BARE_UI_HEADER.sub("", without_setting(text, key))
    return text.replace(_MARK, "")


def wanted_layout(text: str, backup: str | None, *, with_machine: bool, with_pool: bool) -> Layout | None:
    """It is `None` where herdr's default will do."""
    theirs = _operators_layout(text, backup)
    if theirs is None:
        if not with_pool:
            return None
        theirs = sidebar_layout.default_layout(with_machine=with_machine)
    present = layout_in(text) or []
    wanted = theirs + sidebar_layout.missing_lines(theirs, with_pool=with_pool)
    # The order is the operator's to choose: they may have moved our lines, or put their own below them.
    has_the_same_lines = sorted(map(str, present)) == sorted(map(str, wanted))
    return present if has_the_same_lines else wanted


def lines_to_add(text: str, backup: str | None, *, with_machine: bool, with_pool: bool) -> str:
    """What `merged` would set, for an operator who has to edit the file themselves."""
    lines = ""
    for key, value in _missing_settings(text):
        lines = with_setting(lines, key, value)
    wanted = wanted_layout(text, backup, with_machine=with_machine, with_pool=with_pool)
    if wanted != layout_in(text):
        rows = tomlkit.array()
        rows.extend(wanted or sidebar_layout.default_layout(with_machine=with_machine))
        lines = with_setting(lines, ROWS_KEY, rows)
    return lines


def layout_in(text: str) -> Layout | None:
    layout = setting(parse(text), ROWS_KEY)
    if layout is not None and not isinstance(layout, list):
        raise ValueError(f"{'.'.join(ROWS_KEY)} is not a list")
    return layout


def _operators_layout(text: str, backup: str | None) -> Layout | None:
    """The layout without our lines, or `None` if the operator has not chosen one."""
    layout, before = layout_in(text), layout_in(backup or "")
    if layout is None:
        return None
    theirs = sidebar_layout.without_our_lines(layout, before or [])
    we_wrote_it_all = before is None and theirs != layout and theirs in sidebar_layout.DEFAULTS
    return None if we_wrote_it_all else theirs


def _missing_settings(text: str) -> list[tuple[Key, str]]:
    return [(key, value) for key, value in _SETTINGS.items() if setting(parse(text), key) is None]


def _with_layout(text: str, layout: Layout | None) -> str:
    if layout_in(text) is None:
        return text if layout is None else with_setting(text, ROWS_KEY, layout)
    return without_setting(text, ROWS_KEY) if layout is None else with_items(text, ROWS_KEY, layout)
