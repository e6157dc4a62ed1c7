"""What a turn was denied, and the flags that would allow that."""

from collections.abc import Sequence

from mw_herdr_client.text import printable, redact_secrets
from mw_records import Denial, OutcomeKind

from ..credentials import holds_credential
from ..events import RUN, Attempt
from ..flags import words_of
from ..stream_summary import StreamSummary
from ..table import AGENTS
from .summary import shortened
from .verdict import Verdict

_LONGEST_LISTED = 500


def with_permissions(verdict: Verdict, stream: StreamSummary, command: Sequence[str]) -> Verdict:
    """Add the flags that would allow what was denied, and say so if a turn went on without a command."""
    agent, denials = AGENTS[stream.agent], list(stream.denials)
    awaited = [*denials, stream.proposal] if stream.proposal else denials
    if not awaited:
        return verdict
    present = agent.flags.flags_in(command[1:])

    def new_among(words: list[str]) -> tuple[str, ...]:
        offers = agent.flags.flags_in([word for word in dict.fromkeys(words) if not holds_credential(word)])
        return tuple(words_of(offer for offer in offers if agent.flags.adds_permission(offer, present)))

    def listed(attempt: Attempt) -> Denial:
        """A call gets a rule only if the operator can be shown all of it."""
        verb, subject, _ = attempt.call
        call = subject.strip() if verb == RUN else f"{verb} {subject}".strip()
        shown = _fit_to_list(call)
        if shown == call and call.isprintable() and new_among(agent.grant([attempt], present)):
            return Denial(shown, has_rule=True)
        return Denial(shown, has_rule=False, wider_flags=new_among(agent.allow(attempt, present)))

    entries = list(map(listed, denials))
    with_rules = [attempt for attempt, entry in zip(denials, entries, strict=True) if entry.has_rule]
    verdict = verdict._replace(
        denials=tuple(dict.fromkeys(entries)), grant_flags=new_among(agent.grant(with_rules, present))
    )
    if verdict.kind != OutcomeKind.DONE:
        allowing = [word for attempt in awaited for word in agent.allow(attempt, present)]
        return verdict._replace(allow_flags=new_among(allowing))
    if any(denial.call.verb == RUN for denial in denials):
        return verdict._replace(summary=f"{verdict.summary} (a command was denied)".lstrip())
    return verdict


def _fit_to_list(call: str) -> str:
    """One line with no secret. Secrets go before the cut, which could leave half of one unrecognised."""
    line = redact_secrets(printable(call[: 8 * _LONGEST_LISTED].replace("\n", " ⏎ ")))
    if holds_credential(line):
        return "a call that holds a credential"
    return line if len(line) <= _LONGEST_LISTED else f"{line[:_LONGEST_LISTED]}…"


def denials_in_words(denials: list[Attempt]) -> str:
    *others, last = dict.fromkeys(denial.tool for denial in denials)
    if others:
        return shortened(f"{', '.join(others)} and {last} were denied")
    denial = denials[-1]
    subject = denial.call.subject.strip().partition("\n")[0]
    if denial.call.verb != RUN and subject.startswith("/"):  # A whole path would be scrubbed to nothing.
        subject = subject.rpartition("/")[2]
    return shortened(f"{denial.tool} was denied: {subject}" if subject else f"{denial.tool} was denied")
