"""The identifiers of projects, worktrees, tasks and jobs."""

from typing import NamedTuple

PROJECT_DIGITS = 64
TASK_DIGITS = 32
NAME_CHARACTERS = 32


def is_id(text: object, digits: int) -> bool:
    return isinstance(text, str) and len(text) == digits and not text.strip("0123456789abcdef")


def is_name(text: str) -> bool:
    """A name cannot start with a dash, or every command would take it for an option."""
    allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_"
    return 0 < len(text) <= NAME_CHARACTERS and not text.strip(allowed) and not text.startswith("-")


def checked_id(name: str, text: str, digits: int) -> str:
    if not is_id(text, digits):
        raise ValueError(f"{name} must be {digits} characters of 0-9 and a-f")
    return text


def task_name(task_id: str) -> str:
    """What a task is called wherever the operator sees it."""
    return f"task {task_id[:12]}"


class TurnIds(NamedTuple):
    project_id: str
    worktree_id: str
    job_id: str

    @classmethod
    def parse(cls, project_id: str, worktree_id: str, job_id: str) -> "TurnIds":
        """Raises a `ValueError` that names the malformed id."""
        return cls(
            checked_id("<project_id>", project_id, PROJECT_DIGITS),
            checked_id("<worktree_id>", worktree_id, PROJECT_DIGITS),
            checked_id("<job_id>", job_id, TASK_DIGITS),
        )
