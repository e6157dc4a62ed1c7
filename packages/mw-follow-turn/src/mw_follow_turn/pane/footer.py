"""The pane's last line: the time, what is running, and the keys."""

from mw_agents import COMMAND
from mw_records import Action, Stage, Task, Turn, read_private, stage_of

from ..transcript import Look
from ..transcript.columns import columns
from ..transcript.figures import duration_text
from ..transcript.look import paint
from .keys import ATTACH, CANCEL, CLOSE, DIFF, MERGE, OPEN, PUSH, REPLY, YES

QUIET_WORTH_SAYING_SECONDS = 60
# The keys lose their names before the status gets less room than this.
NARROWEST_STATUS = 16

_KEY_NAMES = {
    REPLY: "reply",
    ATTACH: "attach",
    CANCEL: "cancel",
    CLOSE: "close",
    OPEN: "full log",
    DIFF: "diff",
    MERGE: "merge",
    PUSH: "push",
}
_QUESTIONS = {
    CANCEL: "Cancel this turn?",
    CLOSE: "Close the task and delete its records?",
    MERGE: "Merge this work?",
    PUSH: "Push this work?",
}
_WORKER_COMMANDS = {REPLY: "say {} --message '…'", CANCEL: "cancel {}", CLOSE: "close {}"}


def running_status(turn: Turn, now: float, *, doing: str, doing_since: float, last_output_at: float) -> str:
    """Return a line such as `4m 12s · 31s: $ make test`. What may be clipped comes last."""
    parts = [duration_text(now - turn.started_at_millis / 1000)] if turn.started_at_millis else []
    if now - last_output_at >= QUIET_WORTH_SAYING_SECONDS:
        parts.append(f"quiet for {duration_text(now - last_output_at)}")
    elif now - doing_since >= 1 and doing != "running":
        doing = f"{duration_text(now - doing_since)}: {doing}"
    return " · ".join([*parts, doing])


def ended_status(task: Task, turn: Turn) -> str:
    if task.queued_turn:
        return f"turn {task.queued_turn.number} is queued"
    if not turn.started_at_millis or not turn.ended_at_millis:
        return "ended"
    return f"took {duration_text((turn.ended_at_millis - turn.started_at_millis) / 1000)}"


def meaning_of(key: str, task: Task) -> str:
    worktree = read_private(task.place).worktree if key == MERGE and task.work else None
    return PUSH if worktree and worktree.is_for_upstream else key


def keys_offered(task: Task) -> list[str]:
    if not task.ours:
        return [OPEN]
    stage, is_agent = stage_of(task), task.turns[-1].agent != COMMAND
    landing = meaning_of(MERGE, task)
    is_offered = {
        DIFF: task.work is not None
        and (not stage.is_at_rest or task.has_unmerged_work or task.work.files > 0),
        landing: (stage.allows(Action.MERGE) or stage is Stage.HELD)
        and (landing, stage) != (PUSH, Stage.PUSHED),
        REPLY: is_agent and (stage.allows(Action.REPLY) or stage.allows(Action.LEAVE_MESSAGE)),
        ATTACH: is_agent and stage.allows(Action.ATTACH),
        CANCEL: stage.allows(Action.CANCEL),
        CLOSE: stage.allows(Action.CLOSE),
        OPEN: True,
    }
    return [key for key in is_offered if is_offered[key]]


def worker_command(task: Task, key: str) -> str:
    """Return what does the work of `key` for a pool's task, which only mac-worker may change."""
    return f"worker task {_WORKER_COMMANDS.get(key, _WORKER_COMMANDS[REPLY]).format(task.place.task_id)}"


def footer_line(status: str, keys: list[str], look: Look, *, extra: str = "") -> str:
    """Fit `status`, the keys and, if there is room for it, `extra` on a line that never wraps."""
    named = "  ".join([f"{paint(look.bold, key[0])} {paint(look.dim, _KEY_NAMES[key])}" for key in keys])
    bare = paint(look.bold, " ".join([key[0] for key in keys]))
    choices = [f"{named}  {paint(look.dim, extra)}"] if extra else []
    for right in [*choices, named, named.replace("full ", "").replace("  ", " "), bare]:
        used = columns(right) + len(" │ ") + 1
        if look.width - used >= min(columns(status), NARROWEST_STATUS):
            return paint(look.dim, f"{look.clip(status, used)} │ ") + right
    return look.clip(status, 1)


def question_line(key: str, look: Look, *, is_held: bool = False, lacks_credential: bool = False) -> str:
    question = _QUESTIONS[key].replace("?", " anyway?") if is_held else _QUESTIONS[key]
    question = "Check it with only this pane's credentials?" if lacks_credential else question
    long = f"{question} Press {YES} for yes, or any other key for no."
    short = "Check anyway?" if lacks_credential else f"{_KEY_NAMES[key].title()}?"
    choices = [long, f"{question} {YES}/n", f"{short} {YES}/n"]
    fitting = next((choice for choice in choices if len(choice) < look.width), choices[-1])
    return paint(look.bold, look.clip(fitting, 1))
