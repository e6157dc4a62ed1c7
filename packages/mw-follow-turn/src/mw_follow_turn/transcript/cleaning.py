"""Keep whatever a log or a title holds from reaching the terminal as a control sequence."""

import re

_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
# The pattern starts with one class of characters, because that lets the search skip text quickly.
_SEQUENCE = re.compile(
    rf"""{_CONTROL}
    (?: (?<=\x1b)                                       # An ESC takes the rest of its sequence with it:
        (?: \[ [0-?]*+ [ -/]*+ [@-~]?                   # a command, such as ESC [ 2 J;
          | [\]PX^_] [^\x07\x1b\n]*+ (?:\x07|\x1b\\)    # a string, such as ESC ] 0 ; title BEL;
          | [ -/]*+ [0-~]                               # or a short one, such as ESC c.
        )
    )?""",
    re.VERBOSE,
)


def clean(text: str) -> str:
    """Return `text` as a terminal would have left it, with no control characters but newlines and tabs."""
    if text.replace("\n", " ").isprintable():
        return text
    if "\r" in text:
        return "\n".join([_last_overwrite(line) for line in text.split("\n")])
    return _SEQUENCE.sub("", text)


def clean_line(text: str) -> str:
    """Return `text` cleaned, and on one line."""
    return text if text.isprintable() else " ".join(clean(text).split())


def _last_overwrite(line: str) -> str:
    """A progress bar draws itself again after each carriage return, and only its last drawing is kept."""
    drawings = (_SEQUENCE.sub("", drawing) for drawing in reversed(line.split("\r")))
    return next(filter(None, drawings), "")
