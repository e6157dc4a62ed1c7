"""The questions that wait for the operator, and the numbers by which their options are chosen."""

import contextlib

from mw_herdr_client.program import ExitError
from mw_records import WAITING_KINDS, OutcomeKind, Question, Stage, Task, read_private, stage_of

from ..results import reread


def is_blocked(task: Task) -> bool:
    """Whether it waits because its agent lacked something, and not because that asked a question."""
    return stage_of(task) is Stage.WAITING and task.ended_as == OutcomeKind.BLOCKED


def shown_questions(task: Task) -> list[Question]:
    """The newest turn's questions, with their paths if we have those. This reads no log."""
    if stage_of(task) is not Stage.WAITING:
        return []
    in_own_words = read_private(task.place).questions if task.ours else ()
    return list(in_own_words) or task.questions


def open_questions(task: Task) -> list[Question]:
    """The last questions, exactly as the agent wrote them. They stay open while later turns only fail."""
    turn = next((each for each in task.turns[::-1] if each.state in (*WAITING_KINDS, OutcomeKind.DONE)), None)
    if turn is None or turn.state == OutcomeKind.DONE:
        return []
    with contextlib.suppress(ExitError):  # Its log has gone.
        if questions := reread(task, turn).questions:
            return list(questions)
    return shown_questions(task)


def numbered_options(questions: list[Question]) -> dict[str, str]:
    """A number stands for an option only if a single question has options, so that it is not ambiguous."""
    with_options = [question for question in questions if question.options]
    options = with_options[0].options if len(with_options) == 1 else []
    return {str(number): option for number, option in enumerate(options, 1)}
