"""A task, as far as the queue cares."""

from typing import NamedTuple

from mw_records import QueuePlace, Stage


class Entry(NamedTuple):
    key: str
    handle: str
    agent: str
    stage: Stage
    place: QueuePlace = QueuePlace()
    has_living_agent: bool = False
    refused_at_millis: int = 0
    """When its agent's service refused it, for a usage limit or for the account."""
    resets_at_millis: int = 0
    """When that limit resets. It is 0 for a fault of the account."""
    answered_at_millis: int = 0
    """When its agent last got through a turn, which shows that the service and the account work."""

    @property
    def account(self) -> tuple[str, str]:
        return self.agent, self.place.account
