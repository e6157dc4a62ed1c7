"""The message of the commit that lands a task's work."""

import contextlib

from mw_herdr_client.program import ExitError
from mw_herdr_client.text import printable, redact_secrets
from mw_records import Task, read_private

from ..locating.naming import handle_of
from ..results import reread


def commit_message(task: Task) -> str:
    """Its title, and the summary of the last turn that the operator asked for."""
    asked_for, summary = [turn for turn in task.turns if not turn.notes.has_our_words], ""
    with contextlib.suppress(ExitError):  # Its log has gone.
        summary = redact_secrets(reread(task, asked_for[-1]).summary) if asked_for else ""
    subject = read_private(task.place).subject or task.title or handle_of(task)
    return "\n\n".join(filter(None, [subject, "\n".join(map(printable, summary.splitlines()))]))
