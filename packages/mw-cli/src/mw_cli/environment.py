"""The folder, the herdr session and the variables that a turn takes from the one who starts it."""

import contextlib
import functools
import os

from mw_agents import credential_values
from mw_herdr_client import current_socket, default_socket
from mw_herdr_client.places import account_home
from mw_records import TaskPlace, read_private

# A command loses herdr's own variables, so this tells an `mw-cli` that it runs which session it is in.
SESSION_VARIABLE = "MW_HERDR_SOCKET"
# Python sets LC_CTYPE to one of these when it finds itself in the C locale.
_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")


def session_socket() -> str:
    in_herdr = os.environ.get("HERDR_SOCKET_PATH") or os.environ.get("HERDR_SESSION")
    return os.path.abspath((not in_herdr and os.environ.get(SESSION_VARIABLE)) or current_socket())


def working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It has been removed, which the command may not mind.
        return os.environ.get("PWD", "")


def store_folder() -> str:
    """It has the worktrees, the check folders and the trash.

    It is not in `Application Support` on macOS, because a space in a path breaks many builds.
    """
    data_home = os.environ.get("XDG_DATA_HOME", "")
    return f"{data_home if os.path.isabs(data_home) else f'{account_home()}/.local/share'}/mw-herdr"


def callers_environment() -> dict[str, str]:
    """The variables that we were started with, without the one that Python may have added."""
    environment = dict(os.environ)
    if environment.get("LC_CTYPE") in _COERCED_LOCALES:
        import psutil  # noqa: PLC0415 (psutil is slow to import)

        del environment["LC_CTYPE"]
        # psutil is the only way to see the environment as it first was.
        with contextlib.suppress(KeyError, psutil.Error, SystemError):
            environment["LC_CTYPE"] = psutil.Process().environ()["LC_CTYPE"]
    return environment


def without_credentials(text: str) -> str:
    """Scrubbing goes by shape, and would miss a password of ours that a failing test has printed."""
    for value in _own_credentials() if text else ():
        text = text.replace(value, "[token]")
    return text


@functools.cache
def _own_credentials() -> list[str]:
    return sorted(credential_values(os.environ), key=len, reverse=True)


def for_a_headless_turn(environment: dict[str, str], socket: str) -> dict[str, str]:
    """With herdr's variables, the agent's own hooks would take over the row of the pane that we run in."""
    kept = {
        name: value for name, value in environment.items() if not name.startswith(("HERDR_", "MW_HERDR_PANE"))
    }
    kept.pop(SESSION_VARIABLE, None)
    return kept if socket == default_socket() else kept | {SESSION_VARIABLE: socket}


def socket_of(place: TaskPlace) -> str:
    """That of the session where the task started, or the caller's if its records name none."""
    return read_private(place).socket or session_socket()
