"""Let the operator, in a pane, go on with a task whose credential that pane lacks."""

import os

from mw_records import Action, Task

from ..resuming.resumption import OtherAccountError, resumption_of

ANY_ACCOUNT_HELP = (
    "  --any-account       Go on though this shell lacks a credential that the task was started with."
)


def may_use_any_account(
    task: Task, action: Action, *, may_be_running: bool, is_allowed: bool, may_ask: bool = False
) -> bool:
    """It raises whatever `resumption_of` would, unless a yes has lifted that. A pane has no other way."""
    try:
        resumption_of(task, action, may_be_running=may_be_running, any_account=is_allowed)
    except OtherAccountError as refusal:
        if not (os.isatty(0) and (may_ask or "MW_HERDR_PANE" in os.environ)):
            raise
        from .reply_prompt import confirmed  # noqa: PLC0415 (prompt_toolkit is slow to import)

        if not confirmed(f"The {refusal.cause}. Go on even so?"):
            raise
        return True
    return is_allowed
