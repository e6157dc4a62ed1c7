"""The one screen that a review shows of a task. Its lines are not yet safe to print."""

from collections.abc import Iterator, Sequence

from mw_follow_turn.denials import denial_lines
from mw_follow_turn.transcript import counted
from mw_herdr_client.text import redact_secrets
from mw_records import Origin, Stage, read_reply, stage_of

from ..environment import without_credentials
from ..locating.naming import agent_of
from ..resuming.drafts import draft_note
from ..viewing.describing import in_words, spending
from ..viewing.questions import shown_questions
from ..viewing.status import prompt_lines
from .case import Case

MESSAGE_LINES = 6
LISTED_FILES = 8


def screen_of(case: Case) -> list[tuple[str, str]]:
    """Each line is a label, which is empty if it goes on from the one before, and its text."""
    task = case.task
    sections = {
        "Prompt": [line.removeprefix("> ") for line in prompt_lines(task)] or [task.title],
        "Reply": _last_reply(case),
        "Agent": _agents_words(case),
        "Commit": _shortened([line for line in case.message.splitlines() if line], MESSAGE_LINES, "line"),
        "Files": _files(case),
        "Check": _check(case),
        "Follows": [", ".join(case.follows)] if case.follows else [],
        "Conflicts": [f"with {name}, in {', '.join(files[:3])}" for name, files in case.conflicts],
        "Refused": [case.work.refusal] if case.work.refusal else [],
        "Held": case.work.holds,
        "Cost": [_cost(case)],
        "Question": list(_questions(case)),
        "Note": list(filter(None, [draft_note(task.place)])),
    }
    return [
        ("" if at else label, redact_secrets(without_credentials(line)))
        for label, lines in sections.items()
        for at, line in enumerate(lines)
    ]


def _shortened(lines: Sequence[str], most: int, noun: str) -> list[str]:
    rest = [f"… {counted(len(lines) - most, f'more {noun}')}"] if lines[most + 1 :] else lines[most:]
    return [*lines[:most], *rest]


def _last_reply(case: Case) -> list[str]:
    """The operator's own, to which the newest work is the answer."""
    turns = (turn for turn in reversed(case.task.turns) if turn.notes.origin in ("", Origin.MESSAGES))
    return (
        _shortened(read_reply(case.task, turn).strip().splitlines(), 2, "line")
        if (turn := next(turns, None))
        else []
    )


def _agents_words(case: Case) -> list[str]:
    outcome, stage = case.task.turns[-1].outcome, stage_of(case.task)
    if not outcome or shown_questions(case.task):
        return denial_lines(case.task)
    lead = f"{in_words(outcome.kind)}: " if stage in (Stage.WAITING, Stage.FAILED, Stage.CANCELLED) else ""
    return list(filter(None, [f"{lead}{outcome.detail}".removesuffix(": "), *denial_lines(case.task)]))


def _files(case: Case) -> list[str]:
    work = case.work
    if not case.files:
        return ["It changed nothing."] if stage_of(case.task) is Stage.UNCHANGED else []
    largest = sorted(case.files, key=lambda file: -(file.insertions + file.deletions))
    lines = [f"{file.path} +{file.insertions} −{file.deletions}" for file in largest]
    total = [f"{work.size} in {counted(work.files, 'file')}"] if lines[1:] else []
    is_new = ["Some of it is new since you last looked."] if case.seen.tree not in ("", work.tree) else []
    left_out = [f"Not committed: {work.left_out}"] if work.left_out else []
    return [*total, *_shortened(lines, LISTED_FILES, "file"), *left_out, *is_new]


def _check(case: Case) -> list[str]:
    if not case.check:
        return ["There is none."] if case.files else []
    notes, turns = case.task.turns[-1].notes, case.task.turns
    repairs = sum(turn.notes.origin in (Origin.REPAIR, Origin.FIX) for turn in turns)
    remarks = ["only at its second try"] * notes.is_flaky + [f"after {counted(repairs, 'repair')}"] * bool(
        repairs
    )
    return [f"{', '.join([notes.check or 'not run on these files', *remarks])}: {case.check}"]


def _cost(case: Case) -> str:
    spent, task = spending(case.task), case.task
    tokens = spent.tokens["input"] + spent.tokens["output"]
    amount = (
        f"{'at least ' * spent.is_partial}${spent.dollars:.2f}"
        if spent.dollars
        else f"{tokens:,} tokens" * bool(tokens)
    )
    return ", ".join(filter(None, [amount, f"{counted(len(task.turns), 'turn')} of {agent_of(task)}"]))


def _questions(case: Case) -> Iterator[str]:
    for question in shown_questions(case.task):
        yield question.text
        yield from (f"  {number}. {option}" for number, option in enumerate(question.options, 1))
