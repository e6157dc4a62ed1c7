"""The operator's own config.toml. Nothing is ever read from a repository, which anyone may have written."""

import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from mw_agents import AGENTS
from mw_herdr_client.places import config_home
from mw_herdr_client.program import ExitError, did_you_mean
from mw_notify.config import ConfigError, read_config
from mw_worktrees import checkout_root, main_checkout

from . import durations

MOST_REPAIRS = 100


class AgentSettings(NamedTuple):
    flags: list[str] = []  # noqa: RUF012 (it is never changed in place)
    max_running: int | None = None


class ProjectSettings(NamedTuple):
    worktree: bool = False
    setup: str = ""
    check: str = ""
    repairs: int = 2
    check_timeout: str = "30m"


class Settings(NamedTuple):
    max_running: int | None = None
    resume_after_limit: bool = False
    keep_credentials: bool = False
    agents: dict[str, AgentSettings] = {}  # noqa: RUF012 (it is never changed in place)
    projects: dict[str, ProjectSettings] = {}  # noqa: RUF012 (it is never changed in place)
    unknown_keys: tuple[str, ...] = ()
    """This is no setting. It has a line for each key in the file that is none either."""

    def of_agent(self, kind: str) -> AgentSettings:
        return self.agents.get(kind, AgentSettings())

    def has_cap_for(self, kind: str) -> bool:
        return bool(self.max_running or self.of_agent(kind).max_running)

    def of_project(self, folder: str) -> ProjectSettings:
        """A folder in a git worktree also goes by the same folder in the repository's main checkout."""
        if not self.projects:
            return ProjectSettings()
        folder = os.path.realpath(folder)
        aliases = (f"{folder}/", f"{main_checkout(folder)}{folder.removeprefix(checkout_root(folder))}/")
        paths = {os.path.join(os.path.realpath(os.path.expanduser(key)), ""): key for key in self.projects}
        matches = [path for path in paths if any(alias.startswith(path) for alias in aliases)]
        return self.projects[paths[max(matches, key=len)]] if matches else ProjectSettings()


_TOP_KEYS = [key for key in Settings._fields if key != "unknown_keys"]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


_SWITCH = ("true or false, without quotes", lambda value: isinstance(value, bool))
_COMMAND = ("a command, in quotes", _is_text)
_TABLE = ("a table", lambda value: isinstance(value, dict))
# For each key, this has the words for what it must be, and the test of that.
_RULES: dict[str, tuple[str, Callable[[Any], object]]] = {
    **dict.fromkeys(("resume_after_limit", "keep_credentials", "worktree"), _SWITCH),
    **dict.fromkeys(("setup", "check"), _COMMAND),
    **dict.fromkeys(("agents", "projects"), _TABLE),
    "max_running": ("a whole number, 1 or more", lambda value: type(value) is int and value > 0),
    "repairs": (
        f"a number from 0 to {MOST_REPAIRS}",
        lambda value: type(value) is int and 0 <= value <= MOST_REPAIRS,
    ),
    "check_timeout": (durations.EXPECTED, lambda value: _is_text(value) and durations.seconds_in(value)),
    "flags": ("a list of strings", lambda value: isinstance(value, list) and all(map(_is_text, value))),
}
_HOMES = {
    **dict.fromkeys(ProjectSettings._fields, 'it belongs under [projects."FOLDER"]'),
    **dict.fromkeys(AgentSettings._fields, "it belongs under [agents.KIND]"),
    **dict.fromkeys(_TOP_KEYS, "it belongs above the first [table]"),
}


def settings_path() -> str:
    return f"{config_home()}/mw-herdr/config.toml"


def load_settings(path: str = "") -> Settings:
    """It raises `ExitError`, with the line or the key, if the file is faulty."""
    if not os.path.lexists(path := path or settings_path()):
        return Settings()
    unknown_keys = []

    def known(table: object, where: str, keys: Iterable[str]) -> dict[str, Any]:
        if not isinstance(table, dict):
            raise _fault(path, f"{where.rstrip('.')} must be a table")
        for key, value in table.items():
            if key not in keys:
                home = _HOMES.get(key) or did_you_mean(key, keys)
                ignored = f"{path}: {where}{key} is not known, and is ignored"
                unknown_keys.append(f"{ignored}; {home}" if home else ignored)
            elif key in _RULES and not _RULES[key][1](value):
                raise _fault(path, f"{where}{key} must be {_RULES[key][0]}")
        return {key: value for key, value in table.items() if key in keys}

    try:
        top = known(read_config(path), "", _TOP_KEYS)
    except ConfigError as error:
        raise ExitError(str(error), os.EX_CONFIG) from None
    top["agents"] = {
        kind: AgentSettings(**known(table, f"agents.{kind}.", AgentSettings._fields))
        for kind, table in known(top.get("agents", {}), "agents.", AGENTS).items()
    }
    top["projects"] = {
        folder: ProjectSettings(**known(table, f'projects."{folder}".', ProjectSettings._fields))
        for folder, table in top.get("projects", {}).items()
    }
    for folder in top["projects"]:
        if not (_is_text(folder) and folder.startswith(("/", "~"))):
            raise _fault(path, f'projects."{folder}" must be a path that starts with / or ~')
    return Settings(**top, unknown_keys=tuple(unknown_keys))


def _fault(path: str, cause: str) -> ExitError:
    return ExitError(f"{path}: {cause}", os.EX_CONFIG)
