"""Find which tasks of a batch can land, in few checks. This module runs neither git nor a check.

The tasks stand in a line, each committed on top of the one before. A trial runs one check on the first few of
them. If the whole line fails, the task at fault is the first after which it does.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple


class Entry(NamedTuple):
    key: str
    after: frozenset[str] = frozenset()
    """The keys of the earlier entries without which it cannot land."""
    check: Hashable = None
    is_own: bool = False
    """The check is the task's own, which may fail until its work is there."""


class Trial(NamedTuple):
    check: Hashable
    tasks: tuple[str, ...]
    """Without any, the target alone is tried."""


class Outcome(Enum):
    PASSED = auto()
    FAILED = auto()
    UNFINISHED = auto()
    """It timed out or could not start, and is not worth a second try."""


class Step(Enum):
    TRY = auto()
    BLAME = auto()
    """Leave out the trial's last task."""
    GIVE_UP = auto()
    """The target fails too."""


Outcomes = Mapping[Trial, Sequence[Outcome]]


class Finding(NamedTuple):
    line: tuple[str, ...]
    """These have passed every check together, unless the target is `broken`."""
    blamed: dict[str, Trial]
    broken: Trial | None = None
    """The trial of the whole line, if that failed and the target does too."""


def search(
    entries: Sequence[Entry], fits: Callable[[tuple[str, ...]], bool], run: Callable[[Trial], Outcome]
) -> Finding:
    """`fits` says whether the last of these tasks can be committed on top of the others."""
    outcomes: dict[Trial, list[Outcome]] = {}
    blamed: dict[str, Trial] = {}
    while True:
        line = _line_up([entry for entry in entries if entry.key not in blamed], fits)
        keys = tuple(entry.key for entry in line)
        match next_step(line, outcomes):
            case Step.TRY, trial:
                outcomes.setdefault(trial, []).append(run(trial))
            case Step.BLAME, trial:
                # A task that failed on top of this one gets another chance without it.
                culprit = trial.tasks[-1]
                blamed = {key: each for key, each in blamed.items() if culprit not in each.tasks}
                blamed[culprit] = trial
            case Step.GIVE_UP, trial:
                return Finding(keys, blamed, trial)
            case _:
                return Finding(keys, blamed)


def _line_up(entries: Sequence[Entry], fits: Callable[[tuple[str, ...]], bool]) -> list[Entry]:
    line: dict[str, Entry] = {}
    for entry in entries:
        if entry.after <= line.keys() and fits((*line, entry.key)):
            line[entry.key] = entry
    return list(line.values())


def next_step(line: Sequence[Entry], outcomes: Outcomes) -> tuple[Step, Trial] | None:
    """It is `None` once the whole line has passed each of its checks."""
    keys = tuple(entry.key for entry in line)
    for check in dict.fromkeys(entry.check for entry in line if entry.check):
        if (whole := Trial(check, keys)) not in outcomes:
            return Step.TRY, whole
        if Outcome.PASSED not in outcomes[whole]:
            return _after_a_failure(line, whole, outcomes)
    return None


def _after_a_failure(line: Sequence[Entry], whole: Trial, outcomes: Outcomes) -> tuple[Step, Trial]:
    check, keys = whole
    if len(keys) == 1 and Outcome.UNFINISHED in outcomes[whole]:
        return Step.BLAME, whole
    owners = [entry for entry in line if entry.check == check]
    if all(entry.is_own for entry in owners):
        sound = keys.index(owners[0].key)  # The tasks before that do not have to pass it.
    elif (target := Trial(check, ())) not in outcomes:
        return Step.TRY, target
    elif Outcome.PASSED not in outcomes[target]:
        return Step.GIVE_UP, whole
    else:
        sound = 0
    passes = {trial.tasks: Outcome.PASSED in each for trial, each in outcomes.items() if trial.check == check}
    counts = range(sound + 1, len(keys) + 1)
    failing = min(count for count in counts if passes.get(keys[:count]) is False)
    passing = max([sound, *(count for count in counts if count < failing and passes.get(keys[:count]))])
    if failing - passing > 1:
        # Where one task has failed, the next often does too, as all do if the target breaks their own check.
        has_failed_here = any(tasks[:-1] == keys[:passing] and not passes[tasks] for tasks in passes)
        return Step.TRY, Trial(check, keys[: passing + 1 if has_failed_here else (passing + failing) // 2])
    suspect = Trial(check, keys[:failing])
    return Step.TRY if list(outcomes[suspect]) == [Outcome.FAILED] else Step.BLAME, suspect
