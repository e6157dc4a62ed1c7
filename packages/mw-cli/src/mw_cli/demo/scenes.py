"""The tasks that the demo shows."""

from typing import NamedTuple

from .scripts import Claude, Codex, Script

# herdr finds a workspace and a group by name, so these are names that none of the user's is likely to have.
FOLDER = "mw-demo"
GROUP = "demo-grid"
# This is long enough to be cancelled, and still ends by itself if the demo is killed.
LONG_SECONDS = 600


class Scene(NamedTuple):
    title: str
    script: Script
    group: str = GROUP
    folder: str = FOLDER


_COLUMNS = """The export has **three columns**:

| Column | From | Example |
|---|---|---|
| `id` | `order.id` | 1042 |
| `total` | `order.total` | 19.90 |
| `placed` | `order.placed_at` | 2026-02-28 23:30 |
"""

ASKING = Scene(
    "Add CSV export",
    Claude()
    .run("grep -n tzinfo orders.py", "41:    placed_at = placed_at.replace(tzinfo=None)")
    .edit(
        "export.py",
        " def export(orders, file):",
        "-    raise NotImplementedError",
        "+    csv.writer(file).writerows(orders)",
    )
    .say(_COLUMNS)
    .ask("The export works, but for one choice.", "Which time zone?", "UTC", "the customer's own"),
    group="",
)
FIXING = Scene(
    "Fix dates",
    Codex()
    .think("Only 29 February fails, so look at leap years.")
    .run("pytest -q", "FAILED test_leap_day: day is out of range\n1 failed, 11 passed", exit_code=1)
    .edit("dates.py")
    .run("pytest -q", "12 passed")
    .finish("Leap days now parse."),
)
FAILING = Scene("Upgrade", Codex().say("I'll see which packages are behind.").fail("Rate limit reached."))
DOCUMENTING = Scene(
    "Docs",
    Claude()
    .say("The README still names the old flag.")
    .edit("README.md", " Run the server:", "-    shop --port 80", "+    shop serve --port 80")
    .finish("The README is current."),
)
RUNNING = Scene(
    "Soak",
    Claude()
    .say("This takes ten minutes. Press `c` to cancel it.")
    .run("make soak", "No leaks.", seconds=LONG_SECONDS)
    .finish("The soak test passes."),
)

SCENES = (ASKING, FIXING, RUNNING, FAILING, DOCUMENTING)
