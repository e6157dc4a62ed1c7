"""This machine's herdr: its program, its config file, its version, and whether it shows a pool."""

import contextlib
import os
from pathlib import Path

from mw_facts.collect import binary_version, find_herdr
from mw_facts.fact import links_machines
from mw_herdr_client import Client, HerdrError, current_socket
from mw_herdr_client.places import config_home
from mw_notify.config import default_config
from mw_records import host_root

from ..time_limit import Finished, run_with_time_limit
from . import operators_file
from .toml_text import parse

HERDR_SECONDS = 10.0


def herdr_binary() -> str | None:
    """Inside a pane, herdr says which binary it is. Elsewhere we search for one."""
    running = os.environ.get("HERDR_BIN_PATH", "")
    return running if os.access(running, os.X_OK) else find_herdr()


def run_herdr(binary: str, *arguments: str) -> Finished:
    return run_with_time_limit([binary, *arguments], HERDR_SECONDS)


def knows_the_machine_token(binary: str | None) -> bool:
    """Whether both herdr's program and its running server accept the sidebar token `machine`.

    Both read the config, and their versions differ from an upgrade until the next restart.
    """
    versions = [binary_version(binary)] if binary else []
    with contextlib.suppress(HerdrError):
        versions.append(Client(current_socket()).ping())
    known = [version for version in versions if version]
    return bool(known) and all(map(links_machines, known))


def has_pool() -> bool:
    """Whether this machine is a pool's laptop, or one of its workers."""
    return os.path.exists(default_config()) or os.path.exists(host_root())


def config_path() -> Path:
    return Path(os.environ.get("HERDR_CONFIG_PATH") or f"{config_home()}/herdr/config.toml")


def backup_path() -> Path:
    return config_path().with_name(f"{config_path().name}.before-mw-herdr")


def read_config() -> str:
    return operators_file.read(config_path())


def read_backup() -> str | None:
    """Return the backup's text, or `None` if it is missing or is not valid TOML."""
    try:
        text = backup_path().read_bytes().decode()
        parse(text)
    except (OSError, ValueError):
        return None
    return text
