"""The sentence inside an error. Agents often pass on a provider's JSON reply as a string."""

from .embedded import object_at

UNEXPLAINED = "the agent reported an error"

_TELLING_KEYS = ("error", "data", "message", "detail", "error_description", "errors", "name", "type")
_DEEPEST = 8


def error_sentence(error: object, depth: int = 0) -> str:
    """The most specific text in `error`, which may nest objects, lists and JSON in strings."""
    if isinstance(error, str):
        return _unwrapped(error.strip(), depth) if "{" in error or "[" in error else error.strip()
    if depth > _DEEPEST:
        return ""
    if isinstance(error, list):
        return "; ".join(filter(None, [error_sentence(each, depth + 1) for each in error]))
    if not isinstance(error, dict):
        return ""
    # A single word is a code, such as `invalid_request`, and says less than any sentence beside it.
    code = ""
    for key in _TELLING_KEYS:
        if key in error:
            found = error_sentence(error[key], depth + 1)
            if " " in found:
                return found
            code = code or found
    return code


def _unwrapped(text: str, depth: int) -> str:
    if text.startswith("[API Error: ") and text.endswith("]"):
        text = text[1:-1]
    start = text.find("{")
    if start < 0 or not (found := object_at(text, start)):
        return text
    sentence = error_sentence(found[0], depth + 1)
    before, after = text[:start], text[found[1] :]
    if before.endswith("[") and after.lstrip().startswith("]"):
        before, after = before[:-1], after.lstrip()[1:]
    return f"{before}{sentence}{after}".strip() if sentence else text
