"""The layout of an agent's entry in herdr's sidebar: a list of lines, each a list of tokens.

A task of `mw-cli` shows its title as `tab` and its status as `agent`, so herdr's default layout suits it.
A pool's task has fixed labels there, and gives those two texts as tokens that no other row has.
"""

from typing import Any, NamedTuple

Layout = list[Any]


class Text(NamedTuple):
    """The tokens that can show one of a task's texts."""

    for_our_tasks: str
    for_a_pools_tasks: str
    for_all_tasks: str


_TEXTS = (Text("tab", "$mw_row_title", "$mw_title"), Text("agent", "$mw_row_status", "$mw_detail"))
OUR_LINES = [[token] for text in _TEXTS for token in (text.for_a_pools_tasks, text.for_all_tasks)]

_DEFAULT_BEFORE_0_9 = [["state_icon", "workspace", "tab"], ["agent"]]
_DEFAULT_SINCE_0_9 = [["state_icon", "machine", "workspace", "tab"], ["agent"]]
DEFAULTS = (_DEFAULT_BEFORE_0_9, _DEFAULT_SINCE_0_9)

# This layout is ours too, and is replaced, because its `state_text` makes a row say "failed" twice.
_OUTDATED_LINE = ["agent", "state_text"]
_OUTDATED_LAYOUT = [_DEFAULT_BEFORE_0_9[0], _OUTDATED_LINE, ["$mw_title"], ["$mw_detail"]]


def default_layout(*, with_machine: bool) -> Layout:
    return _DEFAULT_SINCE_0_9 if with_machine else _DEFAULT_BEFORE_0_9


def missing_lines(layout: Layout, *, with_pool: bool) -> Layout:
    """The lines that `layout` needs to show the title and the status of every task once."""
    shown, missing = _tokens(layout), []
    for text in _TEXTS:
        needed = text.for_a_pools_tasks if text.for_our_tasks in shown else text.for_all_tasks
        is_of_use = with_pool or needed == text.for_all_tasks
        if is_of_use and needed not in shown and text.for_all_tasks not in shown:
            missing.append([needed])
    return missing


def repeating_tokens(layout: Layout) -> list[str]:
    """The tokens in `layout` that say again what another of its tokens says."""
    shown = _tokens(layout)
    return [
        text.for_all_tasks
        for text in _TEXTS
        if text.for_all_tasks in shown and (text.for_our_tasks in shown or text.for_a_pools_tasks in shown)
    ]


def without_our_lines(layout: Layout, operators_own: Layout) -> Layout:
    """`operators_own` is the layout from before our first change, as far as that is known."""
    if not operators_own and all(line in layout for line in _OUTDATED_LAYOUT):
        layout = [["agent"] if line == _OUTDATED_LINE else line for line in layout]
    return [line for line in layout if line not in OUR_LINES or line in operators_own]


def _tokens(layout: Layout) -> list[object]:
    """A token is a string, or a table that gives it a colour."""
    cells = [cell for line in layout if isinstance(line, list) for cell in line]
    return [cell.get("token") if isinstance(cell, dict) else cell for cell in cells]
