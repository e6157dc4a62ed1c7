"""Send the operator's message to a task, or leave it for when the task's turn is done."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from mw_herdr_client.program import ExitError, UsageError
from mw_records import Action, Private, Task, read_task, stage_of
from mw_records.store import change_private, locked

from ..cancelling import cancel_turn
from ..locating.lookup import read_or_refuse
from ..locating.naming import called, handle_of
from ..resuming.resumption import resumption_of
from ..running.detached import run_detached
from ..running.request import TurnRequest
from ..viewing.questions import numbered_options, open_questions
from .follow_up import follow_up
from .granting import Grant, grant_for

# The private file holds them all, and has to stay readable.
MOST_LEFT_BYTES = 2 * 1024 * 1024


class ReplyOptions(NamedTuple):
    flags: Sequence[str] = ()
    """The agent's, for this turn only."""
    allow: bool = False
    queue: bool = False
    interrupt: bool = False
    any_account: bool = False
    timeout: float | None = None


class Replied(NamedTuple):
    request: TurnRequest | None
    """It is `None` if no turn has begun, because the message waits for the present one to end."""
    granted: Grant = Grant()


def reply(task: Task, message: bytes, options: ReplyOptions) -> Replied:
    """`task` is as the operator saw it. The reply is refused if another has come first since."""
    if options.queue:
        if (options.flags or options.allow or options.timeout) and not stage_of(task).is_at_rest:
            raise UsageError("--queue leaves only a message, and takes no flags, --allow or --timeout")
        if _leave_message(task, message):
            return Replied(None)
    # The message may have taken minutes to write, and a turn that ran then may have ended since.
    now = read_or_refuse(task.place)
    resumption = resumption_of(
        now, Action.REPLY, may_be_running=options.interrupt, any_account=options.any_account
    )
    granted = grant_for(now) if options.allow else Grant()
    request = follow_up(
        task,
        resumption,
        message,
        extra_flags=options.flags,
        lasting_flags=granted.flags,
        timeout=options.timeout,
    )
    if options.interrupt:
        cancel_turn(task.place)
    if options.interrupt or options.queue:
        request = request._replace(task=read_or_refuse(task.place))
    run_detached(request)
    return Replied(request, granted)


def with_option_spelled_out(task: Task, message: bytes, *, is_filled_in: bool) -> bytes:
    """The agent never saw its options numbered, so it is never sent a number that stands for none."""
    number = message.decode("utf-8-sig", "replace").strip()
    questions = open_questions(task) if number.isdecimal() else []
    options = [option for question in questions for option in question.options]
    chosen = "" if is_filled_in else numbered_options(questions).get(number, "")
    if chosen not in ("", number) and number in options:
        cause = f"{number} is both an option of {called(task)} and the number of the option {chosen}"
        raise ExitError(f"{cause}; answer in words", os.EX_USAGE)
    if chosen and "[path]" not in chosen and "[token]" not in chosen:
        return chosen.encode(errors="replace")
    if not options or number in options:
        return message
    listed = "; ".join(f"{at}. {option}" for each in questions for at, option in enumerate(each.options, 1))
    raise ExitError(
        f"{number} names no one option of {called(task)} ({listed}); answer in words", os.EX_USAGE
    )


def _leave_message(task: Task, message: bytes) -> bool:
    """Leave it for the turn after the one that runs or is queued. Returns false if there is no such turn."""
    with locked(task.place.folder):
        task = read_task(task.place)
        if not stage_of(task).allows(Action.LEAVE_MESSAGE):
            return False
        if not task.queue.takes_messages:
            way_out = f"reply after: mw-cli wait {handle_of(task)}"
            raise ExitError(f"this turn of {called(task)} cannot take a message; {way_out}", os.EX_TEMPFAIL)

        def add(private: Private) -> Private:
            if not private.launch or private.launch.obstacle:
                raise ExitError(f"{called(task)} cannot be resumed, so it could never be sent a message")
            if sum(map(len, private.messages)) + len(message) > MOST_LEFT_BYTES:
                raise UsageError("at most 2 MiB of messages can wait; put the text in a file, and name that")
            return private._replace(messages=(*private.messages, os.fsdecode(message)))

        change_private(task.place, add)
    return True
