"""Events as text. The result depends on their order alone, not on how they were batched."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from ..streams import events
from ..streams.events import RUN, Call, Event
from ..turn import Turn
from .cleaning import clean, clean_line
from .look import Look, paint
from .markdown import styled

OUTPUT_LINES = 4
FAILED_OUTPUT_LINES = 12
COMMAND_LINES = 6
DIFF_LINES = 10
FOLDED_NAMES = 3

_INDENT = "    "
_RESULT_TITLES = {"done": "Done", "needs_input": "Needs input", "blocked": "Blocked"}


class Renderer:
    def __init__(self, look: Look) -> None:
        self._look = look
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
        }
        self._colours = {"done": look.green, "needs_input": look.yellow, "blocked": look.yellow}
        self._marks = {
            "completed": paint(look.green, "[x]"),
            "in_progress": paint(look.cyan, "[>]"),
            "cancelled": paint(look.dim, "[-]"),
        }
        self._bar, self._corner = paint(look.dim, "  │ "), paint(look.dim, "  └ ")
        self._previous: object = None
        self._folded: Counter[str] = Counter()
        self._last_steps: list[tuple[str, str]] = []
        self._last_message = ""

    def render(self, batch: list[Event]) -> str:
        parts = []
        for event in batch:
            if type(event) is events.Unknown:
                known = event.name in self._folded or len(self._folded) < FOLDED_NAMES
                self._folded[event.name if known else "others"] += 1
                continue
            if self._folded:
                parts.append(self.close())
            parts.append(self._draw[type(event)](event))
        return "".join(parts)

    def close(self) -> str:
        """The line that counts the unknown events since the last known one."""
        if not self._folded:
            return ""
        total = self._folded.total()
        names = ", ".join(f"{clean_line(name)} ×{count}" for name, count in self._folded.items())
        self._folded.clear()
        line = self._look.clip(f"{total} unknown event{'s' if total > 1 else ''}: {names}", 2)
        return self._begin("folded") + paint(self._look.dim, f"· {line}") + "\n"

    def outcome(self, turn: Turn) -> str:
        look = self._look
        head, dash, detail = clean_line(turn.line).partition(" — ")
        head = paint(look.bold, paint(self._colours.get(turn.state, look.red), head))
        return self.close() + self._begin("outcome") + look.hang("", "  ", head + dash + detail)

    def _begin(self, block: object, *, joins: bool = False) -> str:
        """The blank line between blocks. One that `joins` follows its own sort without one."""
        previous, self._previous = self._previous, block
        return "" if previous is None or (joins and previous == block) else "\n"

    def _message(self, event: events.Message) -> str:
        self._last_message = text = clean(event.text).strip("\n")
        indent = _INDENT * event.depth
        return self._begin("message") + self._look.hang(
            f"{indent}• ", f"{indent}  ", styled(text, self._look)
        )

    def _reasoning(self, event: events.Reasoning) -> str:
        look, indent = self._look, _INDENT * event.depth
        start = clean_line(event.text[:400].replace("**\n\n", ": ").replace("**", ""))
        if not start:
            return ""
        text = look.clip(start, len(indent) + 8, rows=2)
        return self._begin("reasoning") + look.hang(
            f"{indent}{look.dim[0]}∴ ", f"{indent}  ", text + look.dim[1]
        )

    def _call(self, call: Call) -> str:
        look, indent = self._look, _INDENT * call.depth
        previous, self._previous = self._previous, call
        # Calls with nothing under them read best as a list.
        gap = "" if previous is None or type(previous) is Call else "\n"
        if call.verb != RUN:
            verb = clean_line(call.verb[:60])
            subject = look.clip(clean_line(call.subject[:1000]), len(indent) + len(verb) + 3)
            return f"{gap}{indent}→ {paint(look.bold, verb)} {subject}".rstrip(" ") + "\n"
        command = clean(call.subject).strip()
        if "\n" in command or len(command) > 200:
            lines = command.split("\n")
            shown = [look.clip(line, len(indent) + 2, rows=4) for line in lines[:COMMAND_LINES]]
            command = "\n".join(shown + _more(len(lines) - COMMAND_LINES))
        return gap + look.hang(f"{indent}{paint(look.cyan, '$')} ", f"{indent}  ", paint(look.bold, command))

    def _under(self, call: Call, lines: list[str]) -> str:
        """`lines` hung under their call, which is named again if something has come between."""
        again = "" if self._previous is call else self._call(call)
        self._previous = "output"
        indent = _INDENT * call.depth
        last = lines.pop()
        if not lines:
            return f"{again}{indent}{self._corner}{last}\n"
        bar = f"\n{indent}{self._bar}"
        return f"{again}{indent}{self._bar}{bar.join(lines)}\n{indent}{self._corner}{last}\n"

    def _return(self, event: events.Return) -> str:
        look, code = self._look, event.exit_code
        failed = event.failed or bool(code)
        lines = self._tail(event.output, FAILED_OUTPUT_LINES if failed else OUTPUT_LINES, event.call.depth)
        if code is not None:
            lines.append(paint(look.red if failed else look.green, f"exit {code}"))
        elif failed:
            lines.append(paint(look.red, "failed"))
        return self._under(event.call, lines) if lines else ""

    def _tail(self, output: str, count: int, depth: int) -> list[str]:
        look = self._look
        output = output.strip("\r\n")
        if not output:
            return []
        lines = output.rsplit("\n", count + 1)
        skipped = []
        if len(lines) > count + 1:  # A line that stands for one line would save nothing.
            skipped = _more(lines[0].count("\n") + 2)
            output = "\n".join(lines[2:])
        output = clean(output)
        lines = skipped + output.split("\n")
        if look.width or len(output) > 200:
            lines = [paint(look.dim, look.clip(line, 4 + 4 * depth)) for line in lines]
        return lines

    def _change(self, event: events.Change) -> str:
        look, used = self._look, 4 + 4 * event.call.depth
        changed = [line for line in event.diff if line.startswith(("+", "-"))]
        if not changed:
            return ""
        added = sum([line[0] == "+" for line in changed])
        lines = [
            paint(look.green if line[0] == "+" else look.red, look.clip(clean(line).replace("\n", " "), used))
            for line in changed[:DIFF_LINES]
        ]
        count = paint(look.dim, f"+{added} −{len(changed) - added}")
        return self._under(event.call, [*lines, *_more(len(changed) - DIFF_LINES), count])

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
        look = self._look
        text = look.clip(clean_line(event.text[:2000]), 8, rows=3)
        return self._begin("notice", joins=True) + look.hang(
            f"{look.yellow[0]}! ", "  ", text + look.yellow[1]
        )

    def _failure(self, event: events.Failure) -> str:
        red = self._look.red
        text = f"error: {clean(event.text).strip()}{red[1]}"
        return self._begin("failure") + self._look.hang(f"{red[0]}✗ ", "  ", text)

    def _result(self, result: events.Result) -> str:
        look = self._look
        title = paint(look.bold, paint(self._colours[result.status], f"■ {_RESULT_TITLES[result.status]}"))
        parts = [self._begin("result"), title, "\n"]
        if (summary := clean(result.summary).strip()) and summary != self._last_message:
            parts.append(look.hang("  ", "  ", styled(summary, look)))
        for question in result.questions:
            parts.append(look.hang(f"  {paint(look.yellow, '?')} ", "    ", clean_line(question.text)))
            parts += [look.hang("    - ", "      ", clean_line(option)) for option in question.options]
        if result.files_changed:
            parts.append(look.hang("  ", "  ", f"Changed: {clean_line(', '.join(result.files_changed))}"))
        return "".join(parts)

    def _usage(self, usage: events.Usage) -> str:
        figures = [_duration(usage.millis / 1000)] if usage.millis else []
        if usage.input_tokens or usage.output_tokens:
            cached = f" ({_count(usage.cached_tokens)} cached)" if usage.cached_tokens else ""
            figures.append(
                f"{_count(usage.input_tokens)} tokens in{cached}, {_count(usage.output_tokens)} out"
            )
        if usage.dollars:
            figures.append(f"${usage.dollars:.2f}" if usage.dollars >= 0.01 else f"${usage.dollars:.4f}")
        return self._begin("usage") + paint(self._look.dim, " · ".join(figures)) + "\n" if figures else ""

    def _plain(self, event: events.Plain) -> str:
        return f"{self._begin('plain', joins=True)}{clean(event.text)}\n"


def _more(count: int) -> list[str]:
    return [f"… {count} more line{'s' if count > 1 else ''}"] if count > 0 else []


def _count(tokens: float) -> str:
    if tokens < 1000:
        return f"{tokens:.0f}"
    return f"{tokens / 1000:.1f}k" if tokens < 1e6 else f"{tokens / 1e6:.2f}M"


def _duration(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 60 else f"{int(seconds // 60)}m {int(seconds % 60)}s"
