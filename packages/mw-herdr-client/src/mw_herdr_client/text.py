"""Make text safe to send: no control character, path or secret.

A pattern is compiled when it is first needed. Most text needs none, which keeps every program's start fast.
"""

import os
import re
from collections.abc import Callable

from . import path_shapes, secret_shapes

# ESC [ 31 m. A sequence goes as a whole, because what would be left of it could hide a path.
_CONTROL_SEQUENCE = r"\x1b \[ [0-?]*+ [@-~]"
# ESC ] 0 ; title BEL
_SYSTEM_COMMAND = r"\x1b \] [^\x07\x1b]*+ (?: \x07 | \x1b\\ )"
# NUL, BEL and their like, and the marks that reverse the direction of text.
_CONTROL_CHARACTER = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_CONTROL = f"{_CONTROL_SEQUENCE} | {_SYSTEM_COMMAND} | {_CONTROL_CHARACTER}"
_LINE_BREAKS = r"[\t-\r\x85\u2028\u2029]+"
_UNDECODABLE_BYTE = r"[\ud800-\udfff]"

# Text that has none of these cannot match, and is not searched.
_SIGNS_OF_A_KEY = ("k-", "t-", "i-", "xox", "_", "IA", "AIza", "eyJ", "BEGIN")
_SIGNS_OF_A_NAMED_VALUE = ("key", "token", "secret", "passw", "bearer", "authorization")


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on, and U+FFFD for undecodable bytes."""
    if text.isprintable():
        return text
    text = _replace(_LINE_BREAKS, " ", text)
    text = _replace(_CONTROL, "", text)
    return _replace(_UNDECODABLE_BYTE, "\ufffd", text)


def scrub(text: str) -> str:
    """`text` without control characters, with `[path]` for each path and `[token]` for each secret.

    Scrubbing the result changes nothing more.
    """
    return _until_settled(lambda text: _without_paths(_without_secrets(text)), printable(text)).strip()


def redact_secrets(text: str) -> str:
    """`text` with `[token]` for each secret. Paths, line breaks and everything else stay."""
    return _until_settled(_without_secrets, text)


def keys_in(text: str) -> list[str]:
    """The secrets in a file. A value that is merely named like one counts only if it looks random."""
    shapes = secret_shapes
    if "\0" in text:
        # Any short shape turns up by chance in a binary file. UTF-16 has a NUL after each letter.
        found = re.findall(shapes.KEY, re.sub(r"\0(?!\0)(?=.\0)", "", text), re.VERBOSE)
        return [key for key in found if re.search(shapes.LONG_RUN, key[:400])]
    lowered = text.lower()
    values = [found.rpartition(":")[2] for found in re.findall(shapes.URL_CREDENTIALS, text, re.VERBOSE)]
    if any(sign in lowered for sign in _SIGNS_OF_A_NAMED_VALUE):
        for shape in (shapes.QUOTED_VALUE, shapes.NAMED_VALUE):
            values += [found[0].removeprefix(found["name"]) for found in re.finditer(shape, text, re.VERBOSE)]
    random = [
        value
        for value in values
        if len(value) <= 200 and re.fullmatch(shapes.RANDOM_VALUE, value, re.VERBOSE)
    ]
    keys = re.findall(shapes.KEY, text, re.VERBOSE)
    return [key for key in keys if re.search(shapes.BODY_OF_A_KEY, key[:400], re.VERBOSE)] + random


def without_local_paths(text: str) -> str:
    """`text` with `[path]` for each path that could be on a machine. A route such as /login stays."""

    def shown(found: re.Match[str]) -> str:
        top = re.match(r"/[^/]+", found[0])
        is_route = top and not (
            re.match(path_shapes.TOP_FOLDER, f"{top[0]}/", re.VERBOSE) or os.path.exists(top[0])
        )
        return found["kept"] or (found[0] if is_route else "[path]")

    return _replace(path_shapes.PATH, shown, text)


def cut(text: str, max_bytes: int) -> str:
    """The start of `text` that fits in `max_bytes` of UTF-8."""
    return text.encode()[:max_bytes].decode(errors="ignore")


def _until_settled(change: Callable[[str], str], text: str) -> str:
    """Repeat until nothing changes, since replacing a secret can reveal a path that was joined to it."""
    while (changed := change(text)) != text:
        text = changed
    return text


def _without_secrets(text: str) -> str:
    if any(sign in text for sign in _SIGNS_OF_A_KEY):
        text = _replace(secret_shapes.KEY, "[token]", text)
    lowered = text.lower()
    if any(sign in lowered for sign in _SIGNS_OF_A_NAMED_VALUE):
        text = _replace(secret_shapes.QUOTED_VALUE, r"\g<name>[token]", text)
        text = _replace(secret_shapes.NAMED_VALUE, r"\g<name>[token]", text)
    if "://" in text:
        text = _replace(secret_shapes.URL_CREDENTIALS, "[token]", text)
    return text


def _without_paths(text: str) -> str:
    if "/" not in text or not re.search(path_shapes.SIGN_OF_A_PATH, text, re.VERBOSE):
        return text
    return _replace(path_shapes.PATH, lambda found: found["kept"] or "[path]", text)


def _replace(pattern: str, replacement: str | Callable[[re.Match[str]], str], text: str) -> str:
    return re.sub(pattern, replacement, text, flags=re.VERBOSE)
