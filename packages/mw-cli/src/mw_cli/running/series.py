"""A series of turns under one supervisor: repairs, left messages, and going on after a fault or a limit."""

import contextlib
import os
from itertools import takewhile
from typing import NamedTuple

from mw_agents import AGENTS
from mw_herdr_client.program import ExitError
from mw_records import (
    Origin,
    Private,
    RecordError,
    ServiceFault,
    TurnStart,
    now_millis,
    read_private,
    read_task,
)
from mw_records.store import FollowUp, TurnRecorder, change_private, locked

from ..locating.refusals import cause_of
from ..queue.ordering import FREE_SLOT
from ..resuming import our_words
from ..resuming.drafts import keep_left_messages_as_draft
from ..resuming.obstacles import obstacle_to_resuming
from ..resuming.resumption import Resumption, site_of
from ..supervisor.command import Command
from ..supervisor.ending import Ending
from .request import BegunTurn

MOST_RESUMES = 3
# The last of these holds for any further retries.
RETRY_PAUSES_SECONDS = (30, 120, 600)


class Sequel(NamedTuple):
    origin: Origin
    message: bytes
    command: Command
    pause_seconds: int = 0


class Series:
    """The counts of repairs and of resumptions start again with each message of the operator's."""

    def __init__(self, first: BegunTurn) -> None:
        self._origins: list[str] = [first.request.start.origin]

    def end_turn(self, turn: BegunTurn, recorder: TurnRecorder, ending: Ending) -> BegunTurn | None:
        """Record the turn's end, and with it the beginning of the next if there is one."""
        place = recorder.place
        try:
            while True:
                # Choosing the sequel may mean asking the agent, which is too slow to do under the lock.
                private, sequel = read_private(place), None
                with contextlib.suppress(OSError, RecordError):
                    sequel = self._sequel(turn, private, ending)
                with locked(place.folder):
                    if read_private(place).messages == private.messages:  # Or else one was left meanwhile.
                        return self._record(turn, recorder, ending, sequel)
        except (OSError, RecordError) as error:
            with contextlib.suppress(OSError):
                recorder.log(f"the turn's end could not be recorded: {cause_of(error)}\n".encode())
        recorder.release()
        return None

    def _record(
        self, turn: BegunTurn, recorder: TurnRecorder, ending: Ending, sequel: Sequel | None
    ) -> BegunTurn | None:
        if sequel:
            with contextlib.suppress(OSError, RecordError):  # The disk may be too full for another turn.
                return self._go_on(turn, recorder, ending, sequel)
        keep_left_messages_as_draft(recorder.place)
        recorder.record_end(ending.stored, ending.exit.status)
        return None

    def _sequel(self, turn: BegunTurn, private: Private, ending: Ending) -> Sequel | None:
        request, rules = turn.request, private.rules
        is_fix = Origin.FIX in self._origins
        if ending.verdict.service_fault is ServiceFault.PASSING:
            return self._retry(turn, ending)
        if ending.verdict.resets_at_millis > now_millis() and rules.resume_after_limit and not is_fix:
            if self._origins.count(Origin.LIMIT_RESET) >= MOST_RESUMES or not request.start.message:
                return None
            again = _resumed(turn, request.start.message) or request.command
            return Sequel(Origin.LIMIT_RESET, request.start.message, again)
        if ending.is_done and private.messages:
            origin, message = Origin.MESSAGES, os.fsencode("\n\n".join(private.messages))
        elif (
            ending.to_repair is not None and self._origins.count(Origin.REPAIR) < rules.repairs and not is_fix
        ):
            origin, message = Origin.REPAIR, our_words.to_repair(ending.to_repair)
        else:
            return None
        return Sequel(origin, message, command) if (command := _resumed(turn, message)) else None

    def _retry(self, turn: BegunTurn, ending: Ending) -> Sequel | None:
        """A command line of the operator's own is never run twice, since we do not know what it does."""
        request, verdict = turn.request, ending.verdict
        retries = len(list(takewhile(lambda origin: origin == Origin.PASSING_FAULT, reversed(self._origins))))
        if not (request.start.message and request.settings and retries < request.settings.retries):
            return None
        pause = RETRY_PAUSES_SECONDS[min(retries, len(RETRY_PAUSES_SECONDS) - 1)]
        has_kept_it = verdict.has_answered or not AGENTS[request.agent].forgets_unanswered
        if has_kept_it and verdict.session_id and (command := _resumed(turn, our_words.TO_GO_ON)):
            return Sequel(Origin.PASSING_FAULT, our_words.TO_GO_ON, command, pause)
        # A job that was begun, in a session that cannot go on, must not be done twice.
        again = Sequel(Origin.PASSING_FAULT, request.start.message, request.command, pause)
        return None if verdict.has_answered else again

    def _go_on(self, turn: BegunTurn, recorder: TurnRecorder, ending: Ending, sequel: Sequel) -> BegunTurn:
        task = turn.task
        place = task.queue._replace(
            after=(), waiting_for="", needs_operator=False, not_before_millis=0, released_at_millis=0
        )
        if sequel.pause_seconds:
            due_at = now_millis() + sequel.pause_seconds * 1000
            place = place._replace(waiting_for=FREE_SLOT, is_reply=True, not_before_millis=due_at)
        if sequel.origin == Origin.LIMIT_RESET:
            place = place._replace(waiting_for=FREE_SLOT, counts=True, is_reply=True)
        has_sent_messages = sequel.origin == Origin.MESSAGES
        start = TurnStart(origin=sequel.origin, message=sequel.message, queue=place)
        next_recorder = TurnRecorder(task.place, task.worktree_id, ending.verdict.agent, start)
        next_recorder.begin_follow_up(lambda _: None, FollowUp(ends=(recorder, ending.stored)))
        if has_sent_messages:  # They go only now, so that a failure to begin the turn cannot lose them.
            with contextlib.suppress(OSError, RecordError):
                change_private(task.place, lambda private: private._replace(messages=()))
        recorder.record_exit(ending.stored, ending.exit.status)
        recorder.release()
        self._origins = [] if has_sent_messages else [*self._origins, sequel.origin]
        request = turn.request._replace(
            command=sequel.command, agent=next_recorder.agent, start=start, notice=""
        )
        task, private = read_task(task.place), read_private(task.place)
        return turn._replace(request=request, task=task, private=private, recorder=next_recorder)


def _resumed(turn: BegunTurn, message: bytes) -> Command | None:
    """It has this turn's very environment, credentials and all, so none has to be stored or asked for."""
    task, private = read_task(turn.task.place), read_private(turn.task.place)
    launch, session = private.launch, private.last_session(task.turns)
    if not (launch and session) or obstacle_to_resuming(task, private):
        return None
    site = site_of(private, launch.program, private.folder, turn.request.command.environment)
    resumption = Resumption(AGENTS[launch.agent], launch.flags, session.session_id, site)
    with contextlib.suppress(ExitError):  # The agent has lost the session.
        return resumption.command(message, turn.request.extra_flags)._replace(detached=True)
    return None
