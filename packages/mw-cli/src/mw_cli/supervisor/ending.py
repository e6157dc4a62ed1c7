"""How a turn stands after a phase, and what the records may hold of that."""

from collections.abc import Sequence
from typing import NamedTuple

from mw_agents.verdict import Exit, Verdict
from mw_herdr_client.text import redact_secrets
from mw_records import Check, OutcomeKind, Question, ServiceFault, Sides, TurnEnd, TurnNotes, Work
from mw_records.stored_text import DETAIL_BYTES, SUMMARY_BYTES, storable

from ..environment import without_credentials

# This keeps any result well within a record's 1 MiB, and its own words within the private file's 16.
LIST_ENTRIES = 16
OWN_WORDS_CHARACTERS = 8192


class Fault(NamedTuple):
    """Why work is not done that its agent said was, where the agent could do something about it."""

    command: str = ""
    """The setup or the check that failed, with the end of its `output`."""
    output: bytes = b""
    was_on_a_commit: bool = False
    fails_on_base: bool = False
    left_out: str = ""
    """Words for what could not be saved."""


class Ending(NamedTuple):
    """Each phase is given this by the one before, and the last one's is the turn's."""

    exit: Exit = Exit(0)
    """That of the turn's own command."""
    verdict: Verdict = Verdict(OutcomeKind.DONE)
    has_run_command: bool = False
    answered_at_millis: int = 0
    log_truncated: bool = False
    work: Work | None = None
    check: str = ""
    is_flaky: bool = False
    to_repair: Fault | None = None

    @property
    def is_done(self) -> bool:
        return self.verdict.kind == OutcomeKind.DONE

    @property
    def as_checked(self) -> "Ending":
        """For the ending of a check. One that was cancelled, or used up the turn's time, has no result."""
        results = {OutcomeKind.DONE: Check.PASSED, OutcomeKind.FAILED: Check.FAILED}
        return self._replace(check=results.get(OutcomeKind(self.verdict.kind), ""))

    def overruled(self, kind: OutcomeKind, cause: str = "") -> "Ending":
        """Another outcome, with the agent's session and usage as they were."""
        return self._replace(verdict=self.verdict._replace(kind=kind, summary=cause, reason=cause))

    @property
    def stored(self) -> TurnEnd:
        verdict, usage = self.verdict, self.verdict.usage
        notes = TurnNotes(
            check=self.check,
            is_flaky=self.is_flaky,
            resets_at_millis=verdict.resets_at_millis,
            failed_on_account=verdict.service_fault is ServiceFault.ACCOUNT,
            work=self.work.sides if self.work else Sides(),
            work_began_after_turn=self.work.began_after_turn if self.work else 0,
            answered_at_millis=self.answered_at_millis,
            cost_usd=round(float(usage.dollars), 6),
            input_tokens=round(usage.input_tokens),
            cached_tokens=round(usage.cached_tokens),
            output_tokens=round(usage.output_tokens),
        )
        return TurnEnd(
            verdict.kind,
            verdict.agent,
            _storable(verdict.summary, SUMMARY_BYTES),
            tuple(
                Question(_storable(text, DETAIL_BYTES), _storable_list(options))
                for text, options in verdict.questions[:LIST_ENTRIES]
            ),
            _storable(verdict.reason, DETAIL_BYTES),
            tuple(_storable_list(verdict.files_changed)),
            self.log_truncated,
            notes,
            self.work,
        )


def _storable(text: str, max_bytes: int) -> str:
    return storable(without_credentials(text), max_bytes)


def own_words(questions: Sequence[Question]) -> tuple[Question, ...]:
    """The questions with their paths, which a reply needs, but without any secret."""

    def kept(text: str) -> str:
        return redact_secrets(without_credentials(text)[:OWN_WORDS_CHARACTERS])

    return tuple(
        Question(kept(text), list(map(kept, options[:LIST_ENTRIES])))
        for text, options in questions[:LIST_ENTRIES]
    )


def _storable_list(texts: Sequence[str]) -> list[str]:
    return [_storable(text, DETAIL_BYTES) for text in texts[:LIST_ENTRIES]]
