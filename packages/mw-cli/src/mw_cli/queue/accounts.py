"""Which agents cannot work just now, because of a usage limit or a fault of their account."""

import time
from collections import Counter

from mw_records import QueuePlace

from .entry import Entry

# One refusal may be a task's own affair, such as a model that the account lacks.
FAULTS_TO_HOLD = 2


class Accounts:
    """A turn that an agent got through shows that whatever refused it earlier is over."""

    def __init__(self, entries: list[Entry], now_millis: int) -> None:
        in_order = sorted(entries, key=lambda each: each.answered_at_millis)
        self._answered_at = {each.agent: each.answered_at_millis for each in in_order}
        self._now = now_millis
        refused = [each for each in entries if self._stands(each.agent, each.refused_at_millis)]
        limited = [each for each in refused if each.resets_at_millis > now_millis]
        faulty = [each for each in refused if not each.resets_at_millis]
        faults = Counter(each.agent for each in faulty)
        limited.sort(key=lambda each: each.resets_at_millis)
        self._resets_at = {each.agent: each.resets_at_millis for each in limited}
        self._to_hold = {agent for agent, count in faults.items() if count >= FAULTS_TO_HOLD}
        single = [each for each in faulty if each.agent not in self._to_hold]
        self.in_force = {each.key for each in limited + single}
        """The tasks whose refusals still matter. A hold is kept by those that it holds, and needs none."""

    def with_hold(self, agent: str, place: QueuePlace) -> QueuePlace:
        """Only the turns that are queued at the time are held, so that a later one can try the account."""
        if agent in self._to_hold:
            return place._replace(held_at_millis=self._now)
        return place if self._stands(agent, place.held_at_millis) else place._replace(held_at_millis=0)

    def limit_of(self, agent: str) -> str:
        if agent not in self._resets_at:
            return ""
        resets_at = time.localtime(self._resets_at[agent] / 1000)
        return time.strftime("the usage limit to reset on %a at %H:%M", resets_at)

    def _stands(self, agent: str, refused_at_millis: int) -> bool:
        return refused_at_millis > 0 and refused_at_millis >= self._answered_at[agent]
