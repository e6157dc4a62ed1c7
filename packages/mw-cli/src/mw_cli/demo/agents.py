"""Scripted agents, which print what the real ones would. `python -m` this with an agent's name."""

import sys
import time
from typing import NamedTuple

import orjson

PAUSE_SECONDS = 0.3


class Script(NamedTuple):
    title: str
    events: list[dict[str, object]]
    exit_code: int = 0


def _codex(stage: str, **item: object) -> dict[str, object]:
    return {"type": f"item.{stage}", "item": item}


def _codex_command(command: str, output: str, exit_code: int) -> list[dict[str, object]]:
    item = {"id": "run", "type": "command_execution", "command": f"/bin/bash -lc '{command}'"}
    return [
        _codex("started", **item),
        _codex("completed", **item, aggregated_output=output, exit_code=exit_code),
    ]


def _claude(role: str, **block: object) -> dict[str, object]:
    return {"type": role, "message": {"content": [block]}}


_FIXED = {"status": "done", "summary": "Leap days now parse.", "files_changed": ["dates.py"]}
_ASKED = {
    "status": "needs_input",
    "summary": "The export works, but for one choice.",
    "questions": [{"text": "Which time zone?", "options": ["UTC", "the user's own"]}],
}
_PLAN = [{"text": "Reproduce the failure", "completed": True}, {"text": "Fix the rule", "completed": False}]

SCRIPTS = {
    "codex": Script(
        "Fix the date parser",
        [
            {"type": "thread.started", "thread_id": "demo"},
            _codex("completed", type="reasoning", text="Only 29 February fails, so look at leap years."),
            *_codex_command(
                "pytest -q", "FAILED test_leap_day: day is out of range\n1 failed, 11 passed\n", 1
            ),
            _codex("started", type="todo_list", items=_PLAN),
            _codex("completed", type="agent_message", text="`is_leap` forgets years divisible by **400**."),
            _codex("completed", type="file_change", changes=[{"path": "dates.py", "kind": "update"}]),
            *_codex_command("pytest -q", "12 passed\n", 0),
            _codex("completed", type="agent_message", text=orjson.dumps(_FIXED).decode()),
            {"type": "turn.completed", "usage": {"input_tokens": 18200, "output_tokens": 410}},
        ],
    ),
    "claude": Script(
        "Add CSV export",
        [
            {"type": "system", "subtype": "init", "session_id": "demo"},
            _claude("assistant", type="text", text="I'll see how orders are stored first."),
            _claude("assistant", type="tool_use", id="1", name="Read", input={"file_path": "orders.py"}),
            _claude(
                "assistant", type="tool_use", id="2", name="Bash", input={"command": "grep -c tz orders.py"}
            ),
            _claude("user", type="tool_result", tool_use_id="2", content="3"),
            {"type": "result", "subtype": "success", "structured_output": _ASKED, "duration_ms": 1800},
        ],
    ),
    "opencode": Script(
        "Upgrade deps",
        [
            {"type": "step_start"},
            {"type": "text", "part": {"text": "Checking which packages are behind."}},
            {"type": "error", "error": {"name": "APIError", "data": {"message": "Rate limit reached."}}},
        ],
        exit_code=1,
    ),
}

if __name__ == "__main__":
    for event in SCRIPTS[sys.argv[1]].events:
        print(orjson.dumps(event).decode(), flush=True)
        time.sleep(PAUSE_SECONDS)
    sys.exit(SCRIPTS[sys.argv[1]].exit_code)
