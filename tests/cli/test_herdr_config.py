"""Merging into herdr's config and taking out again, as text."""

import functools
import itertools

import pytest

from mw_cli.setup import herdr_config
from mw_cli.setup.herdr_config import ROWS_KEY, SORT_KEY, TOAST_KEY, unmerged
from mw_cli.setup.toml_text import parse, setting

merged = functools.partial(herdr_config.merged, with_pool=True)

DEFAULT = [["state_icon", "workspace", "tab"], ["agent"]]
OUR_LINES = [["$mw_row_title"], ["$mw_row_status"]]
THEIRS = "# My herdr\nonboarding = false  # seen it\n\n[ui]\naccent = 'cyan'\n\n[keys]\nprefix = 'ctrl+a'\n"
# `mw-cli setup --local` of release 0.1.0 added this to a config that had no [ui] table.
FIRST_RELEASE = """
[ui.toast]
delivery = "herdr"

[ui.sidebar.agents]
rows = [["state_icon", "workspace", "tab"], ["agent", "state_text"], ["$mw_title"], ["$mw_detail"]]
"""

TOPS = ["", "onboarding = false  # seen it\n", "ui.accent = 'cyan'\nonboarding = false\n"]
STYLES = [
    "",
    "ui.toast.delay_seconds = 2",
    "ui.sidebar.agents.rows = [['tab'], ['agent']]  # mine\nother = 1\n",
    "ui.sidebar.agents.row_gap = 1\n[keys]\nprefix = 'a'\n",
    "[ui.toast]\ndelay_seconds = 2\n\n# About keys\n[keys]\nprefix = 'a'\n",
    "[ui.toast.herdr]\nposition = 'top-left'\n[keys]\n[ui.sound]\nenabled = false\n",
    "[ui.sidebar.agents]\nrows = [\n  # first\n  ['tab'],\n  ['agent']  # mine ], '\n  # last\n]\n",
    "[ui.sidebar.agents]\nrows = [\n  ['tab', '$a#b'],  # mine\n  ['agent'],\n]\n",
    "[ui.sidebar.agents]\nrows = [['tab'],  # mine\n  ['agent']]\n",
    "[ui.sidebar.agents]\nrows = [\n  ['tab']  # comma first\n  , ['agent']\n  # , ['pane']\n]\n",
    "[ui.sidebar.agents.rows_by_agent]\nclaude = [['agent']]\n",
]
CONFIGS = [
    *(top + style for top, style in itertools.product(TOPS, STYLES)),
    THEIRS,
    "\ufeff" + THEIRS.replace("\n", "\r\n"),
    "[ui]\ntoast.delay_seconds = 2\nsidebar.agents.row_gap = 1\n",
    "ui = { accent = 'cyan', toast = { delay_seconds = 2 } }\n",
]


def rows(text):
    return setting(parse(text), ROWS_KEY)


def comments(text):
    return [line.partition(" #")[2] or line for line in text.splitlines() if " #" in line or line[:1] == "#"]


@pytest.mark.parametrize("text", CONFIGS)
def test_merging_keeps_what_is_there(text):
    result = merged(text)
    assert (rows(result), setting(parse(result), TOAST_KEY)) == ((rows(text) or DEFAULT) + OUR_LINES, "herdr")
    assert setting(parse(result), SORT_KEY) == "priority"
    assert (merged(result, text), merged(result), unmerged(result, text)) == (result, result, text)
    assert all(comment in result for comment in comments(text))
    assert "\r\n" not in text or result.count("\n") == result.count("\r\n")


@pytest.mark.parametrize("has_backup", [True, False])
@pytest.mark.parametrize("text", CONFIGS)
def test_ours_alone_is_taken_out_of_an_edited_config(text, has_backup):
    later = "\n# Added later\n[later]\nkept = true\n"
    result, expected = unmerged(merged(text) + later, text if has_backup else None), parse(text + later)
    if text.startswith("ui = {"):  # An inline table has no room for our comment.
        expected["ui"]["agent_panel_sort"] = "priority"
        expected["ui"]["toast"] |= {} if has_backup else {"delivery": "herdr"}
    assert parse(result) == expected
    assert all(comment in result for comment in comments(text + later))
    assert "mw" not in result


@pytest.mark.parametrize("delivery", ["off", "herdr"])
def test_the_operators_own_delivery_stays_even_with_no_backup(delivery):
    own = f'[ui.toast]\ndelivery = "{delivery}"\n'
    assert setting(parse(merged(own)), TOAST_KEY) == delivery
    assert unmerged(merged(own), None) == own


@pytest.mark.parametrize("order", ["spaces", "priority"])
def test_the_operators_own_order_stays(order):
    own = f'[ui]\nagent_panel_sort = "{order}"\n'
    assert setting(parse(merged(own)), SORT_KEY) == order
    assert parse(unmerged(merged(own), "")) == parse(own)


@pytest.mark.parametrize("text", CONFIGS)
def test_without_a_pool_no_line_is_added_and_those_for_one_are_taken_out(text):
    result = merged(text, with_pool=False)
    assert (rows(result), unmerged(result, text)) == (rows(text), text)
    assert rows(merged(merged(text), text, with_pool=False)) == rows(text)


def test_a_delivery_that_the_operator_changed_stays():
    changed = merged("").replace('"herdr"', '"system"')
    assert unmerged(changed, "").strip() == '[ui.toast]\ndelivery = "system"'


@pytest.mark.parametrize(
    ("own", "added"),
    [
        ('["agent"]', [["$mw_title"], ["$mw_row_status"]]),
        ('["workspace", { token = "tab", bold = true }]', [["$mw_row_title"], ["$mw_detail"]]),
        ('["tab", "agent"], [{ token = "$mw_title", fg = "#fff" }, "$mw_detail"]', []),
    ],
)
def test_a_layout_gains_only_what_it_does_not_show(own, added):
    text = f"[ui.sidebar.agents]\nrows = [{own}]\n"
    assert rows(merged(text)) == rows(text) + added
    assert merged(merged(text), text) == merged(text)


def test_lines_that_the_operator_moved_stay_where_they_are():
    moved = merged("").replace('["agent"], ["$mw_row_title"]', '["$mw_row_title"], ["agent"], ["$theirs"]')
    assert (merged(moved, ""), rows(unmerged(moved, ""))) == (moved, [*DEFAULT, ["$theirs"]])


def test_the_default_layout_follows_herdrs_version():
    upgraded = merged(merged(THEIRS), THEIRS, with_machine=True)
    assert rows(upgraded) == [["state_icon", "machine", "workspace", "tab"], ["agent"], *OUR_LINES]
    assert unmerged(upgraded, THEIRS) == THEIRS


@pytest.mark.parametrize("backup", ["a = 1\n", None])
@pytest.mark.parametrize("theirs", [[], [["$theirs"]]])
def test_what_the_first_release_added_is_upgraded_and_removed(backup, theirs):
    released = "a = 1\n" + FIRST_RELEASE.replace("]]\n", '], ["$theirs"]]\n' if theirs else "]]\n")
    upgraded = merged(released, backup)
    assert rows(upgraded) == DEFAULT + theirs + OUR_LINES
    for text in (released, upgraded):
        assert rows(unmerged(text, backup)) == (DEFAULT + theirs if theirs else None)
        assert ("delivery" in unmerged(text, backup)) == (backup is None)


def test_the_first_releases_lines_leave_a_layout_of_the_operators():
    own = '[ui.sidebar.agents]\nrows = [["tab"], ["agent", "state_text"]]\n'
    released = own.replace("]]", '], ["$mw_title"], ["$mw_detail"]]')
    assert rows(merged(released, own)) == rows(own) + OUR_LINES
