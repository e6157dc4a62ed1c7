"""Decide how a turn ended, from how its command exited and what it printed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mw_herdr_client.text import redact_secrets
from mw_records import OutcomeKind, Question

from ..events import RUN, Usage
from ..stream import StreamReader
from ..streams.errors import UNEXPLAINED
from ..streams.tools import Attempt, ToolReader
from ..table import AGENTS, COMMAND
from .closing_question import needed_decision
from .exit import Exit
from .stderr_reason import stderr_reason

MESSAGE_START_CHARACTERS = 200

_CHARACTERS_READ = 16_000
_NOT_PROSE = r"""(?mx)
      ^[ ]{0,8}```(?s:.*?)(?:^[ ]{0,8}```|\Z)      # A code block
    | ^(?:\#{1,6}[ ]|\||-{3,}$).*                  # A heading, a table's row or a rule
"""
_LINK = r"\[([^][\n]{1,200})\]\([^()\s]{1,500}\)"
_JSON_FLAGS = ("--json", "--experimental-json", "json", "stream-json")


class Verdict(NamedTuple):
    """Nothing here is scrubbed yet, so whoever stores or sends it has to do that."""

    kind: OutcomeKind
    summary: str = ""
    questions: tuple[Question, ...] = ()
    reason: str = ""
    files_changed: tuple[str, ...] = ()
    allow_flags: tuple[str, ...] = ()
    """The agent's flags that would allow the call that it was denied, or the plan that it proposed."""
    agent: str = COMMAND
    message: str = ""
    session_id: str = ""
    usage: Usage = Usage()
    totals: dict[str, float] = {}  # noqa: RUF012 (it is never changed in place)


def judge(
    ending: Exit,
    reader: StreamReader,
    stderr_tail: bytes = b"",
    command: Sequence[str] = (),
    stdin: bytes = b"",
) -> Verdict:
    """`reader` has read all of stdout and is closed.

    `command` shows whether the agent was asked for events. The prompt is in it or in `stdin`.
    """
    stream, stderr = reader.agent_reader, stderr_tail.decode(errors="replace")
    if stopped := _stopped(ending, stream):
        verdict = Verdict(stopped)
    elif ending.launch_error:
        verdict = Verdict(OutcomeKind.FAILED, reason=f"could not start: {ending.launch_error}")
    elif ending.status or (stream and stream.error):
        given = [*command[1:], stdin.decode(errors="replace")]
        reason = _without_prompt(_reason(reader, _without_echo(stderr, given)), given)
        verdict = Verdict(OutcomeKind.FAILED, reason=reason or f"agent exited {ending.status}")
    elif stream:
        stream.consider_stderr(stderr)
        verdict = _from_events(stream, reader.kind)
    elif _was_asked_for_events(reader, command):
        verdict = Verdict(OutcomeKind.UNKNOWN, agent=reader.kind)
    else:
        verdict = Verdict(OutcomeKind.DONE)
    if not stream:
        return verdict
    return verdict._replace(
        agent=reader.kind,
        message=stream.last_message,
        session_id=stream.session_id,
        usage=stream.usage,
        totals=stream.totals,
    )


def _stopped(ending: Exit, stream: ToolReader | None) -> OutcomeKind | None:
    if ending.timed_out:
        return OutcomeKind.TIMED_OUT
    had_finished = ending.status == 0 and (stream.closed_normally if stream else not ending.cancelled)
    was_told_to_stop = ending.interrupted or ending.cancelled or (stream and stream.was_aborted)
    return OutcomeKind.CANCELLED if ending.status < 0 or (was_told_to_stop and not had_finished) else None


def _reason(reader: StreamReader, stderr: str) -> str:
    error = reader.agent_reader.error if reader.agent_reader else ""
    if " " in error and error != UNEXPLAINED:
        return error
    # A single word is only a code. An agent that was not asked for events may print its error on stdout.
    on_stdout = reader.last_text if reader.kind in AGENTS and not reader.saw_json else ""
    return stderr_reason(stderr) or error or stderr_reason(on_stdout)


def _without_echo(stderr: str, given: Sequence[str]) -> str:
    """Some agents repeat the prompt on stderr, and a prompt often quotes an error."""
    echoes = {line.strip() for text in given for line in text.split("\n") if " " in line}
    return "\n".join([line for line in stderr.split("\n") if line.strip() not in echoes])


def _without_prompt(reason: str, given: Sequence[str]) -> str:
    """A program that rejects an argument quotes it, and an argument of several words may be the prompt."""
    for argument in given:
        start = argument.strip().partition("\n")[0][:80]
        if " " in start and (at := reason.find(start)) >= 0:
            rest = reason[at + len(argument) :] if reason.startswith(argument, at) else ""
            reason = f"{reason[:at]}…{rest}"
    return reason


def _was_asked_for_events(reader: StreamReader, command: Sequence[str]) -> bool:
    if reader.kind not in AGENTS:
        return False
    has_event_flags = set(AGENTS[reader.kind].event_flags.split()) <= set(command)
    return has_event_flags or any(word.rpartition("=")[2] in _JSON_FLAGS for word in command)


def _from_events(stream: ToolReader, kind: str) -> Verdict:
    """The first rule that fits decides."""
    if result := stream.result:
        allow_flags = AGENTS[kind].allow(stream.denial) if stream.denial and result.status != "done" else ()
        return Verdict(
            OutcomeKind(result.status),
            result.summary,
            tuple(result.questions),
            files_changed=tuple(result.files_changed),
            allow_flags=tuple(allow_flags),
        )
    summary = _start_of(stream.last_message)
    if (denial := stream.denial) and not stream.asked:  # A question that stands came after the denial.
        return Verdict(OutcomeKind.BLOCKED, _denied(denial), allow_flags=tuple(AGENTS[kind].allow(denial)))
    if stream.asked:  # Some agents leave the words of the question out of their events.
        questions = stream.asked.questions or _closing_questions(stream)
        awaited = stream.proposal or stream.denial
        allow_flags = AGENTS[kind].allow(awaited) if awaited else ()
        return Verdict(OutcomeKind.NEEDS_INPUT, summary, tuple(questions), allow_flags=tuple(allow_flags))
    if not stream.closed_normally:
        return Verdict(OutcomeKind.UNKNOWN)
    questions = _closing_questions(stream)
    return Verdict(OutcomeKind.NEEDS_INPUT if questions else OutcomeKind.DONE, summary, tuple(questions))


def _closing_questions(stream: ToolReader) -> list[Question]:
    for message in (stream.last_message, stream.earlier_answer):
        if question := needed_decision(message, has_changed_files=stream.has_changed_files):
            return [question]
    return []


def _denied(denial: Attempt) -> str:
    subject = denial.call.subject.strip().partition("\n")[0]
    if denial.call.verb != RUN and subject.startswith("/"):  # A whole path would be scrubbed to nothing.
        subject = subject.rpartition("/")[2]
    return _shortened(f"{denial.tool} was denied: {subject}" if subject else f"{denial.tool} was denied")


def _start_of(message: str) -> str:
    """Enough of the prose for a row, without Markdown. The transcript has all of it."""
    start = message[:_CHARACTERS_READ]
    prose = re.sub(_NOT_PROSE, "", start).strip() or re.sub(r"(?m)^#+ |^```.*", "", start)
    return _shortened(re.sub(_LINK, r"\1", prose.replace("**", "")))


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    if len(text) <= MESSAGE_START_CHARACTERS:
        return text
    # Half of a secret could no longer be recognised, so secrets go before the cut.
    return f"{redact_secrets(text[:_CHARACTERS_READ])[: MESSAGE_START_CHARACTERS - 1].rstrip()}…"
