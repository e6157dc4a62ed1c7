"""Which accounts cannot be used just now, because of a usage limit or a fault."""

import hashlib
import os
import time
from collections import defaultdict
from collections.abc import Mapping

from mw_agents import AGENTS
from mw_records import QueuePlace

from .entry import Entry

# One refusal may be a task's own affair, such as a model that the account lacks.
FAULTS_TO_HOLD = 2


def account_of(kind: str, environment: Mapping[str, str]) -> str:
    """The hash is too short to tell anything of a key. It is empty for an agent's default login."""
    agent = AGENTS.get(kind)
    names = [*agent.credentials_in(environment), *agent.service_variables_in(environment)] if agent else []
    values = "\0".join(f"{name}={environment[name]}" for name in names)
    return values and hashlib.sha256(os.fsencode(values)).hexdigest()[:6]


class Accounts:
    """A turn that an agent got through shows that whatever refused that account earlier is over."""

    def __init__(self, entries: list[Entry], now_millis: int) -> None:
        in_order = sorted(entries, key=lambda each: each.answered_at_millis)
        self._answered_at = {each.account: each.answered_at_millis for each in in_order}
        self._resets_at, self._faults = dict[object, int](), defaultdict[object, list[int]](list)
        self.in_force: set[str] = set()
        """The tasks whose refusals still matter."""
        for entry in sorted(entries, key=lambda each: each.resets_at_millis):
            if not self._stands(entry, entry.refused_at_millis) or 0 < entry.resets_at_millis <= now_millis:
                continue
            self.in_force.add(entry.key)
            if entry.resets_at_millis:
                self._resets_at[entry.account] = entry.resets_at_millis
            else:
                self._faults[entry.account].append(entry.refused_at_millis)

    def with_hold(self, entry: Entry) -> QueuePlace:
        """A turn that was asked for after the last fault is not held, so that it can try the account."""
        place, faults = entry.place, self._faults[entry.account]
        if len(faults) >= FAULTS_TO_HOLD and max(faults) >= max(
            place.arrived_at_millis, place.released_at_millis
        ):
            return place._replace(held_at_millis=max(faults))
        # The hold outlasts the closing of the tasks that failed.
        return place if self._stands(entry, place.held_at_millis) else place._replace(held_at_millis=0)

    def limit_of(self, entry: Entry) -> str:
        if entry.account not in self._resets_at:
            return ""
        resets_at = time.localtime(self._resets_at[entry.account] / 1000)
        return time.strftime("the usage limit to reset on %a at %H:%M", resets_at)

    def _stands(self, entry: Entry, refused_at_millis: int) -> bool:
        return refused_at_millis > 0 and refused_at_millis >= self._answered_at[entry.account]
