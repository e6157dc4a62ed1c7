"""Keep the environment of a task's first turn, so that later turns have it whoever asks for them."""

import hashlib
import os
import re
from collections.abc import Collection, Mapping

from mw_agents import is_credential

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
    | CODEX_(?:SANDBOX\w*|THREAD_ID)
    """,
    re.VERBOSE,
)
_SALT_BYTES = 16


def kept(environment: Mapping[str, str], *, keep_credentials: bool) -> tuple[dict[str, str], dict[str, str]]:
    """The variables to store, and a fingerprint of each credential that is left out of them."""
    lasting = {
        name: value
        for name, value in environment.items()
        if name.isprintable() and not _OF_THE_CALLER.fullmatch(name)
    }
    secret = [
        name
        for name, value in lasting.items()
        if not keep_credentials and value and is_credential(name, value)
    ]
    return lasting, {name: _fingerprint(lasting.pop(name), os.urandom(_SALT_BYTES)) for name in secret}


def restored(
    stored: Mapping[str, str],
    fingerprints: Mapping[str, str],
    caller: Mapping[str, str],
    agents_own: Collection[str],
) -> dict[str, str]:
    """The agent's own credentials may have been renewed. Any other must be the very one that it had."""

    def is_wanted(name: str, value: str) -> bool:
        if name in fingerprints and name not in agents_own:
            return _fingerprint(value, bytes.fromhex(fingerprints[name])[:_SALT_BYTES]) == fingerprints[name]
        return (name in agents_own and bool(value)) or _OF_THE_CALLER.fullmatch(name) is not None

    return {name: value for name, value in caller.items() if is_wanted(name, value)} | dict(stored)


def _fingerprint(value: str, salt: bytes) -> str:
    return (salt + hashlib.sha256(salt + os.fsencode(value)).digest()).hex()
