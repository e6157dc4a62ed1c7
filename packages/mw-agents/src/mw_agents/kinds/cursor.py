"""Cursor's agent. All of this follows its documentation and others' descriptions; we have not run it."""

from typing import ClassVar

from mw_records import Carried, Json, loads

from ..agent import Agent, instruct_after_prompt
from ..events import RUN, Attempt, Call, Notice, Plan, Reasoning, Usage
from ..flags import FlagTable
from ..streams.fields import arguments_text, diff_lines, exit_code, figure, first_text, plan_steps, text
from ..streams.reader import MAX_FRAGMENTS
from ..streams.tools import ASK, PROPOSE, ToolReader

_NOTICES = {"reconnecting": "Reconnecting", "reconnected": "Reconnected", "starting": "Retrying"}
_DENIALS = ("rejected", "permissionDenied", "writePermissionDenied")


class CursorReader(ToolReader):
    verbs: ClassVar = {
        "shell": RUN,
        **{tool: tool.title() for tool in ("read", "write", "edit", "delete", "grep", "glob")},
        "ls": "List",
        "webFetch": "Fetch",
        "webSearch": "Search",
        "task": "Agent",
        **dict.fromkeys(("askQuestion", "AskQuestion"), ASK),
        **dict.fromkeys(("createPlan", "CreatePlan"), PROPOSE),
    }

    def __init__(self, carried: Carried, folder: str) -> None:
        super().__init__(carried, folder)
        self._thoughts: list[str] = []
        self._said_from_deltas = ""

    @staticmethod
    def recognises(event: Json) -> bool:
        is_init = event["type"] == "system" and event.get("subtype") == "init" and "session_id" in event
        return is_init and not event.keys() & {"tools", "mcp_servers", "qwen_code_version"}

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
            self._enter_session(text(event["session_id"]))
            self._folder = text(event.get("cwd", self._folder))
            self.has_ended, self.account = False, first_text(event, "apiKeySource")
        elif kind == "tool_call":
            self._say_deltas()
            self._tool(event)
        elif kind == "result":
            self._result(event)
        elif kind == "thinking":
            self._release_thoughts()
        elif kind not in ("user", "interaction_query"):  # These only echo the prompt or a tool call.
            self._fold(kind, subtype)

    def _say_deltas(self) -> None:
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
        self.closed_normally = self.has_ended = False
        if "timestamp_ms" in event and "model_call_id" not in event:
            self._deltas.append(message)
            return
        self._deltas.clear()
        if message != self._said_from_deltas:
            self._say(message)
        self._said_from_deltas = ""

    def _tool(self, event: Json) -> None:
        (key,) = (key for key in event["tool_call"] if key.endswith("ToolCall") or key == "function")
        tool, body, call_id = key.removesuffix("ToolCall"), event["tool_call"][key], event["call_id"]
        is_completed = event["subtype"] == "completed"
        if tool == "updateTodos":
            if is_completed:  # The arguments may hold only the changes, but the result has the whole list.
                self._events.append(Plan(plan_steps(body["result"]["success"]["todos"])))
            return
        if call_id not in self._open_calls:
            self._begin_tool(
                call_id, *(_function(body) if key == "function" else (tool, body.get("args") or {}))
            )
        if is_completed:
            self._returned(self._open_calls.pop(call_id), body.get("result") or "")

    def _call_for(self, tool: str, arguments: Json, depth: int = 0) -> Call:
        if tool == "mcp":
            return Call(text(arguments["toolName"]), arguments_text(arguments.get("args")))
        return super()._call_for(tool, arguments, depth)

    def _returned(self, attempt: Attempt, result: Json | str) -> None:
        if isinstance(result, str):
            result = {"success": result}
        ending = next(key for key in ("success", "failure", "error", *_DENIALS, *result) if key in result)
        body = result[ending] if type(result[ending]) is dict else {"message": text(result[ending])}
        if "exitCode" in body:
            output = body.get("interleavedOutput") or body.get("stdout", "") + body.get("stderr", "")
            self._succeeded(attempt, text(output), exit_code(body["exitCode"]))
        elif ending == "success":
            self._succeeded(attempt, first_text(body, "message"), diff=diff_lines(body.get("diffString", "")))
        else:
            reason = first_text(body, "errorMessage", "error", "message", "reason") or ending
            self._failed(attempt, reason, denied=ending in _DENIALS)

    def _result(self, event: Json) -> None:
        self._say_deltas()
        self._enter_session(text(event.get("session_id") or self.session_id))
        message, self.has_ended = text(event.get("result") or ""), True
        if not (event.get("is_error") or event.get("subtype") == "error"):
            self.closed_normally = self.closed_normally or bool(message) or not self.error
            self.error = "" if message else self.error
            if not self.last_message:  # `result` repeats all the messages, if there were any.
                self._say(message)
        elif self.closed_normally:  # An error straight after a good result does not undo that result.
            self._events.append(Notice(message or "The agent reported an error after its result"))
        else:
            self._fail(message or event.get("error"))
        self._release_held()
        usage = event.get("usage")
        cached = figure(usage, "cacheReadTokens")
        read = figure(usage, "inputTokens") + figure(usage, "cacheWriteTokens") + cached
        self._spend(Usage(read, cached, figure(usage, "outputTokens"), figure(event, "duration_ms")))


def _function(body: Json) -> tuple[str, Json]:
    """The name and arguments of a tool in the general form, whose arguments are JSON in a string."""
    arguments = body.get("arguments") or {}
    return text(body["name"]), loads(arguments.encode()) if type(arguments) is str else arguments


AGENT = Agent(
    kind="cursor",
    programs=("cursor-agent", "agent"),
    reader=CursorReader,
    event_flags="--output-format stream-json",
    start_line="-p --output-format stream-json {flags}",
    resume_line="-p --output-format stream-json {flags} --resume {session}",
    screen_line="--resume {session} {flags}",
    flags=FlagTable(
        kept="-m|--model= --mode= --plan -f|--force --yolo --sandbox= --approve-mcps --browser --workspace=",
        headless="--stream-partial-output --trust",
        ours="-p|--print --output-format=",
        one_turn="--resume=? --continue",
        credentials="-a|--api-key= -H|--header=+",
        sessionless="-w|--worktree=? -c|--cloud",
        subcommands=("agent",),
        modes="--plan --mode=plan --mode=ask --force --yolo",
    ),
    instruct=instruct_after_prompt,
    variables=r"CURSOR_(?!AGENT$|TRACE_ID$|INVOKED_AS$)\w+",
    local_files="AGENTS.md CLAUDE.md .cursorrules .cursorignore .cursor",
    logins="$HOME/.cursor $XDG_CONFIG_HOME/cursor",
    missing_session=r"(?:chat|session|conversation) .{0,80}not found",
    untrusted_folder=("workspace trust|not (?:been )?trusted|untrusted|--trust", "--trust"),
    account_keys=lambda _, account: [] if account == "login" else [r"CURSOR_\w+"],
    # No flag allows one tool. This one approves whatever the operator's rules do not deny.
    allow=lambda attempt, _: [] if attempt.call.verb == PROPOSE else ["--force"],
)
