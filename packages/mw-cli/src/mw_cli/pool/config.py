"""mac-worker's config.toml, checked key by key."""

import difflib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mw_herdr_client.program import ExitError, UsageError, did_you_mean
from mw_notify.config import ConfigError, default_config, read_config


class Worker(NamedTuple):
    name: str
    ssh: str
    herdr: bool


class _Rule(NamedTuple):
    expected: str
    accepts: Callable[[Any], object]
    required: bool = False


def _word(pattern: str) -> Callable[[Any], object]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value)


_SWITCH = _Rule("true or false, without quotes", lambda value: isinstance(value, bool))
_WORKER_KEYS = {
    "name": _Rule("a string of letters, digits and . _ @ -", _word(r"[A-Za-z0-9._@-]+"), required=True),
    # This rule is also what keeps the config from ever becoming an ssh option or shell syntax.
    "ssh": _Rule(
        "a string of letters, digits and . _ @ -, with a letter or digit first",
        _word(r"[A-Za-z0-9][A-Za-z0-9._@-]*"),
        required=True,
    ),
    "slots": _Rule(
        "an integer from 1 to 8", lambda value: type(value) is int and 1 <= value <= 8, required=True
    ),
    "capabilities": _Rule(
        "a list of strings", lambda value: isinstance(value, list) and all(isinstance(v, str) for v in value)
    ),
    "remote_binary": _Rule("a string", lambda value: isinstance(value, str)),
    "herdr": _SWITCH,
}
_TOP_LEVEL = ("version", "workers", "notifications", "controller", "ssh")


@dataclass
class Config:
    """`workers` holds each worker with a usable name and host, even if the file has `errors`."""

    workers: list[Worker] = field(default_factory=list)
    notifications: bool = True
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def named(self, names: list[str]) -> list[Worker]:
        """The workers with these names, or all of them if no name is given."""
        known = [worker.name for worker in self.workers]
        for name in names:
            if name not in known:
                raise UsageError(f"the config has no worker named {name}{_did_you_mean(name, known)}")
        return [worker for worker in self.workers if not names or worker.name in names]


def load_config(path: str | None, warn: Callable[[str], object]) -> Config:
    """Read the config for a command that cannot go on if it is faulty."""
    config = inspect_config(path)
    if config.errors:
        more = f" (and {len(config.errors) - 1} more; see mw-cli doctor)" if config.errors[1:] else ""
        raise ExitError(config.errors[0] + more, os.EX_CONFIG)
    for warning in config.warnings:
        warn(f"warning: {warning}")
    return config


def inspect_config(path: str | None) -> Config:
    path = default_config() if path is None else path
    try:
        document = read_config(path)
    except ConfigError as error:
        return Config(errors=[str(error)])
    config = Config()
    if type(document.get("version")) is not int or document["version"] != 1:
        config.errors.append("version must be 1" if "version" in document else "version = 1 is missing")
    notifications = _valid_values(
        document.get("notifications", {}), {"herdr": _SWITCH}, "[notifications]", config
    )
    config.notifications = notifications.get("herdr", True)
    _read_workers(document, config)
    for key in document:
        if key not in _TOP_LEVEL:
            config.warnings.append(f"{key} is not known here, and is ignored{_did_you_mean(key, _TOP_LEVEL)}")
    config.errors = [f"{path}: {error}" for error in config.errors]
    config.warnings = [f"{path}: {warning}" for warning in config.warnings]
    return config


def _read_workers(document: dict[str, Any], config: Config) -> None:
    match document:
        case {"workers": list(tables)} if tables:
            pass
        case {"workers": other} if other != []:
            config.errors.append("workers must be written as [[workers]] tables")
            return
        case {"controller": {"enabled": True}}:
            return
        case _:
            near = difflib.get_close_matches("workers", document.keys() - {"workers"}, 1)
            config.errors.append(
                "there are no [[workers]]" + "".join(f"; is {key} misspelt?" for key in near)
            )
            return
    taken: dict[str, set[str]] = {"name": set(), "ssh": set()}
    for number, table in enumerate(tables, 1):
        where = f"[[workers]] number {number}"
        values = _valid_values(table, _WORKER_KEYS, where, config)
        doubled = [key for key, seen in taken.items() if values.get(key) in seen]
        config.errors += [f"{where}: {key} {values[key]} is used twice" for key in doubled]
        if not doubled and taken.keys() <= values.keys():
            config.workers.append(Worker(values["name"], values["ssh"], values.get("herdr", False)))
            for key, seen in taken.items():
                seen.add(values[key])


def _valid_values(table: object, keys: dict[str, _Rule], where: str, config: Config) -> dict[str, Any]:
    """Return the values that are valid, and add an error to `config` for each of the others."""
    if not isinstance(table, dict):
        config.errors.append(f"{where} must be a table")
        return {}
    values = {}
    for name, value in table.items():
        if name not in keys:
            config.errors.append(f"{where}: unknown key {name}{_did_you_mean(name, keys)}")
        elif keys[name].accepts(value):
            values[name] = value
        else:
            config.errors.append(f"{where}: {name} must be {keys[name].expected}")
    config.errors += [
        f"{where}: {name} is missing" for name in keys if keys[name].required and name not in table
    ]
    return values


def _did_you_mean(word: str, known: Iterable[str]) -> str:
    return f"; {question}" if (question := did_you_mean(word, known)) else ""
