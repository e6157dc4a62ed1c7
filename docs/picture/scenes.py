"""The jobs in the picture: the demo's four, and two that are still running."""

from mw_cli.demo.scenes import JOBS
from mw_cli.demo.scripts import Claude

# This outlasts the picture, and still ends by itself if the script is killed.
_LONG_SECONDS = 600

UNFINISHED = {
    job: Claude().run("make test", "All tests passed.", seconds=_LONG_SECONDS).finish("It is done.")
    for job in ("Add paging", "Audit refunds")
}
ALL_JOBS = JOBS | UNFINISHED
# The question and the held job are skipped, so that their rows stay in the sidebar.
ANSWERS = ("s", "s", "y", "y")
