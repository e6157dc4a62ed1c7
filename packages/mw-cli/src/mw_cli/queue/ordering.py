"""Who goes next. This is a pure function of what the records say, the caps and the time."""

import time
from collections import Counter
from typing import NamedTuple

from mw_records import QueuePlace, Stage, Standing

from ..settings import Settings
from .accounts import Accounts
from .checkouts import Checkouts
from .entry import Entry

FREE_SLOT = "a free slot"
SAME_CHECKOUT = ", which works in the same checkout"


class Decisions(NamedTuple):
    places: dict[str, QueuePlace]
    """The place of each queued task from now on. One that is waiting for nothing may start."""
    refusals: set[str]
    """The tasks whose usage limits, or faults of the account, still matter to the queue."""


def decide(entries: list[Entry], settings: Settings, now_millis: int) -> Decisions:
    """`entries` has every task that is active or refused, and every stored one that another comes after."""
    by_key, places = {entry.key: entry for entry in entries}, {}
    living = [entry for entry in entries if entry.has_living_agent]
    queued = sorted((entry for entry in entries if entry.stage is Stage.QUEUED), key=_rank)
    accounts = Accounts(entries, now_millis)
    slots = _Slots(settings, living)
    checkouts = Checkouts(living, queued)

    def obstacle(entry: Entry) -> str:
        if entry.place.not_before_millis > now_millis and not entry.place.released_at_millis:
            return time.strftime(
                "another try at %H:%M:%S", time.localtime(entry.place.not_before_millis / 1000)
            )
        if not entry.place.counts:
            return ""
        if limit := accounts.limit_of(entry):
            return limit
        if occupant := checkouts.occupant_before(entry):
            return f"{occupant.handle}{SAME_CHECKOUT}"
        return "" if slots.has_room_for(entry) else FREE_SLOT

    for entry in queued:
        place = _after_the_others(accounts.with_hold(entry), by_key)
        if place.held_at_millis and not place.is_abandoned:
            place = place._replace(waiting_for=f"you to mend {entry.agent}'s account", needs_operator=True)
        places[entry.key] = place = place._replace(waiting_for=place.waiting_for or obstacle(entry))
        if not place.waiting_for:
            slots.take(entry)
            checkouts.take(entry)
    _spread_need_of_operator(places)
    return Decisions(places, accounts.in_force)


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
        if not any(caps.values()):
            caps[""] = entry.place.own_cap or None
        return all(
            cap is None or self._taken[self._parents(entry), agent] < cap for agent, cap in caps.items()
        )

    def _parents(self, entry: Entry) -> tuple[str, ...]:
        return tuple(key for key in entry.place.parents if key in self._living)


def _rank(entry: Entry) -> tuple[bool, int]:
    return not entry.place.is_reply, entry.place.arrived_at_millis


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
