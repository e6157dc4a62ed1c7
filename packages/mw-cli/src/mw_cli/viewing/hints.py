"""The command with which the operator can go on with a task."""

import shlex

from mw_agents import AGENTS
from mw_follow_turn.denials import denial_lines
from mw_records import Stage, Task, read_private, read_unsent, stage_of

from ..locating.naming import handle_of
from ..resuming.drafts import draft_note
from ..resuming.obstacles import NO_SESSION, by_hand, obstacle_to_resuming
from .questions import is_blocked, numbered_options, shown_questions


def how_to_answer(task: Task) -> str:
    """It is empty unless the task is ours, and its agent waits for the operator or for a flag of theirs."""
    stage = stage_of(task)
    if not task.ours or stage not in (Stage.WAITING, Stage.FAILED) or task.turns[-1].agent not in AGENTS:
        return ""
    private = read_private(task.place)
    retry = ["mw-cli", "retry", handle_of(task)]
    if stage is Stage.FAILED:
        can_retry = private.allow_flags and read_unsent(task.place)
        return (
            f"If you trust the folder: {shlex.join([*retry, '--', *private.allow_flags])}"
            if can_retry
            else ""
        )
    if obstacle_to_resuming(task, private) == NO_SESSION and read_unsent(task.place):
        return f"To try again: {shlex.join(retry)}"
    allows = list(private.allow_flags)
    is_denial = bool(allows) and is_blocked(task)
    lead, message = ("To allow it for one turn", "Go on.") if is_denial else ("To answer", "your answer")
    if obstacle_to_resuming(task, private):
        return f"{lead}: {by_hand(task, private, message, allows)}"
    reply = ["mw-cli", "reply", handle_of(task), message, *(["--", *allows] if allows else [])]
    return f"{lead}: {shlex.join(reply)}"


def how_to_allow(task: Task) -> str:
    denials = read_private(task.place).denials if task.ours and is_blocked(task) else ()
    if not any(denial.has_rule for denial in denials):
        return ""
    which = "" if all(denial.has_rule for denial in denials) else ", those with a narrow rule"
    return f"For the whole task{which}: mw-cli reply {handle_of(task)} --allow"


def hints(task: Task) -> list[str]:
    return [
        *denial_lines(task),
        *filter(None, [how_to_answer(task), how_to_allow(task), draft_note(task.place)]),
    ]


def options_to_choose_from(task: Task) -> list[str]:
    """The numbers that `reply` takes, each with its option."""
    options = numbered_options(shown_questions(task)) if task.ours else {}
    return [f"  {number}. {option}" for number, option in options.items()]
