"""Make text safe to send: no control character, path or secret.

Patterns are compiled on first use, and most text never needs them. Each takes linear time.
"""

import re

_CONTROL = (
    r"\x1b\[[0-?]*+[ -/]*+[@-~]"  # Whole sequences, or what is left of one would hide a path behind it.
    r"|\x1b\][^\x07\x1b]*+(?:\x07|\x1b\\)"
    r"|[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)

_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # mac-worker stores a newline as backslash and `n`.
_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*+(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?"
    rf"|{_WORD_START}(?:(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xai-)[\w-]{{8,}}+"
    r"|(?:AKIA|ASIA|AIza|hf_|npm_|key_)(?=[\w-]{0,40}\d|[A-Z]{16}|[A-Za-z]{30})[\w-]{16,}+"
    r"|eyJ[\w-]{8}[\w.-]*+)"
)
_VALUE = r"""(?!\[(?:token|path)\])[^\s"'`,;&]"""
# A value is told from prose ("token: expired", "bearer of news") by its digits or its length.
_RANDOM = r"(?=[A-Za-z_.-]{0,15}[0-9+/=]|[\w.-]{16})"
_SECRET_NAME = r"(?i:api[_-]?key|access[_-]key|private[_-]key|secret[_-]key|token|secret|password|passwd)"
_NAMED_SECRET = (
    rf"""({_SECRET_NAME}(?:=["']?|["']?: ?["']?{_RANDOM}(?={_VALUE}{{6}})| = ["'])"""
    r"|(?i:authorization: (?:bearer|basic|token) )"
    rf"|(?i:bearer) {{1,8}}{_RANDOM})(?:{_VALUE})++"
)
_URL_PASSWORD = r"(?<=://)[^\s/:@]*+:[^\s/@]++(?=@)"

_PATH_BODY = r"""(?:\\ |[.,:!?]*+[^\s"'`<>()\[\]{};|.,:!?])"""
_HOME = r"~(?:[A-Za-z_][\w.-]{0,31})?"
_PATH_START = (
    r"(?:(?<![\w/.~*)\]}%+#-])|(?<=\\[nrt])|(?<=(?<!\w)-[A-Za-z])"
    # These folders give a path away even straight after markup, or text written without spaces.
    r"|(?<![A-Za-z0-9_/])(?<!(?<!\.\.)\.)(?=/(?:Users|home|root|private|var|tmp|Volumes)/))"
)
_PATH = (
    r"((?<!file)://[^\s\"'`<>]*+|</\w++>)"  # A URL or a closing tag, which stays.
    rf"""|(?<=(["'`]))(?<!\w.)(?:{_HOME})?/[^\s"'`][^"'`]*+(?=\2)"""  # In quotes, a path can hold spaces.
    rf"|(?:file://[\w.-]*+|{_PATH_START}(?:{_HOME}|/(?!/))?)/(?!/){_PATH_BODY}++"
    rf"(?: [A-Z][\w-]*+/{_PATH_BODY}++)*+"  # As in `Application Support/…`.
)


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on, and U+FFFD for undecodable bytes."""
    if text.isprintable():
        return text
    text = re.sub(r"[\t\n\r\u2028\u2029]+", " ", text)
    return re.sub(r"[\ud800-\udfff]", "\ufffd", re.sub(_CONTROL, "", text))


def scrub(text: str) -> str:
    """`text` without control characters, with `[path]` for each path and `[token]` for each secret.

    Scrubbing the result changes nothing more.
    """
    text = printable(text)
    # One replacement can uncover the next, as when a key runs straight into a path.
    while (redacted := _redact(text)) != text:
        text = redacted
    return text.strip()


def _redact(text: str) -> str:
    if any(sign in text for sign in ("-", "_", "IA", "AIza", "eyJ")):
        text = re.sub(_KEY, "[token]", text)
    if "=" in text or ":" in text or "bearer" in text.lower():
        text = re.sub(_NAMED_SECRET, r"\1[token]", text)
    if "/" in text:
        text = re.sub(_URL_PASSWORD, "[token]", text)
        text = re.sub(_PATH, lambda found: found[1] or "[path]", text)
    return text


def cut(text: str, max_bytes: int) -> str:
    """The start of `text` that fits in `max_bytes` of UTF-8."""
    return text.encode()[:max_bytes].decode(errors="ignore")
