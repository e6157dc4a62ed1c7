"""Find our other programs, and the words with which to call them."""

import os
import sys

from mw_herdr_client import scrub

from .turn import Outcome, OutcomeKind

_DETAIL_OPTIONS: dict[str, str] = {OutcomeKind.NEEDS_INPUT: "--question", OutcomeKind.FAILED: "--reason"}
_TEXT_CHARACTERS = 1024


def sibling(name: str) -> str:
    """The program installed beside this one, so that versions match; else `name`, for `PATH` to find."""
    for script in (os.path.realpath(sys.argv[0]), sys.executable):
        path = os.path.join(os.path.dirname(script), name)
        if os.access(path, os.X_OK):
            return path
    return name


def notifier_arguments(task_id: str, title: str, outcome: Outcome, name: str = "") -> list[str]:
    """The texts are scrubbed here already, because anyone on the machine can read an argv."""
    texts = {"--title": title, _DETAIL_OPTIONS.get(outcome.kind, "--summary"): outcome.detail, "--name": name}
    options = [f"{option}={scrub(text)[:_TEXT_CHARACTERS]}" for option, text in texts.items() if text]
    return [task_id, outcome.kind, *options]
