"""Small streams in each agent's shape, which all tell the same story, and a way to render them."""

import json

from mw_follow_turn.transcript import Look, Transcript
from tests.support.privacy import MODEL, PATH, PROMPT

RESULT = {
    "status": "needs_input",
    "summary": "One choice.",
    "questions": [{"text": "Zone?", "options": ["UTC"]}],
}
FENCED = f"Over to you.\n\n```json\n{json.dumps(RESULT)}\n```"
DIFF = "--- a\n+++ b\n@@ -1 +1 @@\n-old\n+new"
TODOS = [{"content": "Reproduce", "status": "completed"}, {"content": "Fix", "status": "pending"}]


def lines(*events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events).encode()


def item(kind, stage="completed", **fields):
    return {"type": f"item.{stage}", "item": {"id": "i", "type": kind, **fields}}


def codex_says(text):
    return item("agent_message", text=text)


def codex_ran(command, output, code=0):
    return item("command_execution", command=command, aggregated_output=output, exit_code=code)


def claude(role, kind, parent=None, details=None, **block):
    message = {"content": [{"type": kind, **block}]}
    return {"type": role, "message": message, "parent_tool_use_id": parent, "tool_use_result": details}


def claude_calls(name, call_id="t", parent=None, **arguments):
    return claude("assistant", "tool_use", parent, id=call_id, name=name, input=arguments)


def claude_gets(content, call_id="t", details=None, **fields):
    return claude("user", "tool_result", None, details, tool_use_id=call_id, content=content, **fields)


def opencode(kind, **part):
    return {"type": kind, "sessionID": "session-1", "timestamp": 1000, "part": part}


def opencode_tool(tool, arguments, **state):
    return opencode("tool_use", tool=tool, state={"status": "completed", "input": arguments, **state})


def cursor_tool(tool, arguments, result):
    call = {f"{tool}ToolCall": {"args": arguments, "result": result}, "toolCallId": "c"}
    return {"type": "tool_call", "subtype": "completed", "call_id": "c\n1", "tool_call": call}


_INIT = {"type": "system", "subtype": "init", "session_id": "session-1", "cwd": PATH, "model": MODEL}
_PATCH = {"structuredPatch": [{"lines": [" same", "-old", "+new"]}]}
STORIES = {
    "codex": [
        {"type": "thread.started", "thread_id": "session-1"},
        item("reasoning", text="Hmm."),
        codex_says("Looking at the café."),
        item("command_execution", "started", command="/bin/bash -lc 'make test'"),
        codex_ran("/bin/bash -lc 'make test'", "1 failed\n", 2),
        item(
            "todo_list", items=[{"text": "Reproduce", "completed": True}, {"text": "Fix", "completed": False}]
        ),
        item("file_change", changes=[{"path": "app.py", "kind": "update"}]),
        item(
            "mcp_tool_call", server="stock", tool="find", arguments={"id": 7}, result={"content": "in stock"}
        ),
        codex_says(json.dumps(RESULT)),
        {"type": "turn.completed", "usage": {"input_tokens": 1500, "output_tokens": 20}},
    ],
    "claude": [
        _INIT,
        claude("assistant", "thinking", thinking="Hmm."),
        claude("assistant", "text", text="Looking at the café."),
        claude_calls("Bash", command="make test"),
        claude_gets("Exit code 2\n1 failed", is_error=True),
        claude_calls("TodoWrite", todos=TODOS),
        claude_gets("Noted."),
        claude_calls("Edit", "e", file_path=f"{PATH}/app.py"),
        claude_gets("Updated.", "e", _PATCH),
        claude_calls("mcp__stock__find", "m", id=7),
        claude_gets([{"type": "text", "text": "in stock"}], "m"),
        {"type": "result", "structured_output": RESULT, "usage": {"input_tokens": 1500, "output_tokens": 20}},
    ],
    "opencode": [
        opencode("step_start"),
        opencode("reasoning", text="Hmm."),
        opencode("text", text="Looking at the café."),
        opencode_tool("bash", {"command": "make test"}, output="1 failed\n", metadata={"exit": 2}),
        opencode("step_finish", reason="tool-calls", tokens={"input": 1000, "output": 5}),
        opencode_tool("todowrite", {"todos": TODOS}),
        opencode_tool("edit", {"filePath": f"{PATH}/app.py"}, title="app.py", metadata={"diff": DIFF}),
        opencode_tool("stock_find", {"id": 7}, output="in stock"),
        opencode("text", text=FENCED),
        opencode("step_finish", reason="stop", tokens={"input": 500, "output": 15}),
    ],
    "cursor": [
        _INIT,
        claude("user", "text", text=PROMPT),
        {"type": "thinking", "subtype": "delta", "text": "Hmm."},
        claude("assistant", "text", text="Looking at the café."),
        cursor_tool("shell", {"command": "make test"}, {"failure": {"exitCode": 2, "stdout": "1 failed\n"}}),
        cursor_tool("updateTodos", {}, {"success": {"todos": TODOS}}),
        cursor_tool("edit", {"path": f"{PATH}/app.py"}, {"success": {"diffString": DIFF}}),
        cursor_tool("mcp", {"toolName": "find", "args": {"id": 7}}, {"success": "in stock"}),
        claude("assistant", "text", text=FENCED),
        {"type": "result", "result": "All of it again.", "usage": {"inputTokens": 1500, "outputTokens": 20}},
    ],
}


def render(agent, data, *, step=None, **look):
    transcript, step = Transcript(agent, Look(**look)), step or len(data) or 1
    pieces = [transcript.stdout(data[at : at + step]) for at in range(0, len(data), step)]
    return "".join(pieces) + transcript.close()


def transcript_of(agent, data, **look):
    """The transcript, which must be the same whole and a byte at a time."""
    whole = render(agent, data, **look)
    assert render(agent, data, step=1, **look) == whole
    return whole
