"""What all readers share: lines in, events out, and a memory of how the stream ended."""

import codecs
from abc import ABC, abstractmethod
from typing import ClassVar

from ..turn.decoding import Json, loads
from .events import Call, Event, Failure, Message, Notice, Plain, Result, Unknown
from .lines import Lines
from .result import split_result

# Bounds on what a reader holds for later, so that its memory does not grow with the log.
MAX_OPEN_CALLS = 256
MAX_FRAGMENTS = 50_000

_TOO_LONG = Notice("a line over 64 MiB was skipped")


class TextReader:
    """Reads stderr, and the output of a command that is not an agent."""

    def __init__(self) -> None:
        self._lines = Lines()
        self._events: list[Event] = []

    def feed(self, data: bytes) -> list[Event]:
        return self._read_lines(self._lines.feed(data))

    def close(self) -> list[Event]:
        return self._read_lines(self._lines.close())

    def drop_partial_line(self) -> None:
        self._lines.close()

    def _read_lines(self, lines: list[bytes | None]) -> list[Event]:
        events: list[Event] = []
        self._events = events
        for line in lines:
            if line is None:
                events.append(_TOO_LONG)
            else:
                self._read_line(line)
        return events

    def _read_line(self, line: bytes) -> None:
        self._events.append(Plain(line.decode("utf-8-sig", "replace")))


class EventReader(TextReader, ABC):
    """Reads one agent's JSON events. `_read_event` may trust their shape: a surprise folds the line."""

    programs: ClassVar[tuple[str, ...]]
    """The names that the agent is run by."""
    event_flags: ClassVar[str]
    """What makes it print events."""
    resume_arguments: ClassVar[str]
    """What continues `{session}`, up to the prompt."""

    def __init__(self) -> None:
        super().__init__()
        self.saw_event = False
        self.closed_normally = False
        self.session_id = ""
        self.error = ""
        self.last_message = ""
        self.result: Result | None = None
        self._open_calls: dict[str, Call] = {}
        self._folder = ""
        self._saw_text = False

    def close(self) -> list[Event]:
        events = super().close()
        self._release_held()
        return events

    @abstractmethod
    def _read_event(self, kind: str, event: Json) -> None: ...

    def _release_held(self) -> None:
        """Emit what was being held back for a later event that never came."""

    def _read_line(self, line: bytes) -> None:
        try:
            event = loads(line)
            kind = event["type"]
        except (ValueError, LookupError, TypeError):
            self._read_other(line)
            return
        self.saw_event = True
        try:
            self._read_event(kind, event)
        except Exception:  # Whatever a line holds, it costs only itself.
            self._fold(kind, event.get("subtype"))

    def _read_other(self, line: bytes) -> None:
        start = line.removeprefix(codecs.BOM_UTF8).lstrip()[:16]
        if start.startswith(b'{"type"') or (self.saw_event and start.startswith(b'{"')):
            self._fold("damaged line")  # Not shown as it is: it could be the echo of the prompt.
        elif start or (self._saw_text and not self.saw_event):  # Between events, a blank line says nothing.
            self._saw_text = True
            super()._read_line(line)

    def _fold(self, *names: object) -> None:
        self._events.append(Unknown("/".join(name[:40] for name in names if isinstance(name, str)) or "?"))

    def _say(self, message: str) -> None:
        """The agent's own words. Only its last message can hold the turn's result."""
        if not message.strip():
            return
        self.last_message = message
        prose, self.result = split_result(message)
        if prose:
            self._events.append(Message(prose))
        if self.result:
            self._events.append(self.result)

    def _fail(self, message: str) -> None:
        """Agents tend to say a fatal error twice."""
        if message != self.error:
            self._events.append(Failure(message))
        self.error = message

    def _start(self, call_id: str, call: Call) -> None:
        if len(self._open_calls) >= MAX_OPEN_CALLS:
            del self._open_calls[next(iter(self._open_calls))]
        self._open_calls[call_id] = call
        self._events.append(call)

    def _relative(self, path: str) -> str:
        return path.removeprefix(f"{self._folder}/") if self._folder else path
