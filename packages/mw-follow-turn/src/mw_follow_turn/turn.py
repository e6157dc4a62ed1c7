"""Find and read the records of tasks and their turns, in mac-worker's layout."""

from mw_records import RecordError, find_tasks, read_task

__all__ = ["RecordError", "find_tasks", "read_task"]
