"""How a turn ended, and the one piece of text that says why."""

from typing import NamedTuple

KINDS = ("done", "needs_input", "blocked", "unknown", "failed", "cancelled", "timed_out", "lost")


class Outcome(NamedTuple):
    kind: str
    detail: str = ""

    @classmethod
    def of(cls, kind: object, *, summary: str = "", question: str = "", reason: str = "") -> "Outcome":
        """Pick the detail for `kind`. A kind that we do not know is `unknown`, never success.

        Only a parsed result vouches for the summary and the question. After any other ending,
        they are left over from an earlier turn.
        """
        details = {
            "done": summary,
            "needs_input": question or summary,
            "blocked": summary or question,
            "failed": reason,
        }
        known = str(kind) if kind in KINDS else "unknown"
        return cls(known, details.get(known, ""))

    def __str__(self) -> str:
        return f"{self.kind} — {self.detail}" if self.detail else self.kind


class Question(NamedTuple):
    text: str
    options: list[str]


def read_questions(value: object) -> list[Question]:
    """Questions come as plain strings or as objects with options, mixed in one list."""
    questions = []
    for entry in value if isinstance(value, list) else []:
        match entry:
            case {"text": str(text), "options": list(options)}:
                questions.append(Question(text, [option for option in options if isinstance(option, str)]))
            case {"text": str(text)} | str(text):
                questions.append(Question(text, []))
    return questions
