"""mac-worker's config file, and the one switch in it that concerns the notifier."""

import os
from typing import Any

from mw_herdr_client.places import config_home

MAX_CONFIG_BYTES = 1024 * 1024


class ConfigError(Exception):
    """The config cannot be used. The message names the file, and the line or the key."""


def default_config() -> str:
    return os.path.join(config_home(), "mac-worker", "config.toml")


def read_config(path: str) -> dict[str, Any]:
    import tomllib  # It is slow to import, and most machines have no config.

    try:
        # No shell expands the `~` in `--config=~/pool.toml`.
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise ConfigError(f"{path}: over 1 MiB, too large for a config")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}: line {line} is not UTF-8; save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from None


def notifications_are_on(path: str | None) -> bool:
    """Notifications are on when there is no config, but a config that was named has to exist."""
    if path is None:
        path = default_config()
        if not os.path.exists(path):
            return True
    table = read_config(path).get("notifications", {})
    switch = table.get("herdr", True) if isinstance(table, dict) else None
    if not isinstance(switch, bool):
        raise ConfigError(f"{path}: notifications.herdr must be true or false")
    return switch
