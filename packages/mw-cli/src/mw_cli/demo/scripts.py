"""Write a turn as the events that Claude Code or Codex would print, with a pause after each."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import orjson

PAUSE_SECONDS = 0.25
SESSION = "demo"


class Script(ABC):
    """Each method adds to the turn and returns the script, so that calls can be chained."""

    agent: ClassVar[str]

    def __init__(self) -> None:
        self._events: list[tuple[dict[str, object], float]] = []
        self._files: dict[str, str] = {}

    def encode(self) -> bytes:
        """One line of JSON, which the stand-in plays."""
        return orjson.dumps([self._events, self._files])

    @abstractmethod
    def say(self, text: str) -> Self: ...

    @abstractmethod
    def run(self, command: str, output: str, *, seconds: float = PAUSE_SECONDS) -> Self: ...

    @abstractmethod
    def _report_edit(self, path: str, diff: tuple[str, ...]) -> Self: ...

    @abstractmethod
    def finish(self, message: str) -> Self: ...

    def edit(self, path: str, *diff: str) -> Self:
        """The diff spans the whole file, which the stand-in really writes."""
        self._files[path] = "".join(f"{line[1:]}\n" for line in diff if not line.startswith("-"))
        return self._report_edit(path, diff)

    def ask(self, summary: str, question: str, *options: str) -> Self:
        questions = [{"text": question, "options": options}]
        result = {"status": "needs_input", "summary": summary, "questions": questions}
        return self.finish(orjson.dumps(result).decode())

    def _add(self, pause: float = PAUSE_SECONDS, **event: object) -> Self:
        self._events.append((event, pause))
        return self


class Claude(Script):
    agent = "claude"

    def __init__(self) -> None:
        super().__init__()
        self._add(0, type="system", subtype="init", session_id=SESSION)

    def say(self, text: str) -> Self:
        return self._add(type="assistant", message={"content": [{"type": "text", "text": text}]})

    def run(self, command: str, output: str, *, seconds: float = PAUSE_SECONDS) -> Self:
        return self._use("Bash", {"command": command}, output, {}, seconds)

    def _report_edit(self, path: str, diff: tuple[str, ...]) -> Self:
        details = {"structuredPatch": [{"lines": diff}]}
        return self._use("Edit", {"file_path": path}, "", details, PAUSE_SECONDS)

    def finish(self, message: str) -> Self:
        usage = {"input_tokens": 21400, "output_tokens": 530}
        return self._add(0, type="result", subtype="success", result=message, usage=usage)

    def _use(self, tool: str, arguments: object, output: str, details: object, seconds: float) -> Self:
        call_id = str(len(self._events))
        use = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        self._add(seconds, type="assistant", message={"content": [use]})
        return self._add(type="user", message={"content": [result]}, tool_use_result=details)


class Codex(Script):
    agent = "codex"

    def __init__(self) -> None:
        super().__init__()
        self._add(0, type="thread.started", thread_id=SESSION)

    def say(self, text: str) -> Self:
        return self._complete(type="agent_message", text=text)

    def run(self, command: str, output: str, *, seconds: float = PAUSE_SECONDS) -> Self:
        item = {"id": str(len(self._events)), "type": "command_execution", "command": command}
        self._add(seconds, type="item.started", item=item)
        return self._complete(**item, aggregated_output=output, exit_code=0)

    def _report_edit(self, path: str, diff: tuple[str, ...]) -> Self:
        """Codex names the file that it has changed, and prints no diff."""
        return self._complete(type="file_change", changes=[{"path": path, "kind": "update"}])

    def finish(self, message: str) -> Self:
        usage = {"input_tokens": 18200, "output_tokens": 410}
        return self.say(message)._add(0, type="turn.completed", usage=usage)

    def _complete(self, **item: object) -> Self:
        return self._add(type="item.completed", item=item)
