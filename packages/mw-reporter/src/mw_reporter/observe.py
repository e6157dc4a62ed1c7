"""Find out everything that a plan will need to know, and change nothing."""

from collections.abc import Collection, Iterator

from mw_herdr_client import Client, HerdrError, Pane
from mw_records import RecordError, Task, TaskPlace, find_tasks, read_task

from .pane_contents import PaneInspector
from .rows import ATTACHED_TOKEN, has_follower, labelled_task
from .view import View
from .wanted import WantedRow, home_of


def take_view(client: Client) -> View:
    return View(*client.snapshot_with_layouts())


def complete_view(
    view: View,
    client: Client,
    inspector: PaneInspector,
    wanted: Collection[WantedRow],
    unwanted: Collection[str],
) -> list[HerdrError]:
    """Add what the snapshot does not tell, and return herdr's refusals to tell it."""
    if view.ours and _homes_matter(view, wanted, unwanted):
        places = by_id12(find_tasks()[0])
        tasks = {id12: readable_task(places.get(id12)) for id12 in view.ours}
        view.homes = {id12: home_of(task) for id12, task in tasks.items() if task and task.turns}
    spare = [panes for id12, panes in view.ours.items() if id12 in unwanted or len(panes) > 1]
    if view.workspaces_emptied_by({pane.pane_id for panes in spare for pane in panes}):
        view.worktree_parents = client.worktree_parents()
    refusals = []
    for id12, pane in _panes_that_may_close(view, wanted, unwanted):
        try:
            # While the agent's own screen is in our pane, it would be taken for a program of the operator's.
            if ATTACHED_TOKEN not in pane.tokens:
                view.contents[pane.pane_id] = inspector.content_of(pane)
        except HerdrError as error:
            if not error.answered:
                raise
            view.unclear.add(id12)
            refusals.append(error)
    return refusals


def by_id12(places: list[TaskPlace]) -> dict[str, TaskPlace]:
    """A task that is in two roots is taken from the first."""
    return {place.task_id[:12]: place for place in reversed(places)}


def readable_task(place: TaskPlace | None) -> Task | None:
    try:
        return read_task(place) if place else None
    except RecordError:
        return None


def _homes_matter(view: View, wanted: Collection[WantedRow], unwanted: Collection[str]) -> bool:
    """Whether we must read the other rows' records, which is slow, to place a pane or mend a grid."""
    labels = {workspace.label for workspace in view.workspaces}
    for task in wanted:
        panes = view.ours.get(task.id12)
        if not panes and task.may_open and (task.home.folder_id or task.home.workspace_label not in labels):
            return True
        if panes and task.home.grid and any(labelled_task(view.tabs[pane.tab_id].label) for pane in panes):
            return True
    return any(len(view.panes_in[pane.tab_id]) > 1 for id12 in unwanted for pane in view.ours.get(id12, ()))


def _panes_that_may_close(
    view: View, wanted: Collection[WantedRow], unwanted: Collection[str]
) -> Iterator[tuple[str, Pane]]:
    for id12 in unwanted:
        yield from ((id12, pane) for pane in view.ours.get(id12, ()))
    for task in wanted:
        panes = view.ours.get(task.id12, [])
        is_settled = len(panes) == 1 and panes[0].label == task.row.label and has_follower(panes[0])
        if task.needs_new_pane or not (is_settled or task.is_handed_over):
            yield from ((task.id12, pane) for pane in panes)
