"""Who goes next. This is a pure function of what the records say, the caps and the time."""

import time
from collections import Counter
from typing import NamedTuple

from mw_records import QueuePlace, Stage, Standing

from ..settings import Settings

FREE_SLOT = "a free slot"


class Entry(NamedTuple):
    """A task, as far as the queue cares."""

    key: str
    handle: str
    agent: str
    stage: Stage
    place: QueuePlace = QueuePlace()
    has_living_agent: bool = False
    limited_at_millis: int = 0
    resets_at_millis: int = 0
    done_at_millis: int = 0


class Decisions(NamedTuple):
    places: dict[str, QueuePlace]
    """The place of each queued task from now on. One that is waiting for nothing may start."""
    limits: set[str]
    """The tasks whose usage limits still hold up their agents."""


def decide(entries: list[Entry], settings: Settings, now_millis: int) -> Decisions:
    """`entries` has every task that is active or limited, and every stored one that another comes after."""
    by_key = {entry.key: entry for entry in entries}
    limits = _limits_in_force(entries, now_millis)
    held_until = {entry.agent: entry.resets_at_millis for entry in limits}
    slots = _Slots(settings, [entry for entry in entries if entry.has_living_agent])
    places = {}
    for entry in sorted((each for each in entries if each.stage is Stage.QUEUED), key=_rank):
        place = _after_the_others(entry.place, by_key)
        if not place.waiting_for and place.counts:
            if entry.agent in held_until:
                place = place._replace(waiting_for=_limit_in_words(held_until[entry.agent]))
            elif not slots.has_room_for(entry):
                place = place._replace(waiting_for=FREE_SLOT)
            else:
                slots.take(entry)
        places[entry.key] = place
    _spread_need_of_operator(places)
    return Decisions(places, {entry.key for entry in limits})


class _Slots:
    """The tasks that another has started are counted apart while that runs, so that it cannot starve them."""

    def __init__(self, settings: Settings, living: list[Entry]) -> None:
        self._settings, self._living = settings, {entry.key for entry in living}
        self._taken: Counter[tuple[tuple[str, ...], str]] = Counter()
        for entry in living:
            self.take(entry)

    def take(self, entry: Entry) -> None:
        if entry.place.counts:
            self._taken.update((self._parents(entry), agent) for agent in ("", entry.agent))

    def has_room_for(self, entry: Entry) -> bool:
        caps = {"": self._settings.max_running, entry.agent: self._settings.of_agent(entry.agent).max_running}
        return all(
            cap is None or self._taken[self._parents(entry), agent] < cap for agent, cap in caps.items()
        )

    def _parents(self, entry: Entry) -> tuple[str, ...]:
        return tuple(key for key in entry.place.parents if key in self._living)


def _rank(entry: Entry) -> tuple[bool, int]:
    return not entry.place.is_reply, entry.place.arrived_at_millis


def _limits_in_force(entries: list[Entry], now_millis: int) -> list[Entry]:
    """A turn that succeeded after a limit was met shows that it is over. The last to reset comes last."""
    done_at = {
        entry.agent: entry.done_at_millis for entry in sorted(entries, key=lambda each: each.done_at_millis)
    }
    limited = [each for each in entries if each.resets_at_millis > now_millis]
    in_force = [each for each in limited if each.limited_at_millis >= done_at[each.agent]]
    return sorted(in_force, key=lambda each: each.resets_at_millis)


def _after_the_others(place: QueuePlace, by_key: dict[str, Entry]) -> QueuePlace:
    """The place as `--after` alone would have it."""
    closed = [key for key in place.after if key not in by_key]
    stored = [by_key[key] for key in place.after if key in by_key]
    undone = [each for each in stored if each.stage.standing is not Standing.DONE]
    if place.is_abandoned or not set(closed) <= set(place.seen_done):
        return place._replace(waiting_for="a task that was closed", is_abandoned=True, needs_operator=False)
    return place._replace(
        seen_done=tuple(key for key in place.after if key in closed or by_key[key] not in undone),
        waiting_for=", ".join(each.handle for each in undone),
        needs_operator=any(each.stage.is_at_rest for each in undone),
    )


def _spread_need_of_operator(places: dict[str, QueuePlace]) -> None:
    followers: dict[str, list[str]] = {}
    for key, place in places.items():
        for earlier in place.after:
            followers.setdefault(earlier, []).append(key)
    stuck = [key for key, place in places.items() if place.needs_operator]
    for key in stuck:  # The list grows as it is walked, down to the end of each chain.
        for follower in followers.get(key, ()):
            if not places[follower].needs_operator:
                places[follower] = places[follower]._replace(needs_operator=True)
                stuck.append(follower)


def _limit_in_words(resets_at_millis: int) -> str:
    return time.strftime("the usage limit to reset on %a at %H:%M", time.localtime(resets_at_millis / 1000))
