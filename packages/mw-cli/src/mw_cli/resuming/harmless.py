"""Which variables are plainly harmless to store. A secret can have any name, so the rest are not stored."""

import os
import re

_KNOWN_NAME = r"""(?x)
      (?:|CD|MAN|INFO|GO|CLASS|NODE_|LD_LIBRARY_)PATH | HOME | USER | LOGNAME | SHELL | HOSTNAME
    | LANG | LANGUAGE | LC_\w+ | TZ | CI | COMMAND_MODE
    | EDITOR | VISUAL | \w*PAGER | LESS\w* | LS_?COLORS | PS[1-4] | \w+_(?:COLOR|THEME) | XDG_\w+
    | (?:NODE|RAILS|RACK|APP|FLASK|MIX|BABEL)_ENV | DJANGO_SETTINGS_MODULE | NODE_OPTIONS | PYTEST_ADDOPTS
    | PYTHON[A-Z]+ | VIRTUAL_ENV_PROMPT | CONDA_(?:DEFAULT_ENV|PROMPT_MODIFIER) | \w+_(?:VERSION|SHELL)
    | CC | CXX | (?:C|CXX|CPP|LD|MAKE|GO|RUST)FLAGS | GO(?:OS|ARCH|TOOLCHAIN|111MODULE|PRIVATE)
    | RUST(?:_LOG|_BACKTRACE|UP_TOOLCHAIN) | LOG_LEVEL | AWS_(?:PROFILE|(?:DEFAULT_)?REGION)
    | GIT_(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL) | (?i:no_proxy)
"""
# A longer number could be that of an account or a card.
_NUMBER_OR_SWITCH = r"(?i)-?\d{1,9}(?:\.\d{1,9}){0,3}|true|false|yes|no|on|off|"
_SECRET_NUMBER = r"(?i)(?:^|_)(?:PIN|T?OTP|PW|CARD|CVV|CODE|ACCOUNT)(?:_|$)"
_HOST_AND_PORT = r"(?:[\w+]+://)?[\w.-]+(?::\d+)?/?"
_LOCAL_ADDRESS = r"""(?x)
      (?: (?:postgres|mysql|jdbc)[\w+:]*://\w+@ | [\w+:]+:// )?  # For Redis, a password is before the @.
      (?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\]) (?::\d+)?
      (?:/api)? (?:/\w{0,30})? /?
    | (?:unix|file|sqlite):///[\w./-]+
"""


def is_harmless(name: str, value: str) -> bool:
    """Ask this only of a variable that is not taken for a credential."""
    return bool(
        re.fullmatch(_KNOWN_NAME, name)
        or (re.fullmatch(_NUMBER_OR_SWITCH, value) and not re.search(_SECRET_NUMBER, name))
        or re.fullmatch(_LOCAL_ADDRESS, value)
        or (name.lower().endswith("proxy") and re.fullmatch(_HOST_AND_PORT, value))
        or all(map(_is_path, filter(None, value.split(":"))))
    )


def _is_path(text: str) -> bool:
    """A random key can start with a slash too, but it does not go on with a folder that exists."""
    top = re.match(r"(?:/[^/]+|/$|~|\.\.?)(?=/|$)", text)
    return top is not None and "=" not in text and os.path.lexists(os.path.expanduser(top[0]))
