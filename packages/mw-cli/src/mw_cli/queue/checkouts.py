"""Agents that work in one checkout take turns, since one may undo the other's edits."""

import hashlib
import os
from collections import defaultdict

from mw_records import Private
from mw_worktrees import checkout_root

from .entry import Entry


def checkout_of(private: Private) -> str:
    """A task's status may hold no path, so this is a hash. It is empty outside git."""
    root = os.path.realpath(private.worktree.path) if private.worktree else checkout_root(private.folder)
    return root and hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


class Checkouts:
    def __init__(self, living: list[Entry], queued: list[Entry]) -> None:
        self._waiting = {each.key: each for each in queued}
        self._delegated = [each for each in queued if each.place.parents]
        self._paused = [
            each for each in queued if each.place.not_before_millis and not each.place.held_at_millis
        ]
        self._occupants: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in living:
            self.take(entry)

    def take(self, entry: Entry) -> None:
        self._waiting.pop(entry.key, None)
        if entry.place.checkout:
            self._occupants[entry.place.checkout].append(entry)

    def occupant_before(self, entry: Entry) -> Entry | None:
        """A task never waits for one that may be waiting for it, such as the one that started it."""
        place, occupants = entry.place, self._occupants[entry.place.checkout]
        if place.checkout and not place.not_before_millis:
            # One that waits for its next try has left its edits half made.
            occupants = [
                *occupants,
                *(each for each in self._paused if each.place.checkout == place.checkout),
            ]
        return next((each for each in occupants if not self._may_wait_for(each, entry)), None)

    def _may_wait_for(self, running: Entry, queued: Entry) -> bool:
        """A task may wait for those that it has started, and they for others, by a checkout or `--after`."""
        reached = [running.key] if self._delegated else []
        for key in reached:  # The list grows as it is walked.
            if key == queued.key:
                return True
            ahead = {each.key for each in self._delegated if key in each.place.parents}
            if entry := self._waiting.get(key):
                occupants = {each.key for each in self._occupants[entry.place.checkout]}
                ahead |= {*entry.place.after, *(occupants - set(entry.place.parents))}
            reached += ahead - set(reached)
        return False
