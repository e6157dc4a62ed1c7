"""What the operator would see in a herdr, real or fake."""


def snapshot(herdr):
    return herdr.call("session.snapshot")["snapshot"]


def workspaces(herdr):
    return [workspace["label"] for workspace in snapshot(herdr)["workspaces"]]


def tabs(herdr):
    """Labels, but for the tab that the operator starts in."""
    return [tab["label"] for tab in snapshot(herdr)["tabs"] if tab["tab_id"] != "w1:t1"]


def pane_ids(herdr):
    return {pane["pane_id"] for pane in snapshot(herdr)["panes"]}


def our_panes(herdr):
    return [pane for pane in snapshot(herdr)["panes"] if pane.get("label", "").startswith("task ")]


def pane_of(herdr, task):
    (pane,) = (pane for pane in our_panes(herdr) if task.id12 in pane["label"])
    return pane


def rows(herdr):
    """Each of our panes' labels, with its state and outcome."""
    return sorted(
        (pane["label"], pane["agent_status"], pane.get("tokens", {}).get("mw_outcome"))
        for pane in our_panes(herdr)
    )


def outcome_of(herdr, task):
    return next((outcome for label, _, outcome in rows(herdr) if label == task.label), None)


def pane_text(herdr, pane):
    params = {"pane_id": pane["pane_id"], "source": "recent_unwrapped", "lines": 1000}
    return herdr.call("pane.read", params)["read"]["text"]


def foreground(herdr, pane):
    info = herdr.call("pane.process_info", {"pane_id": pane["pane_id"]})["process_info"]
    return info["foreground_processes"][0] if info.get("foreground_processes") else {"argv": []}


def split(herdr, pane):
    return herdr.call("pane.split", {"target_pane_id": pane["pane_id"], "direction": "right"})["pane"]


def type_line(herdr, pane, text):
    herdr.call("pane.send_input", {"pane_id": pane["pane_id"], "text": text, "keys": ["Enter"]})


def visit(herdr, pane=None):
    """Look at a pane's tab, or go back to the operator's own."""
    herdr.call("tab.focus", {"tab_id": pane["tab_id"] if pane else "w1:t1"})


def methods(fake):
    return [request["method"] for request in fake.requests]


def sent(fake, method):
    """The parameters of each such request, without the `seq`, which is the time."""
    calls = [request["params"] for request in fake.requests if request["method"] == method]
    return [{name: value for name, value in params.items() if name != "seq"} for params in calls]


def two_lines(herdr, task):
    """The task's row as herdr's default sidebar draws it."""
    session, pane = snapshot(herdr), pane_of(herdr, task)
    (workspace,) = (each for each in session["workspaces"] if each["workspace_id"] == pane["workspace_id"])
    (tab,) = (each for each in session["tabs"] if each["tab_id"] == pane["tab_id"])
    return f"{workspace['label']} · {tab['label']}", pane.get("display_agent")


def layout_of(herdr, pane):
    return next(layout for layout in snapshot(herdr)["layouts"] if layout["tab_id"] == pane["tab_id"])


def rect_of(herdr, pane):
    return next(
        each["rect"] for each in layout_of(herdr, pane)["panes"] if each["pane_id"] == pane["pane_id"]
    )


def focus(herdr):
    return snapshot(herdr)["focused_pane_id"]


GRID_SHAPES = {
    1: [(1, 1)],
    2: [(0.5, 1), (0.5, 1)],
    3: [(0.5, 0.5), (0.5, 0.5), (0.5, 1)],
    4: [(0.5, 0.5)] * 4,
}


def shape(herdr, panes):
    """Each pane's width and height, to the nearest quarter of the place that they share in one tab."""
    assert len({pane["tab_id"] for pane in panes}) == 1
    rects = [rect_of(herdr, pane) for pane in panes]
    width = max(rect["x"] + rect["width"] for rect in rects) - min(rect["x"] for rect in rects)
    height = max(rect["y"] + rect["height"] for rect in rects) - min(rect["y"] for rect in rects)
    return sorted(
        (round(4 * rect["width"] / width) / 4, round(4 * rect["height"] / height) / 4) for rect in rects
    )
