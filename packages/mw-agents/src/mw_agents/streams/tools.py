"""Tool calls, and what they say of a turn's ending: a denial or a question that the agent stopped at."""

import re
from abc import ABC
from collections import deque
from typing import ClassVar

from mw_records import Carried, Json, Question

from ..events import RUN, Attempt, Call, Change, Message, Notice, Plan, Result, Return
from ..stream_summary import StreamSummary
from .fields import arguments_text, asked_questions, diff_from, file_path, first_text, plan_steps, text
from .reader import EventReader

# A reader remembers no more calls than this, so its memory does not grow with the log.
MAX_OPEN_CALLS = 256

ASK, PROPOSE, TODO = "Ask", "Propose", "Todo"
_CHANGING = ("Write", "Edit", "Delete")
_LOOKING = ("Read", "List", "Grep", "Glob")
_APPROVAL = Question("Go ahead with this plan?", [])

# The system's own "Permission denied" is left out: no flag of the agent's would help with that.
_REFUSAL = r"""(?ix)
      (?:requires?|needs?) \s (?:\w+\s)? (?:approval|confirmation|permission)   # It requires approval
    | permissions? \s (?:to|for) \s .{0,300}? (?:denied|declined|rejected|granted|not\sbeen\sgiven)
    | (?:rejected|denied|declined) \s (?:the\s)? permission                     # The user rejected permission
    | (?:denied|blocked|rejected) \s by \s .{0,40}? (?:polic|rule|user|hook|sandbox|permission)
    | ^permission\s (?:denied|rejected): \s \w+$                                # It names a tool, not a file
    | for \s permission, \s so \s the \s request \s was \s rejected
    | rule \s which \s prevents
    | is \s disabled \s for \s this \s session
"""
# This is how a command fails when the agent's sandbox cannot be set up, on Linux and on macOS.
SANDBOX_FAILURE = r"(?:bwrap|sandbox-exec): [^\n`]{1,200}"
# These commands change files or history, as an edit does.
_CHANGING_COMMAND = r"git (?:commit|merge|rebase|push|revert|cherry-pick|apply)(?!\S)|sed -i"


class ToolReader(EventReader, ABC):
    """A subclass reports each tool call with `_begin_tool`, and then `_succeeded` or `_failed`.

    Its fields change as it reads. `StreamSummary` says what they mean, and is all that others see of them.
    """

    verbs: ClassVar[dict[str, str]] = {}
    """Our word for each of the agent's tools. Any other tool is shown under its own name."""

    def __init__(self, carried: Carried, folder: str) -> None:
        super().__init__(carried, folder)
        self.denials: dict[Call, Attempt] = {}
        self.standing_denials: list[Attempt] = []
        self.asked: Result | None = None
        self.proposal: Attempt | None = None
        self.has_acted = self.has_changed_files = self.has_stopped_a_task = self.ran_own_command = False
        self.obstacle = ""
        self.answers: deque[tuple[str, Result | None]] = deque(maxlen=4)
        """The messages with which the agent meant to end, since it last changed a file. A hook, compaction or
        a background task can make it go on, and a question that it had asked is then still open."""
        self._has_just_spoken = False
        self._open_calls: dict[str, Attempt] = {}
        self._shown_asked: Result | None = None

    def summary(self, agent: str, stderr: str) -> StreamSummary:
        """A subclass adds to this what its agent says only on stderr."""
        waiting = (result for _, result in reversed(self.answers) if result and result.status != "done")
        return StreamSummary(
            agent,
            stderr,
            has_events=True,
            session_id=self.session_id,
            account=self.account,
            usage=self.usage,
            totals=dict(self.totals),
            closed_normally=self.closed_normally,
            was_aborted=self.was_aborted,
            error=self.error,
            limit_resets_at=self.limit_resets_at,
            obstacle=self.obstacle,
            last_message=self.last_message,
            commit_message=self.commit_message,
            earlier_answers=tuple(message for message, _ in reversed(self.answers)),
            result=self.result or next(waiting, None),
            asked=self.asked,
            proposal=self.proposal,
            denials=tuple(self.denials.values()),
            standing_denial=next(reversed(self.standing_denials), None),
            has_acted=self.has_acted,
            ran_own_command=self.ran_own_command,
            has_changed_files=self.has_changed_files,
            has_stopped_a_task=self.has_stopped_a_task,
            reader_fault=self._fault,
        )

    def _release_held(self) -> None:
        super()._release_held()
        if self.asked and self.asked is not self._shown_asked and not (self.result or self.error):
            self._shown_asked = self.asked
            self._events.append(self.asked)

    def _say(self, message: str) -> None:
        # Most agents print nothing of a hook that sends them back, only one message straight after another.
        if self._has_just_spoken:
            self._keep_answer()
        self._has_just_spoken = self._has_just_spoken or bool(message)
        super()._say(message)

    def _call_for(self, tool: str, arguments: Json, depth: int = 0) -> Call:
        verb = self.verbs.get(tool)
        if verb == RUN:
            return Call(RUN, text(arguments["command"]), depth)
        if verb == "Read" or verb in _CHANGING:
            return Call(verb, self._relative(file_path(arguments)), depth)
        if verb == ASK:
            return Call(ASK, " ".join(question.text for question in asked_questions(arguments)), depth)
        if verb == PROPOSE:
            return Call(PROPOSE, "a plan", depth)
        name = verb or tool.removeprefix("mcp__").replace("__", ".")
        return Call(name, self._relative(arguments_text(arguments)), depth)

    def _begin_tool(self, call_id: str, tool: str, arguments: Json, depth: int = 0) -> None:
        call = self._call_for(tool, arguments, depth)
        if len(self._open_calls) >= MAX_OPEN_CALLS:
            del self._open_calls[next(iter(self._open_calls))]
        self._open_calls[call_id] = Attempt(call, tool, arguments)
        verb, self.has_acted, self._has_just_spoken = call.verb, True, False
        if verb == TODO:
            self._events.append(Plan(plan_steps(arguments["todos"])))
            return
        self._events.append(call)
        if depth:
            return
        self.asked = self.proposal = None
        if verb == ASK:
            self.asked = Result("needs_input", "", asked_questions(arguments), [])
        elif verb == PROPOSE:
            self.asked, self.proposal = Result("needs_input", "", [_APPROVAL], []), self._open_calls[call_id]
            if plan := first_text(arguments, "plan", "overview"):
                self._events.append(Message(plan))

    def _succeeded(
        self, attempt: Attempt, output: str, code: int | None = None, diff: list[str] | None = None
    ) -> None:
        """The tool did its work. A command that ran has succeeded in this sense, whatever its exit code."""
        call = attempt.call
        verb = call.verb
        if verb in (ASK, PROPOSE, TODO):
            return
        self._work_around(attempt)
        if verb in _CHANGING:
            self._note_change()
            self._events.append(Change(call, diff or diff_from(attempt.arguments)))
        elif verb != "Read":
            if verb == RUN:
                self._ran(call, output, code)
            self._events.append(Return(call, output, bool(code), code))

    def _ran(self, call: Call, output: str, code: int | None) -> None:
        # Gemini gives no exit code, so only a code of 0 rules the sandbox out.
        failure = re.match(SANDBOX_FAILURE, output) if code != 0 else None
        self.obstacle = f"the sandbox could not start: {failure[0]}" if failure else ""
        if not code and re.search(_CHANGING_COMMAND, call.subject):
            self._note_change()

    def _note_change(self) -> None:
        self.has_changed_files, self.obstacle = True, ""
        self.answers.clear()

    def _keep_answer(self) -> None:
        if self.last_message and (answer := (self.last_message, self.result)) not in self.answers:
            self.answers.append(answer)

    def _obstruct(self, obstacle: str) -> None:
        if not self.obstacle:
            self.obstacle = obstacle
            self._events.append(Notice(obstacle))

    def _task_stopped(self, description: str) -> None:
        self.has_stopped_a_task = True
        self._events.append(Notice(f"A background command was stopped as the agent ended: {description}"))

    def _failed(self, attempt: Attempt, reason: str, *, denied: bool = False) -> None:
        verb = attempt.call.verb
        if verb == TODO:
            self._events.append(Notice(reason))
        elif verb not in (ASK, PROPOSE):  # A question or a plan always fails, as nobody can answer.
            self._events.append(Return(attempt.call, reason, failed=True))
            if denied or re.search(_REFUSAL, reason[:1000]):
                self._deny(attempt)
                self._events.append(denial_notice(attempt.tool))

    def _deny(self, attempt: Attempt, *, stands: bool = True) -> None:
        if len(self.denials) < MAX_OPEN_CALLS:
            self.denials[attempt.call] = attempt
        if stands:
            self.standing_denials = [*self.standing_denials[-MAX_OPEN_CALLS:], attempt]

    def _work_around(self, success: Attempt) -> None:
        if self.denials:
            self.denials.pop(success.call, None)
            self.standing_denials = [
                each for each in self.standing_denials if not works_around(success, each)
            ]


def works_around(success: Attempt, denied: Attempt) -> bool:
    """Reading on is a way around a denied read or command, but it does not make a denied change."""
    verb = success.call.verb
    return verb not in (ASK, PROPOSE, TODO) and not (verb in _LOOKING and denied.call.verb in _CHANGING)


def denial_notice(tool: str) -> Notice:
    return Notice(f"{tool} was denied")
