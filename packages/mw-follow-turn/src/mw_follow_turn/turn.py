"""Find and read the records of tasks and their turns, in mac-worker's layout."""

from mw_records import Outcome, RecordError, Task, TaskPlace, Turn, TurnIds, find_tasks, find_turn, read_task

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
