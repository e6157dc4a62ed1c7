"""The plan that Claude builds with one tool call for each step that it makes or updates."""

from mw_records import Json

from ..events import Plan
from .fields import text

_MOST_STEPS = 100


class TaskList:
    """A run of calls is shown as one plan, so `has_changed` stays true until the plan is taken."""

    def __init__(self) -> None:
        self.has_changed = False
        self._steps: dict[str, tuple[str, str]] = {}

    def add(self, task: Json) -> None:
        if len(self._steps) < _MOST_STEPS:
            self._steps[task["id"]] = (text(task["subject"]), "pending")
            self.has_changed = True

    def update(self, arguments: Json) -> None:
        if step := self._steps.get(arguments["taskId"]):
            subject, status = text(arguments.get("subject", step[0])), text(arguments.get("status", step[1]))
            self._steps[arguments["taskId"]] = (subject, status)
            self.has_changed = True

    def take_plan(self) -> Plan:
        self.has_changed = False
        return Plan([step for step in self._steps.values() if step[1] != "deleted"])
