"""Ask herdr everything that a plan will need to know, and change nothing."""

from collections.abc import Collection, Iterator

from mw_herdr_client import Client, HerdrError, Pane

from .pane_contents import PaneInspector, has_follower
from .view import View
from .wanted import WantedRow


def take_view(client: Client) -> View:
    return View(*client.snapshot_with_layouts())


def inspect_panes(
    view: View, inspector: PaneInspector, wanted: Collection[WantedRow], unwanted: Collection[str]
) -> list[HerdrError]:
    """Add to the view what each pane holds that might be closed, and return herdr's refusals."""
    refusals = []
    for id12, pane in _in_doubt(view, wanted, unwanted):
        try:
            view.contents[pane.pane_id] = inspector.content_of(pane)
        except HerdrError as error:
            if not error.answered:
                raise
            view.unclear.add(id12)
            refusals.append(error)
    return refusals


def _in_doubt(
    view: View, wanted: Collection[WantedRow], unwanted: Collection[str]
) -> Iterator[tuple[str, Pane]]:
    for id12 in unwanted:
        yield from ((id12, pane) for pane in view.ours.get(id12, ()))
    for task in wanted:
        panes = view.ours.get(task.id12, [])
        is_settled = len(panes) == 1 and panes[0].label == task.row.label and has_follower(panes[0])
        if task.needs_new_pane or not is_settled:
            yield from ((task.id12, pane) for pane in panes)
