"""`mw-cli reply`."""

import os

from mw_herdr_client.program import Options, complain

from ..command_line.account import ANY_ACCOUNT_HELP
from ..command_line.given_text import STDIN_HELP, given_text
from ..command_line.option_values import refuse_both, timeout_of
from ..command_line.replying import reply_at_the_prompt, send, send_or_keep
from ..command_line.turn_news import tell_started, tell_waited
from ..locating.lookup import Lookup, read_or_refuse
from ..locating.refusals import WORKER_SAY, refuse_unless_ours
from ..replying.offers import GO_ON
from ..replying.reply import ReplyOptions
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
    argument = GO_ON if options["<message>"] is None and chosen.allow else options["<message>"]
    if argument is None and os.isatty(0):
        reply_at_the_prompt(task, chosen)
    elif argument is None or options["--stdin"]:
        send_or_keep(task, given_text(argument, options, "the message"), chosen)
    else:  # The shell's history has it.
        send(task, given_text(argument, options, "the message"), chosen)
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
