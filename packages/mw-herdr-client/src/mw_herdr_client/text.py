"""Make text safe to send: no control character, path or secret.

Patterns are compiled on first use, and most text never needs them. Each takes linear time.
"""

import re

_CONTROL = (
    r"\x1b\[[0-?]*+[@-~]"  # Whole sequences, or what is left of one would hide a path behind it.
    r"|\x1b\][^\x07\x1b]*+(?:\x07|\x1b\\)"
    r"|[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)

_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # mac-worker stores a newline as backslash and `n`.
_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)"
    rf"|{_WORD_START}(?:(?:sk-(?!learn)|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-)[\w-]{{8,}}+"
    r"|(?:AKIA|ASIA|AIza)(?=[\w-]{0,40}\d|[A-Z]{16}|[A-Za-z]{30})[\w-]{16,}+"
    r"|(?:hf_|npm_|key_|xai-)(?=[A-Za-z]{0,29}\d|[A-Za-z]{30})[A-Za-z0-9]{16}[\w-]*+"
    r"|eyJ[\w-]{8}[\w.-]*+)"
)

_QUOTE = r"""\\?["']"""
_VALUE = r"""(?!\[(?:token|path)\]|\\["'])[^\s"'`,;&]"""
# A value is told from prose ("token: expired", "token: src/app.py") by its digits or its length.
_RANDOM = r"(?=[A-Za-z_.-]{0,15}[0-9+/=]|[\w.-]{16})(?![\w-]{1,40}/[\w/-]{1,80}\.[a-z]{1,4}\b)"
_NAME = r"(?:(?i:(?:api|access|private|secret)[_ -]?key|token|secret|password|passwd)|_KEY)"
_QUOTED_SECRET = rf"""({_NAME}(?:{_QUOTE})? ?[=:] ?{_QUOTE})(?![\s,])(?:[^"'\\\n]|\\(?!["']))++(?={_QUOTE})"""
_NAMED_SECRET = (
    rf"({_NAME}=(?!(?i:none|null|true|false)\b)(?:{_QUOTE})?"
    rf"|(?:{_NAME}(?:(?:{_QUOTE})?: ?| = )|--{_NAME} )(?:{_QUOTE})?{_RANDOM}(?=(?:{_VALUE}){{6}})"
    rf"|(?i:authorization: (?:bearer|basic|token) )(?:{_QUOTE})?"
    rf"|(?i:bearer) {{1,8}}(?:{_QUOTE})?{_RANDOM})(?:{_VALUE})++"
)
# A password, or a user name so long that it is a token.
_URL_CREDENTIALS = r"""(?<=://)(?=[^\s/@]*:|[^\s/@]{16})[^\s/?"']+(?=@)"""

_ROUTE_PART = r"(?<=/)(?:\([\w.@-]++\)|\[{1,2}+(?!path\])[\w.-]++\]{1,2})"  # As in `app/(auth)/[id]`.
_PATH_BODY = rf"""(?:\\ |{_ROUTE_PART}|[.,:!?]*+[^\s"'`<>()\[\]{{}};|.,:!?])"""
_HOME = r"~(?:[A-Za-z_][\w.-]{0,31})?"
# These give a path away even inside a URL's query, after markup, or in text written without spaces.
_TOP_FOLDER = r"/(?:Users|home|root|private|var|tmp|Volumes|Library|opt|srv|mnt|etc|usr)/"
_PATH_START = (
    r"(?:(?<![\w/.~*)\]}%+#@$-])(?<![a-z]>)"
    r"|(?<=\\[nrt])|(?<=(?<!\w)-[A-Za-z])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)"  # After `\n`, `-I` or `\e[1m`.
    rf"|(?<![A-Za-z0-9/])(?<!\w_)(?<!(?<![\w.])\.)(?<!(?<![\w.])\.\.)(?=/?{_TOP_FOLDER})/??)"
)
_PATH = (
    # A URL or a closing tag, which stays.
    rf"""((?<!file)://(?!/|file/)(?:(?![=,;]{_TOP_FOLDER})[^\s"'`<>\\])*+|</[\w-]++>)"""
    rf"""|(?<=(["'`]))(?<!\w.)(?:{_HOME})?/[^\s"'`][^"'`]*+(?=\2)"""  # In quotes, a path can hold spaces.
    rf"|(?:file://[\w.-]*+|(?<=:)//(?:file|/)?(?=/)|{_PATH_START}(?:{_HOME}|(?=/[\w!-)+-~])))"
    rf"/(?!/){_PATH_BODY}++(?: [A-Z][\w-]*+/{_PATH_BODY}++)*+"  # As in `Application Support/…`.
)


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on, and U+FFFD for undecodable bytes."""
    if text.isprintable():
        return text
    text = re.sub(r"[\t-\r\x85\u2028\u2029]+", " ", text)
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


def redact_secrets(text: str) -> str:
    """`text` with `[token]` for each secret. Paths, line breaks and everything else stay."""
    while (redacted := _without_secrets(text)) != text:
        text = redacted
    return text


def _redact(text: str) -> str:
    text = _without_secrets(text)
    return re.sub(_PATH, lambda found: found[1] or "[path]", text) if "/" in text else text


def _without_secrets(text: str) -> str:
    if any(sign in text for sign in ("k-", "t-", "i-", "xox", "_", "IA", "AIza", "eyJ", "BEGIN")):
        text = re.sub(_KEY, "[token]", text)
    lowered = text.lower()
    if any(word in lowered for word in ("key", "token", "secret", "passw", "bearer", "authorization")):
        text = re.sub(_NAMED_SECRET, r"\1[token]", re.sub(_QUOTED_SECRET, r"\1[token]", text))
    if "://" in text:
        text = re.sub(_URL_CREDENTIALS, "[token]", text)
    return text


def cut(text: str, max_bytes: int) -> str:
    """The start of `text` that fits in `max_bytes` of UTF-8."""
    return text.encode()[:max_bytes].decode(errors="ignore")
