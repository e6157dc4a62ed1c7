"""Find the settings in herdr's config that hide or repeat what we show."""

from collections.abc import Iterator

import orjson

from mw_agents import AGENT_KINDS

from ..findings import Finding
from ..setup import herdr_config, sidebar_layout
from ..setup.installation import config_path, read_backup, read_config
from ..setup.sidebar_layout import Layout
from ..setup.toml_text import parse, setting

_SETUP = "run: mw-cli setup --local"


def check_herdr_settings(*, with_pool: bool) -> Iterator[Finding]:
    try:
        text = read_config()
        layout = herdr_config.layout_in(text) or sidebar_layout.default_layout(with_machine=False)
    except (OSError, ValueError) as error:
        yield Finding("HERDR_CONFIG", f"{config_path()} cannot be read: {error}", "correct that file")
        return
    document = parse(text)
    yield from _check_toasts(document)
    after_setup = herdr_config.wanted_layout(text, read_backup(), with_machine=False, with_pool=with_pool)
    setup_mends_it = not sidebar_layout.repeating_tokens(after_setup or [])
    yield from _check_layout(layout, "rows", setup_mends_it=setup_mends_it, with_pool=with_pool)
    for agent in AGENT_KINDS:
        if isinstance(own := setting(document, (*herdr_config.ROWS_BY_AGENT_KEY, agent)), list):
            yield from _check_layout(own, f"rows_by_agent.{agent}", setup_mends_it=False, with_pool=with_pool)


def _check_toasts(document: object) -> Iterator[Finding]:
    where = f"under [ui.toast] in {config_path()}"
    delivery = setting(document, herdr_config.TOAST_KEY)
    if delivery in (None, "off"):
        fix = _SETUP if delivery is None else f'set delivery = "herdr" {where}'
        yield Finding("TOASTS_OFF", "herdr's toasts are switched off, so no notification shows", fix)
    elif setting(document, herdr_config.TOAST_DELAY_KEY) == 0:
        message = "with delay_seconds = 0, herdr shows a toast of its own for a turn before we can cancel it"
        yield Finding("PINGS_TWICE", message, f"set delay_seconds = 1 {where}")


def _check_layout(layout: Layout, key: str, *, setup_mends_it: bool, with_pool: bool) -> Iterator[Finding]:
    where = f"{key} under [ui.sidebar.agents] in {config_path()}"
    if repeating := " and ".join(sidebar_layout.repeating_tokens(layout)):
        message = f"herdr's sidebar layout ({key}) shows {repeating}, so a task's row repeats itself"
        fix = _SETUP if setup_mends_it else f"take {repeating} out of {where}, then run mw-cli doctor again"
        yield Finding("SIDEBAR_REPEATS", message, fix)
    elif missing := sidebar_layout.missing_lines(layout, with_pool=with_pool):
        tokens = " and ".join(token for (token,) in missing)
        message = f"herdr's sidebar layout ({key}) lacks {tokens}, so a row may hide its title or status"
        lines = ", ".join(orjson.dumps(line).decode() for line in missing)
        yield Finding(
            "SIDEBAR_HIDES_TOKENS", message, _SETUP if setup_mends_it else f"add {lines} to {where}"
        )
