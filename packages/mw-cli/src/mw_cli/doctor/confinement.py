"""Say whether a setup or a check that is started in this folder would be confined."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from mw_worktrees import project_root

from ..confinement.confining import CANNOT_CONFINE, MEANS, can_confine
from ..findings import Finding
from ..settings import ProjectSettings


class Confinement(NamedTuple):
    means: str | None
    """It is `None` if they run unconfined, or would be refused."""
    lines: list[str]
    findings: list[Finding]


def confinement_in(folder: str, settings: ProjectSettings) -> Confinement:
    if not settings.confine:
        return Confinement(None, ["setups and checks are not confined here, as the settings say"], [])
    if not can_confine():
        message, _, fix = CANNOT_CONFINE.partition("; ")
        return Confinement(None, [], [Finding("CANNOT_CONFINE", message, fix)])
    line, project = f"setups and checks are confined by {MEANS}", project_root(folder)
    temporary = map(os.path.realpath, ("/tmp", "/var/tmp", tempfile.gettempdir()))
    if project and MEANS == "Landlock" and any(map(Path(project).is_relative_to, temporary)):
        line += ", which cannot protect this project, because it is in a temporary folder"
    return Confinement(MEANS, [line], [])
