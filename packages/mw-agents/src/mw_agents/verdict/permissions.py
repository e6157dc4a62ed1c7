"""What a turn was denied, and the flags that would allow that."""

from collections.abc import Sequence

from mw_records import OutcomeKind

from ..events import RUN, Attempt
from ..flags import words_of
from ..stream_summary import StreamSummary
from ..table import AGENTS
from .summary import shortened
from .verdict import Verdict


def with_permissions(verdict: Verdict, stream: StreamSummary, command: Sequence[str]) -> Verdict:
    """Add the flags that would allow what was denied, and say so if a turn went on without a command."""
    agent, denials = AGENTS[stream.agent], list(stream.denials)
    awaited = [*denials, stream.proposal] if stream.proposal else denials
    if not awaited:
        return verdict
    present = agent.flags.flags_in(command[1:])

    def new_among(words: list[str]) -> tuple[str, ...]:
        offers = agent.flags.flags_in([*dict.fromkeys(words)])
        return tuple(words_of(offer for offer in offers if agent.flags.adds_permission(offer, present)))

    verdict = verdict._replace(grant_flags=new_among(agent.grant(denials, present)))
    if verdict.kind != OutcomeKind.DONE:
        allowing = [word for attempt in awaited for word in agent.allow(attempt, present)]
        return verdict._replace(allow_flags=new_among(allowing))
    if any(denial.call.verb == RUN for denial in denials):
        return verdict._replace(summary=f"{verdict.summary} (a command was denied)".lstrip())
    return verdict


def denials_in_words(denials: list[Attempt]) -> str:
    *others, last = dict.fromkeys(denial.tool for denial in denials)
    if others:
        return shortened(f"{', '.join(others)} and {last} were denied")
    denial = denials[-1]
    subject = denial.call.subject.strip().partition("\n")[0]
    if denial.call.verb != RUN and subject.startswith("/"):  # A whole path would be scrubbed to nothing.
        subject = subject.rpartition("/")[2]
    return shortened(f"{denial.tool} was denied: {subject}" if subject else f"{denial.tool} was denied")
