"""`mw-cli reply`."""

import os
import shlex

from mw_herdr_client.program import ExitError, Options, importing
from mw_herdr_client.text import redact_secrets
from mw_records import Question, Task, read_private

from ..tasks import messages
from ..tasks.cancelling import cancel_turn
from ..tasks.lookup import Lookup, read_or_refuse
from ..tasks.refusals import WORKER_SAY, refuse_unless_ours
from ..tasks.results import reread
from ..tasks.waiting import wait_and_tell
from ..turns.detached import run_detached, tell_started
from ..turns.request import FollowUp, TurnRequest
from ..turns.resuming import resumption_of

USAGE = """Answer a task: add a turn in its agent's same session, with the first turn's folder and flags.

Usage:
  mw-cli reply <task> [<message>] [--interrupt] [--wait] [-- <flag>...]

Without <message>, it is read from stdin, or asked for at a terminal. A bare number sends that option.
The flags after -- go to the agent, for this turn only.

Options:
  --interrupt  Cancel the turn that is running, instead of refusing with exit 75.
  --wait       Then do as `mw-cli wait` does, instead of printing the task's id.
  -h --help    Show this text.

Examples:
  mw-cli reply csv "UTC" --wait
  mw-cli reply dates "Go on." -- --allowedTools=Edit
"""

ALLOW = "That is allowed now, so go on."


def act(options: Options) -> int:
    task = Lookup().task(options["<task>"])
    refuse_unless_ours(task, WORKER_SAY)
    asks = options["<message>"] is None and os.isatty(0)
    message, allow_flags = _ask(task, options) if asks else (_given_message(task, options), [])
    try:
        _begin_reply(task, message, [*options["<flag>"], *allow_flags], interrupt=options["--interrupt"])
    except ExitError as refusal:
        if options["<message>"] is not None:
            raise
        raise ExitError(f"{refusal} ({messages.keep_draft(task.place, message)})", refusal.code) from None
    messages.discard_draft(task.place)
    if options["--wait"]:
        return wait_and_tell([read_or_refuse(task.place)])
    tell_started(task.place, in_json=False)
    return 0


def _ask(task: Task, options: Options) -> tuple[bytes, list[str]]:
    """The message, and the flags that allow a denied tool if the operator has chosen that."""
    # What is sure to be refused is refused before the operator has typed anything.
    resumption_of(task, may_be_running=options["--interrupt"])
    with importing():
        from ..tasks.reply_prompt import ask_for_reply  # prompt_toolkit is slow to import.
    questions, allow_flags = _questions(task), list(read_private(task.place).allow_flags)
    offers_to_allow = bool(allow_flags) and not any(question.options for question in questions)
    if offers_to_allow:
        questions += (Question(f"Go on for one turn with {shlex.join(allow_flags)}?", [ALLOW]),)
    message = ask_for_reply(questions, messages.read_draft(task.place))
    return os.fsencode(message), allow_flags if offers_to_allow and message.startswith(ALLOW) else []


def _given_message(task: Task, options: Options) -> bytes:
    message = messages.read_stdin() if options["<message>"] is None else os.fsencode(options["<message>"])
    messages.refuse_if_empty(message, "the message")
    option = messages.numbered_options(_questions(task)).get(message.decode("utf-8-sig", "replace").strip())
    return message if option is None else option.encode()


def _questions(task: Task) -> tuple[Question, ...]:
    """What looks like a secret is never stored, but an option has to be sent as the agent wrote it."""
    stored = read_private(task.place).questions
    if any("[token]" in option for question in stored for option in question.options):
        return reread(task, task.turns[-1]).questions
    return stored


def _begin_reply(task: Task, message: bytes, extra_flags: list[str], *, interrupt: bool) -> None:
    # The message may have taken minutes to write, and a turn that ran then may have ended since.
    now = read_or_refuse(task.place)
    resumption = resumption_of(now, may_be_running=interrupt)
    command = resumption.command(message, extra_flags)
    if interrupt:
        cancel_turn(task.place)
    follow_up = FollowUp(now if interrupt else task, reply=redact_secrets(message.decode(errors="replace")))
    run_detached(TurnRequest(command, resumption.agent.kind, follow_up))
