"""The one step behind every command: make herdr match a task's record, sending only what is missing."""

from mw_follow_turn.turn import Task
from mw_herdr_client import Client, Deadline, Pane

from .follower import launch_for
from .occupants import Occupants, has_follower
from .rows import ELAPSED_TOKEN, NO_FOLLOWER_TOKEN, Row, row_for
from .tabs import Tabs


class Sidebar:
    """herdr's rows, for the length of one command. It counts the panes that it `opened` and `closed`."""

    def __init__(self, socket_path: str, deadline: Deadline) -> None:
        self._client = Client(socket_path, deadline)
        self._occupants = Occupants(self._client, socket_path, deadline)
        self.tabs = Tabs(self._client, self._occupants)
        self.opened = self.closed = 0

    def show(self, task: Task, *, titled: bool, may_open: bool) -> Pane | None:
        """Give the newest turn its pane and its row. Without `may_open`, only where the task has a pane."""
        turn = task.turns[-1]
        row = row_for(task, turn, titled=titled)
        panes = self.tabs.ours().get(task.place.task_id[:12], [])
        kept = next((pane for pane in panes if pane.label == row.label and self._follows(pane)), None)
        others = [pane for pane in panes if pane is not kept]
        if kept:
            for other in others:
                self._give_up(other, successor=kept)
            if row.is_shown_by(kept) or self._report_and_check(row, kept):
                return kept._replace(agent=row.agent)
            others = [kept]  # herdr dropped the report for its `seq`, a mark that only a new pane resets.

        replaceable = next((pane for pane in others if self._occupants.of(pane) != "program"), None)
        for other in others:
            if other is not replaceable:
                self._give_up(other, successor=replaceable)
        if not replaceable and not may_open:
            return None
        launch = launch_for(task, turn, titled=titled)
        pane = (
            self.tabs.replace(replaceable, row.label, launch)
            if replaceable
            else self.tabs.open(row.label, launch)
        )
        self.opened += 1
        if NO_FOLLOWER_TOKEN in pane.tokens:
            row = row._replace(tokens=row.tokens | pane.tokens)
        self._report(row, pane)
        return pane._replace(agent=row.agent)

    def show_elapsed(self, pane: Pane, elapsed: str) -> None:
        if pane.tokens.get(ELAPSED_TOKEN) != elapsed:
            self._client.report_metadata(pane.pane_id, pane.agent, tokens={ELAPSED_TOKEN: elapsed})

    def remove(self, panes: list[Pane]) -> None:
        for pane in panes:
            self._give_up(pane)
            self.closed += 1

    def _follows(self, pane: Pane) -> bool:
        if NO_FOLLOWER_TOKEN in pane.tokens:  # While that shell is busy, a new one would do no better.
            return self._occupants.of(pane) != "shell"
        return has_follower(pane) or self._occupants.of(pane) in ("follower", "stand-in")

    def _give_up(self, pane: Pane, *, successor: Pane | None = None) -> None:
        in_use = self._occupants.of(pane) == "program"
        if pane.agent and "mw_outcome" in pane.tokens:
            self._client.release_agent(pane.pane_id, pane.agent)
        if in_use:
            self.tabs.disown(pane, successor=successor)
        else:
            self.tabs.close(pane, successor=successor)

    def _report_and_check(self, row: Row, pane: Pane) -> bool:
        self._report(row, pane)
        return row.is_shown_by(self._client.get_pane(pane.pane_id))

    def _report(self, row: Row, pane: Pane) -> None:
        # herdr shows `idle` as `done`, until the operator has looked, only in a pane that was at work.
        if row.state == "idle" and pane.agent_status == "unknown":
            self._client.report_agent(pane.pane_id, row.agent, "working")
        self._client.report_agent(pane.pane_id, row.agent, row.state, row.message)
        self._client.report_metadata(
            pane.pane_id,
            row.agent,
            title=row.title,
            display_agent=row.display_agent,
            state_labels=row.state_labels,
            tokens=row.tokens_for(pane),
        )
