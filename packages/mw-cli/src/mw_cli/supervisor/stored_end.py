"""Cut a verdict down to what the records may hold."""

from collections.abc import Sequence

from mw_agents.verdict import Verdict
from mw_herdr_client.text import redact_secrets
from mw_records import Question, TurnEnd
from mw_records.stored_text import DETAIL_BYTES, SUMMARY_BYTES, storable

# This keeps any result well within a record's 1 MiB, and its own words within the private file's 16.
LIST_ENTRIES = 16
OWN_WORDS_CHARACTERS = 8192


def stored_end(verdict: Verdict, *, log_truncated: bool) -> TurnEnd:
    return TurnEnd(
        verdict.kind,
        verdict.agent,
        storable(verdict.summary, SUMMARY_BYTES),
        tuple(
            Question(storable(text, DETAIL_BYTES), _storable_list(options))
            for text, options in verdict.questions[:LIST_ENTRIES]
        ),
        storable(verdict.reason, DETAIL_BYTES),
        tuple(_storable_list(verdict.files_changed)),
        log_truncated,
    )


def own_words(questions: Sequence[Question]) -> tuple[Question, ...]:
    """The questions with their paths, which a reply needs, but without any secret."""

    def kept(text: str) -> str:
        return redact_secrets(text[:OWN_WORDS_CHARACTERS])

    return tuple(
        Question(kept(text), list(map(kept, options[:LIST_ENTRIES])))
        for text, options in questions[:LIST_ENTRIES]
    )


def _storable_list(texts: Sequence[str]) -> list[str]:
    return [storable(text, DETAIL_BYTES) for text in texts[:LIST_ENTRIES]]
