"""Reads `cursor-agent -p --output-format stream-json`."""

from collections import deque

from ..turn.decoding import Json
from .events import RUN, Call, Change, Notice, Plan, Reasoning, Return, Usage
from .fields import arguments_text, diff_lines, exit_code, figure, plan_steps, text
from .reader import MAX_FRAGMENTS, EventReader

_FILE_VERBS = {"read": "Read", "write": "Write", "edit": "Edit", "delete": "Delete"}
_OTHER_VERBS = {"task": "Agent", "ls": "List"}
_NOTICES = {"reconnecting": "Reconnecting", "reconnected": "Reconnected", "starting": "Retrying"}


class CursorReader(EventReader):
    programs = ("cursor-agent",)
    event_flags = "--output-format stream-json"
    resume_arguments = "-p --output-format stream-json --resume {session}"

    def __init__(self) -> None:
        super().__init__()
        self._thoughts: list[str] = []
        self._deltas: deque[str] = deque(maxlen=MAX_FRAGMENTS)
        self._said_from_deltas = ""

    def _read_event(self, kind: str, event: Json) -> None:
        subtype = event.get("subtype")
        if kind == "thinking" and subtype == "delta":
            if len(self._thoughts) < MAX_FRAGMENTS:
                self._thoughts.append(text(event["text"]))
        elif kind == "assistant":
            self._assistant(event)
        elif kind in ("connection", "retry"):
            attempt = figure(event, "attempt")
            self._events.append(
                Notice(_NOTICES[text(subtype)] + (f" (attempt {attempt})" if attempt else ""))
            )
        elif kind == "system" and subtype == "init":
            self.session_id, self._folder = text(event["session_id"]), text(event.get("cwd", ""))
        elif kind == "tool_call":
            self._release_held()
            self._tool(event)
        elif kind == "result":
            self._release_held()
            self._result(event)
        elif kind == "thinking":
            self._release_thoughts()
        elif kind != "user":  # That one echoes the prompt.
            self._fold(kind, subtype)

    def _release_held(self) -> None:
        self._release_thoughts()
        if self._deltas:
            self._said_from_deltas = "".join(self._deltas)
            self._deltas.clear()
            self._say(self._said_from_deltas)

    def _release_thoughts(self) -> None:
        if self._thoughts:
            self._events.append(Reasoning("".join(self._thoughts)))
            self._thoughts.clear()

    def _assistant(self, event: Json) -> None:
        message = "".join([block["text"] for block in event["message"]["content"]])
        self._release_thoughts()
        if "timestamp_ms" in event and "model_call_id" not in event:
            self._deltas.append(message)
            return
        self._deltas.clear()
        if message != self._said_from_deltas:
            self._say(message)
        self._said_from_deltas = ""

    def _tool(self, event: Json) -> None:
        (key,) = (key for key in event["tool_call"] if key.endswith("ToolCall"))
        tool, body, call_id = key.removesuffix("ToolCall"), event["tool_call"][key], event["call_id"]
        completed = event["subtype"] == "completed"
        if tool == "updateTodos":
            if completed:  # The arguments may hold only the changes.
                self._events.append(Plan(plan_steps(body["result"]["success"]["todos"])))
            return
        if call_id not in self._open_calls:
            self._start(call_id, self._call(tool, body["args"]))
        if completed:
            self._returned(self._open_calls.pop(call_id), body["result"])

    def _call(self, tool: str, arguments: Json) -> Call:
        if tool == "shell":
            return Call(RUN, text(arguments["command"]))
        if tool in _FILE_VERBS:
            return Call(_FILE_VERBS[tool], self._relative(text(arguments["path"])))
        if tool == "mcp":
            return Call(text(arguments["toolName"]), arguments_text(arguments.get("args")))
        return Call(_OTHER_VERBS.get(tool, tool[:1].upper() + tool[1:]), arguments_text(arguments))

    def _returned(self, call: Call, result: Json) -> None:
        (ending,) = (key for key in ("success", "failure", "error", "rejected") if key in result)
        body, failed = result[ending], ending != "success"
        if type(body) is str:
            self._events.append(Return(call, body, failed))
        elif "exitCode" in body:
            output = body.get("interleavedOutput") or body.get("stdout", "") + body.get("stderr", "")
            self._events.append(Return(call, text(output), failed, exit_code(body["exitCode"])))
        elif failed:
            reasons = (body.get(key) for key in ("errorMessage", "error", "message", "reason"))
            self._events.append(Return(call, text(next(filter(None, reasons), ending)), failed))
        elif "diffString" in body:
            self._events.append(Change(call, diff_lines(body["diffString"])))

    def _result(self, event: Json) -> None:
        # `result` joins every message of the turn, so it is news only if there were none.
        message = text(event.get("result") or "")
        if event.get("is_error"):
            self._fail(message or "the agent reported an error")
        else:
            self.closed_normally = True
            if not self.last_message:
                self._say(message)
        usage = event.get("usage")
        cached = figure(usage, "cacheReadTokens")
        read = figure(usage, "inputTokens") + figure(usage, "cacheWriteTokens") + cached
        self._events.append(Usage(read, cached, figure(usage, "outputTokens"), figure(event, "duration_ms")))
