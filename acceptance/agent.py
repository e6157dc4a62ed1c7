"""Stands in for Codex: `python -m acceptance.agent GATE PROMPT`. Its `sleep` lasts until GATE exists."""

import os
import sys
import time

import orjson

from . import prompts

LONGEST_WAIT_SECONDS = 120


def _print(kind: str, **fields: object) -> None:
    print(orjson.dumps({"type": kind, **fields}).decode(), flush=True)


def main(gate: str, prompt: str) -> None:
    command = {"id": "item_0", "type": "command_execution", "command": "/bin/bash -lc 'sleep 20'"}
    _print("thread.started", thread_id="acceptance")
    _print("item.started", item=command)
    give_up_at = time.monotonic() + LONGEST_WAIT_SECONDS
    while not os.path.exists(gate) and time.monotonic() < give_up_at:
        time.sleep(0.05)
    # Less careful than it was told to be, so that there is something to leak.
    _print("item.completed", item=command | {"aggregated_output": prompt, "exit_code": 0})
    slip = f"See {os.path.expanduser('~')}/notes.txt with {prompts.SECRET}"
    result: dict[str, object] = {"status": "done", "summary": f"{prompts.SUMMARY} {slip}"}
    if prompt == prompts.ASK:
        result = {"status": "needs_input", "summary": slip, "questions": [prompts.QUESTION]}
    _print("item.completed", item={"type": "agent_message", "text": orjson.dumps(result).decode()})
    _print("turn.completed")


if __name__ == "__main__":
    main(*sys.argv[1:])
