"""The operator's own config.toml. Nothing is ever read from a repository, which anyone may have written."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mw_agents import AGENTS
from mw_herdr_client.places import config_home
from mw_herdr_client.program import ExitError, did_you_mean
from mw_notify.config import ConfigError, read_config
from mw_worktrees import checkout_root, main_checkout, project_root

from . import durations

MOST_TRIES = 100
# `init` proposes this cap, and a file of jobs has it until the settings give one.
USUAL_CAP = 4


class AgentSettings(NamedTuple):
    flags: list[str] | None = None
    max_running: int | None = None
    needs_sandbox: bool = False


class ProjectSettings(NamedTuple):
    worktree: bool = False
    setup: str = ""
    check: str = ""
    repairs: int = 2
    check_timeout: str = "30m"
    parallel_checks: int = 1
    land: str = "merge"
    confine: bool = True
    writable: Sequence[str] = ()
    readable: Sequence[str] = ()


class Settings(NamedTuple):
    max_running: int | None = None
    resume_after_limit: bool = False
    retries: int = 3
    timeout: str = ""
    keep_awake: bool = True
    keep_credentials: bool = False
    keep_variables: Sequence[str] = ()
    agents: dict[str, AgentSettings] = {}  # noqa: RUF012 (it is never changed in place)
    projects: dict[str, dict[str, Any]] = {}  # noqa: RUF012 (it is never changed in place)
    """Each has only the keys that its table gives, since it inherits the rest."""

    @property
    def timeout_seconds(self) -> float | None:
        return durations.seconds_in(self.timeout)

    def of_agent(self, kind: str) -> AgentSettings:
        return self.agents.get(kind, AgentSettings())

    def has_cap_for(self, kind: str) -> bool:
        return bool(self.max_running or self.of_agent(kind).max_running)

    def of_project(self, folder: str) -> ProjectSettings:
        return ProjectSettings(**self.given_for(folder))

    def given_for(self, folder: str) -> dict[str, Any]:
        """The tables of this folder and of those above it, where the nearer outranks the farther."""
        by_folder = {_identity(os.path.expanduser(key)): table for key, table in self.projects.items()}
        keys: dict[str, Any] = {}
        for each in map(_identity, _lineage(folder)) if by_folder else ():
            keys |= by_folder.get(each, {})
        return keys


def _lineage(folder: str) -> list[Path]:
    """The folder and those above it, outermost first. In a worktree, they are those of its project."""
    place = Path(folder).resolve()
    if not (root := checkout_root(folder)):
        return [*reversed(place.parents), place]
    inside, project = place.relative_to(root), project_root(folder)
    # The operator's checkout may itself be a linked worktree, to which its main checkout's tables apply too.
    checkouts = [Path(main_checkout(project)), Path(project)]
    above = dict.fromkeys(parent for checkout in checkouts for parent in reversed(checkout.parents))
    return [*above, *(each / part for part in (*reversed(inside.parents), inside) for each in checkouts)]


def _identity(folder: str | Path) -> object:
    """It is the same for all names of a folder, whatever their case or links."""
    try:
        return (found := os.stat(folder)).st_dev, found.st_ino
    except OSError:
        return os.path.realpath(folder)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


_SWITCH = ("true or false, without quotes", lambda value: isinstance(value, bool))
_COMMAND = ("a command, in quotes", _is_text)
_COUNT = ("a whole number, 1 or more", lambda value: type(value) is int and value > 0)
_TEXTS = ("a list of strings", lambda value: isinstance(value, list) and all(map(_is_text, value)))
_TRIES = (f"a number from 0 to {MOST_TRIES}", lambda value: type(value) is int and 0 <= value <= MOST_TRIES)
_DURATION = (durations.EXPECTED, lambda value: _is_text(value) and durations.seconds_in(value))
_TABLE = ("a table", lambda value: isinstance(value, dict))
# For each key, this has the words for what it must be, and the test of that.
_RULES: dict[str, tuple[str, Callable[[Any], object]]] = {
    **dict.fromkeys(
        ("resume_after_limit", "keep_awake", "keep_credentials", "needs_sandbox", "worktree", "confine"),
        _SWITCH,
    ),
    **dict.fromkeys(("setup", "check"), _COMMAND),
    **dict.fromkeys(("agents", "projects"), _TABLE),
    **dict.fromkeys(("max_running", "parallel_checks"), _COUNT),
    **dict.fromkeys(("flags", "keep_variables", "writable", "readable"), _TEXTS),
    "land": ('"merge" or "push"', lambda value: value in ("merge", "push")),
    **dict.fromkeys(("repairs", "retries"), _TRIES),
    **dict.fromkeys(("timeout", "check_timeout"), _DURATION),
}
_HOMES = {
    **dict.fromkeys(ProjectSettings._fields, 'it belongs under [projects."FOLDER"]'),
    **dict.fromkeys(AgentSettings._fields, "it belongs under [agents.KIND]"),
    **dict.fromkeys(Settings._fields, "it belongs above the first [table]"),
}


def settings_path() -> str:
    return f"{config_home()}/mw-herdr/config.toml"


def load_settings(path: str = "") -> Settings:
    """It raises `ExitError`, with the line or the key, if the file is faulty."""
    if not os.path.lexists(path := path or settings_path()):
        return Settings()

    def known(table: object, where: str, keys: Iterable[str]) -> dict[str, Any]:
        if not isinstance(table, dict):
            raise _fault(path, f"{where.rstrip('.')} must be a table")
        for key, value in table.items():
            if key not in keys:
                advice = _HOMES.get(key) or did_you_mean(key, keys, 0)
                raise _fault(path, f"{where}{key} is not known; {advice}")
            if key in _RULES and not _RULES[key][1](value):
                raise _fault(path, f"{where}{key} must be {_RULES[key][0]}")
        return table

    try:
        top = known(read_config(path), "", Settings._fields)
    except ConfigError as error:
        raise ExitError(str(error), os.EX_CONFIG) from None
    top["agents"] = {
        kind: AgentSettings(**known(table, f"agents.{kind}.", AgentSettings._fields))
        for kind, table in known(top.get("agents", {}), "agents.", AGENTS).items()
    }
    top["projects"] = {
        folder: known(table, f'projects."{folder}".', ProjectSettings._fields)
        for folder, table in top.get("projects", {}).items()
    }
    for folder in top["projects"]:
        if not (_is_text(folder) and folder.startswith(("/", "~"))):
            raise _fault(path, f'projects."{folder}" must be a path that starts with / or ~')
    return Settings(**top)


def _fault(path: str, cause: str) -> ExitError:
    return ExitError(f"{path}: {cause}", os.EX_CONFIG)
