"""The questions that wait for the operator, and the numbers by which their options are chosen."""

import contextlib
import os

from mw_herdr_client.program import ExitError
from mw_records import WAITING_KINDS, OutcomeKind, Question, Task, read_private

from .refusals import called


def shown_questions(task: Task) -> list[Question]:
    """The newest turn's questions, with their paths if we have those. This reads no log."""
    in_own_words = read_private(task.place).questions if task.ours and task.waits_for_operator else ()
    return list(in_own_words) or task.questions


def open_questions(task: Task) -> list[Question]:
    """The last questions, exactly as the agent wrote them. They stay open while later turns only fail."""
    from .results import reread  # It loads every agent, which showing a task does not need.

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


def with_option_spelled_out(task: Task, message: bytes, *, is_filled_in: bool) -> bytes:
    """The agent never saw its options numbered, so it is never sent a number that stands for none."""
    number = message.decode("utf-8-sig", "replace").strip()
    questions = open_questions(task) if number.isdecimal() else []
    options = [option for question in questions for option in question.options]
    chosen = "" if is_filled_in else numbered_options(questions).get(number, "")
    if chosen and "[path]" not in chosen and "[token]" not in chosen:
        return chosen.encode(errors="replace")
    if not options or number in options:
        return message
    listed = "; ".join(f"{at}. {option}" for each in questions for at, option in enumerate(each.options, 1))
    raise ExitError(
        f"{number} names no one option of {called(task)} ({listed}); answer in words", os.EX_USAGE
    )
