"""Where this machine's herdr is."""

import os
from pathlib import Path

from mw_facts.collect import find_herdr
from mw_herdr_client.places import config_home


def herdr_binary() -> str | None:
    """In a pane, herdr says which binary it is."""
    running = os.environ.get("HERDR_BIN_PATH", "")
    return running if os.access(running, os.X_OK) else find_herdr()


def config_path() -> Path:
    return Path(os.environ.get("HERDR_CONFIG_PATH") or f"{config_home()}/herdr/config.toml")


def read_text(path: Path) -> str:
    """With its line endings as they are. A file that is not there is empty."""
    return path.read_bytes().decode() if path.exists() else ""
