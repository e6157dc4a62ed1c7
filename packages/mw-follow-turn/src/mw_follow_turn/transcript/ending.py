"""Draw how a turn ended: its result, its questions, what it cost, and the outcome line."""

from mw_agents.events import Result
from mw_records import Question, Turn, Work, WorkState

from .cleaning import clean, clean_line
from .figures import counted
from .look import Look, Style, paint
from .markdown import markdown_block

_TITLES = {"done": "Done", "needs_input": "Needs input", "blocked": "Blocked"}


def result_block(result: Result, look: Look, *, last_message: str, turn: Turn | None) -> str:
    """Draw a structured result, less what `last_message` or the outcome line of `turn` also says."""
    parts = []
    if turn is None or turn.state != result.status:
        parts.append(look.hang("", "", f"■ {_TITLES[result.status]}", _outcome_style(result.status, look)))
    indent = "  " if parts else ""

    def is_news(text: str) -> bool:
        return text not in last_message and not is_outcome_detail(text, turn)

    if is_news(summary := clean(result.summary).strip()):
        parts.append(markdown_block(indent or "• ", "  ", summary, look))
    for question in result.questions:
        if question.options or len(result.questions) > 1 or is_news(clean(question.text).strip()):
            parts.append(_question(question, indent, look))
    if result.files_changed:
        changed = f"Changed: {clean_line(', '.join(result.files_changed))}"
        parts.append(look.hang(indent, f"{indent}  ", changed))
    return "".join(parts)


def changes_block(work: Work, look: Look) -> str:
    """List the files that a task has changed in its worktree."""
    if not (work.files or work.left_out):
        return ""
    on_its_branch = f"{'pushed, ' if work.is_pushed else ''}on {work.branch}"
    where = f"merged into {work.target}" if work.state == WorkState.MERGED else on_its_branch
    more = work.files - len(work.first_files)
    lines = [
        *work.first_files,
        *[f"… and {more:,} more"] * (more > 0),
        *[f"not committed: {work.left_out}"] * bool(work.left_out),
    ]
    heading = look.hang(
        "", "  ", clean_line(f"{work.size} in {counted(work.files, 'file')}, {where}"), look.bold
    )
    return heading + "".join([look.hang("  ", "    ", clean_line(line)) for line in lines])


def is_outcome_detail(text: str, turn: Turn | None) -> bool:
    """Whether the outcome line of `turn` holds all of `text`."""
    return turn is not None and turn.outcome is not None and turn.outcome.detail == text


def outcome_line(turn: Turn, look: Look) -> str:
    head, dash, detail = clean_line(turn.line).partition(" — ")
    return look.hang("", "  ", paint(_outcome_style(turn.state, look), head) + dash + detail)


def _question(question: Question, indent: str, look: Look) -> str:
    """The options are numbered, because a reply of a bare number sends that option."""
    mark = paint(look.yellow, "?")
    lines = [look.hang(f"{indent}{mark} ", f"{indent}  ", clean(question.text).strip(), look.bold)]
    for number, option in enumerate(question.options, start=1):
        label = f"{indent}  {number}. "
        lines.append(look.hang(paint(look.cyan, label), " " * len(label), clean_line(option)))
    return "".join(lines)


def _outcome_style(kind: str, look: Look) -> Style:
    colour = {"done": look.green, "needs_input": look.yellow, "blocked": look.yellow}.get(kind, look.red)
    return look.bold[0] + colour[0], colour[1] + look.bold[1]
