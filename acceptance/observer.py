"""The checks that the steps are made of."""

import time
from collections.abc import Callable

from .driver import Driver, Json, StepError

ROW_SECONDS = 10.0


class Observer:
    """`ask` puts a question to a person, and gives `None` if there is nobody. `unchecked` lists those."""

    def __init__(self, driver: Driver, ask: Callable[[str], bool | None]) -> None:
        self._driver, self._ask = driver, ask
        self.unchecked: list[str] = []

    def expect(self, holds: object, what: str) -> None:
        if not holds:
            raise StepError(f"expected {what}")

    def eventually(self, holds: Callable[[], object], what: str, seconds: float = ROW_SECONDS) -> None:
        give_up_at = time.monotonic() + seconds
        while not holds():
            self.expect(time.monotonic() < give_up_at, f"{what} within {seconds:.0f} s")
            time.sleep(0.1)

    def person_confirms(self, what: str) -> None:
        answer = self._ask(f"Can you confirm {what}?")
        if answer is None:
            self.unchecked.append(what)
        else:
            self.expect(answer, what)

    def snapshot(self) -> Json:
        return dict(self._driver.herdr("session.snapshot", {})["snapshot"])

    def tabs(self, task_id: str) -> list[str]:
        """The labels of the task's panes. Unlike its tabs' labels, they have one form for all tasks."""
        labels = [pane.get("label") or "" for pane in self.snapshot()["panes"]]
        return [label for label in labels if label.startswith(f"task {task_id[:12]} ")]

    def row(self, task_id: str) -> Json:
        rows = [row for row in self.snapshot()["agents"] if row.get("tokens", {}).get("task") == task_id[:12]]
        return rows[0] if rows else {}

    def row_becomes(self, task_id: str, states: tuple[str, ...], outcome: str, detail: str = "") -> None:
        def holds() -> bool:
            row = self.row(task_id)
            tokens = row.get("tokens", {})
            return (
                row.get("agent_status") in states
                and tokens.get("mw_outcome") == outcome
                and detail in tokens.get("mw_detail", "")
            )

        self.eventually(holds, f"the row to be {states[0]} with {outcome}")

    def only_tab_becomes(self, task_id: str, turn: int) -> None:
        label = f"task {task_id[:12]} · turn {turn}"
        self.eventually(lambda: self.tabs(task_id) == [label], f"one tab, for turn {turn}")

    def pane_shows(self, task_id: str, text: str, seconds: float = ROW_SECONDS) -> None:
        params = {"pane_id": self.row(task_id).get("pane_id"), "source": "recent_unwrapped", "lines": 1000}
        self.eventually(
            lambda: text in self._driver.herdr("pane.read", params)["read"]["text"],
            f"'{text}' in the pane",
            seconds,
        )

    def notified(self, task_id: str, outcome: str, title: str, sound: str) -> None:
        def was_sent() -> bool:
            requests = self._driver.requests() or []
            sent = [request["params"] for request in requests if request["method"] == "notification.show"]
            found = [(params["title"], title in params.get("body", ""), params["sound"]) for params in sent]
            return (f"task {task_id[:12]}: {outcome}", True, sound) in found

        if self._driver.requests() is None:
            self.person_confirms(f"a {outcome} notification with the title")
        else:
            self.eventually(was_sent, f"a {outcome} notification with the title and the {sound} sound")
        self.person_confirms(f"hearing the {sound} sound")
