"""The message of the commit that lands a task's work."""

import contextlib

from mw_herdr_client.program import ExitError
from mw_herdr_client.text import printable, redact_secrets
from mw_records import Task
from mw_worktrees import SavedWork, Worktree

from ..results import reread


def commit_message(task: Task, worktree: Worktree, work: SavedWork) -> str:
    """Its title or else its files, and the summary of the last turn that the operator asked for."""
    asked_for, summary = [turn for turn in task.turns if not turn.notes.has_our_words], ""
    with contextlib.suppress(ExitError):  # Its log has gone.
        summary = redact_secrets(reread(task, asked_for[-1]).summary) if asked_for else ""
    body = "\n".join(map(printable, summary.splitlines()))
    return "\n\n".join(filter(None, [worktree.title or work.subject, body]))
