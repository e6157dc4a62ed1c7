"""Reads `codex exec --json`."""

import re

from ..turn.decoding import Json
from .events import RUN, Call, Notice, Plan, Reasoning, Return, Usage
from .fields import arguments_text, content_text, exit_code, figure, text
from .reader import EventReader

_SHELL_WRAPPER = re.compile(r"(?:\S*/)?(?:ba|z|da)?sh -l?c ")
# One piece of a quoted word. `shlex` would do, but is quadratic in the length of a word.
_QUOTED_PIECE = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\(.)""", re.DOTALL)
_ESCAPE_IN_DOUBLE_QUOTES = re.compile(r'\\([\\"$`])')
_FILE_VERBS = {"add": "Write", "delete": "Delete"}


class CodexReader(EventReader):
    programs = ("codex",)
    event_flags = "--json"
    resume_arguments = "exec resume {session} --json"

    def _read_event(self, kind: str, event: Json) -> None:
        if kind == "item.completed":
            self._completed(event["item"])
        elif kind in ("item.started", "item.updated"):
            self._progressed(event["item"])
        elif kind == "thread.started":
            self.session_id = text(event["thread_id"])
        elif kind == "turn.started":
            self.closed_normally = False
        elif kind == "turn.completed":
            self.closed_normally, self.error = True, ""
            names = ("input_tokens", "cached_input_tokens", "output_tokens")
            self._events.append(Usage(*[figure(event.get("usage"), name) for name in names]))
        elif kind == "turn.failed":
            self._fail(text(event["error"]["message"]))
        elif kind != "error":
            self._fold(kind)
        elif event["message"].startswith("Reconnecting"):
            self._events.append(Notice(event["message"]))
        else:
            self._fail(event["message"])

    def _progressed(self, item: Json) -> None:
        if item["type"] == "todo_list":
            self._plan(item)
        elif item["id"] not in self._open_calls and (call := _call(item)):
            self._start(item["id"], call)

    def _completed(self, item: Json) -> None:
        kind = item["type"]
        if kind == "agent_message":
            self._say(text(item["text"]))
        elif kind == "reasoning":
            self._events.append(Reasoning(text(item["text"])))
        elif kind == "todo_list":
            self._plan(item)
        elif kind == "file_change":
            self._files_changed(item)
        elif kind == "web_search":
            self._events.append(Call("Search", text(item["query"])))
        elif kind == "error":
            self._events.append(Notice(text(item["message"])))
        elif call := self._open_calls.pop(item["id"], None):
            self._events.append(_return(call, item))
        elif call := _call(item):
            self._events += (call, _return(call, item))
        elif kind != "collab_tool_call":
            self._fold(kind)

    def _plan(self, item: Json) -> None:
        steps = [
            (text(step["text"]), "completed" if step["completed"] else "pending") for step in item["items"]
        ]
        self._events.append(Plan(steps))

    def _files_changed(self, item: Json) -> None:
        calls = [
            Call(_FILE_VERBS.get(change["kind"], "Edit"), text(change["path"])) for change in item["changes"]
        ]
        self._events += calls
        if item.get("status") == "failed":
            self._events.append(Return(calls[-1], failed=True))


def _call(item: Json) -> Call | None:
    """`None` for an item that has nothing to show until it completes."""
    kind = item["type"]
    if kind == "command_execution":
        return Call(RUN, _unwrap(item["command"]))
    if kind == "mcp_tool_call":
        return Call(f"{text(item['server'])}.{text(item['tool'])}", arguments_text(item.get("arguments")))
    if kind == "collab_tool_call" and item["tool"] != "close_agent":
        return Call("Agent", text(item.get("prompt") or item["tool"]))
    return None


def _return(call: Call, item: Json) -> Return:
    failed = item.get("status") in ("failed", "declined")
    if call.verb == RUN:
        return Return(call, text(item["aggregated_output"]), failed, exit_code(item.get("exit_code")))
    if item["type"] == "collab_tool_call":
        reports = [state["message"] for state in item["agents_states"].values() if state.get("message")]
        return Return(call, "\n".join(reports), failed)
    if item.get("error"):
        return Return(call, text(item["error"]["message"]), failed=True)
    return Return(call, content_text((item.get("result") or {}).get("content")), failed)


def _unwrap(command: str) -> str:
    """`/bin/bash -lc 'make test'` as the agent wrote it: `make test`."""
    wrapper = _SHELL_WRAPPER.match(command)
    return _QUOTED_PIECE.sub(_unquote, command[wrapper.end() :]) if wrapper else command


def _unquote(piece: re.Match[str]) -> str:
    single, double, escaped = piece.groups("")
    return single or escaped or (_ESCAPE_IN_DOUBLE_QUOTES.sub(r"\1", double) if "\\" in double else double)
