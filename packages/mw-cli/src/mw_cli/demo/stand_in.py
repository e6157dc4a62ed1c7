"""Stand in for `claude` or `codex`. `python -m` this with the agent's name, and then its arguments.

A first turn plays the script that is its prompt. `mw-cli reply` and `attach` resume it as they would the
real agent.
"""

import contextlib
import sys
import time

import orjson

from .scripts import SESSION, Claude, Codex, Script


def main(agent: str, *arguments: str) -> int:
    if not {"-p", "exec"} & set(arguments):
        print(f"The real {agent} would show its own screen here, in the task's session.")
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            input("Press Enter to go back to the transcript. ")
        return 0
    message = sys.stdin.buffer.read()
    if SESSION in arguments:
        return _play(_answer(agent, message.decode(errors="replace").strip()).encode())
    return _play(message.partition(b"\n")[0])  # The standing instruction may follow the prompt.


def _answer(agent: str, reply: str) -> Script:
    choice = " ".join(reply.split())[:40]
    return (
        (Claude() if agent == Claude.agent else Codex())
        .edit("settings.py", "-CHOICE = None", f"+CHOICE = {choice!r}")
        .run("pytest -q", "15 passed", seconds=2)
        .finish(f"Went with {choice}, and the tests pass.")
    )


def _play(script: bytes) -> int:
    events, exit_code = orjson.loads(script)
    for event, pause in events:
        sys.stdout.buffer.write(orjson.dumps(event) + b"\n")
        sys.stdout.flush()
        time.sleep(pause)
    return int(exit_code)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
