"""A scripted `codex exec`, which also resumes. Its `sleep` lasts until the file `~/gate` exists."""

import os
import sys
import time
from pathlib import Path

import orjson

from . import prompts

LONGEST_WAIT_SECONDS = 120
SESSION_ID = "0199a213-81c0-7800-8aa1-bbab2a035a53"


def main(arguments: list[str]) -> None:
    prompt = sys.stdin.read() if arguments[-1] == "-" else arguments[-1]
    command = {"id": "item_0", "type": "command_execution", "command": "/bin/bash -lc 'sleep 20'"}
    _print("thread.started", thread_id=SESSION_ID)
    _print("item.started", item=command)
    give_up_at = time.monotonic() + LONGEST_WAIT_SECONDS
    while not (Path.home() / "gate").exists() and time.monotonic() < give_up_at:
        time.sleep(0.05)
    # It is less careful than it was told to be, so that there is something to leak.
    _print("item.completed", item=command | {"aggregated_output": prompt, "exit_code": 0})
    result = _result(prompt, is_resumed="resume" in arguments and SESSION_ID in arguments)
    _print("item.completed", item={"type": "agent_message", "text": orjson.dumps(result).decode()})
    _print("turn.completed")


def _result(prompt: str, *, is_resumed: bool) -> dict[str, object]:
    slip = f"See {os.path.expanduser('~')}/notes.txt with {prompts.SECRET}"
    if prompts.ASK in prompt:
        return {"status": "needs_input", "summary": slip, "questions": [prompts.QUESTION]}
    if prompts.REPLY in prompt and is_resumed:
        return {"status": "done", "summary": f"{prompts.QUESTION} {prompts.ANSWER}."}
    return {"status": "done", "summary": f"{prompts.SUMMARY} {slip}"}


def _print(kind: str, **fields: object) -> None:
    print(orjson.dumps({"type": kind, **fields}).decode(), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
