"""Show the operator something, and read their answer as a line, with or without a terminal."""

import sys
from collections.abc import Iterable

from mw_herdr_client.program import UsageError
from mw_herdr_client.text import printable


def show(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def answer_to(question: str) -> str | None:
    """The answer, or `None` if stdin has ended."""
    print(printable(question), end=" ", flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not (answer and sys.stdin.isatty()):
        # A terminal echoes the Enter that ends an answer. Without one, we end the question's line ourselves.
        print()
    return answer.strip() if answer else None


def required_answer_to(question: str) -> str:
    if (answer := answer_to(question)) is None:
        raise UsageError("there was no answer; pass --yes to go ahead without one")
    return answer


def is_yes(answer: str | None) -> bool:
    return (answer or "").lower() in ("y", "yes")
