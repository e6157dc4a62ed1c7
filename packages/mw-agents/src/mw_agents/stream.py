"""Read a command's stdout, which is plain text until an agent's first event shows whose it is."""

import re

from mw_records import Carried, loads

from .agent import Agent
from .events import Event, Plain, Unknown
from .stream_summary import StreamSummary
from .streams.embedded import array_members
from .streams.reader import TextReader, opening, plain, without_escapes
from .streams.tools import ToolReader
from .table import AGENTS

# A command that has printed this many lines of JSON, none of them an agent's, is not an agent.
_MOST_STRANGE_LINES = 100
# Nor is one that has printed this many lines of any kind, since no launcher prints so much before its agent.
_MOST_OPENING_LINES = 20_000
# Only these members tell an event that we cannot read from an answer that happens to be JSON.
_EVENT_MEMBER = rb'"(?:session_id|sessionID|thread_id|is_error|subtype|duration_api_ms)":|"message": ?\{'
_RESULT_MEMBER = rb'"(?:is_error|duration_api_ms)":'
_NOTHING_CARRIED = Carried()


class StreamReader(TextReader):
    """Turns stdout into events, expecting those of `kind`. With `detect`, the stream may name another."""

    def __init__(
        self, kind: str, *, detect: bool = False, carried: Carried = _NOTHING_CARRIED, folder: str = ""
    ) -> None:
        super().__init__()
        self.kind = kind
        self._agent_reader: ToolReader | None = None
        """The reader of the agent's events, once there has been one."""
        self._saw_json = False
        self._last_text = ""
        """The last line that was not blank, while there has been no event."""
        self._carried, self._folder = carried, folder
        self._expected = AGENTS.get(kind)
        self._candidates = [self._expected] if self._expected else []
        self._candidates += AGENTS.values() if detect else ()
        self._strange_lines = self._opening_lines = 0

    @property
    def saw_event(self) -> bool:
        return self._agent_reader is not None

    @property
    def is_plain_text(self) -> bool:
        """Whether it has stopped looking for events, so that no later line can change the outcome."""
        return not self._candidates

    @property
    def is_finished(self) -> bool:
        """Whether the agent has given its result, and waits for no background task of its own."""
        reader = self._agent_reader
        return reader is not None and reader.has_ended and not reader.background_tasks

    @property
    def session_id(self) -> str:
        return self._agent_reader.session_id if self._agent_reader else ""

    def close(self) -> list[Event]:
        events = super().close()
        return events + self._agent_reader.close() if self._agent_reader else events

    def summary(self, stderr_tail: bytes = b"") -> StreamSummary:
        """Call this after `close`."""
        stderr = stderr_tail.decode(errors="replace")
        if self._agent_reader:
            return self._agent_reader.summary(self.kind, stderr)
        return StreamSummary(self.kind, stderr, stray_line="" if self._saw_json else self._last_text)

    def _read_lines(self, lines: list[bytes | None]) -> list[Event]:
        if self._agent_reader:
            return self._agent_reader.read_lines(lines)
        if not self._candidates:
            return super()._read_lines(lines)
        events: list[Event] = []
        for index, line in enumerate(lines):
            bare = without_escapes(line or b"")
            if opening(bare).startswith((b"{", b"[{")) and (agent := self._author_of(bare)):
                self.kind, self._agent_reader = agent.kind, agent.reader(self._carried, self._folder)
                return events + self._agent_reader.read_lines(lines[index:])
            event = plain(line)
            if type(event) is Plain and event.text.strip():
                self._last_text = event.text
            if self._last_text or line is None or not self._expected:
                events.append(event)
            self._opening_lines += 1
            if self._opening_lines == _MOST_OPENING_LINES and not self._expected:
                self._candidates = []
                return events + super()._read_lines(lines[index + 1 :])
        return events

    def _author_of(self, line: bytes) -> Agent | None:
        self._saw_json = True
        self._strange_lines += 1
        if self._strange_lines > _MOST_STRANGE_LINES and not self._expected:
            return None
        first = array_members(line)[0] if opening(line).startswith(b"[") else line
        try:
            event = loads(first)
        except ValueError:
            return self._author_of_cut(first)
        if type(event.get("type")) is not str:
            return None
        recognised = (agent for agent in self._candidates if agent.reader.recognises(event))
        return next(recognised, None) or (self._expected if self._is_as_expected(first) else None)

    def _author_of_cut(self, line: bytes) -> Agent | None:
        if self._expected:
            return self._expected if re.search(_EVENT_MEMBER, line) else None
        # Only Claude prints a whole turn as one line that begins with a result.
        return AGENTS["claude"] if re.search(_RESULT_MEMBER, line[:4096]) else None

    def _is_as_expected(self, line: bytes) -> bool:
        """Whether this is an event of the expected agent, though not one that its streams begin with."""
        if not self._expected:
            return False
        trial = self._expected.reader(_NOTHING_CARRIED, "").read_lines([line])
        return Unknown not in map(type, trial) or re.search(_EVENT_MEMBER, line) is not None
