"""Find and read the records of tasks and their turns, in mac-worker's layout."""

from .ids import TurnIds
from .outcome import Outcome
from .records import RecordError, Task, TaskPlace, Turn, read_task
from .roots import find_tasks, find_turn

__all__ = [
    "Outcome",
    "RecordError",
    "Task",
    "TaskPlace",
    "Turn",
    "TurnIds",
    "find_tasks",
    "find_turn",
    "read_task",
]
