"""The fact itself, and the ways in which it is written."""

import re
import time
from typing import NamedTuple

FRESH_MILLIS = 15 * 60 * 1000
VERSION = re.compile(r"\d+\.\d+[\w.+-]{0,32}", re.ASCII)

# Each state has a wording for the `herdr:` line, and one for the dashboard's chip.
_WORDING = {
    "available": ("available{version}", "herdr{bare_version}"),
    "not_installed": ("not installed", "no herdr"),
    "no_socket": ("installed{version}, no socket", "herdr: no socket"),
    "no_response": ("installed{version}, no response", "herdr: no response"),
    "unknown": ("unknown", "herdr: unknown"),
}


class Fact(NamedTuple):
    state: str = "unknown"
    version: str | None = None
    interactive_agents: int | None = None
    collected_at_millis: int | None = None

    @classmethod
    def parse(cls, value: object) -> "Fact":
        """Read JSON that may be anything, such as a worker's reply, and leave out what is not valid."""
        match value:
            case {"state": str(state), **rest} if state in _WORDING:
                version = rest.get("version")
                return cls(
                    state,
                    version if isinstance(version, str) and VERSION.fullmatch(version) else None,
                    _count(rest.get("interactive_agents")),
                    _count(rest.get("collected_at_millis")),
                )
        return cls()

    @property
    def is_fresh(self) -> bool:
        """A time far ahead is from a clock that has since been set back, and is no better than an old one."""
        return abs(now_millis() - (self.collected_at_millis or 0)) <= FRESH_MILLIS

    @property
    def line(self) -> str:
        text = _WORDING[self.state][0].format(version=f" ({self.version})" if self.version else "")
        return f"herdr: {text}{self._agents(', {count} interactive {agents}')}"

    @property
    def chip(self) -> str:
        text = _WORDING[self.state][1].format(bare_version=f" {self.version}" if self.version else "")
        return text + self._agents(" · {count} {agents}")

    def _agents(self, form: str) -> str:
        count = self.interactive_agents if self.state == "available" else None
        return form.format(count=count, agents="agent" if count == 1 else "agents") if count else ""


def now_millis() -> int:
    return time.time_ns() // 1_000_000


def _count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def links_machines(version: str | None) -> bool:
    """From 0.9, herdr shows the agents and the toasts of other machines, and has a token to name those."""
    return tuple(map(int, re.findall(r"\d+", version or "")[:2])) >= (0, 9)
