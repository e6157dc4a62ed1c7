"""The geometry of a grid.

One pane fills it, two are side by side, three are a column and two halves, and four are two by two. Each
further one splits the largest pane.
"""

from collections.abc import Collection
from typing import NamedTuple

from mw_herdr_client import Cell, Direction, Split

# Up to this many panes share a tab, however small it is.
ALWAYS_FITTING = 4
MIN_COLUMNS, MIN_LINES = 40, 10

Node = Cell | Split


class Spot(NamedTuple):
    """A new pane takes the half of `cell` that lies in this direction."""

    cell: Cell
    direction: Direction
    fits: bool = True

    @property
    def columns(self) -> int:
        return self.cell.width // 2 if self.direction == "right" else self.cell.width


def cells_of(node: Node | None) -> list[Cell]:
    if isinstance(node, Split):
        return cells_of(node.first) + cells_of(node.second)
    return [node] if node else []


def next_spot(cells: list[Cell]) -> Spot:
    largest = max(cells, key=_area)
    if len(cells) < ALWAYS_FITTING:
        # Rounding makes equal halves differ a little, and it is the right-hand one that is split first.
        cell = max((cell for cell in cells if _area(cell) >= 0.85 * _area(largest)), key=lambda cell: cell.x)
        return Spot(cell, "right" if cell.width >= _bounds(cells).width - 1 else "down")
    room: dict[Direction, float] = {
        "right": min(largest.width // 2 / MIN_COLUMNS, largest.height / MIN_LINES),
        "down": min(largest.width / MIN_COLUMNS, largest.height // 2 / MIN_LINES),
    }
    direction = max(room, key=room.__getitem__)
    return Spot(largest, direction, fits=room[direction] >= 1)


def build(block: Node, pane_ids: list[str]) -> list[tuple[str, Spot]]:
    """Where each pane after the first goes, to make a grid in the place of `block`."""
    cells, spots = [_bounds(cells_of(block))._replace(pane_id=pane_ids[0])], []
    for pane_id in pane_ids[1:]:
        spot = next_spot(cells)
        spots.append((pane_id, spot))
        cells.remove(spot.cell)
        cells += _halves(spot, pane_id)
    return spots


def untouched_block(node: Node | None, members: Collection[str]) -> Node | None:
    """The part of a tab that is the grid, unless the operator has split, resized or rearranged it."""
    found = [cell.pane_id in members for cell in cells_of(node)]
    if not node or sum(found) != len(members):
        return None
    if all(found) or isinstance(node, Cell):
        return node if is_regular(node) else None
    return untouched_block(node.first, members) or untouched_block(node.second, members)


def is_regular(node: Node) -> bool:
    """Whether it has the shape that adding panes one by one would give, or the mirror image of that."""
    depths = _depths(node, 0)
    return max(depths) - min(depths) <= 1 and _has_our_splits(node, 0)


def without(node: Node, pane_ids: Collection[str]) -> Node | None:
    """The shape that is left when these panes have gone. Its cells keep their old sizes."""
    if isinstance(node, Cell):
        return None if node.pane_id in pane_ids else node
    first, second = without(node.first, pane_ids), without(node.second, pane_ids)
    return node._replace(first=first, second=second) if first and second else first or second


def _depths(node: Node, depth: int) -> list[int]:
    if isinstance(node, Cell):
        return [depth]
    return _depths(node.first, depth + 1) + _depths(node.second, depth + 1)


def _has_our_splits(node: Node, depth: int) -> bool:
    """All our splits are even. The outermost makes two columns, and the next ones divide those."""
    if isinstance(node, Cell):
        return True
    if abs(node.ratio - 0.5) > 0.001 or (depth < 2 and node.direction != ("right", "down")[depth]):
        return False
    return _has_our_splits(node.first, depth + 1) and _has_our_splits(node.second, depth + 1)


def _halves(spot: Spot, pane_id: str) -> tuple[Cell, Cell]:
    cell = spot.cell
    if spot.direction == "right":
        first = cell._replace(width=cell.width - cell.width // 2)
        return first, Cell(pane_id, cell.x + first.width, cell.y, cell.width // 2, cell.height)
    first = cell._replace(height=cell.height - cell.height // 2)
    return first, Cell(pane_id, cell.x, cell.y + first.height, cell.width, cell.height // 2)


def _bounds(cells: list[Cell]) -> Cell:
    left, top = min(cell.x for cell in cells), min(cell.y for cell in cells)
    right, bottom = max(cell.x + cell.width for cell in cells), max(cell.y + cell.height for cell in cells)
    return Cell("", left, top, right - left, bottom - top)


def _area(cell: Cell) -> int:
    return cell.width * cell.height
