"""Write the records of the tasks that `mw-cli` makes. It is for our own packages, and may change.

Killed at any moment, this leaves records that open: a file is replaced whole, and a task's folder is built
and taken apart under a name that is not an id, which readers skip.
"""

from .changes import (
    NameTakenError as NameTakenError,
    attached as attached,
    change_private as change_private,
    end_lost_turn as end_lost_turn,
    locked as locked,
    record_check as record_check,
    record_dismissed as record_dismissed,
    record_limit_lifted as record_limit_lifted,
    record_queue_place as record_queue_place,
    record_reported as record_reported,
    record_reporter_answer as record_reporter_answer,
    record_work as record_work,
    set_wake_state as set_wake_state,
)
from .deletion import (
    deleting as deleting,
    half_deleted as half_deleted,
    purge as purge,
    running_jobs as running_jobs,
)
from .recorder import FollowUp as FollowUp, NewTask as NewTask, TurnRecorder as TurnRecorder
