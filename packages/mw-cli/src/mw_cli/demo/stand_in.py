"""Stand in for `claude` or `codex`. Give it a folder of scripts, the agent's name, and then its arguments.

A first turn plays the script that is named after its prompt. A failed check, `mw-cli reply` and `attach`
resume it as they would the real agent.
"""

import contextlib
import sys
import time
from pathlib import Path

import orjson

from .scenes import REPAIR
from .scripts import SESSION, Claude, Codex, Script


def main(scripts: str, agent: str, *arguments: str) -> None:
    if not {"-p", "exec"} & set(arguments):
        print(f"The real {agent} would show its own screen here, in the task's session.")
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            input("Press Enter to go back to the transcript. ")
        return
    message = sys.stdin.buffer.read().decode(errors="replace").strip()
    if SESSION in arguments:
        _play(_answer(agent, message).encode())
    else:  # The standing instruction may follow the prompt.
        _play(Path(scripts, message.partition("\n")[0]).read_bytes())


def _answer(agent: str, reply: str) -> Script:
    if agent == REPAIR.agent and "check failed" in reply:
        return REPAIR
    choice = " ".join(reply.split())[:40]
    script = Claude() if agent == Claude.agent else Codex()
    return script.edit("choice.txt", f"+{choice}").finish(f"Went with {choice}.")


def _play(script: bytes) -> None:
    events, files = orjson.loads(script)
    for path, text in files.items():
        Path(path).write_text(text, encoding="utf-8")
    for event, pause in events:
        sys.stdout.buffer.write(orjson.dumps(event) + b"\n")
        sys.stdout.flush()
        time.sleep(pause)


if __name__ == "__main__":
    main(*sys.argv[1:])
