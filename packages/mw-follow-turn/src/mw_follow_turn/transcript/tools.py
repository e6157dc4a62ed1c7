"""Draw a tool's call, and what hangs under it: the end of its output, or a short diff."""

from mw_agents.events import RUN, Call, Change, Return

from .cleaning import clean, clean_line
from .columns import fold
from .look import FILE_ROW_CHARACTERS, NARROWEST, Look, Style, paint

OUTPUT_LINES = 4
FAILED_OUTPUT_LINES = 12
COMMAND_LINES = 6
DIFF_LINES = 12
CHANGED_LINE_ROWS = 2
# Each level of sub-agents is indented by this much.
INDENT = "    "

_MARGIN_COLUMNS = 4
_SKIPPED = "⋮"


class ToolDrawer:
    """Each method returns whole lines, or nothing if there is nothing to show."""

    def __init__(self, look: Look, *, full: bool, folder: str) -> None:
        self._look, self._full = look, full
        self._folder = f"{folder.rstrip('/')}/" if folder.strip("/") else ""
        self._bar, self._corner = paint(look.dim, "  │ "), paint(look.dim, "  └ ")
        self._prompt = f"{paint(look.cyan, '$')} "

    def relative(self, path: str) -> str:
        return path.removeprefix(self._folder) or path

    def call(self, call: Call) -> str:
        verb, subject, depth = call.verb, call.subject, call.depth
        look, indent = self._look, INDENT * depth
        if verb == RUN:
            command = clean(subject).strip()
            if not self._full and ("\n" in command or len(command) > FILE_ROW_CHARACTERS):
                lines = command.split("\n")
                shown = [look.clip(line, len(indent) + 2, rows=4) for line in lines[:COMMAND_LINES]]
                command = "\n".join(shown + _more(len(lines) - COMMAND_LINES))
            return look.hang(indent + self._prompt, indent + "  ", command, look.bold)
        subject = self.relative(subject)
        if self._full:
            verb, subject = clean_line(verb), clean(subject).strip()
        else:
            verb = clean_line(verb[:60])
            # A subject without spaces is probably a path, whose end matters most, so it gets more rows.
            rows = 1 if " " in subject else 3
            subject = look.clip(clean_line(subject[:1000]), len(indent) + len(verb) + 3, rows)
        return look.hang(f"{indent}→ ", f"{indent}  ", f"{paint(look.bold, verb)} {subject}".rstrip(" "))

    def output(self, event: Return) -> str:
        look, code, depth = self._look, event.exit_code, event.call.depth
        failed = event.failed or bool(code)
        rows = []
        if output := event.output.strip("\r\n"):
            rows = self._last_lines(output, FAILED_OUTPUT_LINES if failed else OUTPUT_LINES)
            if look.width or look.colour or max(map(len, rows)) > FILE_ROW_CHARACTERS:
                # What a failed command printed is what the operator came to read, so it is not dimmed.
                rows = self._fitted(rows, ("", "") if failed else look.dim, depth)
        if code is not None:
            rows.append(paint(look.red if failed else look.green, f"exit {code}"))
        elif failed:
            rows.append(paint(look.red, "failed"))
        return self._hung(rows, depth) if rows else ""

    def diff(self, event: Change) -> str:
        look, depth = self._look, event.call.depth
        signs = [line[:1] for line in event.diff]
        added, removed = signs.count("+"), signs.count("-")
        if not added and not removed:
            return ""
        lines, left_out = event.diff, 0
        if not self._full:
            lines = _around_changes(lines) if look.width else [line for line in lines if _is_change(line)]
            lines, left_out = lines[:DIFF_LINES], sum(map(_is_change, lines[DIFF_LINES:]))
        rows = []
        for line in lines:
            style = {"+": look.green, "-": look.red}.get(line[:1], look.dim)
            # The change may be at the end of a long line, so a changed line may take several rows.
            rows_allowed = CHANGED_LINE_ROWS if _is_change(line) else 1
            rows += self._fitted([clean(line).replace("\n", " ")], style, depth, rows_allowed)
        rows += self._fitted([*_more(left_out), f"+{added} −{removed}"], look.dim, depth)
        return self._hung(rows, depth)

    def _last_lines(self, output: str, count: int) -> list[str]:
        # We never hide just one line, because the note that says so would take as much room.
        if self._full or (total := output.count("\n") + 1) <= count + 1:
            return clean(output).split("\n")
        return _more(total - count) + clean("\n".join(output.rsplit("\n", count)[1:])).split("\n")

    def _fitted(self, lines: list[str], style: Style, depth: int, rows_each: int = 1) -> list[str]:
        look, used = self._look, _MARGIN_COLUMNS + len(INDENT) * depth
        if not self._full:
            lines = [look.clip(line, used, rows_each) for line in lines]
        if look.width and (self._full or rows_each > 1):
            room = max(look.width - used, NARROWEST)
            lines = [row for line in lines for row in fold(line.expandtabs(4), room)]
        start, end = style
        return [f"{start}{line}{end}" for line in lines] if start else lines

    def _hung(self, rows: list[str], depth: int) -> str:
        indent, last = INDENT * depth, rows.pop()
        if not rows:
            return f"{indent}{self._corner}{last}\n"
        bar = f"\n{indent}{self._bar}"
        return f"{indent}{self._bar}{bar.join(rows)}\n{indent}{self._corner}{last}\n"


def _is_change(line: str) -> bool:
    return line.startswith(("+", "-"))


def _around_changes(diff: list[str]) -> list[str]:
    """Keep the changed lines and one line on each side of them, with a mark where others are left out."""
    changed = [index for index, line in enumerate(diff) if _is_change(line)]
    near = {index + step for index in changed for step in (-1, 0, 1)} & set(range(len(diff)))
    lines: list[str] = []
    previous = -1
    for index in sorted(near):
        if _is_change(diff[index]) or (diff[index].startswith(" ") and diff[index].strip()):
            lines += [_SKIPPED, diff[index]] if lines and index > previous + 1 else [diff[index]]
            previous = index
    return lines


def _more(count: int) -> list[str]:
    return [f"… {count} more line{'s' if count > 1 else ''}"] if count > 0 else []
