"""What all readers share: lines go in, events come out, and the reader remembers how the stream ended."""

import codecs
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from operator import add

import orjson

from mw_records import Carried, Json, loads

from ..events import Event, Failure, Message, Notice, Plain, Result, Unknown, Usage
from .commit_block import commit_message_in
from .embedded import array_members
from .errors import UNEXPLAINED, error_sentence
from .lines import Lines
from .result import split_result

# A reader holds no more pieces of a streamed message than this, so its memory does not grow with the log.
MAX_FRAGMENTS = 50_000

OUTPUT_LIMIT = "the answer was cut off at the model's output limit"
TOO_LONG = Notice("a line over 64 MiB was skipped")
_OTHER_SESSION = Notice("The agent answered from another session, so it may not remember the earlier turns")
_ECHOING_KINDS = ("user", "message", "message_start", "message_end", "damaged line", "?")
# A terminal's notification or title, one of its other strings, a colour or a mode, and the bell.
_ESCAPES = rb"\x1b[]P_][^\x07\x1b]*+(?:\x07|\x1b\\)|\x1b\[[0-?]*+[ -/]*+[@-~]|\x07"


def without_escapes(line: bytes) -> bytes:
    """An agent's extension may write to the terminal through stdout, on the same line as an event."""
    if b"\x1b" not in line and b"\x07" not in line:
        return line
    bare = re.sub(_ESCAPES, b"", line)
    return bare if opening(bare).startswith(b'{"') else line


def plain(line: bytes | None) -> Event:
    if line is None:
        return TOO_LONG
    return Plain(line.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n").decode(errors="replace"))


def opening(line: bytes) -> bytes:
    """The first few bytes of a line that mean something, which tell JSON from text."""
    return line[:64].removeprefix(codecs.BOM_UTF8).lstrip()


class TextReader:
    """Reads stderr, or any other output that holds no events."""

    def __init__(self) -> None:
        self._lines = Lines()

    def feed(self, data: bytes) -> list[Event]:
        return self._read_lines(self._lines.feed(data))

    def close(self) -> list[Event]:
        return self._read_lines(self._lines.close())

    def drop_partial_line(self) -> None:
        self._lines.close()

    def _read_lines(self, lines: list[bytes | None]) -> list[Event]:
        return [plain(line) for line in lines]


class EventReader(ABC):
    """Reads one agent's JSON events. `_read_event` may trust their shape, as a surprise folds the line."""

    def __init__(self, carried: Carried, folder: str) -> None:
        self.session_id = ""
        self.closed_normally = False
        self.has_ended = False
        """The agent has given its result, good or bad, and has not taken up work again."""
        self.background_tasks: dict[str, str] = {}
        """The description of each task that the agent will wait for before it exits, by its id."""
        self.account = ""
        self.limit_resets_at: float | None = None
        self.was_aborted = False
        self.error = ""
        self.last_message = self.commit_message = ""
        self.result: Result | None = None
        self.usage = Usage()
        self.totals = dict(carried.totals)
        self._carried = carried
        self._folder = folder
        self._events: list[Event] = []
        self._line = b""
        self._fault = ""
        # These are the pieces of a streamed message. Most agents repeat it whole, which replaces them.
        self._deltas: deque[str] = deque(maxlen=MAX_FRAGMENTS)

    @staticmethod
    @abstractmethod
    def recognises(event: Json) -> bool:
        """Whether this agent's stream, rather than another program's, can begin with `event`."""

    @abstractmethod
    def _read_event(self, kind: str, event: Json) -> None: ...

    def _release_held(self) -> None:
        """Emit what was being held back for a later event that never came."""
        self._say_deltas()

    def read_lines(self, lines: Iterable[bytes | None]) -> list[Event]:
        self._events = []
        self._read_lines(lines)
        return self._events

    def close(self) -> list[Event]:
        self._events = []
        self._release_held()
        return self._events

    def _read_lines(self, lines: Iterable[bytes | None]) -> None:
        parse, read_event = orjson.loads, self._read_event
        for line in lines:
            if line is None:
                self._events.append(TOO_LONG)
                continue
            self._line = line
            try:
                event = parse(line)
                kind = event["type"]
            except (ValueError, LookupError, TypeError):
                if not (event := self._mended(line)):
                    continue
                kind = event["type"]
            try:
                read_event(kind, event)
            except Exception as error:  # A line that we cannot read must not stop us from reading the next.
                self._fold(kind, event.get("subtype"))
                self._note_fault(error)

    def _note_fault(self, error: Exception) -> None:
        """An event that we merely do not know raises nothing. The error's own words could quote a prompt."""
        self._fault = self._fault or f"{type(error).__name__} in a line of {len(self._line)} bytes"

    def _mended(self, line: bytes) -> Json | None:
        """The event in a line that orjson refused. Any other line is dealt with here, and gives `None`."""
        line = without_escapes(line)
        start = opening(line)
        if not start.startswith((b"{", b"[{")):
            if line.strip(b" \t\r\n" + codecs.BOM_UTF8):
                self._events.append(plain(line))
            return None
        try:
            value = loads(line)
        except ValueError:
            value = None
        if type(value) is dict and "type" in value:
            return value
        if start.startswith(b"[{") and b'"type"' in line and b'"session_id"' in line:
            self._read_lines(member for member in array_members(line) if member.startswith(b"{"))
        elif start.startswith(b'{"') and (value is None or not self.closed_normally):
            self._damaged(line)
        else:  # JSON after the agent's last event comes from a script that launched it.
            self._events.append(plain(line))
        return None

    def _damaged(self, line: bytes) -> None:
        """A damaged line is counted and not shown, because it could be the echo of the prompt."""
        self._fold("damaged line")

    def _fold(self, kind: object, subtype: object = None) -> None:
        names = [name[:40] for name in (kind, subtype) if isinstance(name, str) and name] or ["?"]
        may_echo = names[0] in _ECHOING_KINDS or b"Original prompt:" in self._line
        line = "" if may_echo else self._line.decode(errors="replace").removesuffix("\n")
        self._events.append(Unknown("/".join(names), line))

    def _enter_session(self, session_id: str) -> None:
        if session_id == self.session_id:
            return
        earlier = self._carried.session_id
        if session_id != earlier:
            self.totals = {}
            if earlier and self._carried.is_reply and not self.session_id:
                self._events.append(_OTHER_SESSION)
        self.session_id = session_id

    def _share_of(self, name: str, total: float) -> float:
        """This turn's part of a figure that the agent counts from the start of its session."""
        if not total:
            return 0
        earlier, self.totals[name] = self.totals.get(name, 0), total
        return total - earlier if total >= earlier else total

    def _spend(self, usage: Usage) -> None:
        self.usage = Usage._make(map(add, self.usage, usage))
        self._events.append(usage)

    def _say(self, message: str) -> None:
        """Take the agent's own words. Only its last message can hold the turn's result."""
        if not message or message.isspace():
            return
        self.last_message, self.commit_message = message, commit_message_in(message) or self.commit_message
        prose, self.result = split_result(message)
        if prose:
            self._events.append(Message(prose))
        if self.result:
            self._events.append(self.result)

    def _say_deltas(self) -> None:
        if self._deltas:
            self._say("".join(self._deltas))
            self._deltas.clear()

    def _fail(self, error: object) -> None:
        """Take a fatal error. Agents tend to report one twice, and it is shown once."""
        self._note_reset(error)
        sentence = error_sentence(error) or self.error or UNEXPLAINED
        if sentence != self.error:
            self._events.append(Failure(sentence))
        self.error = sentence

    def _note_reset(self, error: object) -> None:
        """A provider's reply may have the time at which a usage limit ends beside its sentence."""
        if reset := re.search(r"resets_at\W+(\d{10})\b", str(error)):
            self.limit_resets_at = int(reset[1])

    def _relative(self, path: str) -> str:
        return path.removeprefix(f"{self._folder}/") if self._folder else path
