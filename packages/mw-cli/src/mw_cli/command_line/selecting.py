"""Read which tasks a command is for, and act on them so that one refusal does not stop the others."""

import contextlib
from collections.abc import Callable, Iterator

from mw_herdr_client.program import ExitError, Options, UsageError
from mw_records import Stage, Standing, Task, TaskPlace

from ..environment import working_folder
from ..locating.lookup import Lookup
from ..locating.refusals import refuse_unless_ours
from ..locating.selection import Selection, project_of
from .option_values import group_of
from .telling import warn

SELECTION_HELP = """\
  --waiting           The tasks that wait for your answer.
  --failed            Those that failed or were cancelled.
  --done              Those that are done, whether or not their work has landed.
  --running           Those that are running.
  --queued            Those that are queued.
  --group=NAME        Only the tasks of this group.
  --here              Only the tasks of this project."""
DRY_RUN_HELP = "  --dry-run           Print what would be done, and change nothing."


def selection_of(options: Options, *, by_default: Callable[[Stage], bool] = lambda _: True) -> Selection:
    """`by_default` picks the stages that `--group` or `--here` take when no option names any."""
    standings = [standing for standing in Standing if options[f"--{standing}"]]
    takes_finished = options.get("--finished", False)
    stages = {
        stage for stage in Stage if stage.standing in standings or (takes_finished and stage.is_at_rest)
    }
    group, project = group_of(options), project_of(working_folder()) if options["--here"] else ""
    if not stages and (group or project):
        stages = set(filter(by_default, Stage))
    return Selection(options["<task>"], stages, group, project)


def refuse_if_empty(selection: Selection) -> None:
    if selection.is_empty:
        raise UsageError("missing <task>, or an option that selects tasks")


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
        lookup, tasks = Lookup(warn), []
        for word in selection.words:
            with self.noted():
                refuse_unless_ours(task := lookup.task(word), worker_command)
                tasks.append(task)
                self.named.add(task.place)
        tasks += [task for task in selection.selected(lookup) if task.ours and suits(task)]
        if not tasks and not selection.words:
            warn(f"there is no such task to {verb}")
        return list({task.place: task for task in tasks}.values())
