"""Lengths of time, as an option or a setting gives them."""

import re

EXPECTED = "a duration such as 90s, 10m or 1h30m, of at most 365d"

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"(\d{1,7}(?:\.\d{1,6})?)(ms|[smhd]|$)"
_LONGEST_SECONDS = 365 * 86400


def seconds_in(duration: str) -> float | None:
    parts = re.findall(_PART, duration) if re.fullmatch(f"(?:{_PART})+", duration) else []
    seconds: float = sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)
    return seconds if 0 < seconds <= _LONGEST_SECONDS else None
