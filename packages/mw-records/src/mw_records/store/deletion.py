"""Delete a task of ours, even one whose records are damaged, in two steps that can each be repeated.

`deleting` takes the task out of sight with its logs. What is left of it tells which row to remove, and
tells a later command what to finish if we are killed. `purge` then deletes that too.
"""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterator

from .. import format
from ..ids import TASK_DIGITS, is_id
from ..reading import folder_of_jobs, is_locked, is_own_task, job_folder, read_record, read_task
from ..search import name_link
from ..task import Job, RecordError, Task, TaskPlace
from .changes import locked, out_of_sight


@contextlib.contextmanager
def deleting(place: TaskPlace) -> Iterator[Task | None]:
    """The block runs under the task's lock, and the task is deleted unless it raises.

    It is given the task as it stands, or `None` if its records are damaged. If another process has deleted
    the task first, this raises `FileNotFoundError` or `RecordError`.
    """
    hidden = out_of_sight(place)
    with locked(place.folder):
        try:
            task = read_task(place)
        except RecordError:
            if not is_own_task(place) or running_jobs(place):
                raise
            task = None
        yield task
        os.rename(place.folder, hidden.folder)
        try:
            for folder in filter(os.path.exists, _listed_jobs(hidden)):
                shutil.rmtree(folder)
        except OSError:
            os.rename(hidden.folder, place.folder)  # While any of its logs stay, so does the task.
            raise


def half_deleted(root: str) -> list[TaskPlace]:
    """The tasks that are out of sight, and that no living process is still making or deleting."""
    hidden = [
        TaskPlace(root, project_id, name)
        for project_id in _names_in(f"{root}/tasks")
        for name in _names_in(f"{root}/tasks/{project_id}")
        if name.startswith(".") and is_id(name[1:], TASK_DIGITS)
    ]
    # A new task's folder is locked before it gets a file, and is renamed before it is unlocked.
    return [
        place
        for place in hidden
        if _names_in(place.folder) and not is_locked(place.folder) and os.path.isdir(place.folder)
    ]


def purge(hidden: list[TaskPlace]) -> None:
    """Delete all that is left of these tasks, with their names and the folders that this leaves empty."""
    projects: dict[tuple[str, str], list[TaskPlace]] = {}
    for place in hidden:
        projects.setdefault((place.root, place.project_id), []).append(place)
    for (root, project_id), places in projects.items():
        listed = [folder for place in places for folder in _listed_jobs(place)]
        unlisted = _jobs_that_name(root, project_id, {place.task_id.removeprefix(".") for place in places})
        for folder in [*listed, *unlisted, *(place.folder for place in places)]:
            shutil.rmtree(folder, ignore_errors=True)
        jobs = folder_of_jobs(root, project_id, project_id)
        for folder in (jobs, os.path.dirname(jobs), f"{root}/tasks/{project_id}"):
            with contextlib.suppress(OSError):  # It still holds another task.
                os.rmdir(folder)
    for root in {root for root, _ in projects}:
        _release_names(root)


def running_jobs(place: TaskPlace) -> list[Job]:
    """The jobs of a task that have a living supervisor, found without the task's own records."""
    jobs = []
    for folder in filter(is_locked, _jobs_that_name(place.root, place.project_id, [place.task_id])):
        with contextlib.suppress(RecordError):
            jobs.append(format.read_job(read_record(f"{folder}/{format.STATUS}")))
    return jobs


def _listed_jobs(place: TaskPlace) -> list[str]:
    try:
        task = read_task(place)
    except RecordError:
        return []
    return [job_folder(place.root, task.ids(turn)) for turn in task.all_turns]


def _jobs_that_name(root: str, project_id: str, task_ids: Collection[str]) -> list[str]:
    parent, jobs = folder_of_jobs(root, project_id, project_id), []
    for job_id in _names_in(parent):
        with contextlib.suppress(RecordError):
            if format.task_of_job(read_record(f"{parent}/{job_id}/{format.META}")) in task_ids:
                jobs.append(f"{parent}/{job_id}")
    return jobs


def _release_names(root: str) -> None:
    with contextlib.suppress(OSError), locked(name_link(root, "")):
        for link in (name_link(root, name) for name in _names_in(name_link(root, ""))):
            if not os.path.exists(link):
                os.unlink(link)


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
