"""Take a reply from the operator in the middle of a review, and never lose it."""

from mw_records import Task

from ..replying.reply import ReplyOptions


def reply_in_review(task: Task) -> bool:
    """Returns whether one was sent."""
    chosen = ReplyOptions([], allow=False, queue=False, interrupt=False, any_account=False, timeout=None)
    return bool(chosen)
