"""Delete a task of ours, even one whose status can no longer be read."""

import contextlib
import os

from .. import RecordError, TaskPlace, format
from ..reading import folder_of_jobs, is_locked, is_own_task, job_folder, read_record, read_task
from .changes import Guard, locked, out_of_sight, release_name


def delete_task(place: TaskPlace, guard: Guard) -> None:
    """It raises `FileNotFoundError` or `RecordError` if another process has deleted the task first."""
    import shutil  # It is slow to import, and starting a turn does not need it.

    with locked(place.folder):
        try:
            task = read_task(place)
        except RecordError:
            name, jobs = "", _jobs_of_damaged_task(place)
            if jobs is None:
                raise
        else:
            guard(task)
            name, jobs = task.details.name, [job_folder(place.root, task.ids(turn)) for turn in task.turns]
        os.rename(place.folder, out_of_sight(place))
    try:
        for folder in filter(os.path.exists, jobs):
            shutil.rmtree(folder)
    except OSError:
        os.rename(out_of_sight(place), place.folder)  # While any of its logs stay, so does the task.
        raise
    shutil.rmtree(out_of_sight(place))
    if name:
        release_name(place.root, name)


def _jobs_of_damaged_task(place: TaskPlace) -> list[str] | None:
    """Its jobs' folders, or `None` if the task is not ours or one of its turns is still running."""
    if not is_own_task(place):
        return None
    parent, jobs = folder_of_jobs(place.root, place.project_id, place.project_id), []
    for job_id in os.listdir(parent) if os.path.isdir(parent) else ():
        with contextlib.suppress(RecordError):
            if format.task_of_job(read_record(f"{parent}/{job_id}/{format.META}")) == place.task_id:
                jobs.append(f"{parent}/{job_id}")
    return None if any(map(is_locked, jobs)) else jobs
