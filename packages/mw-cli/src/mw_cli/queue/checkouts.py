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
        self._delegated = [each for each in queued if each.place.parents]
        self._occupants: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in living:
            self.take(entry)

    def take(self, entry: Entry) -> None:
        if entry.place.checkout:
            self._occupants[entry.place.checkout].append(entry)
        self._delegated = [each for each in self._delegated if each is not entry]

    def occupant_before(self, entry: Entry) -> Entry | None:
        """A task never waits for one that may be waiting for it, such as the one that started it."""
        occupants = self._occupants[entry.place.checkout]
        return next((each for each in occupants if not self._may_wait_for(each, entry)), None)

    def _may_wait_for(self, running: Entry, queued: Entry) -> bool:
        """A task may wait for those that it has started, and they for the occupants of their checkouts."""
        reached = [running.key] if queued.place.parents else []
        for key in reached:  # The list grows as it is walked.
            if key in queued.place.parents:
                return True
            for child in (each for each in self._delegated if key in each.place.parents):
                ahead = {each.key for each in self._occupants[child.place.checkout]}
                reached += ahead - {*reached, *child.place.parents}
        return False
