"""Our settings in herdr's config.toml: merge them in and take them out, as text and with no I/O.

`backup` is the config as it was before our first change, or `None` if there is no such copy.
"""

import tomlkit

from . import sidebar_layout
from .sidebar_layout import Layout
from .toml_text import parse, setting, with_items, with_setting, without_setting

ROWS_KEY = ("ui", "sidebar", "agents", "rows")
ROWS_BY_AGENT_KEY = ("ui", "sidebar", "agents", "rows_by_agent")
TOAST_KEY = ("ui", "toast", "delivery")
TOAST_DELAY_KEY = ("ui", "toast", "delay_seconds")

# This comment marks the delivery as ours. Without a backup, nothing else would tell it from the same setting
# made by the operator, which `--remove` must keep.
_MARK = "  # added by mw-cli setup"


def merged(text: str, backup: str | None = None, *, with_machine: bool = False) -> str:
    """The operator's choices stay: their layout gains our lines, and their toasts are left alone."""
    if setting(parse(text), TOAST_KEY) is None:
        text = with_setting(text, TOAST_KEY, "herdr", _MARK)
    wanted = wanted_layout(text, backup, with_machine=with_machine)
    if setting(parse(text), ROWS_KEY) is None:
        return with_setting(text, ROWS_KEY, wanted)
    return with_items(text, ROWS_KEY, wanted)


def unmerged(text: str, backup: str | None) -> str:
    """`text` without what merging added. What the operator has changed since then stays."""
    if backup is not None and text in (merged(backup), merged(backup, with_machine=True)):
        return backup
    layout, theirs = layout_in(text), _operators_layout(text, backup)
    if layout is not None:
        text = without_setting(text, ROWS_KEY) if theirs is None else with_items(text, ROWS_KEY, theirs)
    is_marked = f'delivery = "herdr"{_MARK}' in text
    was_unset = backup is not None and setting(parse(backup), TOAST_KEY) is None
    if setting(parse(text), TOAST_KEY) == "herdr" and (is_marked or was_unset):
        text = without_setting(text, TOAST_KEY)
    return text.replace(_MARK, "")


def wanted_layout(text: str, backup: str | None, *, with_machine: bool) -> Layout:
    theirs = _operators_layout(text, backup)
    if theirs is None:
        theirs = sidebar_layout.default_layout(with_machine=with_machine)
    present, wanted = layout_in(text) or [], theirs + sidebar_layout.missing_lines(theirs)
    # The order is the operator's to choose: they may have moved our lines, or put their own below them.
    has_the_same_lines = sorted(map(str, present)) == sorted(map(str, wanted))
    return present if has_the_same_lines else wanted


def lines_to_add(text: str, backup: str | None, *, with_machine: bool) -> str:
    """What `merged` would set, for an operator who has to edit the file themselves."""
    lines = with_setting("", TOAST_KEY, "herdr") if setting(parse(text), TOAST_KEY) is None else ""
    wanted = wanted_layout(text, backup, with_machine=with_machine)
    if wanted != layout_in(text):
        rows = tomlkit.array()
        rows.extend(wanted)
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
