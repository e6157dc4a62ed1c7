"""The end of a review: land what was accepted, and offer a way on for what is refused."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from mw_herdr_client.program import ExitError
from mw_records import Task

from ..landing.batch import Batch, LandingOptions, Verb
from ..landing.fixing import is_for_its_agent
from ..landing.rounds import mend
from ..locating.naming import handle_of
from ..reviewing.case import Case
from ..setup.asking import answer_to, is_yes, show
from .landing import exit_code_of, land_in_steps, tell_results


class Aftermath(NamedTuple):
    exit_codes: set[int]
    to_review: list[Task]
    """Their agents have changed the work that was accepted, or that of a task which they follow."""


def land_accepted(cases: Sequence[Case]) -> Aftermath:
    shown = {case.task.place: case.work.tree for case in cases}
    batches = [
        (tasks, _land_asking(tasks, LandingOptions(verb, shown=shown)))
        for verb in (Verb.MERGE, Verb.PUSH)
        if (tasks := [case.task for case in cases if case.verb is verb and case.files])
    ]
    to_review = [task for tasks, batch in batches for task in _mended(tasks, batch)]
    return Aftermath({exit_code_of(batch) for _, batch in batches}, to_review)


def _land_asking(tasks: list[Task], options: LandingOptions) -> Batch:
    batch = _land(tasks, options)
    lacking = [task for task in tasks if _lacks_a_credential(task, batch)]
    if lacking and is_yes(answer_to("Check them with only this shell's credentials? [y/N]")):
        # The yes is for these checks alone, and not for any agent that is asked to mend its work.
        second = _land(lacking, options._replace(any_account=True))
        batch.results |= second.results
        batch.faults |= second.faults
    return batch


def _land(tasks: list[Task], options: LandingOptions) -> Batch:
    print()
    batch = land_in_steps(tasks, options)
    tell_results(tasks, batch)
    return batch


def _lacks_a_credential(task: Task, batch: Batch) -> bool:
    return isinstance(result := batch.results[task.place], ExitError) and result.code == os.EX_NOPERM


def _mended(tasks: Sequence[Task], batch: Batch) -> list[Task]:
    """Only a person is asked, so that answers which are piped to us start no agent."""
    refused = [task for task in tasks if is_for_its_agent(task, batch)]
    question = f"Have {', '.join(map(handle_of, refused))} mended now, and then review that? [y/N]"
    if not (refused and os.isatty(0) and is_yes(answer_to(question))):
        return []
    try:
        again = mend(refused, batch)
    except KeyboardInterrupt:
        raise ExitError("interrupted; the agents go on, and a later review shows their work", 130) from None
    show(f"{handle_of(task)}: {batch.results[task.place]}" for task in refused if task.place not in again)
    for place in again:
        del batch.results[place]
    return [task for task in tasks if task.place in again]
