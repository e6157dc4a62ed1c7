"""`mw-cli reply`."""

import os

from mw_follow_turn.denials import denial_line
from mw_follow_turn.transcript import clean
from mw_herdr_client.program import ExitError, Options, complain
from mw_records import Action, Task, stage_of

from ..command_line.account import ANY_ACCOUNT_HELP, may_use_any_account
from ..command_line.given_text import STDIN_HELP, given_text
from ..command_line.option_values import refuse_both, timeout_of
from ..command_line.telling import warn
from ..command_line.turn_news import tell_started, tell_waited
from ..locating.lookup import Lookup, read_or_refuse
from ..locating.naming import called
from ..locating.refusals import WORKER_SAY, refuse_unless_ours
from ..replying.offers import GO_ON, offers_for
from ..replying.reply import Replied, ReplyOptions, reply, with_option_spelled_out
from ..resuming import drafts
from ..waiting import wait_for

USAGE = f"""Answer a task: add a turn in its agent's same session, with the first turn's folder and flags.

Usage:
  mw-cli reply <task> [<message>] [options] [-- <flag>...]

Without <message>, it is read from stdin, or asked for at a terminal. A bare number sends that option.
The flags after -- go to the agent, for this turn only.

Options:
  --wait              Then do as `mw-cli wait` does, instead of printing the task's id.
  --allow             Grant what the last turn was denied, for the rest of the task. It needs no message.
  --queue             If the task is running, leave the message for when that turn is done.
  --interrupt         If the task is running, cancel that turn first.
  --timeout=DURATION  End the turn after, say, 90s, 10m or 1h30m.
{ANY_ACCOUNT_HELP}
{STDIN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli reply csv "UTC" --wait
  mw-cli reply dates --allow
  mw-cli reply dates "Then update the changelog" --queue
"""


def act(options: Options) -> int:
    chosen, task = _reply_options_of(options), Lookup(to_change=True).task(options["<task>"])
    refuse_unless_ours(task, WORKER_SAY)
    draft, argument = drafts.read_draft(task.place), options["<message>"]
    argument = GO_ON if argument is None and chosen.allow else argument
    is_asked = argument is None and os.isatty(0)
    if is_asked:
        message, chosen = _ask(task, draft, chosen)
    else:
        message = given_text(argument, options, "the message")
    try:
        _tell(task, reply(task, with_option_spelled_out(task, message, is_filled_in=is_asked), chosen))
    except (ExitError, KeyboardInterrupt) as error:
        if argument is not None and not options["--stdin"]:  # The shell's history has it.
            raise
        whereabouts = drafts.keep_draft(task.place, message, in_place_of=draft if is_asked else "")
        refusal = error if isinstance(error, ExitError) else ExitError("interrupted", 130)
        raise ExitError(f"{refusal} ({whereabouts})", refusal.code) from None
    drafts.discard_draft(task.place, draft if is_asked else message.decode(errors="replace"))
    if options["--wait"]:
        return tell_waited(wait_for([read_or_refuse(task.place)]))
    if note := drafts.draft_note(task.place):
        complain(note)
    tell_started(task.place)
    return 0


def _reply_options_of(options: Options) -> ReplyOptions:
    refuse_both(options, "--queue", "--interrupt")
    return ReplyOptions(
        flags=options["<flag>"],
        allow=options["--allow"],
        queue=options["--queue"],
        interrupt=options["--interrupt"],
        any_account=options["--any-account"],
        timeout=timeout_of(options),
    )


def _ask(task: Task, draft: str, chosen: ReplyOptions) -> tuple[bytes, ReplyOptions]:
    """The operator may add to the options at the prompt."""
    from ..command_line.reply_prompt import ask_for_reply  # noqa: PLC0415 (prompt_toolkit is slow to import)

    pasted = _pasted_into_the_pane()
    can_be_left = stage_of(task).allows(Action.LEAVE_MESSAGE)
    offers_queue = can_be_left and "MW_HERDR_PANE" in os.environ
    if not (offers_queue or (can_be_left and chosen.queue)):
        # What is sure to be refused is refused before the operator has typed anything.
        allowed = may_use_any_account(
            task, Action.REPLY, may_be_running=chosen.interrupt, is_allowed=chosen.any_account
        )
        chosen = chosen._replace(any_account=allowed)
    offers = offers_for(task, chosen)
    message, interrupts = ask_for_reply(offers.questions, draft, offers_queue=offers_queue, pasted=pasted)
    if offers_queue:
        chosen = chosen._replace(queue=not interrupts, interrupt=interrupts)
    return os.fsencode(message), offers.options_for(message, otherwise=chosen)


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
