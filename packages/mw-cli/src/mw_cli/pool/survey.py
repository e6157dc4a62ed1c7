"""Ask each worker about its herdr and its watcher, and describe the answer."""

from typing import NamedTuple

import orjson

from mw_facts.fact import Fact
from mw_herdr_client import scrub
from mw_records import Json

from ..findings import Finding, print_section
from .config import Worker
from .remote import Reply, ask_all

# ssh has 10 s to connect, and `mw-facts refresh` takes up to 5 s.
SURVEY_SECONDS = 15.0

_UNAVAILABLE = Finding(
    "HERDR_UNAVAILABLE",
    "herdr = true but the worker's herdr socket is not reachable; turns run without the reporter",
    "start herdr's default session on that worker",
)
_TWO_REPORTERS = Finding(
    "TWO_REPORTERS",
    "a watcher is installed, and herdr = true switches on the helper's reporter as well",
    "set herdr = false for this worker in mac-worker's config",
)


class WorkerStatus(NamedTuple):
    """`reason` says why the fact is unknown. It is empty if the fact is merely stale."""

    worker: Worker
    fact: Fact
    reason: str
    answered: bool
    has_watcher: bool
    watcher_stopped: bool
    watcher_notifies: bool

    @classmethod
    def from_reply(cls, reply: Reply) -> "WorkerStatus":
        fact, reason = Fact(), reply.failure
        if "fact" in reply.values:
            try:
                fact, reason = Fact.parse(orjson.loads(reply.values["fact"])), ""
            except orjson.JSONDecodeError:
                reason = f"mw-facts failed: {reply.values['fact']}"
        elif "missing" in reply.values:
            reason = f"our programs are not installed there; run: mw-cli setup {reply.worker.name}"
        return cls(
            reply.worker,
            fact,
            reason,
            answered="end" in reply.values,
            has_watcher="watcher" in reply.values,
            watcher_stopped=reply.values.get("watcher") == "stopped",
            watcher_notifies="notifies" in reply.values,
        )

    def findings_about_rows(self) -> list[Finding]:
        expects_rows = self.worker.herdr or self.has_watcher
        unavailable = [_UNAVAILABLE] if expects_rows and self.fact.state != "available" else []
        return unavailable + ([_TWO_REPORTERS] if self.worker.herdr and self.has_watcher else [])

    def findings_about_the_watcher(self) -> list[Finding]:
        """`setup` does not ask for these, because the watcher that it installed may still be starting."""
        fix = f"run: mw-cli setup {self.worker.name}"
        stopped = Finding("WATCHER_NOT_STARTED", "a watcher is installed, but is not running", fix)
        return [stopped] if self.watcher_stopped else []

    def print(self, findings: list[Finding], *, note: str = "") -> None:
        lines = [self.fact.line, *([f"  {self.reason}"] if self.reason else [])]
        print_section(f"{self.worker.name}{note}", lines, findings)

    def as_json(self, findings: list[Finding]) -> Json:
        return {
            "name": self.worker.name,
            "herdr": self.fact._asdict(),
            "chip": self.fact.chip,
            "reason": scrub(self.reason) or None,
            "watcher": self.has_watcher,
            "warnings": [finding.as_json() for finding in findings],
        }


def survey(workers: list[Worker], *, refresh: bool) -> list[WorkerStatus]:
    calls = "tell_facts refresh" if refresh else "tell_facts"
    return [WorkerStatus.from_reply(reply) for reply in ask_all(workers, calls, SURVEY_SECONDS)]
