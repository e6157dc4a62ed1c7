"""Send a task's last message again."""

import os
from typing import NamedTuple

from mw_herdr_client.program import ExitError
from mw_records import Action, Origin, Task, read_private, read_unsent, stage_of

from ..cancelling import cancel_turn
from ..locating.lookup import read_or_refuse
from ..locating.naming import called, handle_of
from ..locating.refusals import refuse_if_busy
from ..resuming.obstacles import by_hand
from ..resuming.resumption import stored_resumption
from ..running.detached import run_detached
from ..running.request import TurnRequest
from ..viewing.questions import is_blocked
from .follow_up import follow_up
from .releasing import can_be_released


class RetryOptions(NamedTuple):
    flags: list[str]
    """The agent's, which the task keeps."""
    any_account: bool
    timeout: float | None


def can_be_retried(task: Task) -> bool:
    """A blocked agent asked nothing, so the same prompt, perhaps with more flags, may get further."""
    return stage_of(task).allows(Action.RETRY) or is_blocked(task)


def retry(task: Task, options: RetryOptions, *, is_dry: bool) -> str:
    """A queued turn is cancelled first. It returns a line that the operator should see, if there is one."""
    if can_be_released(task):
        # What would refuse the new turn has to do so while the old one still waits.
        stored_resumption(task, any_account=options.any_account, may_start_afresh=True)
        if is_dry:
            return ""
        cancel_turn(task.place)
        task = read_or_refuse(task.place)
    request = _retry_request(task, options)
    if not is_dry:
        run_detached(request)
    return request.notice


def _retry_request(task: Task, options: RetryOptions) -> TurnRequest:
    """It changes nothing, so a dry run meets every refusal too."""
    refuse_if_busy(task, Action.REPLY)
    if not can_be_retried(task):
        cause = f"{called(task)} has nothing to retry, as its stage is {stage_of(task)}"
        raise ExitError(f"{cause}; to go on, run: mw-cli reply {handle_of(task)}")
    private = read_private(task.place)
    if not (prompt := read_unsent(task.place)):
        way_out = by_hand(task, private, "your message", [])
        raise ExitError(f"the last prompt of {called(task)} is not stored; use: {way_out}", os.EX_NOINPUT)
    resumption = stored_resumption(task, any_account=options.any_account, may_start_afresh=True)
    if (outcome := task.turns[-1].outcome) and resumption.agent.session_is_gone(outcome.detail):
        resumption = resumption._replace(session_id="")
    timeout = options.timeout or private.rules.timeout
    return follow_up(
        task, resumption, prompt, origin=Origin.RETRY, lasting_flags=options.flags, timeout=timeout
    )
