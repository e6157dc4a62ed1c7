"""`mw-cli reply`."""

import os
import shlex

from mw_herdr_client.program import ExitError, Options, complain, importing
from mw_herdr_client.text import redact_secrets
from mw_records import Question, Task, read_private

from ..tasks import messages
from ..tasks.cancelling import cancel_turn
from ..tasks.lookup import Lookup, read_or_refuse
from ..tasks.questions import open_questions, with_option_spelled_out
from ..tasks.refusals import WORKER_SAY, refuse_unless_ours
from ..tasks.waiting import wait_and_tell
from ..turns.account import may_use_any_account
from ..turns.detached import run_detached, tell_started
from ..turns.request import FollowUp, TurnRequest
from ..turns.resuming import resumption_of

USAGE = """Answer a task: add a turn in its agent's same session, with the first turn's folder and flags.

Usage:
  mw-cli reply <task> [<message>] [options] [-- <flag>...]

Without <message>, it is read from stdin, or asked for at a terminal. A bare number sends that option.
The flags after -- go to the agent, for this turn only.

Options:
  --interrupt    Cancel the turn that is running, instead of refusing with exit 75.
  --wait         Then do as `mw-cli wait` does, instead of printing the task's id.
  --any-account  Go on though this shell lacks the credential that the task was started with.
  -h --help      Show this text.

Examples:
  mw-cli reply csv "UTC" --wait
  mw-cli reply dates "Go on." -- --allowedTools=Edit
"""

ALLOW = "That is allowed now, so go on."


def act(options: Options) -> int:
    task = Lookup().task(options["<task>"])
    refuse_unless_ours(task, WORKER_SAY)
    is_asked = options["<message>"] is None and os.isatty(0)
    if is_asked:  # What is sure to be refused is refused before the operator has typed anything.
        options["--any-account"] = may_use_any_account(
            task, may_be_running=options["--interrupt"], is_allowed=options["--any-account"]
        )
    draft = messages.read_draft(task.place)
    message, allow_flags = _ask(task, draft) if is_asked else (_given_message(options), [])
    try:
        to_send = with_option_spelled_out(task, message, is_filled_in=is_asked)
        _begin_reply(task, to_send, [*options["<flag>"], *allow_flags], options)
    except (ExitError, KeyboardInterrupt) as error:
        if options["<message>"] is not None:  # The shell's history has it.
            raise
        whereabouts = messages.keep_draft(task.place, message, in_place_of=draft if is_asked else "")
        refusal = error if isinstance(error, ExitError) else ExitError("interrupted", 130)
        raise ExitError(f"{refusal} ({whereabouts})", refusal.code) from None
    messages.discard_draft(task.place, draft if is_asked else message.decode(errors="replace"))
    if options["--wait"]:
        return wait_and_tell([read_or_refuse(task.place)])
    tell_started(task.place, in_json=False)
    return 0


def _ask(task: Task, draft: str) -> tuple[bytes, list[str]]:
    """The message, and the flags that allow a denied tool if the operator has chosen that."""
    with importing():
        from ..tasks.reply_prompt import ask_for_reply  # prompt_toolkit is slow to import.
    questions, allow_flags = open_questions(task), list(read_private(task.place).allow_flags)
    offers_to_allow = bool(allow_flags) and not any(question.options for question in questions)
    if offers_to_allow:
        questions.append(Question(f"Go on for one turn with {shlex.join(allow_flags)}?", [ALLOW]))
    message = ask_for_reply(questions, draft)
    return os.fsencode(message), allow_flags if offers_to_allow and message.startswith(ALLOW) else []


def _given_message(options: Options) -> bytes:
    message = messages.read_stdin() if options["<message>"] is None else os.fsencode(options["<message>"])
    messages.refuse_if_empty(message, "the message")
    return message


def _begin_reply(task: Task, message: bytes, extra_flags: list[str], options: Options) -> None:
    interrupt = options["--interrupt"]
    # The message may have taken minutes to write, and a turn that ran then may have ended since.
    now = read_or_refuse(task.place)
    resumption = resumption_of(now, may_be_running=interrupt, any_account=options["--any-account"])
    command = resumption.command(message, extra_flags)
    if interrupt:
        cancel_turn(task.place)
    follow_up = FollowUp(now if interrupt else task, reply=redact_secrets(message.decode(errors="replace")))
    run_detached(TurnRequest(command, resumption.agent.kind, follow_up, notice=resumption.notice))
    if resumption.notice:
        complain(resumption.notice)
