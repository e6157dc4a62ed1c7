"""`mw-cli reply`."""

import os
import shlex
from typing import NamedTuple

from mw_herdr_client.program import ExitError, Options, UsageError, complain, importing
from mw_herdr_client.text import printable
from mw_records import Question, Task, read_private

from ..tasks import messages
from ..tasks.cancelling import cancel_turn
from ..tasks.lookup import Lookup, read_or_refuse
from ..tasks.option_values import refuse_both, timeout_of
from ..tasks.questions import open_questions, with_option_spelled_out
from ..tasks.refusals import WORKER_SAY, called, handle_of, refuse_unless_ours
from ..tasks.waiting import wait_and_tell
from ..turns.account import may_use_any_account
from ..turns.resuming import resumption_of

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
  --any-account       Go on though this shell lacks the credential that the task was started with.
{messages.STDIN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli reply csv "UTC" --wait
  mw-cli reply dates --allow
  mw-cli reply dates "Then update the changelog" --queue
"""

GO_ON = "That is allowed now, so go on."
GO_ON_FOR_GOOD = "That is allowed from now on, so go on."


class Choices(NamedTuple):
    """The options, to which the operator may add at the prompt."""

    flags: list[str]
    allow: bool
    queue: bool
    interrupt: bool
    any_account: bool
    timeout: float | None

    @classmethod
    def parse(cls, options: Options) -> "Choices":
        refuse_both(options, "--queue", "--interrupt")
        switches = (options[name] for name in ("--allow", "--queue", "--interrupt", "--any-account"))
        return cls._make([options["<flag>"], *switches, timeout_of(options)])


def act(options: Options) -> int:
    choices = Choices.parse(options)
    task = Lookup().task(options["<task>"])
    refuse_unless_ours(task, WORKER_SAY)
    draft, argument = messages.read_draft(task.place), options["<message>"]
    argument = GO_ON if argument is None and choices.allow else argument
    is_asked = argument is None and os.isatty(0)
    if is_asked:
        message, choices = _ask(task, draft, choices)
    else:
        message = messages.given_text(argument, options, "the message")
    from ..turns.detached import tell_started  # The supervisor is slow to import, so the prompt comes first.

    try:
        _reply(task, with_option_spelled_out(task, message, is_filled_in=is_asked), choices)
    except (ExitError, KeyboardInterrupt) as error:
        if argument is not None and not options["--stdin"]:  # The shell's history has it.
            raise
        whereabouts = messages.keep_draft(task.place, message, in_place_of=draft if is_asked else "")
        refusal = error if isinstance(error, ExitError) else ExitError("interrupted", 130)
        raise ExitError(f"{refusal} ({whereabouts})", refusal.code) from None
    messages.discard_draft(task.place, draft if is_asked else message.decode(errors="replace"))
    if options["--wait"]:
        return wait_and_tell([read_or_refuse(task.place)])
    if note := messages.draft_note(task.place):
        complain(note)
    tell_started(task.place, in_json=False)
    return 0


def _ask(task: Task, draft: str, choices: Choices) -> tuple[bytes, Choices]:
    offers_queue = task.is_active and "MW_HERDR_PANE" in os.environ
    if not (offers_queue or (task.is_active and choices.queue)):
        # What is sure to be refused is refused before the operator has typed anything.
        allowed = may_use_any_account(task, may_be_running=choices.interrupt, is_allowed=choices.any_account)
        choices = choices._replace(any_account=allowed)
    with importing():
        from ..tasks.reply_prompt import ask_for_reply  # prompt_toolkit is slow to import.
    questions, private = [] if task.is_active else open_questions(task), read_private(task.place)
    offers: dict[str, Choices] = {}
    if task.waits_for_operator and private.allow_flags and not any(each.options for each in questions):
        question = f"Go on for one turn with {shlex.join(private.allow_flags)}"
        offers[GO_ON] = choices._replace(flags=[*choices.flags, *private.allow_flags])
        if private.grant_flags:
            question += f", or for good with {shlex.join(private.grant_flags)}"
            offers[GO_ON_FOR_GOOD] = choices._replace(allow=True)
        questions.append(Question(f"{question}?", list(offers)))
    message, interrupts = ask_for_reply(questions, draft, offers_queue=offers_queue)
    if offers_queue:
        choices = choices._replace(queue=not interrupts, interrupt=interrupts)
    # The operator may have added words of their own to the option that they took.
    return os.fsencode(message), next((offers[each] for each in offers if message.startswith(each)), choices)


def _reply(task: Task, message: bytes, choices: Choices) -> None:
    from ..turns.following_up import follow_up, leave_message, send

    if choices.queue:
        if (choices.flags or choices.allow or choices.timeout) and task.is_active:
            raise UsageError("--queue leaves only a message, and takes no flags, --allow or --timeout")
        if leave_message(task, message):
            complain(f"mw-cli: the message is left for {called(task)}, and is sent if this turn ends done")
            return
    # The message may have taken minutes to write, and a turn that ran then may have ended since.
    now = read_or_refuse(task.place)
    resumption = resumption_of(now, may_be_running=choices.interrupt, any_account=choices.any_account)
    granted = _grant(now) if choices.allow else ()
    request = follow_up(
        task, resumption, message, extra_flags=choices.flags, lasting_flags=granted, timeout=choices.timeout
    )
    if choices.interrupt:
        cancel_turn(task.place)
    if choices.interrupt or choices.queue:
        request = request._replace(task=read_or_refuse(task.place))
    send(request)
    if granted:
        complain(f"Granted for the rest of the task: {printable(' '.join(granted))}")


def _grant(task: Task) -> tuple[str, ...]:
    private = read_private(task.place)
    if private.grant_flags:
        return private.grant_flags
    if not (private.allow_flags and task.waits_for_operator):
        raise ExitError(f"the last turn of {called(task)} was denied nothing that a flag could grant")
    command = shlex.join(["mw-cli", "reply", handle_of(task), "Go on.", "--", *private.allow_flags])
    raise ExitError(
        f"{task.turns[-1].agent} has no narrow rule for that; if you accept a wider one, run: {command}"
    )
