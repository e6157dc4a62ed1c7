"""The lines that `mw-cli status` prints."""

from mw_follow_turn.denials import denial_lines
from mw_follow_turn.follow import doing_now
from mw_records import (
    Attachment,
    Standing,
    Task,
    Turn,
    WakeState,
    WorkState,
    attachment,
    hindrance_of,
    read_private,
    read_prompt,
    stage_of,
)

from ..locating.naming import agent_of
from .describing import spending, state_line, time_since
from .questions import shown_questions

_WAKE_WORDS = {
    WakeState.PENDING: "its wake is not yet delivered",
    WakeState.DELIVERED: "its wake was delivered",
    WakeState.UNDELIVERED: "its wake could not be delivered",
}
_ATTACHMENT_WORDS = {
    Attachment.NONE: "",
    Attachment.MERGING: "being merged",
    Attachment.CHECKING: "being checked",
}
PROMPT_LINES = 5
PROMPT_LINE_CHARACTERS = 200


def status_lines(task: Task) -> list[str]:
    spent = spending(task)
    facts = [
        stage_of(task),
        agent_of(task),
        task.name and f"named {task.name}",
        task.folder_name and f"in {task.folder_name}",
        task.group and f"in the group {task.group}",
        f"updated {time_since(task.updated_at_millis)} ago",
        "closed" if task.closed else "",
        _ATTACHMENT_WORDS.get(attachment(task.place), "open on its agent's own screen"),
        f"cost {'at least ' if spent.is_partial else ''}${spent.dollars:.2f}" if spent.dollars else "",
        _WAKE_WORDS[task.wake] if task.wake else "",
    ]
    lines = [task.heading, ", ".join(filter(None, facts)), *prompt_lines(task), *_work_lines(task)]
    lines += [_turn_line(task, turn) for turn in task.turns]
    if task.queued_turn:
        lines.append(f"turn {task.queued_turn.number}: {state_line(task)}")
    if task.is_active and (left := len(read_private(task.place).messages)):
        lines.append(f"{left} of your messages will be sent if this turn ends done")
    for question in (questions := shown_questions(task)):
        # The outcome line has said a single question already, but not its options.
        lines += [f"  ? {question.text}"] if questions[1:] or question.text not in lines[-1] else []
        lines += [f"    {number}. {option}" for number, option in enumerate(question.options, 1)]
    if stage_of(task).standing not in (Standing.WAITING, Standing.FAILED):  # Their hints list the denials.
        lines += denial_lines(task)
    return lines


def prompt_lines(task: Task) -> list[str]:
    """The start of the first prompt, unless the title has said it all."""
    lines = read_prompt(task.place).strip().splitlines() if task.ours else []
    if lines == [task.title]:
        return []
    if rest := lines[PROMPT_LINES:]:
        lines[PROMPT_LINES:] = [f"… {len(rest)} more lines, in mw-cli logs --all"]
    return [f"> {line[:PROMPT_LINE_CHARACTERS]}" for line in lines]


def _work_lines(task: Task) -> list[str]:
    if not (work := task.work):
        return []
    if work.state == WorkState.MERGED:
        return [
            f"{work.size}, merged into {work.target}" + (f" as {work.commit[:12]}" if work.commit else "")
        ]
    line = f"{', '.join(work.marks) or 'no changes'} on {work.branch}, for {work.target}"
    return list(filter(None, [line, hindrance_of(task)]))


def _turn_line(task: Task, turn: Turn) -> str:
    if turn.outcome:
        return turn.line + (f" ({', '.join(marks)})" if (marks := turn.notes.check_marks) else "")
    doing, since = doing_now(task)
    began = f" for {time_since(turn.started_at_millis)}" if turn.started_at_millis else ""
    return f"{turn.line}{began}" + (
        "" if doing == "running" else f" — {doing} ({time_since(int(since * 1000))})"
    )
