"""The folders that hold records, and the search through them."""

import contextlib
import os
import sys
from collections.abc import Iterator

from mw_herdr_client.places import account_home

from . import format
from .ids import PROJECT_DIGITS, TASK_DIGITS, TurnIds, is_id, is_name
from .reading import job_folder, read_bytes, read_record, read_task, status_path
from .task import NewerFormatError, RecordError, Task, TaskPlace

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


def writable_root() -> str:
    """Never mac-worker's, even if `MW_ROOT` names it, because it rejects records that are not its own."""
    chosen = chosen_root()
    return chosen if chosen and os.path.realpath(chosen) != os.path.realpath(host_root()) else own_root()


def roots() -> Iterator[str]:
    if chosen := chosen_root():
        yield chosen
    for find in (host_root, own_root):
        if (root := find()) != chosen:
            yield root


def is_default_root(root: str) -> bool:
    """Whether a process that has only the account's `HOME` to go by would look in `root`."""
    # On a Mac, `~/.local/share/mw-herdr` is our root only for a process that has XDG_DATA_HOME set.
    data = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return os.path.normpath(root) in (_in_home(f".local/share/{_HOST}"), _in_home(f"{data}/mw-herdr"))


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


def name_link(root: str, name: str) -> str:
    """A link to the folder of the task with this name, which spares a search through every task."""
    return f"{root}/names/{name}"


def find_named(name: str) -> TaskPlace | None:
    for root in roots() if is_name(name) else ():
        link = name_link(root, name)
        if os.path.islink(link) and os.path.isdir(link):
            return TaskPlace(root, *os.readlink(link).split("/")[-2:])
    return None


def task_names() -> list[str]:
    names: list[str] = []
    for root in roots():
        with contextlib.suppress(OSError):
            names += filter(find_named, os.listdir(name_link(root, "")))
    return sorted(names)


def find_turn(ids: TurnIds) -> Task:
    """The task that lists this job as a turn."""
    job_id = ids.job_id.encode()
    for root in roots():
        for task_id in _candidates(root, ids):
            place = TaskPlace(root, ids.project_id, task_id)
            try:
                if job_id not in read_bytes(status_path(place)):
                    continue
                task = read_task(place)
            except NewerFormatError:
                raise
            except RecordError:
                continue
            if ids in map(task.ids, task.turns):
                return task
    raise RecordError(f"job {ids.job_id} is not a turn of any readable task")


def _candidates(root: str, ids: TurnIds) -> list[str]:
    """A job of ours names its task. mac-worker's do not, so any task of the project may be the one."""
    try:
        if task_id := format.task_of_job(read_record(f"{job_folder(root, ids)}/{format.META}")):
            return [task_id]
    except RecordError:
        pass
    return _ids_in(f"{root}/tasks/{ids.project_id}", TASK_DIGITS) or []


def _ids_in(folder: str, digits: int) -> list[str] | None:
    """A missing folder is an empty one. One that cannot be read gives `None`."""
    try:
        return [name for name in os.listdir(folder) if is_id(name, digits)]
    except FileNotFoundError:
        return []
    except OSError:
        return None


def _in_home(path: str) -> str:
    return os.path.normpath(f"{account_home()}/{path}")
