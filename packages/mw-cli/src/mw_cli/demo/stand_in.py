"""Stand in for `claude`. Give it a folder of scripts, and then the agent's arguments.

A first turn plays the script that is named after its prompt. A reply and `attach` resume it as they would the
real agent.
"""

import contextlib
import sys
import time
from pathlib import Path

import orjson

from .scenes import after_a_reply
from .scripts import SESSION


def main(scripts: str, *arguments: str) -> None:
    if "-p" not in arguments:
        print("The real claude would show its own screen here, in the task's session.")
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            input("Press Enter to go back to the transcript. ")
        return
    message = sys.stdin.buffer.read().decode(errors="replace").strip()
    if SESSION in arguments:
        _play(after_a_reply(message).encode())
    else:  # The standing instruction may follow the prompt.
        _play(Path(scripts, message.partition("\n")[0]).read_bytes())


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
