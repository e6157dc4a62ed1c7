"""The checklist. Each step's docstring is its line in the output."""

import re
from collections.abc import Callable

import orjson

from . import prompts
from .driver import Driver, Json, StepError
from .observer import Observer

TITLE = "Acceptance check"
# A real agent may think for a while before it runs anything.
AGENT_SECONDS = 120.0


class SkippedError(Exception):
    """The whole step could not be checked."""


class PartlySkippedError(Exception):
    """The step passed, but for a part that could not be checked."""


class Checklist:
    def __init__(self, driver: Driver, observer: Observer) -> None:
        self._driver, self._see = driver, observer
        self._tasks: dict[str, str] = {}

    @property
    def steps(self) -> list[Callable[[], None]]:
        return [
            self.a_turn_appears,
            self.it_ends_done,
            self.a_question_and_a_follow_up,
            self.closing,
            self.a_crash,
            self.without_herdr,
            self.setup,
            self.a_reply,
            self.a_cancel,
            self.privacy,
        ]

    def a_turn_appears(self) -> None:
        """A submitted task gets a tab, a transcript and a working row"""
        task = self._submit("first", prompts.FINISH)
        self._see.only_tab_becomes(task, turn=1)
        self._see.row_becomes(task, ("working",), "running")
        self._see.pane_shows(task, "$ sleep", AGENT_SECONDS)
        title = self._see.row(task).get("terminal_title")
        self._see.expect(title == f"task {task[:12]} · {TITLE}", "the pane to have the task's title")
        self._see.person_confirms("seeing the row on the laptop")

    def it_ends_done(self) -> None:
        """It ends done, in the row, the pane and a notification"""
        task = self._task("first")
        self._driver.wait(task)
        # The row is `idle` if the operator has already looked at it.
        self._see.row_becomes(task, ("done", "idle"), "done", prompts.SUMMARY)
        self._see.pane_shows(task, f"turn 1: done — {prompts.SUMMARY}")
        self._see.notified(task, "done", TITLE, sound="done")

    def a_question_and_a_follow_up(self) -> None:
        """A question blocks the row, and a follow-up replaces the tab"""
        task = self._submit("asking", prompts.ASK)
        self._driver.wait(task)
        self._see.row_becomes(task, ("blocked",), "needs_input", prompts.QUESTION)
        self._see.notified(task, "needs_input", TITLE, sound="request")
        self._driver.say(task, prompts.FINISH)
        self._see.only_tab_becomes(task, turn=2)
        self._see.row_becomes(task, ("working",), "running")
        self._driver.wait(task)

    def closing(self) -> None:
        """Closing a task removes its tab and its agent"""
        task = self._task("asking")
        self._see.expect(self._see.tabs(task), "a tab to close")
        self._driver.close(task)
        self._see.eventually(
            lambda: not self._see.tabs(task) and not self._see.row(task), "no tab and no agent"
        )

    def a_crash(self) -> None:
        """A killed supervisor leaves the row lost, and the next turn sweeps it"""
        task = self._submit("crashing", prompts.FINISH)
        self._see.row_becomes(task, ("working",), "running")
        self._driver.kill_supervisor(task)
        self._see.row_becomes(task, ("unknown",), "lost")
        self._driver.say(task, prompts.FINISH)
        self._see.only_tab_becomes(task, turn=2)
        self._driver.wait(task)

    def without_herdr(self) -> None:
        """With herdr stopped, a turn ends the same and doctor warns"""
        if not self._driver.may_stop_herdr():
            raise SkippedError("herdr was not to be stopped")
        self._driver.stop_herdr()
        try:
            turn = self._driver.wait(self._submit("unseen", prompts.FINISH))
            self._see.expect(turn["outcome"]["kind"] == "done", "the turn to end done")
            if "herdr" in turn:
                self._see.expect(turn["herdr"] == {"state": "unavailable"}, "the reporter to say unavailable")
            else:  # A stock helper stores nothing of a watcher's.
                self._see.person_confirms("that the watcher's log says unavailable")
            self._see.expect("HERDR_UNAVAILABLE" in self._driver.cli("doctor"), "doctor to warn")
        finally:
            self._driver.start_herdr()

    def setup(self) -> None:
        """setup says that herdr is available, and only warns when it is not"""
        printed = self._driver.cli("setup")
        self._see.expect(
            re.search(r": installed.*\n +herdr: available \(\d", printed), "available, with a version"
        )
        if not self._driver.may_stop_herdr():
            raise PartlySkippedError("not checked: setup with herdr stopped")
        self._driver.stop_herdr()
        try:
            printed = self._driver.cli("setup")
            self._see.expect(
                ": installed" in printed and "HERDR_UNAVAILABLE" in printed, "installed, with a warning"
            )
        finally:
            self._driver.start_herdr()

    def a_reply(self) -> None:
        """A reply, sent as soon as the row asks, goes on in the same session"""
        task = self._submit("answered", prompts.ASK)
        self._driver.let_it_end(task)
        self._see.eventually(
            lambda: self._see.row(task).get("tokens", {}).get("mw_outcome") == "needs_input",
            "the row to ask",
            AGENT_SECONDS,
        )
        self._driver.reply(task, prompts.REPLY)
        self._see.only_tab_becomes(task, turn=2)
        self._see.row_becomes(task, ("working",), "running")
        self._driver.wait(task)
        self._see.row_becomes(task, ("done", "idle"), "done", prompts.ANSWER)

    def a_cancel(self) -> None:
        """A cancelled turn says so, in the row, the pane and a notification"""
        task = self._submit("cancelled", prompts.FINISH)
        self._see.row_becomes(task, ("working",), "running")
        self._driver.cancel(task)
        self._see.expect(self._driver.wait(task)["outcome"]["kind"] == "cancelled", "a cancelled turn")
        self._see.row_becomes(task, ("unknown",), "cancelled")
        self._see.pane_shows(task, "turn 1: cancelled")
        self._see.notified(task, "cancelled", TITLE, sound="none")

    def privacy(self) -> None:
        """No record, JSON output or request holds a secret or a path"""
        texts = [*self._driver.records(), self._driver.cli("doctor", "--json")]
        self._see.expect(any(TITLE in text for text in texts), "records to look through")
        requests = self._driver.requests()
        texts += [orjson.dumps(without_the_exception(request)).decode() for request in requests or []]
        private = {"secret": prompts.SECRET, "prompt": prompts.PRIVATE_WORDS, "path": self._driver.home}
        for name, value in private.items():
            self._see.expect(not any(value in text for text in texts), f"no {name} in any of them")
        if requests is None:
            raise PartlySkippedError("not checked: the requests, which are not recorded on a worker")

    def _submit(self, name: str, prompt: str) -> str:
        self._tasks[name] = self._driver.submit(TITLE, prompt)
        return self._tasks[name]

    def _task(self, name: str) -> str:
        if name not in self._tasks:
            raise StepError("an earlier step could not submit the task")
        return self._tasks[name]


def without_the_exception(value: object) -> object:
    """A pane's `env` may name the follower and the root, without which it could not start."""
    if not isinstance(value, dict):
        return value
    kept: Json = {name: inner for name, inner in value.items() if name not in ("MW_FOLLOW_TURN", "MW_ROOT")}
    return {name: without_the_exception(inner) for name, inner in kept.items()}
