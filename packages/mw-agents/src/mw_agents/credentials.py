"""Tell a credential from a setting, in an argument or in the environment, so that none is ever stored."""

import re
from collections.abc import Mapping

from mw_herdr_client.text import redact_secrets

_CREDENTIAL_NAME = r"""(?ix)
      (?: (?<![a-z]) (?:KEYS?|PASS|PAT|AUTH|CREDS|CREDENTIALS?|COOKIES?|JWT|HEADERS|DSN|WEBHOOK|SALT)
        | (?:API|ACCESS|PRIVATE|SECRET)KEY | TOKEN | SECRETS? | PASS(?:WORD|WD|PHRASE|CODE)   # PGPASSWORD
      ) (?![a-z])
    | _PWD$ | ^SSHPASS$ | CONNECTION_?STRING | ^(?:BW|OP)_SESSION
"""
# These name where a credential is or how it is used, as SSH_AUTH_SOCK and PASSWORD_STORE_DIR do.
_ABOUT_A_CREDENTIAL = r"(?i)_(?:FILE|PATH|DIR|SOCK|TYPE|MODE|METHOD|TTL_MS|LIMIT)$|^GIT_CONFIG_KEY_"
# The scrubber leaves these, as in `db://me:a/b@host`, `me:pw@tcp(host)` and `Server=a;Pwd=b`.
_PASSWORD_IN_ADDRESS = r"(?i)://[^\s/:@]{0,99}:(?!\d+/)[^\s@\"']{1,200}@|:[^\s@]{1,200}@tcp\(|;pwd="
# A member of JSON or TOML, such as `"apiKey": "x"`. Here even a short value counts, unless it is a reference.
_CREDENTIAL_MEMBER = r"""(?ix)
    (?: (?:api|access|private)[_-]?key | token | secret | pass(?:word|wd|phrase)? | credentials? | cookie
      | jwt | authorization | (?-i:_KEY)
    ) ["']? \s? [=:] \s? ["'] (?!\$|\{env:|\{file:) [^"']
"""


def holds_credential(text: str) -> bool:
    # A reference to a variable, as in `"apiKey": "{env:NAME}"`, holds no secret itself.
    text = re.sub(r"\{(?:env|file):[^}]{1,200}\}|\$\{\w{1,200}\}", "", text)
    shapes = (_CREDENTIAL_MEMBER, _PASSWORD_IN_ADDRESS)
    return redact_secrets(text) != text or any(re.search(shape, text) for shape in shapes)


def credential_values(environment: Mapping[str, str]) -> list[str]:
    """A shorter value, such as "test", would be found in any text."""
    return [value for name, value in environment.items() if len(value) >= 8 and is_credential(name, value)]


def is_credential(name: str, value: str) -> bool:
    if re.search(_CREDENTIAL_NAME, name) and not re.search(_ABOUT_A_CREDENTIAL, name):
        return True
    # A folder may be named like a key, as `sk-experiments` is, and PATH must not be lost for that.
    is_path = value.startswith("/") and not re.search("[=@]", value.replace("/@", ""))
    return not is_path and holds_credential(value)
