"""Reads `claude -p --output-format stream-json --verbose`."""

import re
from collections import deque
from typing import Any

from ..turn.decoding import Json
from .events import RUN, Call, Change, Message, Notice, Plan, Reasoning, Return, Usage
from .fields import arguments_text, content_text, figure, new_file_diff, plan_steps, text
from .reader import MAX_FRAGMENTS, MAX_OPEN_CALLS, EventReader
from .result import read_result

_EXIT_CODE = re.compile(r"Exit code (\d{1,3})(?:\n|\Z)")
_FILE_VERBS = {"Read": "Read", "Write": "Write", "Edit": "Edit", "MultiEdit": "Edit"}
# Their input is shown as the plan or the result, and their reply is an acknowledgement.
_BOOKKEEPING_TOOLS = ("TaskCreate", "TaskUpdate", "TodoWrite", "StructuredOutput")
_NOISE = {"tool_progress", "tool_use_summary", "rate_limit_event", "auth_status", "prompt_suggestion"}
# A denial and a sub-agent's report come again in the result of their tool.
_SYSTEM_NOISE = {
    *("thinking_tokens", "status", "permission_denied", "session_state_changed", "commands_changed"),
    *("task_started", "task_progress", "task_updated", "background_tasks_changed", "files_persisted"),
    *("hook_started", "hook_progress", "hook_response", "control_request_progress"),
}
_SYSTEM_TEXT = {
    "informational": "content",
    "local_command_output": "content",
    "model_refusal_no_fallback": "content",
    "notification": "text",
}
_MAX_PLAN_STEPS = 100


class ClaudeReader(EventReader):
    programs = ("claude",)
    event_flags = "--output-format stream-json --verbose"
    resume_arguments = "-p --output-format stream-json --verbose --resume {session}"

    def __init__(self) -> None:
        super().__init__()
        # A whole message repeats its deltas, which therefore matter only if the stream stops short.
        self._deltas: deque[str] = deque(maxlen=MAX_FRAGMENTS)
        # Each step is made or updated by a call of its own. A run of those is shown as one plan.
        self._steps: dict[str, tuple[str, str]] = {}
        self._plan_changed = False
        self._bookkeeping: deque[str] = deque(maxlen=MAX_OPEN_CALLS)

    def _read_event(self, kind: str, event: Json) -> None:
        if kind == "assistant":
            self._assistant(event)
        elif kind == "user":
            self._user(event)
        elif kind == "system":
            self._system(event["subtype"], event)
        elif kind == "stream_event":
            if "text" in (delta := event["event"].get("delta", ())):
                self._deltas.append(text(delta["text"]))
        elif kind == "result":
            self._result(event)
        elif kind not in _NOISE:
            self._fold(kind)

    def _release_held(self) -> None:
        self._show_plan()
        self._say("".join(self._deltas))
        self._deltas.clear()

    def _assistant(self, event: Json) -> None:
        self._deltas.clear()
        depth = 0
        if parent_id := event.get("parent_tool_use_id"):
            parent = self._open_calls.get(parent_id)
            depth = min(parent.depth + 1, 4) if parent else 1
        for block in event["message"]["content"]:
            kind = block["type"]
            if kind == "tool_use" and block["name"] in _BOOKKEEPING_TOOLS:
                self._bookkeep(block["name"], block["input"])
                self._bookkeeping.appendleft(block["id"])
                continue
            self._show_plan()
            if kind == "tool_use":
                self._start(block["id"], self._call(text(block["name"]), block["input"], depth))
            elif kind == "thinking":
                self._events.append(Reasoning(text(block["thinking"]), depth))
            elif kind == "text":
                self._text(text(block["text"]), depth, is_error=bool(event.get("error")))
            elif kind != "redacted_thinking":
                self._fold("assistant", kind)

    def _text(self, message: str, depth: int, *, is_error: bool) -> None:
        if depth:
            self._events.append(Message(message, depth))
        elif is_error:
            self._fail(message)
        else:
            self._say(message)

    def _call(self, name: str, arguments: Json, depth: int) -> Call:
        if name == "Bash":
            return Call(RUN, text(arguments["command"]), depth)
        if name in _FILE_VERBS:
            return Call(_FILE_VERBS[name], self._relative(text(arguments["file_path"])), depth)
        verb = "Agent" if name == "Task" else name.removeprefix("mcp__").replace("__", ".")
        return Call(verb, arguments_text(arguments), depth)

    def _bookkeep(self, name: str, arguments: Json) -> None:
        if name == "TodoWrite":
            self._events.append(Plan(plan_steps(arguments["todos"])))
        elif name == "TaskUpdate" and (step := self._steps.get(arguments["taskId"])):
            subject, status = text(arguments.get("subject", step[0])), text(arguments.get("status", step[1]))
            self._steps[arguments["taskId"]] = (subject, status)
            self._plan_changed = True

    def _show_plan(self) -> None:
        if self._plan_changed:
            self._plan_changed = False
            self._events.append(Plan([step for step in self._steps.values() if step[1] != "deleted"]))

    def _user(self, event: Json) -> None:
        content, details = event["message"]["content"], event.get("tool_use_result")
        if type(content) is str:
            return  # A prompt, as are the text blocks below.
        if type(details) is not dict:
            details = {}
        for block in content:
            if block["type"] != "tool_result":
                continue
            if call := self._open_calls.pop(block["tool_use_id"], None):
                self._returned(call, block, details)
            elif block["tool_use_id"] not in self._bookkeeping:
                self._fold("tool_result")
            elif block.get("is_error"):
                self._events.append(Notice(_untagged(content_text(block["content"]))))
            elif "task" in details and len(self._steps) < _MAX_PLAN_STEPS:
                self._steps[details["task"]["id"]] = (text(details["task"]["subject"]), "pending")
                self._plan_changed = True

    def _returned(self, call: Call, block: Json, details: Json) -> None:
        verb, output = call.verb, content_text(block.get("content"))
        if block.get("is_error"):
            code = _EXIT_CODE.match(output) if verb == RUN else None
            output = output[code.end() :] if code else _untagged(output)
            self._events.append(Return(call, output, True, int(code[1]) if code else None))
        elif verb == RUN:
            if output.startswith("<persisted-output>"):
                output = f"{text(details.get('stdout', output)).rstrip()}\n… the rest was saved to a file"
            self._events.append(Return(call, output, False, None if "backgroundTaskId" in details else 0))
        elif verb in ("Edit", "Write"):
            self._events.append(Change(call, _diff(details)))
        elif verb == "Agent":
            self._events.append(Return(call, content_text(details.get("content", output))))
        elif verb != "Read":
            self._events.append(Return(call, output))

    def _system(self, subtype: str, event: Json) -> None:
        if subtype in _SYSTEM_NOISE:
            return
        if subtype == "init":
            self.session_id, self._folder = text(event["session_id"]), text(event.get("cwd", ""))
        elif subtype == "api_retry":
            cause = " ".join(str(part) for part in (event.get("error_status"), event.get("error")) if part)
            self._events.append(Notice(f"Retrying {event['attempt']:d}/{event['max_retries']:d} ({cause})"))
        elif subtype == "task_notification":
            if event.get("tool_use_id") not in self._open_calls:  # A background task: no result will follow.
                self._events.append(Message(text(event["summary"]), depth=1))
        elif subtype == "compact_boundary":
            self._events.append(Notice("The conversation was compacted"))
        else:
            self._events.append(Notice(text(event[_SYSTEM_TEXT[subtype]])))

    def _result(self, event: Json) -> None:
        self._release_held()
        self.session_id = text(event.get("session_id") or self.session_id)
        message, subtype = text(event.get("result") or ""), text(event.get("subtype", "success"))
        if event.get("is_error") or subtype.startswith("error"):
            self._fail(message or "; ".join(event.get("errors") or ()) or self.error or _plain_error(subtype))
        else:
            self.closed_normally, self.error = True, ""
            if result := read_result(event.get("structured_output")):
                if result != self.result:
                    self._events.append(result)
                self.result = result
            elif message.strip() != self.last_message.strip():
                self._say(message)
        self._events.append(_usage(event))


def _plain_error(subtype: str) -> str:
    return subtype if subtype.startswith("error") else "the agent reported an error"


def _untagged(output: str) -> str:
    return output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")


def _diff(details: Json) -> list[str]:
    if details.get("type") == "create":
        return new_file_diff(details["content"])
    return [text(line) for hunk in details.get("structuredPatch", ()) for line in hunk["lines"]]


def _usage(event: Json) -> Usage:
    usage: Any = event.get("usage")
    cached = figure(usage, "cache_read_input_tokens")
    return Usage(
        figure(usage, "input_tokens") + figure(usage, "cache_creation_input_tokens") + cached,
        cached,
        figure(usage, "output_tokens"),
        figure(event, "duration_ms"),
        figure(event, "total_cost_usd"),
    )
