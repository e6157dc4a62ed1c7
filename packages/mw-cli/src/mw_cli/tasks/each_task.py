"""Act on the tasks of a selection one by one, where one that is refused must not stop the others."""

import contextlib
from collections.abc import Callable, Iterator

from mw_herdr_client.program import ExitError, complain
from mw_records import Task

from .lookup import Lookup
from .refusals import refuse_unless_ours
from .selection import Selection


class Refusals:
    def __init__(self) -> None:
        self.exit_code = 0

    @contextlib.contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except ExitError as refusal:
            complain(f"mw-cli: {refusal}")
            self.exit_code = refusal.code

    def own_tasks(
        self,
        selection: Selection,
        verb: str,
        suits: Callable[[Task], object] = lambda _: True,
        worker_command: str = "",
    ) -> list[Task]:
        """A pool's task is refused if it was named. Of the selected, it takes ours that `suits` accepts."""
        lookup, tasks = Lookup(), []
        for word in selection.required().words:
            with self.noted():
                refuse_unless_ours(task := lookup.task(word), worker_command)
                tasks.append(task)
        tasks += [task for task in selection.selected(lookup) if task.ours and suits(task)]
        if not tasks and not selection.words:
            complain(f"mw-cli: there is no such task to {verb}")
        return list({task.place: task for task in tasks}.values())
