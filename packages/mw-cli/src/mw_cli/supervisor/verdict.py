"""From how the command exited and how its stream ended, to what the record says."""

import re
from typing import NamedTuple

from mw_follow_turn.streams.reader import EventReader
from mw_follow_turn.turn import Json, Outcome, Question

from ..tasks.stored_text import DETAIL_BYTES, SUMMARY_BYTES, storable
from .child import Exit

# This keeps any result well within a record's 1 MiB.
LIST_ENTRIES = 16
MESSAGE_START_CHARACTERS = 200


class Verdict(NamedTuple):
    """Its texts are scrubbed, as a helper's records must be."""

    kind: str
    summary: str = ""
    questions: tuple[Question, ...] = ()
    reason: str = ""
    files_changed: tuple[str, ...] = ()

    @property
    def outcome(self) -> Outcome:
        question = self.questions[0].text if self.questions else ""
        return Outcome.of(self.kind, summary=self.summary, question=question, reason=self.reason)

    @property
    def terminal(self) -> str:
        return self.kind if self.kind in ("failed", "cancelled", "timed_out") else "succeeded"

    def of_turn(self) -> Json:
        reason = {"reason": self.reason} if self.reason else {}
        return {"terminal": self.terminal, "outcome": {"kind": self.kind, **reason}}

    def of_task(self) -> Json:
        return {
            "state": "open",
            "last_outcome": self.of_turn()["outcome"],
            "summary": self.summary or None,
            "questions": [
                question._asdict() if question.options else question.text for question in self.questions
            ],
            "files_changed": self.files_changed,
        }


def judge(ending: Exit, stream: EventReader | None) -> Verdict:
    """`stream` is `None` for a command that printed no agent's events."""
    if ending.timed_out:
        return Verdict("timed_out")
    finished = ending.status == 0 and (stream is None or stream.closed_normally)
    if ending.status < 0 or (ending.interrupted and not finished):
        return Verdict("cancelled")
    error = (
        f"could not start: {ending.launch_error}" if ending.launch_error else stream.error if stream else ""
    )
    if error or ending.status:
        return Verdict("failed", reason=storable(error, DETAIL_BYTES) or f"agent exited {ending.status}")
    if stream is None:
        return Verdict("done")
    if result := stream.result:
        return Verdict(
            result.status,
            storable(result.summary, SUMMARY_BYTES),
            tuple(
                Question(storable(text, DETAIL_BYTES), _storable_list(options))
                for text, options in result.questions[:LIST_ENTRIES]
            ),
            files_changed=tuple(_storable_list(result.files_changed)),
        )
    return Verdict("done", _start_of(stream.last_message)) if finished else Verdict("unknown")


def _start_of(message: str) -> str:
    """Enough for a row, without Markdown's headings and emphasis. The transcript has it all."""
    text = re.sub(r"(?m)^#+ |\*\*", "", message[: 16 * SUMMARY_BYTES])
    text = storable(text, SUMMARY_BYTES)
    return (
        text if len(text) <= MESSAGE_START_CHARACTERS else f"{text[: MESSAGE_START_CHARACTERS - 1].rstrip()}…"
    )


def _storable_list(texts: list[str]) -> list[str]:
    return [storable(text, DETAIL_BYTES) for text in texts[:LIST_ENTRIES]]
