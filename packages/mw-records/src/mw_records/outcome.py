"""How a turn ended, and the one piece of text that says why."""

from enum import StrEnum
from typing import NamedTuple


class OutcomeKind(StrEnum):
    DONE = "done"
    NEEDS_INPUT = "needs_input"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"
    FAILED = "failed"
    CANCELLED = "cancelled"
    TIMED_OUT = "timed_out"
    LOST = "lost"

    def __repr__(self) -> str:
        """A program that prints a list of states gets the plain words."""
        return repr(self.value)


KINDS = tuple(OutcomeKind)
# The agent has stopped, and the work goes on only when the operator answers.
WAITING_KINDS = (OutcomeKind.NEEDS_INPUT, OutcomeKind.BLOCKED)


class Outcome(NamedTuple):
    kind: OutcomeKind
    detail: str = ""

    @classmethod
    def of(cls, kind: object, *, summary: str = "", question: str = "", reason: str = "") -> "Outcome":
        """Pick the detail for `kind`. A kind that we do not know is `unknown`, never success.

        Only a parsed result vouches for the summary and the question. After any other ending,
        they are left over from an earlier turn.
        """
        details = {
            OutcomeKind.DONE: summary,
            OutcomeKind.NEEDS_INPUT: question or summary,
            OutcomeKind.BLOCKED: summary or question,
            OutcomeKind.FAILED: reason,
        }
        known = OutcomeKind(str(kind)) if kind in KINDS else OutcomeKind.UNKNOWN
        return cls(known, details.get(known, ""))

    def __str__(self) -> str:
        return f"{self.kind} — {self.detail}" if self.detail else str(self.kind)


class Question(NamedTuple):
    text: str
    options: list[str]
