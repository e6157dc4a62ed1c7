"""The phase in which a queued turn's supervisor sleeps, and so keeps its environment off the disk."""

import math
import os
from dataclasses import dataclass

from mw_records import OutcomeKind, QueuePlace, RecordError, TaskPlace, TaskWatch, now_millis
from mw_records.logs import Log
from mw_records.spool import try_lock

from ..supervisor.ending import Ending
from ..supervisor.phases import Phase
from ..supervisor.running_turn import RunningTurn
from ..supervisor.signals import CANCEL, STOPPING
from .awake import Wakefulness
from .dispatching import Queue

# Nobody announces a changed cap, the reset of a limit, or a crash that took the guardian too. So the one
# sleeper that holds a lock looks for those this often, and each of the others tries for that lock.
LOOK_SECONDS = 8.0


@dataclass(frozen=True)
class WaitInQueue(Phase):
    queue: Queue
    place: TaskPlace
    wakefulness: Wakefulness
    activity = "queued"

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        with open(os.open(f"{self.place.root}/lookout.lock", os.O_RDONLY | os.O_CREAT, 0o600)) as lookout:
            watch, place = TaskWatch(self.place, crash_check_seconds=math.inf), QueuePlace()
            while True:
                if CANCEL in (received := turn.signals.take()):
                    return ending.overruled(OutcomeKind.CANCELLED)
                if not set(STOPPING).isdisjoint(received):  # As at a shutdown, which is no verdict on it.
                    return ending.overruled(OutcomeKind.LOST)
                try:
                    task = watch.read_if_due(now=bool(received))
                except RecordError as error:
                    return ending.overruled(OutcomeKind.FAILED, str(error))
                place = task.queue if task else place
                self.wakefulness.want(not place.needs_operator)
                if place.is_abandoned:
                    turn.say(Log.BEFORE, "A task that this one was to follow was closed before it was done.")
                    return ending.overruled(OutcomeKind.CANCELLED)
                if task and not task.queued_turn:
                    return ending
                pause = (place.not_before_millis - now_millis()) / 1000
                if task is None and (-1 < pause <= 0 or try_lock(lookout.fileno())):
                    self.queue.dispatch()
                turn.signals.wait(pause if 0 < pause < LOOK_SECONDS else LOOK_SECONDS)
