"""The parts of herdr's replies that we use, checked for type. Other fields are ignored."""

from typing import NamedTuple, TypeVar

from .protocol import HerdrError, Json

T = TypeVar("T")


class Workspace(NamedTuple):
    workspace_id: str
    label: str


class Tab(NamedTuple):
    tab_id: str
    workspace_id: str
    label: str
    focused: bool


class Pane(NamedTuple):
    """A pane and what was reported for it. Text that herdr left out is empty."""

    pane_id: str
    tab_id: str
    workspace_id: str
    label: str
    agent: str
    agent_status: str
    title: str
    display_agent: str
    state_labels: dict[str, str]
    tokens: dict[str, str]


class Snapshot(NamedTuple):
    workspaces: list[Workspace]
    tabs: list[Tab]
    panes: list[Pane]


class Process(NamedTuple):
    pid: int
    name: str
    argv: list[str]


class Foreground(NamedTuple):
    """A pane's foreground process group. An id that herdr does not know is 0."""

    first_pid: int
    group_id: int
    processes: list[Process]


def field(body: Json, key: str, kind: type[T], default: T | None = None) -> T:
    """`body[key]`, which must be a `kind`. It may be missing or null only if there is a default."""
    value = body.get(key)
    if value is None:
        value = default
    if not isinstance(value, kind):
        raise HerdrError("protocol", f"the reply has no usable {key}")
    return value


def items(body: Json, key: str, kind: type[T], default: list[T] | None = None) -> list[T]:
    values = field(body, key, list, default)
    if not all(isinstance(value, kind) for value in values):
        raise HerdrError("protocol", f"the reply has no usable {key}")
    return values


def workspace(body: Json) -> Workspace:
    return Workspace(field(body, "workspace_id", str), field(body, "label", str, ""))


def worktree_parents(workspaces: list[Json]) -> set[str]:
    members = {field(entry, "workspace_id", str): field(entry, "worktree", dict, {}) for entry in workspaces}
    repositories = [member.get("repo_key") for member in members.values()]
    return {
        workspace_id
        for workspace_id, member in members.items()
        if member.get("is_linked_worktree") is False and repositories.count(member.get("repo_key")) > 1
    }


def tab(body: Json) -> Tab:
    return Tab(
        field(body, "tab_id", str),
        field(body, "workspace_id", str),
        field(body, "label", str, ""),
        field(body, "focused", bool, False),
    )


def pane(body: Json) -> Pane:
    return Pane(
        field(body, "pane_id", str),
        field(body, "tab_id", str),
        field(body, "workspace_id", str),
        field(body, "label", str, ""),
        field(body, "agent", str, ""),
        field(body, "agent_status", str, "unknown"),
        field(body, "title", str, ""),
        field(body, "display_agent", str, ""),
        _texts(field(body, "state_labels", dict, {})),
        _texts(field(body, "tokens", dict, {})),
    )


def layout_pane(layout: Json) -> Pane:
    """The one pane of a layout that was just applied."""
    return pane(layout | field(layout, "root", dict))


def snapshot(body: Json) -> Snapshot:
    session = Snapshot(
        [workspace(entry) for entry in items(body, "workspaces", dict)],
        [tab(entry) for entry in items(body, "tabs", dict)],
        [pane(entry) for entry in items(body, "panes", dict)],
    )
    if not {entry.tab_id for entry in session.panes} <= {entry.tab_id for entry in session.tabs}:
        raise HerdrError("protocol", "the snapshot has a pane in no tab")
    return session


def foreground(body: Json) -> Foreground:
    processes = [
        Process(field(entry, "pid", int), field(entry, "name", str, ""), items(entry, "argv", str, []))
        for entry in items(body, "foreground_processes", dict, [])
    ]
    return Foreground(
        field(body, "shell_pid", int, 0), field(body, "foreground_process_group_id", int, 0), processes
    )


def _texts(body: Json) -> dict[str, str]:
    return {key: field(body, key, str, "") for key in body}
