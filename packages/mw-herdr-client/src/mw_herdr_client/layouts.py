"""How a tab is divided among its panes, as a tree."""

from typing import Literal, NamedTuple

from .protocol import Json
from .replies import field, items

Direction = Literal["right", "down"]


class Cell(NamedTuple):
    """The place of one pane, in columns and lines."""

    pane_id: str
    x: int
    y: int
    width: int
    height: int


class Split(NamedTuple):
    """`second` lies in this `direction` from `first`, which has `ratio` of the place."""

    direction: Direction
    ratio: float
    first: "Cell | Split"
    second: "Cell | Split"


class TabLayout(NamedTuple):
    """`root` is `None` if the tab is too small for its panes to be told apart."""

    zoomed: bool
    focused_pane_id: str
    root: Cell | Split | None


def tab_layouts(snapshot: Json) -> dict[str, TabLayout]:
    """The layouts in a snapshot, by tab id."""
    return {field(body, "tab_id", str): _tab_layout(body) for body in items(snapshot, "layouts", dict, [])}


def _tab_layout(body: Json) -> TabLayout:
    cells = [_cell(field(pane, "pane_id", str), pane) for pane in items(body, "panes", dict, [])]
    splits = [(_cell("", split), split) for split in items(body, "splits", dict, [])]
    return TabLayout(
        field(body, "zoomed", bool, False), field(body, "focused_pane_id", str, ""), _tree(cells, splits)
    )


def _cell(pane_id: str, body: Json) -> Cell:
    rectangle = field(body, "rect", dict)
    return Cell(pane_id, *(field(rectangle, name, int) for name in ("x", "y", "width", "height")))


def _tree(cells: list[Cell], splits: list[tuple[Cell, Json]]) -> Cell | Split | None:
    """Rebuild the tree of splits from the flat lists of rectangles in a snapshot.

    The largest split is the outermost. Every other rectangle lies on one side of its dividing line.
    """
    if not splits:
        return cells[0] if len(cells) == 1 else None
    (outer, body), *inner = sorted(splits, key=lambda split: -split[0].width * split[0].height)
    direction: Direction = "right" if body.get("direction") == "right" else "down"
    ratio = field(body, "ratio", float, 0.5)

    def is_first(cell: Cell) -> bool:
        if direction == "right":
            return cell.x + cell.width / 2 < outer.x + outer.width * ratio
        return cell.y + cell.height / 2 < outer.y + outer.height * ratio

    first, second = (
        _tree(
            [cell for cell in cells if is_first(cell) == side], [s for s in inner if is_first(s[0]) == side]
        )
        for side in (True, False)
    )
    return Split(direction, ratio, first, second) if first and second else None
