"""`mw-cli list`."""

import os

from mw_herdr_client.program import Options, complain, print_json
from mw_herdr_client.text import printable
from mw_records import Attachment, Task, attachment

from ..tasks.describing import agent_of, as_json, time_since
from ..tasks.lookup import Lookup
from ..tasks.refusals import survivor_note

USAGE = """List every task, a pool's included, with those that wait for you first.

Usage:
  mw-cli list [--json]

Options:
  --json     Print {"tasks": [...]}, newest first, each as `status --json` does.
  -h --help  Show this text.

Examples:
  mw-cli list
"""

_HEADINGS = ("TASK", "STATE", "TURN", "AGENT", "NAME", "GROUP", "FOLDER", "TIME", "TITLE")
_FOLDER_CHARACTERS = 20


def act(options: Options) -> int:
    lookup = Lookup()
    tasks = lookup.all_tasks()
    if options["--json"]:
        print_json({"tasks": list(map(as_json, tasks))})
    elif lookup.is_empty:
        print('No tasks yet. Start one with: mw-cli start claude "your prompt"')
    elif tasks:
        print(
            "\n".join(_table(sorted(tasks, key=lambda task: (not task.waits_for_operator, not task.running))))
        )
    for note in filter(None, map(survivor_note, tasks)):
        complain(f"mw-cli: {note}")
    return 0 if lookup.is_complete else os.EX_DATAERR


def _table(tasks: list[Task]) -> list[str]:
    """A column that no task fills is left out, and what a turn said stands under its task's line."""
    from wcwidth import ljust, width  # It is slow to import, and JSON does not need it.

    rows = [_HEADINGS, *(tuple(map(printable, _cells(task))) for task in tasks)]
    used = [column for column in range(len(_HEADINGS)) if any(row[column] for row in rows[1:])]
    widths = {column: max(width(row[column]) for row in rows) for column in used}
    heading, *lines = ["  ".join(ljust(row[at] or "-", widths[at]) for at in used).rstrip() for row in rows]
    table = [heading]
    for task, line in zip(tasks, lines, strict=True):
        outcome = task.turns[-1].outcome if task.turns else None
        table += [line, *([f"  └ {printable(outcome.detail)}"] if outcome and outcome.detail else [])]
    return _fitted(table)


def _cells(task: Task) -> tuple[str, ...]:
    began = task.turns[-1].started_at_millis if task.running else 0
    time = f"for {time_since(began)}" if began else f"{time_since(task.updated_at_millis)} ago"
    name, group, folder = task.details.name, task.details.group, task.details.folder_name[:_FOLDER_CHARACTERS]
    return (
        task.place.task_id[:12],
        "attached" if task.ours and attachment(task.place) is not Attachment.NONE else task.state,
        str(len(task.turns)),
        agent_of(task),
        name,
        group,
        folder,
        time,
        task.title,
    )


def _fitted(lines: list[str]) -> list[str]:
    if not os.isatty(1):
        return lines
    from mw_follow_turn.transcript import Look

    look = Look.of(1)
    return [look.clip(line, 0) for line in lines]
