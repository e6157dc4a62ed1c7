"""Why a task's agent cannot be resumed by us, and the command with which the operator still can."""

import shlex

from mw_agents import AGENTS
from mw_records import Private, Task

from ..locating.naming import handle_of
from ..results import reread

NO_SESSION = "its agent never began a session"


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
    # The first release stored no sessions, so its logs are read again.
    session_id = (private.last_session(task.turns) or reread(task, turn)).session_id
    agent = AGENTS[turn.agent]
    return shlex.join([*start, agent.programs[0], *agent.by_hand(session_id), message, *flags])
