"""The search for what can land, against simulated projects. It runs no git."""

import math
from collections import Counter

import pytest

from mw_cli.landing.bisection import Entry, Outcome, Step, Trial, next_step, search

PASSED, FAILED, UNFINISHED = Outcome


class Project:
    """A check fails on the tasks that include a whole set of its `faults`, and once on each that is flaky."""

    def __init__(self, entries, faults, *, clashes=(), is_flaky=lambda trial: False, failure=FAILED):
        self.entries, self.faults, self.clashes = entries, faults, clashes
        self.is_flaky, self.failure, self.trials = is_flaky, failure, []
        self.finding = search(entries, self.fits, self.run)

    def fits(self, tasks):
        return not any(clash <= set(tasks) for clash in self.clashes)

    def passes(self, check, tasks):
        return not any(fault <= set(tasks) for fault in self.faults.get(check, ()))

    def run(self, trial):
        assert self.fits(trial.tasks)
        is_unlucky = trial.tasks and trial not in self.trials and self.is_flaky(trial)
        self.trials.append(trial)
        return FAILED if is_unlucky else PASSED if self.passes(*trial) else self.failure


def plain(count, **options):
    return [Entry(str(number), check="test", **options) for number in range(count)]


def random_project(rng):
    keys = [str(number) for number in range(rng.randint(1, 30))]
    checks = rng.choice([["test"], ["test", "test", "lint"], ["test", "test", "own", None]])
    entries = []
    for at, key in enumerate(keys):
        after = rng.sample(keys[:at], min(at, rng.choice([0, 0, 0, 1, 1, 2])))
        entries.append(Entry(key, frozenset(after), check := rng.choice(checks), check == "own"))

    def some_sets(sizes):
        return [set(rng.sample(keys, min(len(keys), rng.choice(sizes)))) for _ in range(rng.randint(0, 3))]

    faults, flakiness = {check: some_sets([1, 1, 2, 2, 3]) for check in checks}, rng.choice([0, 0, 0.3, 1])
    return Project(entries, faults, clashes=some_sets([1, 2]), is_flaky=lambda _: rng.random() < flakiness)


def test_what_lands_has_passed_as_a_whole_and_nothing_sound_is_left_out(rng, rounds):
    for _ in range(1500 * rounds):
        project = random_project(rng)
        line, blamed, broken = project.finding
        assert not broken
        assert max(Counter(project.trials).values(), default=0) <= 2
        before = ()
        for entry in project.entries:
            with_it = (*before, entry.key)
            if entry.key in line:
                assert entry.after <= set(before)
                assert not entry.check or (
                    Trial(entry.check, line) in project.trials and project.passes(entry.check, line)
                )
                before = with_it
            elif trial := blamed.get(entry.key):
                assert (project.trials.count(trial), project.passes(*trial)) == (2, False)
                # It fails on top of tasks that all land, and they pass without it or do not have that check.
                assert set(trial.tasks[:-1]) <= set(before)
                have_it = [
                    each for each in project.entries if each.check == trial.check and each.key in before
                ]
                assert project.passes(trial.check, trial.tasks[:-1]) or (trial.check == "own" and not have_it)
            else:
                assert not (entry.after <= set(before) and project.fits(with_it))
        assert before == line


@pytest.mark.parametrize("is_own", [False, True])
def test_one_culprit_costs_a_logarithm(is_own):
    for count in [*range(1, 40), 200]:
        for culprit in map(str, range(0, count, 1 + count // 40)):
            project = Project(plain(count, is_own=is_own), {"test": [{culprit}]})
            assert (list(project.finding.blamed), len(project.finding.line)) == ([culprit], count - 1)
            assert len(project.trials) <= math.ceil(math.log2(count)) + 5


def test_a_sound_batch_runs_each_distinct_check_once():
    entries = [Entry(str(number), check=["test", "lint", None][number % 3]) for number in range(20)]
    assert [trial.check for trial in Project(entries, {}).trials] == ["test", "lint"]


def test_of_a_pair_that_fails_only_together_the_later_is_left_out():
    assert Project(plain(6), {"test": [{"1", "3"}]}).finding.line == ("0", "1", "2", "4", "5")


def test_if_the_target_fails_too_nobody_is_blamed_and_nothing_is_tried_again():
    project = Project(plain(20), {"test": [set()]})
    assert (project.finding.blamed, project.finding.broken) == ({}, project.trials[0])
    assert project.trials[1:] == [Trial("test", ())]


def test_a_tasks_own_check_is_not_tried_on_the_target_and_costs_little_if_that_breaks_it():
    project = Project(plain(32, is_own=True), {"test": [set()]})
    assert (project.finding.line, Trial("test", ()) in project.trials) == ((), False)
    assert len(project.trials) <= 3 * 32 + 5


def test_a_check_that_hangs_is_bisected_but_never_tried_again():
    project = Project(plain(8), {"test": [{"2", "5"}]}, failure=UNFINISHED)
    assert (list(project.finding.blamed), max(Counter(project.trials).values())) == (["5"], 1)
    assert len(Project(plain(1), {"test": [set()]}, failure=UNFINISHED).trials) == 1


def test_the_next_step_is_a_function_of_the_line_and_the_outcomes():
    line, whole, half = plain(4), Trial("test", ("0", "1", "2", "3")), Trial("test", ("0", "1"))
    assert next_step(line, {}) == (Step.TRY, whole)
    assert next_step(line, {whole: [FAILED], Trial("test", ()): [PASSED]}) == (Step.TRY, half)
    assert next_step(line, {whole: [FAILED, PASSED]}) is None
