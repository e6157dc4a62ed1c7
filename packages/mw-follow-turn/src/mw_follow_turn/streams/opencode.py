"""Reads `opencode run --format json`, in which a tool appears only once it has finished."""

from ..turn.decoding import Json
from .events import RUN, Call, Change, Event, Plan, Reasoning, Return, Usage
from .fields import arguments_text, diff_lines, exit_code, figure, new_file_diff, plan_steps, text
from .reader import EventReader

_FILE_VERBS = {"read": "Read", "write": "Write", "edit": "Edit"}
_OTHER_VERBS = {"task": "Agent", "grep": "Grep", "glob": "Glob", "list": "List", "webfetch": "Fetch"}


class OpenCodeReader(EventReader):
    programs = ("opencode",)
    event_flags = "--format json"
    resume_arguments = "run --format json --session {session}"

    def __init__(self) -> None:
        super().__init__()
        self._usage: Usage | None = None
        self._began_at: float = 0

    def _read_event(self, kind: str, event: Json) -> None:
        if kind == "tool_use":
            self._events += self._tool(text(event["part"]["tool"]), event["part"]["state"])
        elif kind == "text":
            self._say(text(event["part"]["text"]))
        elif kind == "reasoning":
            self._events.append(Reasoning(text(event["part"]["text"])))
        elif kind == "step_start":
            self.closed_normally = False
            self._began_at = self._began_at or figure(event, "timestamp")
        elif kind == "step_finish":
            self._step_finished(event["part"], figure(event, "timestamp"))
        elif kind == "error":
            error = event["error"]
            self._fail(text((error.get("data") or {}).get("message") or error["name"]))
        else:
            self._fold(kind)
        if type(session_id := event.get("sessionID")) is str:
            self.session_id = self.session_id or session_id

    def _release_held(self) -> None:
        if self._usage:
            self._events.append(self._usage)
        self._usage, self._began_at = None, 0

    def _step_finished(self, part: Json, now: float) -> None:
        self.closed_normally = part["reason"] == "stop"
        tokens = part.get("tokens")
        cache = tokens.get("cache") if isinstance(tokens, dict) else None
        so_far, cached = self._usage or Usage(), figure(cache, "read")
        self._usage = Usage(
            so_far.input_tokens + figure(tokens, "input") + cached + figure(cache, "write"),
            so_far.cached_tokens + cached,
            so_far.output_tokens + figure(tokens, "output") + figure(tokens, "reasoning"),
            max(now - self._began_at, 0) if self._began_at else 0,
            so_far.dollars + figure(part, "cost"),
        )
        if self.closed_normally:
            self.error = ""
            self._release_held()

    def _tool(self, tool: str, state: Json) -> list[Event]:
        arguments, metadata = state["input"], state.get("metadata") or {}
        call = self._call(tool, arguments, text(state.get("title") or ""))
        if state["status"] == "error":
            return [call, Return(call, text(state["error"]), failed=True)]
        if tool == "todowrite":
            return [Plan(plan_steps(arguments["todos"]))]
        if tool == "read":
            return [call]
        if tool == "edit":
            return [call, Change(call, diff_lines(metadata.get("diff", "")))]
        if tool == "write":
            return [call, Change(call, new_file_diff(arguments["content"]))]
        output = text(state["output"])
        if tool == "task" and "<task_result>" in output:
            output = output.partition("<task_result>")[2].partition("</task_result>")[0]
        return [call, Return(call, output, exit_code=exit_code(metadata.get("exit")))]

    def _call(self, tool: str, arguments: Json, title: str) -> Call:
        if tool == "bash":
            return Call(RUN, text(arguments["command"]))
        if tool not in _FILE_VERBS:
            return Call(_OTHER_VERBS.get(tool, tool), arguments_text(arguments))
        path = text(arguments["filePath"])
        # No event names the working directory, but a tool's title is its path relative to that.
        if title and path.endswith(f"/{title}"):
            self._folder = path.removesuffix(f"/{title}")
        return Call(_FILE_VERBS[tool], self._relative(path))
