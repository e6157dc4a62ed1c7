"""The folders that hold records, and the search through them."""

import os
from collections.abc import Iterator

from .ids import PROJECT_DIGITS, TASK_DIGITS, TurnIds, is_id
from .records import RecordError, Task, TaskPlace, read_bytes, read_task

_HOST = "mac-worker/host"


def host_root() -> str:
    """mac-worker's root, which is under `~/.local/share` on macOS too. We never write there."""
    data_home = os.environ.get("XDG_DATA_HOME", "")
    return f"{data_home if os.path.isabs(data_home) else _in_home('.local/share')}/{_HOST}"


def own_root() -> str:
    import platformdirs  # It takes longer to import than a report takes to send.

    folder, home = platformdirs.user_data_dir("mw-herdr"), os.path.expanduser("~/")
    return _in_home(folder.removeprefix(home)) if folder.startswith(home) else folder


def chosen_root() -> str | None:
    return os.path.abspath(os.environ["MW_ROOT"]) if os.environ.get("MW_ROOT") else None


def roots() -> Iterator[str]:
    if chosen := chosen_root():
        yield chosen
    for find in (host_root, own_root):
        if (root := find()) != chosen:
            yield root


def is_default_root(root: str) -> bool:
    """Whether a process that has only the account's `HOME` to go by would look in `root`."""
    places = (f".local/share/{_HOST}", ".local/share/mw-herdr", "Library/Application Support/mw-herdr")
    return os.path.normpath(root) in map(_in_home, places)


def find_tasks(root: str | None = None) -> tuple[list[TaskPlace], bool]:
    """Every task in `root`, or in all roots; and whether all their folders could be read."""
    places, complete = [], True
    for each_root in [root] if root else roots():
        projects = _ids_in(f"{each_root}/tasks", PROJECT_DIGITS)
        complete &= projects is not None
        for project_id in projects or ():
            tasks = _ids_in(f"{each_root}/tasks/{project_id}", TASK_DIGITS)
            complete &= tasks is not None
            places += [TaskPlace(each_root, project_id, task_id) for task_id in tasks or ()]
    return places, complete


def task_folders() -> Iterator[str]:
    """Every folder that gains an entry when a task is made. Some may not exist yet."""
    for root in roots():
        yield f"{root}/tasks"
        yield from (f"{root}/tasks/{name}" for name in _ids_in(f"{root}/tasks", PROJECT_DIGITS) or ())


def find_turn(ids: TurnIds) -> Task:
    """The task that lists this job as a turn. A job's own records do not name it."""
    job_id = ids.job_id.encode()
    for root in roots():
        project = f"{root}/tasks/{ids.project_id}"
        for task_id in _ids_in(project, TASK_DIGITS) or ():
            try:
                if job_id not in read_bytes(f"{project}/{task_id}/status.json"):
                    continue
                task = read_task(TaskPlace(root, ids.project_id, task_id))
            except RecordError:
                continue
            if ids in map(task.ids, task.turns):
                return task
    raise RecordError(f"job {ids.job_id} is not a turn of any readable task")


def _ids_in(folder: str, digits: int) -> list[str] | None:
    """A missing folder is an empty one. One that cannot be read gives `None`."""
    try:
        return [name for name in os.listdir(folder) if is_id(name, digits)]
    except FileNotFoundError:
        return []
    except OSError:
        return None


def _in_home(path: str) -> str:
    return os.path.normpath(f"{os.environ.get('MAC_WORKER_ACCOUNT_HOME') or os.path.expanduser('~')}/{path}")
