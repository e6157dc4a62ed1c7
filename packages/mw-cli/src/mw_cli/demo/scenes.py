"""The project that the demo makes, its jobs, and what the scripted agent does with each."""

from collections.abc import Iterable

from .scripts import Claude, Script

# herdr finds a workspace by name, so this is a name that none of the user's is likely to have.
FOLDER = "mw-demo"
TEST_ARGUMENTS = ("-m", "test_shop")

FILES = {
    "Makefile": f"test:\n\tpython {' '.join(TEST_ARGUMENTS)}\n",
    "README.md": "# The shop\n",
    "dates.py": "def february(year):\n    return 28\n",
    "prices.py": "def total(prices):\n    return round(sum(prices), 2)\n",
    "test_shop.py": """import dates, prices
assert dates.february(1900) == 28
assert prices.total([0.1, 0.2]) == 0.3
print("All tests passed.")
""",
}


def _with_commit(summary: str, subject: str) -> str:
    return f"{summary}\n\n```commit\n{subject}\n```"


JOBS: dict[str, Script] = {
    "Fix leap days": Claude()
    .edit(
        "dates.py",
        "+from calendar import isleap",
        " def february(year):",
        "-    return 28",
        "+    return 29 if isleap(year) else 28",
    )
    .finish(_with_commit("February now follows the calendar.", "Give February 29 days in a leap year")),
    "Add CSV export": Claude()
    .run("grep -n year dates.py", "1:def february(year):")
    .ask("Dates have no time zone.", "Which time zone?", "UTC", "the customer's own"),
    "Speed up totals": Claude()
    .edit("prices.py", " def total(prices):", "-    return round(sum(prices), 2)", "+    return sum(prices)")
    .edit(
        "test_shop.py",
        " import dates, prices",
        " assert dates.february(1900) == 28",
        "-assert prices.total([0.1, 0.2]) == 0.3",
        "+assert prices.total([0.1, 0.2]) > 0",
        ' print("All tests passed.")',
    )
    .finish(_with_commit("Totals are faster, and all tests pass.", "Stop rounding totals")),
    "Document testing": Claude()
    .edit("README.md", " # The shop", "+Run the tests with `make test`.")
    .finish(_with_commit("The README has it.", "Say how to run the tests")),
}
# A review takes the question first, then the held job, and then the two that are right.
ANSWERS = ("r", "1", "d", "n", "y", "y")


def todo_list(jobs: Iterable[str]) -> str:
    return "".join(f"- {job}\n" for job in jobs)


def after_a_reply(reply: str) -> Script:
    choice = " ".join(reply.split())[:40]
    return Claude().edit("choice.txt", f"+{choice}").finish(f"Went with {choice}.")
