"""Where herdr and mac-worker keep their settings: under `~/.config`, on macOS too."""

import os


def account_home() -> str:
    """The user's real home. Inside a mac-worker job, `HOME` can be a scratch folder."""
    return os.environ.get("MAC_WORKER_ACCOUNT_HOME") or os.path.expanduser("~")


def config_home() -> str:
    folder = os.environ.get("XDG_CONFIG_HOME", "")
    return folder if os.path.isabs(folder) else os.path.join(account_home(), ".config")


def default_socket() -> str:
    """The socket of herdr's default session, whichever pane we were started from."""
    return os.path.join(config_home(), "herdr", "herdr.sock")


def current_socket() -> str:
    """The socket of the session that we were started in, else of the default one."""
    if path := os.environ.get("HERDR_SOCKET_PATH"):
        return path
    session = os.environ.get("HERDR_SESSION", "")
    if session in ("", "default", ".", "..") or "/" in session:
        return default_socket()
    return os.path.join(config_home(), "herdr", "sessions", session, "herdr.sock")
