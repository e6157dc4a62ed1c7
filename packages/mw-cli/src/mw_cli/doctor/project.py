"""Find out whether the project in this folder has been prepared for tasks."""

from collections.abc import Iterator

from mw_worktrees import project_root

from ..findings import Finding
from ..settings import Settings


def check_project(folder: str, settings: Settings) -> Iterator[Finding]:
    """An empty check in the settings is the operator's choice."""
    if project_root(folder) and "check" not in settings.given_for(folder):
        message = "the settings have no check for this project, so work can be merged untested"
        yield Finding("NO_CHECK", message, "run: mw-cli init")
