"""Who goes next, in simulated days that start no process, and the limits on what may wait."""

import time
from collections import Counter
from functools import partial

import pytest

from mw_cli.queue.entry import Entry
from mw_cli.queue.joining import place_on_arrival
from mw_cli.queue.ordering import FREE_SLOT, SAME_CHECKOUT, decide
from mw_cli.settings import AgentSettings, Settings
from mw_herdr_client.program import ExitError
from mw_records import Labels, Private, QueuePlace, Stage, TurnStart, read_task, stage_of
from mw_records.store import NewTask, TurnRecorder
from tests.cli.shell_claude import settle, stored_tasks
from tests.support.machine import wait_for
from tests.support.own_tasks import OwnTask

AGENTS = ("claude", "codex", "pi")
DONE = (Stage.DONE, Stage.READY, Stage.UNCHANGED, Stage.MERGED)
ENDED = (*DONE, Stage.FAILED, Stage.WAITING, Stage.CANCELLED)
OBSTACLES = {"", "closed", "after", "limit", "pause", "account", "checkout", "operator"}
OBSTACLES |= {"cap", "nested cap", "agent's cap", "own cap"}


class Day:
    """It keeps its own account of refusals, holds and closed tasks, by which it judges every decision."""

    def __init__(self, rng, seen):
        self.rng, self.seen, self.now = rng, seen, 1
        self.tasks, self.limits, self.closed_as = {}, {}, {}
        self.faults, self.held = {}, set()
        self.change_caps()

    def change(self, key, **changes):
        self.tasks[key] = self.tasks[key]._replace(**changes)

    def all_in(self, *stages):
        return [task for task in self.tasks.values() if task.stage in stages]

    def one_in(self, *stages, and_alive=None):
        """A list of one task at most, so that an event with nobody to happen to is a loop of no rounds."""
        found = [task for task in self.all_in(*stages) if and_alive in (None, task.has_living_agent)]
        return self.rng.sample(found, min(len(found), 1))

    def arrival(self, **wanted):
        return QueuePlace(arrived_at_millis=self.now, waiting_for=FREE_SLOT, **wanted)

    def change_caps(self):
        agents = {agent: AgentSettings(max_running=self.rng.choice([None, None, 1, 2])) for agent in AGENTS}
        self.settings = Settings(self.rng.choice([None, 1, 2, 3, 4]), agents=agents)

    def start(self, parents=(), checkouts=("", "", "a", "b")):
        rng, key = self.rng, f"t{self.now}"
        after = rng.sample(list(self.tasks)[-5:], min(rng.choice([0, 0, 0, 1, 2]), len(self.tasks)))
        place = self.arrival(counts=rng.random() < 0.9, parents=parents, after=tuple(after))
        place = place._replace(checkout=rng.choice(checkouts), own_cap=rng.choice([0, 0, 0, 2]))
        self.tasks[key] = Entry(key, key, rng.choice(AGENTS), Stage.QUEUED, place)

    def delegate(self):
        for task in self.one_in("running"):
            for _ in range(0 if task.place.parents[1:] else 3):
                parents, checkouts = (*task.place.parents, task.key), (task.place.checkout, "a", "")
                self.happen(partial(self.start, parents, checkouts))

    def reply(self):
        for task in self.one_in(*ENDED, and_alive=False):
            self.queue_again(task, counts=True, is_reply=True)

    def retry(self):
        for task in self.one_in(Stage.FAILED, Stage.CANCELLED, and_alive=False):
            after = tuple(key for key in task.place.after if key in self.tasks and task.place.waiting_for)
            self.release(task.agent)
            self.queue_again(task, counts=True, after=after)

    def release(self, agent):
        for task in self.all_in("queued"):
            if task.agent == agent and task.key in self.held:
                self.held.discard(task.key)
                self.change(
                    task.key, place=task.place._replace(held_at_millis=0, released_at_millis=self.now)
                )

    def queue_again(self, task, **wanted):
        self.held.discard(task.key)
        self.change(
            task.key,
            stage=Stage.QUEUED,
            place=self.arrival(checkout=task.place.checkout, own_cap=task.place.own_cap, **wanted),
        )

    def end(self, task, stage, **more):
        self.change(task.key, stage=stage, has_living_agent=False, **more)

    def succeed(self):
        for task in self.one_in("running"):
            self.end(task, self.rng.choice(DONE), answered_at_millis=self.now)
            self.faults = {key: agent for key, agent in self.faults.items() if agent != task.agent}
            self.held = {
                key for key in self.held if key in self.tasks and self.tasks[key].agent != task.agent
            }
            self.limits = {key: limit for key, limit in self.limits.items() if limit[0] != task.agent}

    def fail(self):
        for task in self.one_in("running"):
            self.end(task, self.rng.choice([Stage.FAILED, Stage.WAITING]))

    def meet_a_limit(self):
        for task in self.one_in("running"):
            resets_at = self.now + self.rng.randrange(1, 40)
            self.end(task, Stage.FAILED, refused_at_millis=self.now, resets_at_millis=resets_at)
            self.faults.pop(task.key, None)
            self.limits[task.key] = (task.agent, resets_at)

    def meet_an_overload(self):
        for task in self.one_in("running"):
            due_at = self.now + self.rng.randrange(1, 20)
            place = task.place._replace(
                after=(), waiting_for=FREE_SLOT, is_reply=True, not_before_millis=due_at, released_at_millis=0
            )
            self.end(task, Stage.QUEUED, place=place)
            faults = [
                self.tasks[key].refused_at_millis for key in self.faults if self.faults[key] == task.agent
            ]
            if faults[1:] and max(faults) >= place.arrived_at_millis:
                self.held.add(task.key)

    def fail_on_the_account(self):
        for task in self.one_in("running"):
            self.end(task, Stage.FAILED, refused_at_millis=self.now, resets_at_millis=0)
            self.faults[task.key] = task.agent
            self.limits.pop(task.key, None)
            if list(self.faults.values()).count(task.agent) >= 2:
                self.held |= {each.key for each in self.all_in("queued") if each.agent == task.agent}

    def cancel(self):
        for task in self.one_in("running", "queued"):
            self.end(task, Stage.CANCELLED)

    def crash(self):
        for task in self.one_in("running", "queued"):
            self.change(
                task.key, stage=Stage.FAILED, has_living_agent=task.has_living_agent and self.now % 2 == 0
            )

    def lose_an_orphan(self):
        for task in self.one_in(Stage.FAILED, and_alive=True):
            self.end(task, Stage.FAILED)

    def close(self):
        for task in self.one_in("queued", *ENDED, and_alive=False):
            self.closed_as[task.key] = self.tasks.pop(task.key).stage
            self.limits.pop(task.key, None)
            self.faults.pop(task.key, None)

    def happen(self, event):
        self.now += 1
        event()
        while self.dispatch():
            continue

    def dispatch(self):
        """Returns whether a task was taken out, since its supervisor then dispatches again."""
        entries = self.rng.sample(list(self.tasks.values()), len(self.tasks))
        places, refusals = decide(entries, self.settings, self.now)
        limits = {key for key, (_, resets_at) in self.limits.items() if resets_at > self.now}
        assert refusals == {*limits, *self.faults}
        self.judge(places, {self.tasks[key].agent for key in limits})
        for key in self.tasks.keys() - refusals:
            self.change(key, refused_at_millis=0, resets_at_millis=0)
        for key, place in places.items():
            self.change(key, place=place)
            if place.is_abandoned:
                self.change(key, stage=Stage.CANCELLED)
            elif not place.waiting_for:
                self.change(key, stage=Stage.RUNNING, has_living_agent=True, answered_at_millis=0)
        return any(place.is_abandoned for place in places.values())

    def judge(self, places, limited_agents):
        queued = self.all_in("queued")
        assert places.keys() == {task.key for task in queued}
        holders = [task for task in self.tasks.values() if task.has_living_agent]
        # Each is judged beside those ahead of it alone, so one that jumps the queue leaves another wronged.
        for task in sorted(queued, key=lambda task: (not task.place.is_reply, task.place.arrived_at_millis)):
            place, obstacle = places[task.key], self.obstacle(task, holders, limited_agents)
            if obstacle == "checkout" and not place.waiting_for.endswith(SAME_CHECKOUT):
                # A task passes an occupant only if that may be waiting for it, by way of a delegated task.
                assert any(each.place.parents for each in queued)
                obstacle = self.cap(task, holders)
            assert place.waiting_for.endswith("account") == (obstacle == "account")
            assert place.needs_operator or obstacle != "account"
            self.seen[obstacle] += 1
            assert (bool(place.waiting_for), place.is_abandoned) == (bool(obstacle), obstacle == "closed"), (
                obstacle,
                place,
            )
            assert (place.waiting_for == FREE_SLOT) == obstacle.endswith("cap")
            if not obstacle:
                holders.append(task)

    def level(self, task):
        """A task is counted apart only for as long as the one that started it runs."""
        return [key for key in task.place.parents if key in self.tasks and self.tasks[key].has_living_agent]

    def obstacle(self, task, holders, limited_agents):
        if any(self.closed_as.get(key, Stage.DONE) not in DONE for key in task.place.after):
            return "closed"
        if task.key in self.held:
            return "account"
        if any(self.tasks[key].stage not in DONE for key in task.place.after if key in self.tasks):
            return "after"
        if task.place.not_before_millis > self.now and not task.place.released_at_millis:
            return "pause"
        if not task.place.counts:
            return ""
        if task.agent in limited_agents:
            return "limit"
        return "checkout" if self.occupants(task, holders) else self.cap(task, holders)

    def occupants(self, task, holders):
        paused = [
            each
            for each in self.all_in("queued")
            if each.place.not_before_millis and not each.place.held_at_millis
        ]
        holders = holders if task.place.not_before_millis else [*holders, *paused]
        others = (each for each in holders if each.key not in task.place.parents)
        return [each for each in others if each.place.checkout == task.place.checkout != ""]

    def cap(self, task, holders):
        level = self.level(task)
        rivals = [each.agent for each in holders if each.place.counts and self.level(each) == level]
        if (cap := self.settings.max_running) and len(rivals) >= cap:
            return "nested cap" if level else "cap"
        if (cap := self.settings.of_agent(task.agent).max_running) and rivals.count(task.agent) >= cap:
            return "agent's cap"
        if not self.settings.has_cap_for(task.agent) and 0 < task.place.own_cap <= len(rivals):
            return "own cap"
        return ""

    def leave_for_the_night(self):
        """Every turn succeeds and every limit resets. Just those that asked for the operator are left."""
        may_stay = {task.key for task in self.all_in("queued") if task.place.needs_operator}
        self.now += 1000
        self.happen(self.lose_an_orphan)
        self.happen(self.lose_an_orphan)  # One that was held at the last look frees its checkout at this one.
        while any(task.has_living_agent for task in self.tasks.values()):
            self.happen(self.lose_an_orphan)
            self.happen(self.succeed)
        left = self.all_in("queued")
        assert all(task.key in may_stay and task.place.needs_operator for task in left)
        self.seen["operator"] += len(left)


def test_no_cap_is_passed_no_slot_is_wasted_and_nothing_waits_for_ever(rng, rounds):
    seen, days = Counter(), 0
    while (days := days + 1) <= 40 * rounds or not set(+seen) >= OBSTACLES:
        assert days < 2000 * rounds, f"no day had {OBSTACLES - set(+seen)}"
        day = Day(rng, seen)
        events = [day.start, day.succeed] * 4 + [day.reply, day.close] * 2 + [day.delegate]
        events += [day.retry, day.fail, day.meet_a_limit, day.cancel, day.crash, day.lose_an_orphan]
        events += [day.meet_an_overload, day.fail_on_the_account, day.fail_on_the_account]
        for event in rng.choices([*events * 2, day.change_caps], k=100):
            day.happen(event)
        day.leave_for_the_night()


def test_tasks_that_wait_for_those_that_they_started_never_wait_for_each_other(rng, rounds):
    """A turn here ends only after all that it has started, in whichever checkouts those work."""
    for _ in range(100 * rounds):
        day = Day(rng, Counter())
        for parent in range(3):
            place = day.arrival(counts=rng.random() < 0.5, checkout=rng.choice("abc"))
            day.tasks[f"p{parent}"] = Entry(f"p{parent}", "", "claude", Stage.QUEUED, place)
            day.happen(lambda: None)
        for parent in day.all_in("running") * 2:
            place = day.arrival(counts=True, checkout=rng.choice("abc"), parents=(parent.key,))
            day.tasks[f"c{day.now}"] = Entry(f"c{day.now}", "", "claude", Stage.QUEUED, place)
            day.now += 1
        day.happen(lambda: None)
        while active := day.all_in("running", "queued"):
            waiting = {key for task in active for key in task.place.parents}
            can_end = [task for task in day.all_in("running") if task.key not in waiting]
            assert can_end, active
            day.happen(partial(day.end, rng.choice(can_end), Stage.DONE))


def test_at_most_500_wait_and_what_need_not_wait_is_let_in_even_then(machine):
    place = TurnRecorder.new_place(str(machine.own_root), "/shop")
    recorder = TurnRecorder(
        place, place.project_id, "codex", TurnStart(queue=QueuePlace(waiting_for=FREE_SLOT))
    )
    recorder.begin_task(NewTask("It waits", Labels(), Private()))
    runner = OwnTask(machine.own_root)
    almost_full = [read_task(runner.place)] * 4 + [read_task(place)] * 499
    full, counted = [*almost_full, read_task(place)], QueuePlace(counts=True)
    recorder.release()
    runner.end()
    assert place_on_arrival(counted, almost_full, {}, is_capped=True).waiting_for == FREE_SLOT
    for wanted, is_capped in [(counted, True), (QueuePlace(after=(place.key,)), False)]:
        with pytest.raises(ExitError, match="500 tasks are queued") as refusal:
            place_on_arrival(wanted, full, {}, is_capped=is_capped)
        assert refusal.value.code == 75
    for wanted, is_capped in [(counted, False), (QueuePlace(counts=False), True)]:
        assert place_on_arrival(wanted, full, {}, is_capped=is_capped).waiting_for == ""


def test_a_task_resumes_after_a_limit_three_times_at_most(cli, machine):
    def standing():
        task = stored_tasks(machine)["t"]
        return stage_of(task), len(task.turns)

    machine.env["MW_HERDR_REPORT"] = "0"
    cli.settings("resume_after_limit = true")
    machine.write("resets", str(int(time.time()) + 3600))
    cli.start("limit")
    for turns in (1, 2, 3):
        wait_for(lambda turns=turns: standing() == ("queued", turns))
        cli.start("hi", "--now", name=f"lifts-{turns}")
    settle(machine, 30)
    assert standing() == ("failed", 4)
    assert [call["prompt"] for call in cli.calls()] == ["limit", "hi"] * 3 + ["limit"]
