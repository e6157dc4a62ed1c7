"""The words by which the commands refer to a task."""

from mw_records import Task


def handle_of(task: Task) -> str:
    """The shortest word that is sure to name the task in a command."""
    return task.name or task.place.task_id[:12]


def called(task: Task) -> str:
    return f"task {handle_of(task)}"


def agent_of(task: Task) -> str:
    return task.all_turns[-1].agent if task.all_turns else task.agent
