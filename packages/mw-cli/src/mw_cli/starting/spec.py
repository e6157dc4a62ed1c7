"""All that is decided about a new task before it has a command: its options, over the operator's settings."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from mw_herdr_client.program import ExitError, UsageError
from mw_records import (
    Labels,
    Private,
    QueuePlace,
    Rules,
    Standing,
    StoredWorktree,
    Task,
    TaskPlace,
    WakeTarget,
    Work,
    find_named,
    read_private,
    stage_of,
    writable_root,
)
from mw_records.store import TurnRecorder
from mw_records.stored_text import DETAIL_BYTES, TITLE_BYTES, storable
from mw_worktrees import Project, WorktreeError, checkout_root, inspect

from ..confinement.confining import CANNOT_CONFINE, can_confine
from ..environment import session_socket, store_folder, working_folder
from ..locating.lookup import Lookup
from ..locating.naming import called
from ..locating.refusals import name_is_taken, refuse_unless_ours
from ..locating.selection import is_of_project, project_of
from ..settings import ProjectSettings, Settings, settings_path
from ..wake.delivery import caller_to_wake


class TaskOptions(NamedTuple):
    """What the operator asked for. Where one of these is `None`, the settings decide."""

    title: str = ""
    name: str = ""
    group: str = ""
    beside: bool = False
    wake: bool = False
    worktree: bool | None = None
    base: str | None = None
    check: str | None = None
    """It is empty for no check at all."""
    repairs: int | None = None
    timeout: float | None = None
    after: Sequence[str] = ()
    now: bool = False


class NewWorktree(NamedTuple):
    checkout: Project
    """The operator's, as it stood when the task was started."""
    stored: StoredWorktree
    work: Work


class TaskSpec(NamedTuple):
    place: TaskPlace
    title: str
    """It is empty unless the operator gave one."""
    labels: Labels
    project: str
    """The folder in which the operator started the task."""
    worktree: NewWorktree | None
    rules: Rules
    socket: str
    beside: str
    wake: WakeTarget | None
    settings: Settings
    place_in_queue: QueuePlace

    @property
    def timeout(self) -> float | None:
        return self.rules.timeout or self.settings.timeout_seconds

    def for_another_task(self, name: str) -> "TaskSpec":
        """Many tasks can be started from one look at the settings and the checkout."""
        place, like = TurnRecorder.new_place(self.place.root, self.project), self.worktree
        worktree = like and _new_worktree(
            like.checkout, place, name, like.work.stacked_on, self.settings.of_project(self.project)
        )
        return self._replace(place=place, labels=self.labels._replace(name=name), worktree=worktree)

    @property
    def folder(self) -> str:
        """Where the task's commands run."""
        if not self.worktree:
            return self.project
        return os.path.join(self.worktree.stored.path, self.worktree.checkout.subfolder).rstrip("/")


def specify(options: TaskOptions, settings: Settings) -> TaskSpec:
    """It makes nothing, so a refusal leaves nothing behind."""
    if options.name and find_named(options.name):
        raise name_is_taken(options.name)
    project, socket = working_folder(), session_socket()
    place, defaults = TurnRecorder.new_place(writable_root(), project), settings.of_project(project)
    folder_name = storable(os.path.basename(project), TITLE_BYTES) or "the root folder"
    earlier = _earlier_tasks(options.after, place)
    under = tuple(task.place.key for task in earlier if _has_worktree_of(task, project))
    has_worktree = (defaults.worktree or bool(under)) if options.worktree is None else options.worktree
    if options.base is not None and not (has_worktree and options.base):
        raise UsageError("--base needs a commit, and --worktree")
    worktree = None
    if has_worktree:
        worktree = _new_worktree(_checkout(project, options.base), place, options.name, under, defaults)
        _refuse_to_miss_the_work_of(earlier, worktree.checkout)
    rules = _rules(options, settings, defaults, _inherited_rules(earlier, project))
    has_commands = rules.check or (
        has_worktree and (defaults.setup or (defaults.check and not rules.no_check))
    )
    if has_commands and defaults.confine and not can_confine():
        raise ExitError(CANNOT_CONFINE, os.EX_CONFIG)
    return TaskSpec(
        place=place,
        title=options.title,
        labels=Labels(options.name, options.group, folder_name, default_title=not options.title),
        project=project,
        worktree=worktree,
        rules=rules,
        place_in_queue=QueuePlace(counts=not options.now, after=tuple(task.place.key for task in earlier)),
        socket=socket,
        beside=_callers_pane() if options.beside else "",
        wake=caller_to_wake(socket) if options.wake else None,
        settings=settings,
    )


def _checkout(folder: str, base: str | None) -> Project:
    try:
        return inspect(folder, base)
    except WorktreeError as error:
        raise ExitError(f"no worktree can be made: {error}", os.EX_USAGE) from None


def _refuse_to_miss_the_work_of(earlier: list[Task], checkout: Project) -> None:
    """A worktree starts from a commit, which lacks what an agent without one leaves in the checkout."""
    for task in earlier:
        if task.work or not is_of_project(task, checkout.root):
            continue
        is_finished = stage_of(task).standing is Standing.DONE
        if checkout.has_changes or not is_finished:
            cause = f"{called(task)} works in the checkout, and a worktree would lack its uncommitted changes"
            way_out = "commit those" if is_finished else "wait for it and commit those"
            raise ExitError(f"{cause}; {way_out}, or follow it with --no-worktree", os.EX_USAGE)


def _new_worktree(
    checkout: Project, place: TaskPlace, name: str, under: tuple[str, ...], defaults: ProjectSettings
) -> NewWorktree:
    id12 = place.task_id[:12]
    label = re.sub(r"[^\w.-]+", "-", os.path.basename(checkout.root), flags=re.ASCII).strip(".-")[:40]
    path = f"{store_folder()}/worktrees/{'-'.join(filter(None, [label, name, id12]))}"
    stored = StoredWorktree(
        checkout.root,
        path,
        checkout.branch,
        name or id12,
        checkout.base,
        checkout.parent,
        is_for_upstream=defaults.land == "push" and not checkout.parent,
    )
    work = Work(f"mw/{stored.name}", storable(checkout.branch, DETAIL_BYTES), stacked_on=under)
    return NewWorktree(checkout, stored, work)


def _rules(options: TaskOptions, settings: Settings, defaults: ProjectSettings, inherited: Rules) -> Rules:
    return Rules(
        check=inherited.check if options.check is None else options.check,
        no_check=inherited.no_check if options.check is None else not options.check,
        repairs=defaults.repairs if options.repairs is None else options.repairs,
        resume_after_limit=settings.resume_after_limit,
        timeout=options.timeout,
        settings_path=settings_path(),
    )


def _inherited_rules(earlier: list[Task], folder: str) -> Rules:
    """A task has the `--check` of each that it follows in its project, and `--no-check` if all have that."""
    followed = [
        each
        for each in (read_private(task.place) for task in earlier)
        if project_of(each.project) == project_of(folder)
    ]
    checks = dict.fromkeys(_check_from(folder, each) for each in followed if each.rules.check)
    together = "\n".join(f"(\n{check}\n)" if len(checks) > 1 else check for check in checks)
    return Rules(together, no_check=bool(followed) and all(each.rules.no_check for each in followed))


def _check_from(folder: str, followed: Private) -> str:
    """It runs in the folder where its task was started, which may be another."""
    theirs, ours = (os.path.relpath(each, checkout_root(each) or each) for each in (followed.project, folder))
    way = os.path.relpath(f"/{theirs}", f"/{ours}")
    return followed.rules.check if way == "." else f"cd {shlex.quote(f'./{way}')}\n{followed.rules.check}"


def _earlier_tasks(words: Sequence[str], place: TaskPlace) -> list[Task]:
    tasks = {task.place: task for task in map(Lookup().task, words)}
    for task in tasks.values():
        refuse_unless_ours(task)
        if task.place.root != place.root:
            raise UsageError(f"--after: {called(task)} is stored under another MW_ROOT")
    return list(tasks.values())


def _has_worktree_of(task: Task, project: str) -> bool:
    stored = read_private(task.place).worktree
    return stored is not None and stored.project == project_of(project)


def _callers_pane() -> str:
    if not (pane_id := os.environ.get("HERDR_PANE_ID")):
        raise UsageError("--beside works only in a herdr pane; leave it out, or use --group")
    return pane_id
