"""Nothing from a log or a title may reach the terminal as a control sequence."""

import re

_CONTROL_CHARACTERS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
_ANY_CONTROL = re.compile(f"[{_CONTROL_CHARACTERS}]")
# Starting with one class lets the search skip quickly. What follows an ESC is the rest of its sequence.
_SEQUENCE = re.compile(
    f"[{_CONTROL_CHARACTERS}]"
    r"(?:(?<=\x1b)(?:\[[0-?]*+[ -/]*+[@-~]?|[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[ -/]*+[0-~]))?"
)


def clean(text: str) -> str:
    """`text` as a terminal would have left it, with only newlines and tabs for controls."""
    if text.isprintable() or not _ANY_CONTROL.search(text):
        return text
    if "\r" in text:
        return "\n".join([_last_overwrite(line) for line in text.split("\n")])
    return _SEQUENCE.sub("", text)


def clean_line(text: str) -> str:
    return text if text.isprintable() else " ".join(clean(text).split())


def _last_overwrite(line: str) -> str:
    """A progress bar draws itself again after each carriage return."""
    drawings = (_SEQUENCE.sub("", drawing) for drawing in reversed(line.split("\r")))
    return next(filter(None, drawings), "")
