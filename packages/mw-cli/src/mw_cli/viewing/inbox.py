"""The table that `mw-cli list` prints."""

import os
from collections import Counter

from wcwidth import ljust, width

from mw_follow_turn.transcript import Look
from mw_herdr_client.text import printable
from mw_records import Attachment, OutcomeKind, Task, Work, attachment, stage_of

from ..locating.naming import agent_of, handle_of
from .describing import detail_of, in_words, spending, time_since, was_merged_unfinished

PIPED_COLUMNS = 80
_LABEL_CHARACTERS = 14
# When the table is too wide, these columns go, in this order.
_DISPENSABLE = ("GROUP", "AGENT", "FOLDER", "TIME", "COST")
_GAP = "  "
# Other outcomes share their stage, so the line under the task names these.
_NAMED_OUTCOMES = (OutcomeKind.BLOCKED, OutcomeKind.UNKNOWN, OutcomeKind.TIMED_OUT, OutcomeKind.LOST)


def inbox(tasks: list[Task]) -> list[str]:
    """A column that no task fills is left out, and a task's title and what it said stand under its line."""
    look = Look(width=(Look.of(1).width if os.isatty(1) else 0) or PIPED_COLUMNS)
    tasks = sorted(tasks, key=lambda task: stage_of(task).rank)
    rows = [_cells(task) for task in tasks]
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    widths = {name: max(len(name), *(width(row[name]) for row in rows)) for name in names}
    for name in _DISPENSABLE:
        if sum(widths.values()) + len(_GAP) * (len(widths) - 1) > look.width:
            widths.pop(name, None)

    def line(row: dict[str, str]) -> str:
        return _GAP.join(ljust(row[name] or "-", columns) for name, columns in widths.items()).rstrip()

    lines = [line({name: name for name in widths})]
    for task, row in zip(tasks, rows, strict=True):
        lines += [line(row), *([f"  └ {words}"] if (words := _words(task, look.width)) else [])]
    return [*(look.clip(each, 0) for each in lines), _totals(tasks)]


def _cells(task: Task) -> dict[str, str]:
    began = task.all_turns[-1].started_at_millis if task.is_active else 0
    work, spent = task.work or Work(), spending(task)
    cells = {
        "TASK": handle_of(task),
        "STAGE": _stage(task),
        "AGENT": agent_of(task),
        "GROUP": task.group[:_LABEL_CHARACTERS],
        "FOLDER": task.folder_name[:_LABEL_CHARACTERS],
        "CHANGES": work.size if work.files else "",
        "CHECK": _check(task),
        "COST": f"${spent.dollars:.2f}{'+' if spent.is_partial else ''}" if spent.dollars else "",
        "TIME": f"for {time_since(began)}" if began else f"{time_since(task.updated_at_millis)} ago",
    }
    return {name: printable(cell) for name, cell in cells.items()}


def _check(task: Task) -> str:
    if task.is_active or not task.turns:
        return ""
    return "flaky" if task.turns[-1].notes.is_flaky else task.turns[-1].notes.check


def _stage(task: Task) -> str:
    if task.ours and (where := attachment(task.place)) is not Attachment.NONE:
        return where if where in (Attachment.MERGING, Attachment.CHECKING) else "attached"
    return stage_of(task)


def _words(task: Task, columns: int) -> str:
    """The title leaves most of the line to what the task said, and gives way to a name that stands for it."""
    detail = printable(_detail(task))
    title = "" if detail and task.shown_title != task.title else printable(task.title)
    return " — ".join(filter(None, [Look(width=columns // 3).clip(title, 0) if detail else title, detail]))


def _detail(task: Task) -> str:
    if was_merged_unfinished(task):
        return ""
    if task.ended_as == OutcomeKind.DONE and task.work and task.work.left_out:
        return f"not committed: {task.work.left_out}"
    outcome = in_words(task.ended_as) if task.ended_as in _NAMED_OUTCOMES else ""
    return ": ".join(filter(None, [outcome, detail_of(task).removeprefix(f"{stage_of(task)}: ")]))


def _totals(tasks: list[Task]) -> str:
    counts = ", ".join(f"{count} {stage}" for stage, count in Counter(map(stage_of, tasks)).items())
    spent = list(map(spending, tasks))
    dollars, is_partial = sum(each.dollars for each in spent), any(each.is_partial for each in spent)
    return counts + (f" · {'at least ' if is_partial else ''}${dollars:.2f}" if dollars else "")
