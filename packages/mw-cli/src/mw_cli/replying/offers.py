"""What the prompt for a reply puts before the operator."""

import shlex
from typing import NamedTuple

from mw_follow_turn.denials import denial_line
from mw_records import Question, Stage, Task, read_private, stage_of

from ..viewing.questions import open_questions
from .reply import ReplyOptions

GO_ON = "That is allowed now, so go on."
GO_ON_FOR_GOOD = "That is allowed from now on, so go on."


class Offers(NamedTuple):
    questions: list[Question]
    permissions: dict[str, ReplyOptions]
    """For each answer that gives the agent a permission, the options with which that is sent."""

    def options_for(self, message: str, otherwise: ReplyOptions) -> ReplyOptions:
        """The operator may have added words of their own to the answer that they took."""
        taken = (options for answer, options in self.permissions.items() if message.startswith(answer))
        return next(taken, otherwise)


def offers_for(task: Task, options: ReplyOptions) -> Offers:
    """The agent's questions, and after a denial one of our own, unless the agent has offered options."""
    stage, private = stage_of(task), read_private(task.place)
    questions = open_questions(task) if stage.is_at_rest else []
    if stage is not Stage.WAITING or not private.allow_flags or any(each.options for each in questions):
        return Offers(questions, {})
    question = f"Go on for one turn with {shlex.join(private.allow_flags)}"
    permissions = {GO_ON: options._replace(flags=[*options.flags, *private.allow_flags])}
    if any(denial.has_rule for denial in private.denials):
        question += f", or for good with {shlex.join(private.grant_flags)}"
        permissions[GO_ON_FOR_GOOD] = options._replace(allow=True)
    denied = [Question(denial_line(denial), []) for denial in private.denials]
    return Offers([*questions, *denied, Question(f"{question}?", list(permissions))], permissions)
