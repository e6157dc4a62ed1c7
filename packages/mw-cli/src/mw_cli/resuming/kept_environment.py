"""Keep the environment of a task's first turn, so that later turns have it whoever asks for them."""

import hashlib
import os
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from mw_agents import is_credential

from ..settings import Settings
from .harmless import is_harmless

# These describe the terminal, the login or the agent that a command was typed in, and are stale by the next
# turn. So each turn takes them from whoever asks for it.
_OF_THE_CALLER = re.compile(
    r"""
      TERM | TERM_\w+ | TERMINFO | COLORTERM | COLUMNS | LINES | LC_TERMINAL\w* | WINDOWID | VTE_VERSION
    | (?:HERDR|TMUX|ZELLIJ|ITERM|KITTY|WEZTERM|GHOSTTY|ALACRITTY|VSCODE)\w* | STY | WINDOW
    | SSH_(?:AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY) | GPG_TTY | GIT_ASKPASS | TMPDIR
    | DISPLAY | WAYLAND_DISPLAY | XAUTHORITY | DBUS_SESSION_\w+ | XDG_(?:RUNTIME_DIR|SESSION_\w+|SEAT|VTNR)
    | SECURITYSESSIONID | XPC_\w+ | __CF\w+ | SHLVL | PWD | OLDPWD | _ | MW_HERDR_(?:TURN|SOCKET|PANE|TITLED)
    | CLAUDECODE | CLAUDE_CODE_(?:ENTRYPOINT|SSE_PORT|SESSION|CHILD|MESSAGING)\w*
    | (?:STARSHIP|ATUIN|MCFLY|_?P9K|WT|WARP|KONSOLE|GNOME_TERMINAL)_\w+ | XDG_ACTIVATION_TOKEN
    | DESKTOP_STARTUP_ID | CODEX_(?:SANDBOX\w*|THREAD_ID)
    """,
    re.VERBOSE,
)
_SALT_BYTES = 16


class Kept(NamedTuple):
    values: dict[str, str]
    fingerprints: dict[str, str]
    """A salted hash of each credential."""
    other_names: list[str]
    """Those of the variables that are neither a credential nor plainly harmless."""


def kept(environment: Mapping[str, str], settings: Settings, agents_settings: Collection[str]) -> Kept:
    found = Kept({}, {}, [])
    for name, value in environment.items():
        if not name.isprintable() or _OF_THE_CALLER.fullmatch(name):
            continue
        if (
            settings.keep_credentials
            or name in settings.keep_variables
            or value.lower() in ("", "true", "false")
        ):
            found.values[name] = value
        elif is_credential(name, value):
            found.fingerprints[name] = _fingerprint(value, os.urandom(_SALT_BYTES))
        elif name in agents_settings or is_harmless(name, value):
            found.values[name] = value
        else:
            found.other_names.append(name)
    return found


def restored(first: Kept, caller: Mapping[str, str], of_any_value: Collection[str]) -> dict[str, str]:
    """Any other credential must be the very one that the first turn had, since another may open more."""

    def is_wanted(name: str, value: str) -> bool:
        if name in of_any_value:
            return bool(value)
        if name in first.fingerprints:
            return has_fingerprint(value, first.fingerprints[name])
        return name in first.other_names or _OF_THE_CALLER.fullmatch(name) is not None

    return {name: value for name, value in caller.items() if is_wanted(name, value)} | first.values


def has_fingerprint(value: str, fingerprint: str) -> bool:
    return _fingerprint(value, bytes.fromhex(fingerprint)[:_SALT_BYTES]) == fingerprint


def _fingerprint(value: str, salt: bytes) -> str:
    return (salt + hashlib.sha256(salt + os.fsencode(value)).digest()).hex()
