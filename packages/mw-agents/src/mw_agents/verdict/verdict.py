"""How a turn ended."""

from typing import NamedTuple

from mw_records import Denial, OutcomeKind, Question, ServiceFault

from ..events import Usage
from ..table import COMMAND


class Verdict(NamedTuple):
    """Nothing here is scrubbed yet, so whoever stores or sends it has to do that."""

    kind: OutcomeKind
    summary: str = ""
    questions: tuple[Question, ...] = ()
    reason: str = ""
    files_changed: tuple[str, ...] = ()
    allow_flags: tuple[str, ...] = ()
    """The agent's flags that would allow for one turn the tools that it was denied, or its plan."""
    agent: str = COMMAND
    message: str = ""
    commit_message: str = ""
    session_id: str = ""
    usage: Usage = Usage()
    totals: dict[str, float] = {}  # noqa: RUF012 (it is never changed in place)
    grant_flags: tuple[str, ...] = ()
    """The narrowest rules for the denied calls. A call is left out if only a far wider flag allows it."""
    denials: tuple[Denial, ...] = ()
    way_out_flags: tuple[str, ...] = ()
    """The flag with which the operator may let the agent work in a folder that it does not trust."""
    resets_at_millis: int = 0
    """When the usage limit that failed this turn resets, or 0."""
    service_fault: ServiceFault | None = None
    has_answered: bool = False
    """The model said or did something."""
    account: str = ""
    """The provider or the source of the key, where the stream names one."""
