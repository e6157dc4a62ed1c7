"""Make the options of `start` or `run`, and the settings, into the records that a new task will have."""

import os
import re
from typing import NamedTuple

from mw_herdr_client.program import ExitError, Options, UsageError, complain
from mw_herdr_client.text import printable, redact_secrets
from mw_records import (
    Details,
    Private,
    Rules,
    StoredWorktree,
    Task,
    TaskPlace,
    WakeTarget,
    Work,
    find_named,
    is_name,
    read_private,
    writable_root,
)
from mw_records.store import NewTask, TurnRecorder
from mw_records.stored_text import DETAIL_BYTES, TITLE_BYTES, storable

from .. import durations
from ..environment import session_socket, working_folder, worktrees_folder
from ..settings import MOST_REPAIRS, ProjectSettings, settings_path
from ..tasks.lookup import Lookup
from ..tasks.option_values import group_of, refuse_both, timeout_of
from ..tasks.projects import checkout_of
from ..tasks.refusals import called, name_is_taken, refuse_unless_ours
from .request import unstored_task

OPTIONS_HELP = """\
  --name=NAME         What to call the task in other commands: up to 32 of a-z, 0-9, - and _.
  --worktree          Work in a git worktree of its own, which `mw-cli merge` brings home.
  --base=REF          Start that worktree from this commit, and not from the branch that you are on.
  --timeout=DURATION  End the turn after, say, 90s, 10m or 1h30m.
  --group=NAME        Share a tab with the other tasks of this group.
  --beside            Put the pane beside the herdr pane that you are in.
  --wake              When a turn ends, prompt the agent in the herdr pane that you are in."""

_SUBJECT_CHARACTERS = 200


class TaskOutline(NamedTuple):
    """`title` is the operator's own, if they gave one. `after` has the keys of the tasks that come first."""

    place: TaskPlace
    title: str
    details: Details
    private: Private
    after: tuple[str, ...]
    warnings: list[str]

    @classmethod
    def parse(cls, options: Options, defaults: ProjectSettings) -> "TaskOutline":
        """It makes nothing, so a refusal leaves nothing behind."""
        project, socket, name = working_folder(), session_socket(), _free_name(options["--name"])
        place = TurnRecorder.new_place(writable_root(), project)
        folder_name = storable(os.path.basename(project), TITLE_BYTES) or "the root folder"
        details = Details(name, group_of(options), folder_name, has_default_title=not options["--title"])
        beside = _callers_pane() if options["--beside"] else ""
        wake = _caller_to_wake(socket) if options["--wake"] else None
        earlier = _earlier_tasks(options.get("--after") or [], place)
        outline = cls(
            place,
            options["--title"] or "",
            details,
            Private(project, socket, beside, wake, project=project),
            tuple(task.place.key for task in earlier),
            [],
        )
        under = tuple(task.place.key for task in earlier if _has_worktree_of(task, project))
        if _wants_worktree(options, by_default=defaults.worktree or bool(under)):
            outline = outline._in_a_worktree(options["--base"], under)
        rules = _rules(options, defaults, has_worktree=outline.private.worktree is not None)
        return outline._replace(private=outline.private._replace(rules=rules))

    def finished(self, private: Private, agent: str, default_title: str) -> tuple[Task, NewTask]:
        title = self.title or default_title
        if private.worktree:
            subject = printable(redact_secrets(title[: 16 * _SUBJECT_CHARACTERS]))[
                :_SUBJECT_CHARACTERS
            ].strip()
            private = private._replace(subject=subject)
        new = NewTask(
            storable(self.title, TITLE_BYTES) or storable(default_title, TITLE_BYTES), self.details, private
        )
        return unstored_task(self.place, new, agent), new

    def warn(self) -> None:
        for warning in self.warnings:
            complain(f"mw-cli: {warning}")

    def _in_a_worktree(self, base: str | None, stacked_on: tuple[str, ...]) -> "TaskOutline":
        from mw_worktrees import WorktreeError, inspect

        try:
            project = inspect(self.private.project, base)
        except WorktreeError as error:
            raise ExitError(f"no worktree can be made: {error}", os.EX_USAGE) from None
        id12 = self.place.task_id[:12]
        label = re.sub(r"[^\w.-]+", "-", os.path.basename(project.root), flags=re.ASCII).strip(".-")[:40]
        path = f"{worktrees_folder()}/{'-'.join(filter(None, [label, self.details.name, id12]))}"
        stored = StoredWorktree(project.root, path, project.branch, self.details.name or id12, project.base)
        work = Work(f"mw/{stored.name}", storable(project.branch, DETAIL_BYTES), stacked_on=stacked_on)
        warnings = []
        if project.has_changes:
            warnings.append("your uncommitted changes are not carried over into the worktree")
        if project.has_submodules:
            warnings.append("submodules are not checked out in the worktree; leave that to `setup`")
        return self._replace(
            details=self.details._replace(work=work),
            private=self.private._replace(
                folder=os.path.join(path, project.subfolder).rstrip("/"), worktree=stored
            ),
            warnings=warnings,
        )


def _wants_worktree(options: Options, *, by_default: bool) -> bool:
    refuse_both(options, "--worktree", "--no-worktree")
    wanted = bool(options["--worktree"] or (by_default and not options.get("--no-worktree")))
    if options["--base"] is not None and not (wanted and options["--base"]):
        raise UsageError("--base needs a commit, and --worktree")
    return wanted


def _rules(options: Options, defaults: ProjectSettings, *, has_worktree: bool) -> Rules:
    refuse_both(options, "--check", "--no-check")
    check, repairs = options.get("--check"), options.get("--repairs")
    if check is not None and not check.strip():
        raise UsageError("--check must be a command; to run none, use --no-check")
    if repairs is not None and repairs not in map(str, range(MOST_REPAIRS + 1)):
        raise UsageError(f"--repairs must be a number from 0 to {MOST_REPAIRS}")
    return Rules(
        setup=defaults.setup if has_worktree else "",
        check=check or (defaults.check if has_worktree and not options.get("--no-check") else ""),
        check_is_projects=not check,
        repairs=defaults.repairs if repairs is None else int(repairs),
        check_timeout=durations.seconds_in(defaults.check_timeout),
        timeout=timeout_of(options),
        settings_path=settings_path(),
    )


def _earlier_tasks(words: list[str], place: TaskPlace) -> list[Task]:
    lookup = Lookup()
    tasks = {task.place: task for task in map(lookup.task, words)}
    for task in tasks.values():
        refuse_unless_ours(task)
        if task.place.root != place.root:
            raise UsageError(f"--after: {called(task)} is stored under another MW_ROOT")
    return list(tasks.values())


def _has_worktree_of(task: Task, project: str) -> bool:
    stored = read_private(task.place).worktree
    return stored is not None and stored.project == checkout_of(project)


def _free_name(name: str | None) -> str:
    if name is None:
        return ""
    if not is_name(name):
        raise UsageError("--name must be up to 32 of a-z, 0-9, - and _, and must not start with -")
    if find_named(name):
        raise name_is_taken(name)
    return name


def _callers_pane() -> str:
    if not (pane_id := os.environ.get("HERDR_PANE_ID")):
        raise UsageError("--beside works only in a herdr pane; leave it out, or use --group")
    return pane_id


def _caller_to_wake(socket: str) -> WakeTarget:
    from ..wake.delivery import caller_to_wake  # It loads psutil, which is slow to import.

    return caller_to_wake(socket)
