"""Decide which of a file's jobs to start, before any starts."""

import os
import re
from typing import NamedTuple

from mw_herdr_client.program import ExitError
from mw_herdr_client.text import redact_secrets
from mw_records import Task, read_prompt, task_names

from ..locating.lookup import Lookup
from ..locating.selection import is_of_project, project_of
from ..queue.joining import MOST_QUEUED, refuse_unless_room_for
from .jobs_file import jobs_in, name_for
from .spec import TaskSpec


class Job(NamedTuple):
    name: str
    prompt: str


class JobsPlan(NamedTuple):
    new: list[Job]
    skipped: list[Task]
    """These have one of the jobs already."""
    repeats: int
    prose: list[int]


def plan_jobs(text: str, path: str, spec: TaskSpec) -> JobsPlan:
    try:
        listed, prose = jobs_in(text)
    except ValueError as error:
        raise ExitError(f"{path}: {error}", os.EX_USAGE) from None
    if not (prompts := list(dict.fromkeys(listed))):
        raise ExitError(f"{path} has no job, only ticked items, headings or nothing", os.EX_USAGE)
    if len(prompts) > MOST_QUEUED:
        raise ExitError(f"{path} has {len(prompts)} jobs, and the limit is {MOST_QUEUED}", os.EX_USAGE)
    tasks, project = Lookup().all_tasks(), project_of(spec.project)
    by_prompt = {
        _sameness(read_prompt(task.place)): task
        for task in tasks
        if task.ours and is_of_project(task, project)
    }
    plan, taken = JobsPlan([], [], len(listed) - len(prompts), prose), set(task_names())
    for prompt in prompts:
        if task := by_prompt.get(_sameness(prompt)):
            plan.skipped.append(task)
        else:
            taken.add(name := name_for(prompt, taken))
            plan.new.append(Job(name, prompt))
    refuse_unless_room_for(len(plan.new), [task for task in tasks if task.place.root == spec.place.root])
    return plan


def _sameness(prompt: str) -> str:
    """A prompt is stored without its secrets, and ticking one of its steps makes no new job of it."""
    return re.sub(r"\[[ xX]\]|\s+", " ", redact_secrets(prompt))
