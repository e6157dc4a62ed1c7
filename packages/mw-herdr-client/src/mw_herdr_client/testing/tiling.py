"""The tree of splits that divides a fake tab among its panes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..protocol import Json
from .panes import FakePane


@dataclass(frozen=True)
class FakeSplit:
    direction: str
    ratio: float
    first: "Node"
    second: "Node"


Node = FakePane | FakeSplit


def panes_of(node: Node) -> list[FakePane]:
    return [node] if isinstance(node, FakePane) else panes_of(node.first) + panes_of(node.second)


def replaced(node: Node, old: Node, new: Node) -> Node:
    if node is old:
        return new
    if isinstance(node, FakePane):
        return node
    return replace(node, first=replaced(node.first, old, new), second=replaced(node.second, old, new))


def without(node: Node, pane: FakePane) -> Node:
    """The pane's neighbour in its split takes the whole of their place."""
    if isinstance(node, FakePane):
        return node
    if pane in (node.first, node.second):
        return node.second if node.first is pane else node.first
    return replace(node, first=without(node.first, pane), second=without(node.second, pane))


def with_ratio(node: Node, path: list[bool], ratio: float) -> Node:
    """`path` leads to a split, with true for each step into a second half."""
    if isinstance(node, FakePane):
        return node
    if not path:
        return replace(node, ratio=ratio)
    if path[0]:
        return replace(node, second=with_ratio(node.second, path[1:], ratio))
    return replace(node, first=with_ratio(node.first, path[1:], ratio))


def rectangles(node: Node, area: Json, path: str = "") -> Iterator[tuple[Node, Json, str]]:
    """Each split and pane, with its place in `area` and its path from the root."""
    yield node, area, path
    if isinstance(node, FakeSplit):
        start, size = ("x", "width") if node.direction == "right" else ("y", "height")
        first = int(area[size] * node.ratio + 0.5)
        yield from rectangles(node.first, area | {size: first}, f"{path}0")
        yield from rectangles(
            node.second, area | {start: area[start] + first, size: area[size] - first}, f"{path}1"
        )
