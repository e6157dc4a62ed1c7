"""The tasks in the picture: the demo's four, and three more."""

from mw_cli.demo.scenes import ASKING, CHECK, DOCUMENTING, FIXING, LONG_SECONDS, REPAIR, RUNNING, Scene
from mw_cli.demo.scripts import Claude, Codex

_LONG_CHECK = ("--check", f"python -c 'import time; time.sleep({LONG_SECONDS})'")
MERGED = FIXING._replace(script=REPAIR)
_BESIDE_THE_SHELL = Scene(
    "paging",
    "Add paging",
    Claude()
    .say("The list loads **every order** at once. I'll page it.")
    .edit(
        "paging.py",
        "+SIZE = 50",
        "+",
        "+def page(orders, number):",
        "+    start = number * SIZE",
        "+    return orders[start : start + SIZE]",
    )
    .edit("README.md", " # The shop", "+Orders come in pages of 50.")
    .finish("Orders come in pages."),
    (*CHECK, "--beside"),
)

SCENES = (
    ASKING,
    _BESIDE_THE_SHELL,
    MERGED,
    Scene(
        "footer", "Fix the footer", Codex().edit("footer.css", "+p { margin: 0 }").finish("It fits."), CHECK
    ),
    RUNNING,
    Scene(
        "audit", "Audit the orders", Codex().edit("audit.py", "+STRICT = True").finish("Done."), _LONG_CHECK
    ),
    DOCUMENTING,
)
