"""Commit tasks one on top of another, and run the checks that the bisection asks for."""

import contextlib
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from mw_records.logs import Log
from mw_worktrees import CheckFolder, CommitRefusedError, Committer, ConflictError, Draft, Way, WorktreeError

from ..checking import checker as checking
from ..checking.checker import WAITING, Checker, CheckLine
from ..checking.results import Result
from ..environment import callers_environment
from ..locating.naming import handle_of
from ..resuming.resumption import OtherAccountError
from ..running.between_turns import (
    between_turns,
    log_folder_of,
    plan_of,
    unless_interrupted,
    vet_environment_for_check,
)
from ..supervisor.ending import Ending
from ..supervisor.running_turn import Observer, RunningTurn
from ..worktrees.pointing import pointed_at
from .batch import Batch, Entrant
from .bisection import Entry, Finding, Outcome, Trial, search
from .faults import BrokenTargetError, CheckFailedError, HeldUpError
from .message import commit_message


class Ground(NamedTuple):
    """What the commits are made on top of."""

    way: Way
    name: str
    branch: str
    """The one that hooks are to see."""


class Built(NamedTuple):
    commits: list[tuple[Entrant, str]]
    """Each is on top of the one before, or is that one if it adds nothing. The last has passed the checks."""
    faults: list[tuple[Entrant, Exception]]


def build(entrants: Sequence[Entrant], ground: Ground, batch: Batch) -> Built:
    with between_turns(entrants[-1].task, _Waits(batch)) as turn, contextlib.ExitStack() as holding:
        bench = _Workbench(entrants, ground, batch, turn, holding)
        try:
            return bench.built(search(bench.entries(), bench.fits, bench.run))
        except (BrokenTargetError, OtherAccountError) as error:
            return Built([], [(entrant, error) for entrant in entrants])


class _Waits(Observer):
    def __init__(self, batch: Batch) -> None:
        self._progress = batch.progress

    def entered(self, activity: str) -> None:
        if activity == WAITING:
            self._progress.step("waiting for another task's check")


class _Workbench:
    """A line of tasks is named by their keys. What runs on one is logged in its last task."""

    def __init__(
        self,
        entrants: Sequence[Entrant],
        ground: Ground,
        batch: Batch,
        turn: RunningTurn,
        holding: contextlib.ExitStack,
    ) -> None:
        self._entrants = {entrant.key: entrant for entrant in entrants}
        self._ground, self._batch, self._turn, self._holding = ground, batch, turn, holding
        self._committer = Committer(entrants[0].offer.worktree)
        self._vetted: set[Hashable] = set()
        self._checkers = self._checkers_of(entrants)
        self._commits: dict[tuple[str, ...], str] = {(): ground.way.tip}
        self._misfits: dict[tuple[str, ...], Exception] = {}
        self._failures: dict[Trial, Ending] = {}
        self._unchanged = {ground.way.tip, *(entrant.offer.pushed for entrant in entrants)}

    def _checkers_of(self, entrants: Sequence[Entrant]) -> dict[str, Checker]:
        """One run of a check stands for all its tasks, so the first gets the credentials of the others."""
        checkers, environments = {}, dict[Hashable, dict[str, str]]()
        for entrant in entrants:
            plan = plan_of(entrant.task, any_account=self._batch.options.any_account)
            shell, rules = plan.shell(), plan.private.rules
            if entrant.offer.is_reversal:  # The task's own check may pass only with its work.
                rules = rules._replace(check="", no_check=False)
            checker = Checker(entrant.offer.worktree, shell, CheckLine.of(rules, shell), self._turn)
            firsts = environments.setdefault(checker.recipe, shell.like.environment)
            firsts |= plan.credentials | firsts
            checkers[entrant.key] = checker
        return checkers

    @cached_property
    def _folder(self) -> CheckFolder:
        """It is waited for only once a hook or a check needs it, and is then kept to the end."""
        return self._holding.enter_context(next(iter(self._checkers.values())).folder(goes_first=True))

    def entries(self) -> list[Entry]:
        options, entries = self._batch.options, []
        for key, entrant in self._entrants.items():
            checker, after = self._checkers[key], frozenset(task.place.key for task in entrant.after)
            is_checked = options.check and checker.check.line and not options.is_dry
            entries.append(Entry(key, after, checker.recipe if is_checked else None, checker.check.is_own))
        return entries

    def fits(self, line: tuple[str, ...]) -> bool:
        if line not in self._commits and line not in self._misfits:
            try:
                self._commits[line] = self._commit(line)
            except (WorktreeError, CheckFailedError) as error:
                self._misfits[line] = error
            if self._turn.signals.asks_to_stop():
                raise KeyboardInterrupt
        return line in self._commits

    def _commit(self, line: tuple[str, ...]) -> str:
        entrant, onto, options = self._entrants[line[-1]], self._commits[line[:-1]], self._batch.options
        try:
            draft = self._committer.draft(entrant.offer, onto, self._ground.name)
        except ConflictError as error:
            raise self._naming_the_others(error, line[:-1]) from None
        if not draft:
            return entrant.offer.pushed or onto
        self._ground.way.require_clear(onto, draft.commit)
        if options.is_dry:
            return draft.commit
        message = options.message or commit_message(entrant.task, entrant.offer, draft.work)
        self._turn.log_folder = log_folder_of(entrant.task)
        try:
            if self._committer.has_hooks:
                return self._commit_with_hooks(entrant, draft, message)
            return self._committer.commit_without_hooks(draft, message)
        except CommitRefusedError as error:
            self._turn.say(Log.AFTER, f"\n{options.verb}: {error}\n{error.output.rstrip()}")
            raise

    def _naming_the_others(self, error: ConflictError, line: tuple[str, ...]) -> ConflictError:
        earlier = (self._entrants[key] for key in line)
        others = [each for each in earlier if any(file.path in error.files for file in each.offer.work.files)]
        names = " and ".join(handle_of(each.task) for each in others[-3:])
        return ConflictError(f"the work conflicts with that of {names}", error.files) if others else error

    def _commit_with_hooks(self, entrant: Entrant, draft: Draft, message: str) -> str:
        checker, folder, branch = self._checkers[entrant.key], self._folder, self._ground.branch
        self._batch.progress.step(f"committing {handle_of(entrant.task)}")

        def set_up(commit: str, occasion: str = "", *, is_second: bool = False) -> Ending:
            trial = checking.Trial(commit, branch, occasion, is_second)
            return unless_interrupted(checker.prepare(folder, trial, self._turn.beginning))

        if (ending := set_up(draft.commit)).to_repair:
            ending = set_up(draft.commit, is_second=True)
        if not ending.is_done:
            if not set_up(self._ground.way.tip, "without the work").is_done:
                raise BrokenTargetError(checker.reason_without_blame(ending), entrant.task)
            raise CheckFailedError(ending)
        with pointed_at(folder.path, callers_environment(), entrant.offer.worktree) as environment:
            return self._committer.commit_with_hooks(draft, message, folder, branch, environment)

    def run(self, trial: Trial) -> Outcome:
        """The target is tried even if it has passed before, since a service may have gone down since."""
        checker, commit = self._checkers[self._owner_of(trial.check)], self._commits[trial.tasks]
        is_second = trial in self._failures
        if trial.tasks and (commit in self._unchanged or checker.has_passed(commit)):
            return Outcome.PASSED
        self._vet_environments(trial.check)
        folder, what = self._folder, self._in_words(trial.tasks) + (" once more" if is_second else "")
        if trial.tasks:
            self._turn.log_folder = log_folder_of(self._entrants[trial.tasks[-1]].task)
        self._batch.progress.step(f"checking {what}")
        self._batch.checks += 1
        self._turn.say(Log.AFTER, f"\n{self._batch.options.verb}: checking {what}")
        attempt = checking.Trial(
            commit, self._ground.branch, "" if trial.tasks else "without the work", is_second
        )
        ending = unless_interrupted(checker.run(folder, attempt, self._turn.beginning).ending)
        if not ending.is_done:
            self._failures[trial] = ending
            return Outcome.FAILED if ending.to_repair else Outcome.UNFINISHED
        if is_second:
            checker.note(commit, Result.FLAKY)
            self._batch.was_flaky = True
        return Outcome.PASSED

    def _vet_environments(self, check: Hashable) -> None:
        """This is done only once a check really has to run, since a known pass needs no credential."""
        if check not in self._vetted:
            self._vetted.add(check)
            tasks = (self._entrants[key].task for key in self._sharing(check))
            any_account = self._batch.options.any_account
            notices = [vet_environment_for_check(task, any_account=any_account) for task in tasks]
            for notice in filter(None, dict.fromkeys(notices)):
                self._batch.progress.notice(notice)

    def _sharing(self, check: Hashable) -> list[str]:
        return [key for key, checker in self._checkers.items() if checker.recipe == check]

    def _owner_of(self, check: Hashable) -> str:
        """The first task with this check, whose environment it therefore has."""
        return self._sharing(check)[0]

    def _in_words(self, line: tuple[str, ...]) -> str:
        names = [handle_of(self._entrants[key].task) for key in line]
        tasks = f"the {len(names)} tasks up to {names[-1]}" if names[2:] else " and ".join(names)
        return f"{self._ground.name} with {tasks}" if names else f"{self._ground.name} alone"

    def _blame(self, key: str, trial: Trial) -> CheckFailedError:
        """The check that it breaks may be another task's."""
        owner = key if self._checkers[key].recipe == trial.check else self._owner_of(trial.check)
        whose = "" if owner == key else f"{handle_of(self._entrants[owner].task)}'s "
        return CheckFailedError(self._failures[trial], whose)

    def built(self, finding: Finding) -> Built:
        if whole := finding.broken:
            reason = self._checkers[self._owner_of(whole.check)].reason_without_blame(self._failures[whole])
            raise BrokenTargetError(reason, self._entrants[whole.tasks[-1]].task)
        built, line = Built([], []), tuple[str, ...]()
        for key, entrant in self._entrants.items():
            if key in finding.line:
                built.commits.append((entrant, self._commits[line := (*line, key)]))
            elif key in finding.blamed:
                built.faults.append((entrant, self._blame(key, finding.blamed[key])))
            else:
                missing = (HeldUpError(task) for task in entrant.after if task.place.key not in line)
                built.faults.append((entrant, next(missing, None) or self._misfits[*line, key]))
        return built
