"""A fake pane, and herdr's rules for what is reported on it."""

import itertools
import os
import re
import unicodedata
from dataclasses import dataclass, field

from ..protocol import Json
from .terminal import Terminal

SHELL = ["/bin/bash"]

_STATES = ("idle", "working", "blocked", "unknown")
_serial_numbers = itertools.count(1000)


class RefusalError(Exception):
    """The server turns this into an error reply."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(eq=False)
class FakePane:
    pane_id: str
    label: str | None = None
    argv: list[str] = field(default_factory=SHELL.copy)
    env: dict[str, str] = field(default_factory=dict)
    former_ids: list[str] = field(default_factory=list)  # herdr still answers to these after a move.
    job: list[str] | None = None  # The pane's shell has put this command in the foreground.
    terminal: Terminal | None = None
    serial: int = field(default_factory=_serial_numbers.__next__)
    agent: str | None = None
    state: str = "unknown"
    seen: bool = True
    presentation: Json = field(default_factory=dict)
    tokens: dict[str, str] = field(default_factory=dict)
    marks: dict[tuple[str, str], int] = field(default_factory=dict)

    @property
    def status(self) -> str:
        return "done" if self.state == "idle" and not self.seen else self.state

    def describe(self) -> Json:
        optional = {
            "label": self.label,
            "agent": self.agent,
            "tokens": dict(self.tokens),
            **self.presentation,
        }
        optional["terminal_title"] = self.terminal and self.terminal.title
        always = {"pane_id": self.pane_id, "terminal_id": f"term_{self.serial}", "agent_status": self.status}
        return always | {"revision": 0} | {key: value for key, value in optional.items() if value}

    def describe_processes(self) -> Json:
        first = self.terminal.pid if self.terminal else self.serial
        group, argv = (first + 1, self.job) if self.job else (first, self.argv)
        return {
            "pane_id": self.pane_id,
            "shell_pid": first,
            "foreground_process_group_id": group,
            "foreground_processes": [{"pid": group, "name": os.path.basename(argv[0]), "argv": argv}],
        }

    def report_agent(self, params: Json, *, in_view: bool) -> None:
        if params["state"] not in _STATES:
            raise RefusalError("invalid_request", f"unknown variant `{params['state']}`")
        if self._is_fresh("agent", params):
            if params["state"] == "idle" and self.state != "idle":
                self.seen = in_view or self.agent is None
            self.agent, self.state = params["agent"], params["state"]

    def release_agent(self, params: Json) -> None:
        if params["agent"] == self.agent and self._is_fresh("agent", params):
            self.agent, self.state = None, "unknown"

    def report_metadata(self, params: Json) -> None:
        tokens, labels = params.get("tokens", {}), params.get("state_labels", {})
        for name in tokens:
            if not re.fullmatch(r"[A-Za-z0-9_-]{1,32}", name):
                raise RefusalError("invalid_metadata_token", f"invalid metadata token key: {name}")
        for state in labels:
            if state not in (*_STATES, "done"):
                raise RefusalError("invalid_state_label", f"unknown state label: {state}")
        if not self._is_fresh("metadata", params):
            return
        merged = self.tokens | {name: _shown(value) for name, value in tokens.items()}
        self.tokens = {name: value for name, value in merged.items() if value}
        presentation = {
            "title": _shown(params.get("title")),
            "display_agent": _shown(params.get("display_agent")),
            "state_labels": {state: _shown(label) for state, label in labels.items()},
        }
        if any(presentation.values()) or params.get("clear_display_agent"):
            self.presentation = presentation

    def end(self) -> None:
        if self.terminal:
            self.terminal.hang_up()

    def _is_fresh(self, channel: str, params: Json) -> bool:
        key, seq = (channel, params["source"]), params.get("seq")
        if seq is None:
            return key not in self.marks
        if seq <= self.marks.get(key, -1):
            return False
        self.marks[key] = seq
        return True


def _shown(text: str | None) -> str:
    kept = [character for character in (text or "").strip() if unicodedata.category(character) != "Cc"]
    return "".join(kept[:80]).strip()
