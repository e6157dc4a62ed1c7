"""Take a reply from the operator, send it, and keep it as the draft if it cannot be sent."""

import os

from mw_follow_turn.denials import denial_line
from mw_follow_turn.transcript import clean
from mw_herdr_client.program import ExitError, complain
from mw_records import Action, Task, stage_of

from ..locating.naming import called
from ..replying.offers import offers_for
from ..replying.reply import Replied, ReplyOptions, reply, with_option_spelled_out
from ..resuming import drafts
from .account import may_use_any_account
from .telling import warn


def reply_at_the_prompt(task: Task, chosen: ReplyOptions, *, may_ask: bool = False) -> None:
    """The operator may add to the options there. Leaving it with Esc raises `KeyboardInterrupt`."""
    from .reply_prompt import CutShortError, ask_for_reply  # noqa: PLC0415 (prompt_toolkit is slow to import)

    pasted, draft = _pasted_into_the_pane(), drafts.read_draft(task.place)
    can_be_left = stage_of(task).allows(Action.LEAVE_MESSAGE)
    offers_queue = can_be_left and "MW_HERDR_PANE" in os.environ
    if not (offers_queue or (can_be_left and chosen.queue)):
        # What is sure to be refused is refused before the operator has typed anything.
        try:
            allowed = may_use_any_account(
                task,
                Action.REPLY,
                may_be_running=chosen.interrupt,
                is_allowed=chosen.any_account,
                may_ask=may_ask,
            )
        except ExitError as refusal:
            whereabouts = pasted and f" ({drafts.keep_draft(task.place, os.fsencode(pasted))})"
            raise ExitError(f"{refusal}{whereabouts}", refusal.code) from None
        chosen = chosen._replace(any_account=allowed)
    offers = offers_for(task, chosen)
    try:
        message, interrupts = ask_for_reply(offers.questions, draft, offers_queue=offers_queue, pasted=pasted)
    except CutShortError as cut:
        raise ExitError(
            drafts.keep_draft(task.place, os.fsencode(cut.text), in_place_of=draft), 130
        ) from None
    if offers_queue:
        chosen = chosen._replace(queue=not interrupts, interrupt=interrupts)
    send_or_keep(
        task, os.fsencode(message), offers.options_for(message, otherwise=chosen), edited_draft=draft
    )


def send_or_keep(
    task: Task, message: bytes, chosen: ReplyOptions, *, edited_draft: str | None = None
) -> None:
    """`edited_draft` is given if the message comes from the prompt, which began with that."""
    try:
        send(task, message, chosen, edited_draft=edited_draft)
    except (ExitError, KeyboardInterrupt) as error:
        whereabouts = drafts.keep_draft(task.place, message, in_place_of=edited_draft or "")
        refusal = error if isinstance(error, ExitError) else ExitError("interrupted", 130)
        raise ExitError(f"{refusal} ({whereabouts})", refusal.code) from None


def send(task: Task, message: bytes, chosen: ReplyOptions, *, edited_draft: str | None = None) -> None:
    is_from_prompt = edited_draft is not None
    _tell(task, reply(task, with_option_spelled_out(task, message, is_filled_in=is_from_prompt), chosen))
    drafts.discard_draft(
        task.place, message.decode(errors="replace") if edited_draft is None else edited_draft
    )


def _pasted_into_the_pane() -> str:
    """The pane hands it over as an open file. The agent is to inherit neither that nor its variable."""
    if not (descriptor := os.environ.pop("MW_HERDR_PASTE_FD", "")):
        return ""
    # A terminal pastes a carriage return for each newline, and reading as text turns those back.
    with open(int(descriptor), encoding="utf-8", errors="replace") as paste:
        return clean(paste.read()).strip("\n")


def _tell(task: Task, replied: Replied) -> None:
    if not replied.request:
        warn(f"the message is left for {called(task)}, and is sent if this turn ends done")
        return
    if replied.request.notice:
        complain(replied.request.notice)
    for denial in replied.granted.denials:
        complain(
            f"Granted for the rest of the task: {denial.call}" if denial.has_rule else denial_line(denial)
        )
