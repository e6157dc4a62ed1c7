"""The repository that the demo makes, and the tasks that work on it."""

from typing import NamedTuple

from .scripts import Claude, Codex, Script

# herdr finds a workspace by name, so this is a name that none of the user's is likely to have.
FOLDER = "mw-demo"
# This is long enough to be cancelled, and still ends by itself if the demo is killed.
LONG_SECONDS = 600

CHECK = ("--check", "python check.py")
FILES = {
    "dates.py": "def february(year):\n    return 28\n",
    "export.py": "def export(orders, file):\n    raise NotImplementedError\n",
    "README.md": "# The shop\n",
    "check.py": """from dates import february

if february(1900) != 28:
    raise SystemExit("FAILED: 1900 was no leap year")
print("1 passed")
""",
}


class Scene(NamedTuple):
    name: str
    prompt: str
    script: Script
    options: tuple[str, ...] = ()


FIXING = Scene(
    "dates",
    "Fix leap days",
    Codex()
    .edit("dates.py", " def february(year):", "-    return 28", "+    return 28 if year % 4 else 29")
    .finish("Every fourth year has a leap day."),
    CHECK,
)
REPAIR = (
    Codex()
    .edit(
        "dates.py",
        "+from calendar import isleap",
        "+",
        " def february(year):",
        "-    return 28 if year % 4 else 29",
        "+    return 29 if isleap(year) else 28",
    )
    .finish("Leap days now parse.")
)
ASKING = Scene(
    "csv",
    "Add CSV export",
    Claude()
    .run("grep -n tzinfo orders.py", "41:    placed_at = placed_at.replace(tzinfo=None)")
    .edit(
        "export.py",
        "+import csv",
        "+",
        " def export(orders, file):",
        "-    raise NotImplementedError",
        "+    csv.writer(file).writerows(orders)",
    )
    .ask("The export works, but for one choice.", "Which time zone?", "UTC", "the customer's own"),
    CHECK,
)
DOCUMENTING = Scene(
    "docs",
    "Document it",
    Claude().edit("README.md", " # The shop", "+Orders can be exported as CSV.").finish("The README has it."),
    ("--after", ASKING.name),
)
RUNNING = Scene(
    "soak",
    "Run the soak test",
    Claude()
    .say("This takes ten minutes. Press `c` to cancel it.")
    .run("make soak", "No leaks.", seconds=LONG_SECONDS)
    .finish("The soak test passes."),
)

SCENES = (FIXING, ASKING, DOCUMENTING, RUNNING)
