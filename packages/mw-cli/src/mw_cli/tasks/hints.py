"""The command with which the operator can go on with a task."""

import shlex

from mw_agents import AGENTS
from mw_records import WAITING_KINDS, OutcomeKind, Private, Task, read_private, read_unsent

from .messages import draft_note
from .questions import numbered_options, shown_questions
from .refusals import handle_of

NO_SESSION = "its agent never began a session"


def how_to_answer(task: Task) -> str:
    """It is empty unless the task is ours, and its agent waits for the operator or for a flag of theirs."""
    if (
        not task.ours
        or task.state not in (*WAITING_KINDS, OutcomeKind.FAILED)
        or task.turns[-1].agent not in AGENTS
    ):
        return ""
    private = read_private(task.place)
    retry = ["mw-cli", "retry", handle_of(task)]
    if task.state == OutcomeKind.FAILED:
        can_retry = private.allow_flags and read_unsent(task.place)
        return (
            f"If you trust the folder: {shlex.join([*retry, '--', *private.allow_flags])}"
            if can_retry
            else ""
        )
    if obstacle_to_resuming(task, private) == NO_SESSION and read_unsent(task.place):
        return f"To try again: {shlex.join(retry)}"
    allows = list(private.allow_flags)
    is_denial = bool(allows) and task.state == OutcomeKind.BLOCKED
    lead, message = ("To allow it for one turn", "Go on.") if is_denial else ("To answer", "your answer")
    if obstacle_to_resuming(task, private):
        return f"{lead}: {by_hand(task, private, message, allows)}"
    reply = ["mw-cli", "reply", handle_of(task), message, *(["--", *allows] if allows else [])]
    return f"{lead}: {shlex.join(reply)}"


def how_to_allow(task: Task) -> str:
    can_grant = task.ours and task.state == OutcomeKind.BLOCKED and read_private(task.place).grant_flags
    return f"For the whole task: mw-cli reply {handle_of(task)} --allow" if can_grant else ""


def hints(task: Task) -> list[str]:
    return list(filter(None, [how_to_answer(task), how_to_allow(task), draft_note(task.place)]))


def options_to_choose_from(task: Task) -> list[str]:
    """The numbers that `reply` takes, each with its option."""
    options = numbered_options(shown_questions(task)) if task.ours else {}
    return [f"  {number}. {option}" for number, option in options.items()]


def obstacle_to_resuming(task: Task, private: Private) -> str:
    """Why `reply` and `attach` cannot repeat the first turn's command line. It is empty if they can."""
    launch = private.launch
    if launch is None:
        return "the release that stored it kept no command line"
    if launch.obstacle and not any(turn.agent in AGENTS for turn in task.turns):
        return "it ran a command and no agent"
    if launch.obstacle:
        return launch.obstacle
    # `by_hand` leaves out an id that is no usable one, as when it could pass for a flag.
    session = private.last_session(task.turns)
    if not session or session.session_id not in AGENTS[launch.agent].by_hand(session.session_id):
        return NO_SESSION
    if (agent := task.all_turns[-1].agent) in AGENTS and agent != launch.agent:
        return f"its last turn was {agent}'s, but its program was {launch.agent}'s"
    return ""


def by_hand(task: Task, private: Private, message: str, flags: list[str]) -> str:
    """The `run --task` command that resumes the session, to which the operator adds the rest."""
    start = ["mw-cli", "run", f"--task={handle_of(task)}", "--"]
    turn = next((turn for turn in reversed(task.turns) if turn.agent in AGENTS), None)
    if turn is None:
        return f"{shlex.join(start)} <command>"
    if session := private.last_session(task.turns):
        session_id = session.session_id
    else:
        from .results import reread  # Only a task from an earlier release needs its log read again.

        session_id = reread(task, turn).session_id
    agent = AGENTS[turn.agent]
    return shlex.join([*start, agent.programs[0], *agent.by_hand(session_id), message, *flags])
