"""What the tests plant, and the scan for it."""

import json
import re

from tests.support.shared import SHARED, validate_request

SECRET = "sk-planted0secret0123456789abcdef"
PROMPT = "The planted prompt speaks of heliotropes."
MODEL = "planted-model-9"
PATH = "/Users/dev/planted"

_ANY_PATH = re.compile(r"(?<![\w$.])(/(Users|home|root|tmp|private|var|usr)/|~/)")


def check_requests(requests):
    for request in requests:
        assert_private(request)
        assert request["method"] != "workspace.close"
        if SHARED.is_dir():
            validate_request(request)


def assert_private(value):
    text = json.dumps(_without_the_exception(value))
    for planted in (SECRET, PROMPT, MODEL, PATH, '"cwd"', "\\u001b"):
        assert planted not in text
    assert not _ANY_PATH.search(text), text


def _without_the_exception(value):
    if not isinstance(value, dict):
        return value
    allowed = ("MW_FOLLOW_TURN", "MW_ROOT")
    return {name: _without_the_exception(inner) for name, inner in value.items() if name not in allowed}
