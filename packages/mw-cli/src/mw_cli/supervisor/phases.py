"""A turn is a list of phases, which one loop runs."""

from typing import ClassVar, Protocol

from mw_records import OutcomeKind

from .ending import Ending
from .running_turn import RunningTurn


class Phase(Protocol):
    """A small value that says what to do. It keeps no state, which is all in the turn and its ending."""

    activity: ClassVar[str]
    """What the row says meanwhile. It is empty if the agent's stream will say that."""

    def is_due(self, ending: Ending) -> bool:
        return ending.is_done

    def run(self, turn: RunningTurn, ending: Ending) -> Ending: ...


def run_phases(phases: list[Phase], turn: RunningTurn) -> Ending:
    """Once the turn has failed or been cancelled, only a phase that tidies up after that is still due."""
    ending = turn.beginning
    for phase in phases:
        if ending.is_done and turn.signals.asks_to_stop():
            ending = ending.overruled(OutcomeKind.CANCELLED)
        if phase.is_due(ending):
            turn.enter(phase.activity)
            try:
                ending = phase.run(turn, ending)
            except Exception as error:  # A fault of our own must still give the turn an outcome.
                ending = ending.overruled(OutcomeKind.FAILED, turn.note_crash(error))
    return ending
