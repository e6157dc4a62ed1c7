"""The `stream-json` events of Claude Code, which Qwen Code prints too."""

import re
from abc import ABC, abstractmethod
from collections import deque
from typing import Any

from mw_records import Carried, Json

from ..events import RUN, Attempt, Message, Notice, Reasoning, Result, Usage
from .errors import error_sentence
from .fields import content_text, figure, first_text, text
from .reader import OUTPUT_LIMIT
from .result import read_result
from .task_list import TaskList
from .tools import ASK, MAX_OPEN_CALLS, PROPOSE, ToolReader, denial_notice, works_around

# The input of these tools is shown as the plan or the result, and their reply is only an acknowledgement.
_BOOKKEEPING_TOOLS = ("TaskCreate", "TaskUpdate", "StructuredOutput", "structured_output")
_NOISE = {"tool_progress", "tool_use_summary", "auth_status", "prompt_suggestion"}
_SYSTEM_NOISE = {
    *("thinking_tokens", "status", "session_state_changed", "commands_changed", "files_persisted"),
    *("task_progress", "background_tasks_changed"),
    *("hook_started", "hook_progress", "hook_response", "control_request_progress"),
}
_SYSTEM_TEXT = {
    "informational": "content",
    "local_command_output": "content",
    "model_refusal_no_fallback": "content",
    "notification": "text",
}
# Claude repeats the prompt in this message: "… blocked by hook:\n[./check]: No.\n\nOriginal prompt: …".
_REFUSED_PROMPT = r"(?s)^(?:\w+ )?[Oo]peration (?:blocked|stopped) by hook:?\s*(?:\[.*?\]: )?"
_OBSTACLES = {
    "hook_stopped": "a hook stopped the work",
    "tool_deferred": "a hook put off a tool call",
}
_FAILURES = {
    "max_tokens": OUTPUT_LIMIT,
    "model_context_window_exceeded": "the answer was cut off at the model's context limit",
    "refusal": "the model refused to go on",
}


class MessagesReader(ToolReader, ABC):
    def __init__(self, carried: Carried, folder: str) -> None:
        super().__init__(carried, folder)
        self._tasks = TaskList()
        self._bookkeeping: deque[str] = deque(maxlen=MAX_OPEN_CALLS)
        self._denied_ids: deque[str] = deque(maxlen=MAX_OPEN_CALLS)
        # The list of denials may come only at the end, so the failures since the last success are kept.
        self._setbacks: deque[tuple[str, Attempt]] = deque(maxlen=MAX_OPEN_CALLS)
        self._has_worked = False
        self._has_had_result = False
        self._standing_result: Result | None = None

    @abstractmethod
    def _returned(self, attempt: Attempt, output: str, details: Json) -> None:
        """Report a call whose result is not marked as an error."""

    @abstractmethod
    def _failed_command(self, output: str) -> tuple[str, int] | None:
        """The output and exit code in the text of an error, if that is from a command that did run."""

    def _read_event(self, kind: str, event: Json) -> None:
        if kind == "assistant":
            self._assistant(event)
        elif kind == "user":
            self._user(event)
        elif kind == "system":
            if (subtype := event["subtype"]) not in _SYSTEM_NOISE:
                self._system(subtype, event)
        elif kind == "stream_event":
            self.has_ended = False
            if "text" in (delta := event["event"].get("delta", ())):
                self._deltas.append(text(delta["text"]))
        elif kind == "result":
            self._result(event)
        elif kind == "rate_limit_event":
            limit = event.get("rate_limit_info") or {}
            is_reached = limit.get("status") == "rejected" and not limit.get("isUsingOverage")
            self.limit_resets_at = figure(limit, "resetsAt") if is_reached else None
        elif kind not in _NOISE:
            self._fold(kind)

    def _release_held(self) -> None:
        self._show_plan()
        self._say_deltas()
        self.result = self.result or self._standing_result
        super()._release_held()

    def _assistant(self, event: Json) -> None:
        self._deltas.clear()
        depth = 0
        if parent_id := event.get("parent_tool_use_id"):
            parent = self._open_calls.get(parent_id)
            depth = min(parent.call.depth + 1, 4) if parent else 1
        elif not self._has_worked:
            self._keep_answer()
            self.obstacle = ""
            self._has_worked, self.closed_normally, self.has_ended = True, False, False
        for block in event["message"]["content"]:
            kind = block["type"]
            if kind == "tool_use" and block["name"] in _BOOKKEEPING_TOOLS:
                self._bookkeeping.appendleft(block["id"])
                if block["name"] == "TaskUpdate":
                    self._tasks.update(block["input"])
                continue
            self._show_plan()
            if kind == "tool_use":
                self._begin_tool(block["id"], text(block["name"]), block["input"], depth)
            elif kind == "thinking":
                self._events.append(Reasoning(text(block["thinking"]), depth))
            elif kind == "text":
                self._text(text(block["text"]), depth, event)
            elif kind != "redacted_thinking":
                self._fold("assistant", kind)

    def _text(self, message: str, depth: int, event: Json) -> None:
        if depth:
            self._events.append(Message(message, depth))
        elif event.get("error") or message.startswith("[API Error: ") or _is_failed_command(event):
            self._fail(message)
        else:
            self.error = ""
            self._say(message)

    def _show_plan(self) -> None:
        if self._tasks.has_changed:
            self._events.append(self._tasks.take_plan())

    def _user(self, event: Json) -> None:
        content, details = event["message"]["content"], event.get("tool_use_result")
        if event.get("isSynthetic") and "hook feedback:" in str(content)[:80]:
            self._keep_answer()
        if type(content) is str:
            self._command_output(content)
            return
        details = details if type(details) is dict else {}
        for block in content:
            if block["type"] != "tool_result":
                continue  # A text block is an echo of the prompt.
            call_id, output = block["tool_use_id"], content_text(block.get("content"))
            if attempt := self._open_calls.pop(call_id, None):
                if block.get("is_error"):
                    self._errored(call_id, attempt, _untagged(output))
                else:
                    self._answered(attempt, output, details)
            elif call_id not in self._bookkeeping:
                self._fold("tool_result")
            elif block.get("is_error"):
                self._events.append(Notice(_untagged(output)))
            elif "task" in details:
                self._tasks.add(details["task"])

    def _command_output(self, words: str) -> None:
        """The agent's own commands report in the user's name. Any other words are an echo of the prompt."""
        if stderr := re.fullmatch(r"(?s)<local-command-stderr>(.*)</local-command-stderr>", words):
            self._fail(stderr[1])

    def _answered(self, attempt: Attempt, output: str, details: Json) -> None:
        if attempt.call.verb in (ASK, PROPOSE):  # A hook or a host program answered for the operator.
            self.asked = None
        if self._setbacks:
            kept = [each for each in self._setbacks if not works_around(attempt, each[1])]
            self._setbacks = deque(kept, maxlen=MAX_OPEN_CALLS)
        self._returned(attempt, output, details)

    def _errored(self, call_id: str, attempt: Attempt, output: str) -> None:
        if attempt.call.verb == RUN and (ran := self._failed_command(output)):
            self._setbacks.clear()
            self._succeeded(attempt, *ran)
            return
        self._failed(attempt, output, denied=call_id in self._denied_ids)
        self._setbacks.append((call_id, attempt))
        if attempt in self.standing_denials:
            self._denied_ids.append(call_id)

    def _system(self, subtype: str, event: Json) -> None:
        if subtype == "init":
            self._init(event)
        elif subtype == "permission_denied":
            self._denied_ids.append(event.get("tool_use_id", ""))
        elif subtype == "api_retry":
            cause = " ".join(str(part) for part in (event.get("error_status"), event.get("error")) if part)
            self._events.append(Notice(f"Retrying {event['attempt']:d}/{event['max_retries']:d} ({cause})"))
        elif subtype.startswith("task_"):
            self._background_task(subtype, event)
        elif subtype == "compact_boundary":
            self.has_acted = True  # The model has written the summary.
            self._events.append(Notice("The conversation was compacted"))
        elif event.get("prevent_continuation") and not self._has_worked:
            self._refuse(first_text(event, "content"))
        elif subtype in _SYSTEM_TEXT:
            self._events.append(Notice(text(event[_SYSTEM_TEXT[subtype]])))
        else:
            self._fold("system", subtype)

    def _refuse(self, message: str) -> None:
        complaint, _, prompt = message.partition("Original prompt:")
        reason = re.sub(_REFUSED_PROMPT, "", complaint).strip()
        if " " in prompt.strip():
            reason = reason.replace(prompt.strip(), "…")
        self._obstruct(f"a hook refused the prompt: {reason}".removesuffix(": "))

    def _background_task(self, subtype: str, event: Json) -> None:
        task_id = text(event.get("task_id", ""))
        if subtype == "task_started":
            if len(self.background_tasks) < MAX_OPEN_CALLS:
                self.background_tasks[task_id] = first_text(event, "description")
        elif subtype == "task_updated":
            if event.get("patch", {}).get("status") in ("completed", "failed", "killed"):
                self.background_tasks.pop(task_id, "")
        else:
            self.background_tasks.pop(task_id, "")
            if event.get("status") == "stopped" and self.has_ended:
                self._task_stopped(text(event["summary"]))
            elif event.get("tool_use_id") not in self._open_calls:  # Otherwise its result will show it.
                self._events.append(Message(text(event["summary"]), depth=1))

    def _init(self, event: Json) -> None:
        self.has_ended, self.account = False, first_text(event, "apiKeySource")
        if text(event["session_id"]) != self.session_id:  # A script may run the agent more than once.
            self._has_had_result = False
            self._standing_result = None
            self.result = None
            self.last_message = ""
            self.closed_normally = False
            self.answers.clear()
        self._enter_session(event["session_id"])
        self._folder = text(event.get("cwd", self._folder))
        for server in event.get("mcp_servers") or ():
            if (status := server["status"]) not in ("connected", "pending", "connecting", "disabled"):
                self._events.append(Notice(f"The MCP server {server['name']} did not start ({status})"))

    def _result(self, event: Json) -> None:
        """A stream can have several results, since a background task that ends wakes the agent again."""
        message, subtype = text(event.get("result") or ""), text(event.get("subtype", "success"))
        if not event.keys() & {"result", "subtype", "is_error", "structured_output"}:
            self._fold("result")
            return
        self._enter_session(text(event.get("session_id") or self.session_id))
        structured = read_result(event.get("structured_output"))
        error = message or event.get("errors") or event.get("error") or self.error
        is_empty = not (self._has_worked or self._deltas or message or structured)
        ending, command = first_text(event, "terminal_reason"), event.get("local_command")
        if not self._has_worked and ("prompt_ending" in event or re.match(_REFUSED_PROMPT, message)):
            self._refuse(message)
            self._has_had_result = True
        elif ending.startswith("aborted") and not self.closed_normally:
            self.was_aborted = True
            self._events.append(Notice("The agent was interrupted"))
        elif not (event.get("is_error") or subtype.startswith("error")):
            if command or not (is_empty and (self._has_had_result or event.get("num_turns") == 0)):
                self._close_turn(message, structured, event)
            if ending in _OBSTACLES and not structured:
                self._obstruct(_OBSTACLES[ending])
            elif failure := _FAILURES.get(first_text(event, "stop_reason")):
                self._fail(failure)
        elif self.closed_normally and not self._has_worked:
            self._events.append(Notice(error_sentence(error) or subtype))
        else:
            self._fail(error or subtype.removeprefix("success"))
            self._has_had_result = True
        if command:
            self._events.append(Notice(f"The agent took the prompt as its own command, /{command}"))
        # An empty result may come before the work, as when a session is resumed.
        self._has_worked, self.has_ended = False, self._has_had_result
        self._release_held()
        self._spend(self._usage(event))

    def _close_turn(self, message: str, structured: Result | None, event: Json) -> None:
        denials = event.get("permission_denials") or []
        is_alone = not (self._has_worked or self._has_had_result)
        if is_alone and denials and "tool_input" in denials[-1] and _changed_nothing(event):
            self._replay(denials[-1])
        self._show_plan()
        self._say_deltas()
        # Qwen does not say that it ran a command of its own, but it counts no reply of the model's then.
        is_command = bool(event.get("local_command")) or (
            event.get("num_turns") == 0 and not self._has_had_result
        )
        self.ran_own_command = is_command and not self.has_acted
        if not (is_command or error_sentence(message) == self.error):
            self.error = ""
        # A result that comes alone does not show the calls, but an empty reply is asked for again only once.
        self.has_acted = self.has_acted or is_command or (is_alone and figure(event, "num_turns") > 2)
        self.closed_normally = self._has_had_result = True
        if structured:
            if structured != self.result:
                self._events.append(structured)
            self.result, self.last_message = structured, message or self.last_message
        elif message.strip() != self.last_message.strip() and not self.error:
            self._say(message)
        self._standing_result = self.result or self._standing_result
        for denial in denials:
            self._learn_of(denial)

    def _replay(self, denial: Json) -> None:
        """With `--output-format json` the result is all there is, so the denied call is shown from that."""
        call_id = denial.get("tool_use_id", "")
        self._begin_tool(call_id, text(denial["tool_name"]), denial["tool_input"])
        self._denied_ids.append(call_id)
        self._failed(self._open_calls.pop(call_id), "", denied=True)

    def _learn_of(self, denial: Json) -> None:
        """Take a denial from the list in a result, which is the only place that some are marked as such."""
        call_id, tool = denial.get("tool_use_id", ""), text(denial["tool_name"])
        if call_id in self._denied_ids or self.verbs.get(tool) in (ASK, PROPOSE):
            return
        self._denied_ids.append(call_id)
        self._events.append(denial_notice(tool))
        if standing := next((attempt for each, attempt in self._setbacks if each == call_id), None):
            self._deny(standing)
        elif arguments := denial.get("tool_input"):
            self._deny(Attempt(self._call_for(tool, arguments), tool, arguments), stands=False)

    def _usage(self, event: Json) -> Usage:
        usage: Any = event.get("usage")
        cached = figure(usage, "cache_read_input_tokens")
        return Usage(
            figure(usage, "input_tokens") + figure(usage, "cache_creation_input_tokens") + cached,
            cached,
            figure(usage, "output_tokens"),
            figure(event, "duration_ms"),
            self._share_of("dollars", figure(event, "total_cost_usd")),
        )


def _is_failed_command(event: Json) -> bool:
    """Whether this message is the complaint of one of the agent's own commands, such as `/release`."""
    is_failed = (event.get("local_command_outcome") or {}).get("kind") == "failed"
    return is_failed or first_text(event, "local_command_source").startswith("<local-command-stderr>")


def _changed_nothing(result: Json) -> bool:
    """Whether the turn had no call that could have worked around a denial."""
    if counts := result.get("tool_calls"):
        return not figure(counts.get("not_refused"), "may_change")
    # Older releases count only the model's replies: one for each denial, one to read, and the answer.
    return figure(result, "num_turns") <= len(result["permission_denials"]) + 2


def _untagged(output: str) -> str:
    return output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
