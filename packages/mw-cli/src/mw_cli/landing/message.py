"""The message of the commit that lands a task's work. It is never the prompt, nor a reply in the chat."""

import contextlib
import os
import re

from mw_herdr_client.program import ExitError
from mw_herdr_client.text import printable, redact_secrets, without_local_paths
from mw_records import Task, read_private
from mw_worktrees import Offer, SavedWork

from ..environment import without_credentials
from ..results import reread

MOST_CHARACTERS = 16_000


def commit_message(task: Task, offer: Offer, work: SavedWork) -> str:
    """The operator's own, or the agent's description, or the names of the files, under any `--title`."""
    if offer.is_reversal:
        return offer.message
    private = read_private(task.place)
    if private.own_message and private.own_message_turn > (task.work.began_after_turn if task.work else 0):
        return private.own_message
    description = _cleaned(_newest_block(task) or offer.message, offer)
    subject, _, body = description.partition("\n")
    return "\n\n".join(filter(None, [offer.worktree.title or subject or work.subject, body.strip("\n")]))


def _newest_block(task: Task) -> str:
    earlier = task.work.began_after_turn if task.work else 0
    for turn in reversed([turn for turn in task.turns if turn.number > earlier]):
        with contextlib.suppress(ExitError):  # Its log has gone.
            if block := reread(task, turn).commit_message:
                return block
    return ""


def _cleaned(text: str, offer: Offer) -> str:
    """A path in the worktree or the project is made relative, since that is what its reader needs."""
    worktree = offer.worktree
    roots = {worktree.path, os.path.realpath(worktree.path), worktree.project}
    inside = "|".join(f"{re.escape(root)}/" for root in sorted(roots, key=len, reverse=True))
    lines = map(printable, text[: 4 * MOST_CHARACTERS].expandtabs().splitlines())
    text = re.sub(rf"(?<![\w/])(?:{inside})", "", "\n".join(lines))
    return without_local_paths(redact_secrets(without_credentials(text)))[:MOST_CHARACTERS].strip()
