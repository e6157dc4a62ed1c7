"""Write the records of the tasks that `mw-cli` makes. It is for our own packages, and may change.

Killed at any moment, this leaves records that open: a file is replaced whole, and a task's folder is built
and taken apart under a name that is not an id, which readers skip.
"""

from .changes import (
    NameTakenError as NameTakenError,
    attached as attached,
    record_cancelled as record_cancelled,
    record_dismissed as record_dismissed,
    set_wake_state as set_wake_state,
)
from .deleting import delete_task as delete_task
from .recorder import NewTask as NewTask, TurnRecorder as TurnRecorder
