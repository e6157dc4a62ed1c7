"""Turn a plan's steps into requests."""

from typing import assert_never

from mw_herdr_client import Client, HerdrError, Pane

from . import steps
from .pane_contents import PaneInspector
from .rows import NO_FOLLOWER_TOKEN, Row


class ReportDroppedError(Exception):
    """herdr answered `ok` to a report, but does not show it."""


class Applier:
    """Applies the steps of one change, and keeps track of the panes that they make and move."""

    def __init__(self, client: Client, inspector: PaneInspector) -> None:
        self._client, self._inspector = client, inspector
        self._moved: dict[str, Pane] = {}

    def current(self, pane: Pane) -> Pane:
        """A pane of the plan, with the ids that it has now."""
        return self._moved.get(pane.pane_id, pane)

    def apply(self, step: steps.Step) -> None:
        client = self._client
        match step:
            case steps.OpenPane():
                self._moved[steps.NEW_PANE.pane_id] = self._open(step)
            case steps.MovePane(pane, target):
                before = self.current(pane)
                moved = client.move_pane(before.pane_id, beside=self.current(target))
                self._moved[pane.pane_id] = moved._replace(tokens=before.tokens)
            case steps.ClosePane(pane):
                # `tab.close` would also end any pane that was split off since the view was taken.
                client.close_pane(pane.pane_id)
            case steps.DisownPane(pane):
                client.rename_pane(pane.pane_id, None)
            case steps.RenameTab(tab_id, label):
                client.rename_tab(tab_id, label)
            case steps.Report(pane, row):
                self._report(self.current(pane), row, is_new=pane is steps.NEW_PANE)
            case steps.Release(pane):
                client.release_agent(pane.pane_id, pane.agent)
            case steps.SetTokens(pane, tokens):
                client.report_metadata(self.current(pane).pane_id, None, tokens=tokens)
            case _:
                assert_never(step)

    def _open(self, step: steps.OpenPane) -> Pane:
        """In a new workspace, our tab takes the place of the shell that herdr starts it with."""
        first_shell = None if step.workspace_id else self._client.create_workspace(step.workspace_label)
        try:
            return self._client.apply_layout(
                step.launch.command,
                pane_label=step.label,
                tab_label=step.tab_label,
                workspace_id=step.workspace_id,
                tab_id=first_shell.tab_id if first_shell else None,
                env=step.launch.env,
            )
        except HerdrError as error:
            if not error.answered or error.kind.endswith("_not_found"):
                raise
        return self._open_by_typing(step, first_shell)

    def _open_by_typing(self, step: steps.OpenPane, first_shell: Pane | None) -> Pane:
        """This is slow and can fail, so it is only for a herdr that refuses `layout.apply`."""
        workspace_id = first_shell.workspace_id if first_shell else step.workspace_id or ""
        shell = self._client.create_tab(workspace_id, step.tab_label, env=step.launch.typed_env)
        self._client.rename_pane(shell.pane_id, step.label)
        if first_shell:
            self._client.close_pane(first_shell.pane_id)
        if not self._inspector.shell_settles(shell):
            return shell._replace(tokens={NO_FOLLOWER_TOKEN: "1"})
        self._client.send_input(shell.pane_id, step.launch.typed_command, ["Enter"])
        return shell

    def _report(self, pane: Pane, row: Row, *, is_new: bool) -> None:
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
            tokens=row.tokens | pane.tokens if is_new else row.tokens_for(pane),
        )
        if not is_new and not row.is_shown_by(self._client.get_pane(pane.pane_id)):
            raise ReportDroppedError
