"""Find and read the records of tasks and their turns, in mac-worker's layout.

All of this is for our own packages, and may change. `mw_follow_turn.turn` offers the part that is public.
"""

from .decoding import Json as Json, loads as loads
from .format import (
    now_millis as now_millis,
    read_questions as read_questions,
    read_turns as read_turns,
)
from .ids import (
    PROJECT_DIGITS as PROJECT_DIGITS,
    TASK_DIGITS as TASK_DIGITS,
    TurnIds as TurnIds,
    checked_id as checked_id,
    is_id as is_id,
    is_name as is_name,
    task_name as task_name,
)
from .outcome import (
    KINDS as KINDS,
    WAITING_KINDS as WAITING_KINDS,
    Outcome as Outcome,
    OutcomeKind as OutcomeKind,
    Question as Question,
)
from .private import (
    Attachment as Attachment,
    Carried as Carried,
    Denial as Denial,
    Launch as Launch,
    Private as Private,
    Rules as Rules,
    Session as Session,
    StoredWorktree as StoredWorktree,
    WakeTarget as WakeTarget,
    attachment as attachment,
    carried_into as carried_into,
    read_private as read_private,
    read_prompt as read_prompt,
    read_reply as read_reply,
    read_unsent as read_unsent,
    require_private as require_private,
    was_reported as was_reported,
)
from .progress import (
    Check as Check,
    Hold as Hold,
    Origin as Origin,
    QueuePlace as QueuePlace,
    ServiceFault as ServiceFault,
    Sides as Sides,
    TakenBack as TakenBack,
    TurnNotes as TurnNotes,
    Work as Work,
    WorkState as WorkState,
)
from .reading import (
    folder_of_jobs as folder_of_jobs,
    is_own_task as is_own_task,
    job_folder as job_folder,
    read_newest_job as read_newest_job,
    read_task as read_task,
    status_path as status_path,
)
from .search import (
    find_named as find_named,
    find_tasks as find_tasks,
    find_turn as find_turn,
    host_root as host_root,
    is_default_root as is_default_root,
    own_root as own_root,
    roots as roots,
    task_folders as task_folders,
    task_names as task_names,
    writable_root as writable_root,
)
from .stage import (
    Action as Action,
    Stage as Stage,
    Standing as Standing,
    hindrance_of as hindrance_of,
    stage_of as stage_of,
)
from .task import (
    Job as Job,
    Labels as Labels,
    RecordError as RecordError,
    Task as Task,
    TaskPlace as TaskPlace,
    Turn as Turn,
    TurnEnd as TurnEnd,
    TurnStart as TurnStart,
    WakeState as WakeState,
)
from .watching import Stamp as Stamp, TaskWatch as TaskWatch, stamp as stamp

__version__ = "0.1.0"
