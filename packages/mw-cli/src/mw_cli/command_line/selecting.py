"""Read which tasks a command is for, and act on them so that one refusal does not stop the others."""

import contextlib
from collections.abc import Callable, Iterator

from mw_herdr_client.program import ExitError, Options, UsageError
from mw_records import Stage, Standing, Task, TaskPlace
from mw_worktrees import project_root

from ..environment import working_folder
from ..locating.lookup import Lookup
from ..locating.refusals import refuse_unless_ours
from ..locating.selection import Selection, project_of
from .option_values import group_of, refuse_both
from .telling import warn

DRY_RUN_HELP = "  --dry-run           Print what would be done, and change nothing."
_STANDINGS_HELP = {
    Standing.WAITING: "  --waiting           The tasks that wait for your answer.",
    Standing.FAILED: "  --failed            The tasks that failed or were cancelled.",
    Standing.DONE: "  --done              The tasks that are done, whether or not their work has landed.",
    Standing.RUNNING: "  --running           The tasks that are running.",
    Standing.QUEUED: "  --queued            The tasks that are queued.",
}
SCOPE_HELP = """\
  --group=NAME        Only the tasks of this group.
  --here              Only the tasks of this project, or outside a repository of this folder.
  --all               Select in every project. In a repository, only list does so without this."""


def selection_help(*standings: Standing) -> str:
    """A command has the options only for those tasks that it can act on."""
    return "\n".join([*map(_STANDINGS_HELP.__getitem__, standings), SCOPE_HELP])


def selection_of(options: Options, *, stays_in_project: bool = True) -> Selection:
    """Where no option names a stage, `--group` and `--here` take all that the command has options for."""
    refuse_both(options, "--here", "--all")
    group, folder = group_of(options), working_folder()
    offered = [standing for standing in Standing if f"--{standing}" in options]
    standings = [standing for standing in offered if options[f"--{standing}"]]
    if options.get("--finished") or (not standings and (group or options["--here"])):
        standings = offered
    project = project_root(folder) if stays_in_project and not options["--all"] else ""
    stages = {stage for stage in Stage if stage.standing in standings}
    return Selection(options["<task>"], stages, group, project_of(folder) if options["--here"] else project)


def warn_that_none_fits(selection: Selection, lookup: Lookup, verb: str) -> None:
    elsewhere = len(selection._replace(project="").selected(lookup)) - len(selection.selected(lookup))
    where = f" in this project; --all takes {elsewhere} in others" if elsewhere else ""
    warn(f"there is no such task to {verb}{where}")


def refuse_if_empty(selection: Selection) -> None:
    if selection.is_empty:
        raise UsageError("missing <task>, or an option that selects tasks; --all only widens that")


class Refusals:
    def __init__(self) -> None:
        self.exit_code = 0
        self.named: set[TaskPlace] = set()

    def note(self, refusal: ExitError) -> None:
        warn(str(refusal))
        self.exit_code = refusal.code

    @contextlib.contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except ExitError as refusal:
            self.note(refusal)

    def own_tasks(
        self,
        selection: Selection,
        verb: str,
        suits: Callable[[Task], object] = lambda _: True,
        worker_command: str = "",
    ) -> list[Task]:
        """A pool's task is refused if it was named. Of the selected, it takes ours that `suits` accepts."""
        refuse_if_empty(selection)
        lookup, tasks = Lookup(warn, to_change=True), []
        for word in selection.words:
            with self.noted():
                refuse_unless_ours(task := lookup.task(word), worker_command)
                tasks.append(task)
                self.named.add(task.place)
        tasks += [task for task in selection.selected(lookup) if task.ours and suits(task)]
        if not tasks and not selection.words:
            warn_that_none_fits(selection, lookup, verb)
        return list({task.place: task for task in tasks}.values())
