"""JSON as agents really write it."""

import re
from typing import Any

import orjson

Json = dict[str, Any]

# Escaped backslashes and whole pairs are matched first, so that only a lone half reaches the group.
_LONE_SURROGATE = r"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})"


def loads(data: bytes) -> Any:
    """Like `orjson.loads`, but a bad byte or half an emoji becomes U+FFFD instead of an error."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        text = data.decode("utf-8-sig", "replace")
        return orjson.loads(re.sub(_LONE_SURROGATE, lambda found: "\ufffd" if found[1] else found[0], text))
