"""Tell a credential from a setting, in an argument or in the environment, so that none is ever stored."""

import re

from mw_herdr_client.text import redact_secrets

_CREDENTIAL_NAME = r"""(?x)
    (?:^|_) (?:KEY|APIKEY|TOKEN|SECRET|PASS|PASSWORD|PASSPHRASE|CREDENTIALS?|COOKIE|JWT|HEADERS|AUTH_CONTENT)
    (?:_|$) (?!\w*(?:TTL_MS|LIMIT)$)      # CLAUDE_CODE_API_KEY_HELPER_TTL_MS is only a number.
"""
# A member of JSON or TOML, such as `"apiKey": "x"`. Here even a short value counts, unless it is a reference.
_CREDENTIAL_MEMBER = r"""(?ix)
    (?: (?:api|access|private)[_-]?key | token | secret | pass(?:word|wd|phrase)? | credentials? | cookie
      | jwt | authorization | (?-i:_KEY)
    ) ["']? \s? [=:] \s? ["'] (?!\$|\{env:|\{file:) [^"']
"""


def holds_credential(text: str) -> bool:
    # A reference to a variable, as in `"apiKey": "{env:NAME}"`, holds no secret itself.
    text = re.sub(r"\{(?:env|file):[^}]{1,200}\}|\$\{\w{1,200}\}", "", text)
    return redact_secrets(text) != text or re.search(_CREDENTIAL_MEMBER, text) is not None


def is_credential(name: str, value: str) -> bool:
    return re.search(_CREDENTIAL_NAME, name) is not None or holds_credential(value)
