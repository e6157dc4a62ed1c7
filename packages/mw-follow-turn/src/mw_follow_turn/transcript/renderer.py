"""Turn events into text. The result depends on their order alone, and not on how they were batched."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from mw_agents import events
from mw_agents.events import Call, Event
from mw_records import Question, Turn, Work

from .cleaning import clean, clean_line
from .ending import changes_block, is_outcome_detail, outcome_line, result_block
from .figures import counted, usage_text
from .look import Look, paint
from .markdown import markdown_block
from .tools import INDENT, ToolDrawer

FOLDED_NAMES = 3
MAX_HELD_EVENTS = 16

_ENDING_EVENTS = (events.Result, events.Failure, events.Usage)
# A late notice or line of stderr does not mean that the agent has gone back to work.
_EVENTS_BEFORE_THE_ENDING = (events.Notice, events.Plain, events.Unknown)


class Renderer:
    """With `hold_ending`, events that may be the turn's last wait for `outcome`, which avoids repeats."""

    def __init__(
        self, look: Look, *, full: bool = False, folder: str = "", hold_ending: bool = False
    ) -> None:
        self._look, self._full, self._folder = look, full, folder
        self._tools = ToolDrawer(look, full=full, folder=folder)
        self._draw: dict[type, Callable[[Any], str]] = {
            events.Message: self._message,
            events.Reasoning: self._reasoning,
            events.Call: self._call,
            events.Return: self._return,
            events.Change: self._change,
            events.Plan: self._plan,
            events.Notice: self._notice,
            events.Failure: self._failure,
            events.Result: self._result,
            events.Usage: self._usage,
            events.Plain: self._plain,
            events.Unknown: self._unknown,
        }
        self._marks = {
            "completed": paint(look.green, "[x]"),
            "in_progress": paint(look.cyan, "[>]"),
            "cancelled": paint(look.dim, "[-]"),
        }
        self._kinds_to_hold = _ENDING_EVENTS if hold_ending else ()
        self._held: list[Event] = []
        self._folded: Counter[str] = Counter()
        self._previous: object = None
        self._last_steps: list[tuple[str, str]] = []
        self._last_message = ""
        self._has_asked = False
        self._ended_turn: Turn | None = None

    def render(self, batch: list[Event]) -> str:
        parts = []
        for event in batch:
            kind = type(event)
            if self._folded and kind is not events.Unknown:
                parts.append(self._count_folded())
            if kind in self._kinds_to_hold and len(self._held) < MAX_HELD_EVENTS:
                self._held.append(event)
                continue
            if self._held and kind not in _EVENTS_BEFORE_THE_ENDING:
                parts.append(self.release())
            parts.append(self._draw[kind](event))
        return "".join(parts)

    def release(self) -> str:
        """Draw the events that were held, since the turn has not ended with them after all."""
        held, self._held = self._held, []
        return "".join([self._draw[type(event)](event) for event in held])

    def close(self) -> str:
        return self._count_folded()

    def changes(self, work: Work) -> str:
        block = changes_block(work, self._look)
        return self._begin("changes") + block if block else ""

    def outcome(self, turn: Turn, questions: Sequence[Question] = (), denials: Sequence[str] = ()) -> str:
        """Draw the ending and the outcome line. `questions` are shown unless the stream had its own."""
        self._ended_turn = turn
        if questions and not self._has_asked and not any(map(_asks, self._held)):
            self._held.insert(0, events.Result("needs_input", "", list(questions), []))
        ending = self.close() + self.release()
        for line in denials:
            ending += self._begin("denial", joins=True) + self._look.hang("", "  ", clean_line(line))
        return ending + self._begin("outcome") + outcome_line(turn, self._look)

    def _begin(self, block: object, *, joins: bool = False) -> str:
        """Return the blank line between blocks. A block that `joins` follows its own sort without one."""
        previous, self._previous = self._previous, block
        return "" if previous is None or (joins and previous == block) else "\n"

    def _unknown(self, event: events.Unknown) -> str:
        if self._full and event.line:
            return self._count_folded() + self._plain(events.Plain(event.line))
        is_named = event.name in self._folded or len(self._folded) < FOLDED_NAMES
        self._folded[event.name if is_named else "others"] += 1
        return ""

    def _count_folded(self) -> str:
        """Draw the line that counts the unknown events since the last known one."""
        if not self._folded:
            return ""
        names = ", ".join(f"{clean_line(name)} ×{count}" for name, count in self._folded.items())
        line = self._shortened(f"{counted(self._folded.total(), 'unknown event')}: {names}", 2, rows=1)
        self._folded.clear()
        return self._begin("folded") + self._look.hang("", "  ", f"· {line}", self._look.dim)

    def _shortened(self, text: str, used: int, *, rows: int) -> str:
        if self._full:
            return clean(text).strip()
        return self._look.clip(clean_line(text[: 400 * rows]), used, rows)

    def _message(self, event: events.Message) -> str:
        self._last_message = text = clean(event.text).strip("\n")
        indent = INDENT * event.depth
        return self._begin("message") + markdown_block(f"{indent}• ", f"{indent}  ", text, self._look)

    def _reasoning(self, event: events.Reasoning) -> str:
        look, indent = self._look, INDENT * event.depth
        text = event.text if self._full else event.text[:800].replace("**\n\n", ": ").replace("**", "")
        if not (text := self._shortened(text, len(indent) + 8, rows=2)):
            return ""
        mark = paint(look.dim, "∴ ")
        return self._begin("reasoning") + look.hang(indent + mark, f"{indent}  ", text, look.dim)

    def _call(self, call: Call) -> str:
        previous, self._previous = self._previous, call
        # Calls with nothing under them read best as a list.
        return (
            self._tools.call(call)
            if previous is None or type(previous) is Call
            else f"\n{self._tools.call(call)}"
        )

    def _return(self, event: events.Return) -> str:
        return self._under(event.call, self._tools.output(event))

    def _change(self, event: events.Change) -> str:
        return self._under(event.call, self._tools.diff(event))

    def _under(self, call: Call, lines: str) -> str:
        """Put `lines` under their call, which is named again if something has come between."""
        if not lines:
            return ""
        if self._previous is not call:
            lines = self._call(call) + lines
        self._previous = "output"
        return lines

    def _plan(self, event: events.Plan) -> str:
        if event.steps == self._last_steps:
            return ""
        self._last_steps, look = event.steps, self._look
        steps = [
            look.hang(f"  {self._marks.get(status, '[ ]')} ", "      ", clean_line(text))
            for text, status in event.steps
        ]
        return f"{self._begin('plan')}{paint(look.bold, 'Plan')}\n{''.join(steps)}"

    def _notice(self, event: events.Notice) -> str:
        # Only the mark is yellow, because a whole sentence in yellow is hard to read on a light theme.
        mark, text = paint(self._look.yellow, "! "), self._shortened(event.text, 8, rows=3)
        return self._begin("notice", joins=True) + self._look.hang(mark, "  ", text)

    def _failure(self, event: events.Failure) -> str:
        look, text = self._look, clean(event.text).strip()
        if is_outcome_detail(text, self._ended_turn):
            return ""
        return self._begin("ending") + look.hang(paint(look.red, "✗ "), "  ", f"error: {text}", look.red)

    def _result(self, result: events.Result) -> str:
        self._has_asked = _asks(result)
        if self._folder:
            result = result._replace(files_changed=list(map(self._tools.relative, result.files_changed)))
        block = result_block(result, self._look, last_message=self._last_message, turn=self._ended_turn)
        return self._begin("ending") + block if block else ""

    def _usage(self, usage: events.Usage) -> str:
        if not (text := usage_text(usage)):
            return ""
        return self._begin("ending", joins=True) + self._look.hang("", "  ", text, self._look.dim)

    def _plain(self, event: events.Plain) -> str:
        return f"{self._begin('plain', joins=True)}{clean(event.text)}\n"


def _asks(event: Event) -> bool:
    return isinstance(event, events.Result) and bool(event.questions)
