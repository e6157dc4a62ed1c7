"""What `reply --allow` grants."""

import shlex

from mw_herdr_client.program import ExitError
from mw_records import Stage, Task, read_private, stage_of

from ..locating.naming import called, handle_of


def flags_to_grant(task: Task) -> tuple[str, ...]:
    private = read_private(task.place)
    if private.grant_flags:
        return private.grant_flags
    if not (private.allow_flags and stage_of(task) is Stage.WAITING):
        raise ExitError(f"the last turn of {called(task)} was denied nothing that a flag could grant")
    command = shlex.join(["mw-cli", "reply", handle_of(task), "Go on.", "--", *private.allow_flags])
    raise ExitError(
        f"{task.turns[-1].agent} has no narrow rule for that; if you accept a wider one, run: {command}"
    )
