"""Decide how a turn ended, from how its command exited and what it printed."""

import re
import signal
import time
from collections.abc import Sequence

from mw_records import OutcomeKind, ServiceFault

from ..stream_summary import StreamSummary
from ..streams.errors import UNEXPLAINED
from ..table import AGENTS
from .closing_question import closing_question, needed_decision
from .exit import Exit
from .own_commits import without_refused_commits
from .permissions import denials_in_words, with_permissions
from .service_faults import service_fault
from .stderr_reason import most_telling_line
from .summary import shortened, summary_of, to_the_point
from .usage_limit import is_limit, limit_reason, reset_time
from .verdict import Verdict

_OPERATORS_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_FARTHEST_RESET_SECONDS = 10 * 365 * 86_400
_JSON_FLAGS = ("--json", "--experimental-json", "json", "stream-json")


def judge(
    exit: Exit,
    stream: StreamSummary,
    command: Sequence[str] = (),
    stdin: bytes = b"",
    *,
    we_commit: bool = False,
) -> Verdict:
    """`command` shows whether the agent was asked for events. The prompt is in it or in `stdin`."""
    if we_commit:
        stream = without_refused_commits(stream)
    given = [*command[1:], stdin.decode(errors="replace")]
    if exit.lingered or (exit.status == 1 and stream.has_outlived_an_error):
        exit = exit._replace(status=0)
    if stopped := _stopped(exit, stream):
        verdict = Verdict(stopped)
    elif exit.launch_error:
        verdict = Verdict(OutcomeKind.FAILED, reason=f"could not start: {exit.launch_error}")
    elif exit.status or stream.error:
        verdict = _failure(exit.status, stream, given)
    elif stream.has_events:
        verdict = with_permissions(_from_events(stream), stream, command)
        if stream.obstacle:  # A hook's reason may quote the prompt that it refused.
            verdict = verdict._replace(summary=shortened(_without_prompt(stream.obstacle, given)))
    elif _was_asked_for_events(stream.agent, command):
        verdict = Verdict(OutcomeKind.UNKNOWN, agent=stream.agent)
    else:
        verdict = Verdict(OutcomeKind.DONE)
    if not stream.has_events:
        return verdict
    return verdict._replace(
        agent=stream.agent,
        message=stream.last_message,
        commit_message=stream.commit_message,
        has_answered=bool(stream.has_acted or stream.last_message) and not _never_reached_the_model(stream),
        session_id=stream.session_id,
        usage=stream.usage,
        totals=stream.totals,
        account=stream.account if re.fullmatch(r"[\w ./-]{1,40}", stream.account) else "",
    )


def _stopped(exit: Exit, stream: StreamSummary) -> OutcomeKind | None:
    if exit.timed_out:
        return OutcomeKind.TIMED_OUT
    had_finished = exit.status == 0 and (stream.closed_normally if stream.has_events else not exit.cancelled)
    was_told_to_stop = exit.interrupted or exit.cancelled or stream.was_aborted
    is_cancelled = -exit.status in _OPERATORS_SIGNALS or (was_told_to_stop and not had_finished)
    return OutcomeKind.CANCELLED if is_cancelled else None


def _failure(status: int, stream: StreamSummary, given: Sequence[str]) -> Verdict:
    if status < 0:
        name = next((each.name for each in signal.Signals if each == -status), f"signal {-status}")
        return Verdict(OutcomeKind.FAILED, reason=f"killed by {name}")
    stderr = _without_echo(stream.stderr, given)
    agent, reason = AGENTS.get(stream.agent), _without_prompt(_reason(stream, stderr), given)
    verdict = Verdict(OutcomeKind.FAILED, reason=reason or f"{'agent ' if agent else ''}exited {status}")
    if not agent:
        return verdict
    if agent.untrusted_folder and not stream.has_events:
        complaint, flag = agent.untrusted_folder
        if re.search(complaint, f"{stderr}\n{reason}", re.IGNORECASE):
            return verdict._replace(way_out_flags=(flag,))
    verdict = verdict._replace(service_fault=service_fault(reason, status))
    return _with_usage_limit(verdict, stream.limit_resets_at)


def _with_usage_limit(failure: Verdict, from_events: float | None) -> Verdict:
    now = time.time()
    resets_at = from_events or reset_time(failure.reason, now)
    if resets_at > now + _FARTHEST_RESET_SECONDS or (not resets_at and from_events is None):
        # Nobody can wait for a limit that names no reset.
        return failure._replace(service_fault=ServiceFault.ACCOUNT) if is_limit(failure.reason) else failure
    return failure._replace(
        reason=f"{limit_reason(resets_at, now)}: {failure.reason}",
        resets_at_millis=int(resets_at * 1000),
        service_fault=None if resets_at else ServiceFault.ACCOUNT,
    )


def _reason(stream: StreamSummary, stderr: str) -> str:
    if " " in stream.error and stream.error != UNEXPLAINED:
        return stream.error
    # A single word is only a code. An agent that was not asked for events may print its error on stdout.
    on_stdout = stream.stray_line if stream.agent in AGENTS else ""
    return most_telling_line(stderr) or stream.error or most_telling_line(on_stdout)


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


def _was_asked_for_events(kind: str, command: Sequence[str]) -> bool:
    if kind not in AGENTS:
        return False
    has_event_flags = set(AGENTS[kind].event_flags.split()) <= set(command)
    return has_event_flags or any(word.rpartition("=")[2] in _JSON_FLAGS for word in command)


def _never_reached_the_model(stream: StreamSummary) -> bool:
    return stream.ran_own_command and not (stream.usage.output_tokens or stream.usage.dollars)


def _from_events(stream: StreamSummary) -> Verdict:
    """The first rule that fits decides."""
    if stream.obstacle:
        return Verdict(OutcomeKind.BLOCKED, shortened(stream.obstacle))
    if _never_reached_the_model(stream):
        cause = f"{stream.agent} took the prompt for a command of its own; begin it with a word"
        return Verdict(OutcomeKind.BLOCKED, cause)
    if result := stream.result:
        summary, files = to_the_point(result.summary), tuple(result.files_changed)
        return Verdict(OutcomeKind(result.status), summary, tuple(result.questions), files_changed=files)
    summary = summary_of(stream.last_message)
    if stream.asked:  # Some agents leave the words of the question out of their events.
        questions = stream.asked.questions or filter(None, [closing_question(stream.last_message)])
        return Verdict(OutcomeKind.NEEDS_INPUT, summary, tuple(questions))
    if stream.standing_denial:
        return Verdict(OutcomeKind.BLOCKED, denials_in_words([*stream.denials, stream.standing_denial]))
    if not stream.closed_normally:
        return Verdict(OutcomeKind.UNKNOWN)
    if not (stream.last_message or stream.has_acted):
        return Verdict(OutcomeKind.UNKNOWN, reason="the agent ended without a word or a tool call")
    for message in (stream.last_message, *stream.earlier_answers):
        if question := needed_decision(message, has_changed_files=stream.has_changed_files):
            return Verdict(OutcomeKind.NEEDS_INPUT, summary_of(message), (question,))
    note = " (a background command was stopped)" if stream.has_stopped_a_task else ""
    return Verdict(OutcomeKind.DONE, f"{summary}{note}".lstrip())
