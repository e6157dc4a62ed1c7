"""Turn a plan's steps into requests."""

from typing import assert_never

from mw_herdr_client import Client, Pane, next_seq
from mw_records.row import Row

from .plan import steps
from .rows import shows, shows_state, tokens_to_send


class ReportDroppedError(Exception):
    """herdr answered `ok` to a report, but does not show it."""


class Applier:
    """Applies the steps of one change, and keeps track of the panes that they make and move."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._moved: dict[str, Pane] = {}
        self._seq_before_opening: int | None = None

    def current(self, pane: Pane) -> Pane:
        """A pane of the plan, with the ids that it has now."""
        return self._moved.get(pane.pane_id, pane)

    def apply(self, step: steps.Step) -> None:
        if isinstance(step, steps.RowStep):
            self._change_row(step, self.current(step.pane))
        else:
            self._change_layout(step)

    def _change_layout(self, step: steps.LayoutStep) -> None:
        client = self._client
        match step:
            case steps.OpenPane():
                # herdr keeps the report with the highest sequence number. We take ours before the follower
                # starts, so that it cannot overwrite the follower's newer reports.
                self._seq_before_opening = next_seq()
                self._moved[steps.NEW_PANE.pane_id] = self._open(step)
            case steps.OpenShell(workspace_id):
                client.create_tab(workspace_id, "shell")
            case steps.MovePane(pane, target, direction, takes_focus):
                pane_id, beside = self.current(pane).pane_id, self.current(target)
                self._track(
                    pane, client.move_pane(pane_id, beside=beside, split=direction, focus=takes_focus)
                )
            case steps.MovePaneToNewTab(pane):
                self._track(pane, client.move_pane_to_new_tab(self.current(pane).pane_id, pane.label))
            case steps.Zoom(pane, zoomed):
                client.zoom_pane(self.current(pane).pane_id, zoomed=zoomed)
            case steps.ClosePane(pane):
                # `tab.close` would also end any pane that was split off since the view was taken.
                client.close_pane(pane.pane_id)
            case steps.DisownPane(pane):
                client.rename_pane(pane.pane_id, None)
            case steps.RenameTab(tab_id, label):
                client.rename_tab(tab_id, label)
            case _:
                assert_never(step)

    def _change_row(self, step: steps.RowStep, pane: Pane) -> None:
        match step:
            case steps.Report() if step.pane is steps.NEW_PANE:
                self._report(pane, step.row, step.row.tokens, self._seq_before_opening)
            case steps.Report():
                self._report_again(pane, step.row)
            case steps.Release():
                self._client.release_agent(pane.pane_id, pane.agent)
            case steps.ClearMetadata():
                self._client.clear_metadata(pane.pane_id, tokens=step.tokens)
            case steps.SetTokens():
                self._client.report_metadata(pane.pane_id, None, tokens=step.tokens)
            case _:
                assert_never(step)

    def _track(self, pane: Pane, moved: Pane) -> None:
        self._moved[pane.pane_id] = self.current(pane)._replace(
            pane_id=moved.pane_id, tab_id=moved.tab_id, workspace_id=moved.workspace_id
        )

    def _open(self, step: steps.OpenPane) -> Pane:
        """In a new workspace, our tab takes the place of the shell that herdr starts it with."""
        first_shell = None if step.workspace_id else self._client.create_workspace(step.workspace_label)
        return self._client.apply_layout(
            step.launch.command,
            pane_label=step.label,
            tab_label=step.tab_label,
            workspace_id=step.workspace_id,
            tab_id=first_shell.tab_id if first_shell else None,
            env=step.launch.env,
        )

    def _report_again(self, pane: Pane, row: Row) -> None:
        if not shows_state(pane, row) and pane.tokens.get("mw_outcome") == row.tokens["mw_outcome"]:
            # Only a change of the texts cancels herdr's own toast. They may be right already, so we first set
            # another title.
            self._client.report_metadata(pane.pane_id, None, title=row.label)
        self._report(pane, row, tokens_to_send(row, pane))
        if not shows(self._client.get_pane(pane.pane_id), row):
            raise ReportDroppedError

    def _report(self, pane: Pane, row: Row, tokens: dict[str, str], seq: int | None = None) -> None:
        """Report the state, and then the texts.

        In that order, the texts cancel the toast that herdr would show for the state. Our own ping says more.
        """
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
            tokens=tokens,
            seq=seq,
        )
