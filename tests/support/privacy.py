"""What the tests plant, and the scan for it."""

import json
import re

from acceptance.steps import without_the_exception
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
    text = json.dumps(without_the_exception(value))
    for planted in (SECRET, PROMPT, MODEL, PATH, '"cwd"', "\\u001b"):
        assert planted not in text
    assert not _ANY_PATH.search(text), text
