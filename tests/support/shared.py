"""Reference material that lies beside the project, where it does."""

import json
from functools import cache
from pathlib import Path

import jsonschema
import pytest

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="there is no ../shared")

# The exit code of each recording, where a negative one is a signal, and the outcome that follows.
_COMMON = {"done": (0, "done"), "needs_input": (0, "needs_input"), "api_error": (1, "failed")}
_RECORDED = _COMMON | {"killed": (-9, "failed"), "bad_flag": (1, "failed"), "extra": (0, "done")}
_SCENARIOS = {
    "claude": _RECORDED | {"partial": (0, "needs_input")},
    "codex": _RECORDED | {"bad_flag": (2, "failed"), "no_schema": (0, "done")},
    "cursor": _COMMON | {"partial": (0, "needs_input")},
    "opencode": _RECORDED | {"denied": (0, "blocked")},
}
RECORDINGS = {
    f"{agent}/{name}": ending for agent, names in _SCENARIOS.items() for name, ending in names.items()
}


def recording(name, log="stdout.log"):
    return (SHARED / "streams" / name / log).read_bytes()


def replay_command(name):
    code = RECORDINGS[name][0]
    ending = f"exit {code}" if code >= 0 else f"kill {code} $$"
    return [
        "sh",
        "-c",
        f'cat "$0/stdout.log"; cat "$0/stderr.log" >&2; {ending}',
        str(SHARED / "streams" / name),
    ]


def validate_request(request):
    _validator(request["method"]).validate(request)


@cache
def _validator(method):
    schema = json.loads((SHARED / "herdr/api-schema-protocol-22.json").read_bytes())
    forms = schema["schemas"]["request"]["oneOf"]
    (form,) = (form for form in forms if form["properties"]["method"]["const"] == method)
    # herdr ignores a parameter that it does not know, so a misspelt one would otherwise pass.
    definition = form["properties"]["params"]["$ref"].rpartition("/")[2]
    schema["schemas"]["request"]["$defs"][definition]["additionalProperties"] = False
    return jsonschema.Draft202012Validator({"schemas": schema["schemas"], **form})
