"""`mw-cli close`."""

import os

from mw_herdr_client.program import ExitError, Options, complain
from mw_records import (
    OutcomeKind,
    RecordError,
    Task,
    TaskPlace,
    find_named,
    is_own_task,
    read_private,
    task_name,
    task_names,
)
from mw_records.store import delete_task, record_dismissed

from ..environment import session_socket
from ..reporting import remove_rows
from ..tasks.closing import finish_closing
from ..tasks.describing import say
from ..tasks.lookup import Lookup, read_or_refuse
from ..tasks.refusals import (
    Refusals,
    called,
    cause_of,
    orphans_of,
    refuse_if_in_use,
    refuse_unless_ours,
    survivor_note,
    unreadable,
)
from ..turns.options import group_of
from ..wake.background import give_up_waking

USAGE = """Remove the rows of tasks that are not running, and delete their records.

Usage:
  mw-cli close (<task>... | --done | --finished | --group=NAME) [--keep]

Options:
  --done        Every task whose last turn is done.
  --finished    Every task that is not running, even one that failed or waits for an answer.
  --group=NAME  Every task of this group.
  --keep        Remove only the rows, and keep the records.
  -h --help     Show this text.

Examples:
  mw-cli close --done
  mw-cli close dates csv
"""


class _NoLongerChosenError(Exception):
    """A task that `--done` or `--finished` chose has since been put to use, or closed by another."""


def act(options: Options) -> int:
    refusals = Refusals()
    kept_by_socket: dict[str, list[str]] = {}
    names = {find_named(name): name for name in task_names()}
    try:
        for place in _chosen(options, refusals):
            with refusals.noted():
                if not _close(place, options):
                    continue
                if options["--keep"]:
                    socket = read_private(place).socket or session_socket()
                    kept_by_socket.setdefault(socket, []).append(place.task_id)
                verb = "removed the row of" if options["--keep"] else "closed"
                say(f"{verb} {task_name(place.task_id)}" + (f" ({names[place]})" if place in names else ""))
    finally:
        remove_rows(kept_by_socket)
        finish_closing()
    return refusals.exit_code


def _chosen(options: Options, refusals: Refusals) -> list[TaskPlace]:
    lookup = Lookup()
    if group := group_of(options):
        return _without_survivors(lookup.group(group))
    places = []
    for word in options["<task>"]:
        with refusals.noted():
            places.append(lookup.place(word, to_delete=not options["--keep"]))
    if not options["<task>"]:
        places = _without_survivors([task for task in lookup.all_tasks() if _is_swept(task, options)])
        if not places:
            complain(f"mw-cli: there is no {'done' if options['--done'] else 'finished'} task to close")
    return list(dict.fromkeys(places))


def _without_survivors(tasks: list[Task]) -> list[TaskPlace]:
    """Once its records were gone, nothing would lead to an agent that has outlived its supervisor."""
    survivors = {task.place: note for task in tasks if (note := survivor_note(task))}
    for note in survivors.values():
        complain(f"mw-cli: not closed: {note}")
    return [task.place for task in tasks if task.place not in survivors]


def _is_swept(task: Task, options: Options) -> bool:
    return task.ours and (task.state == OutcomeKind.DONE if options["--done"] else not task.running)


def _close(place: TaskPlace, options: Options) -> bool:
    """Returns false if there turned out to be nothing to do."""

    def guard(task: Task) -> None:
        if (options["--done"] or options["--finished"]) and not _is_swept(task, options):
            raise _NoLongerChosenError
        refuse_if_in_use(task)
        if pids := " ".join(map(str, orphans_of(task))):
            complain(f"mw-cli: the command of {called(task)} is still running; to end it, run: kill {pids}")

    try:
        if not is_own_task(place) and os.path.lexists(place.folder):
            refuse_unless_ours(read_or_refuse(place), "close {}")
        if options["--keep"]:
            guard(task := read_or_refuse(place))
            _dismiss(task)
        else:
            delete_task(place, guard)
    except _NoLongerChosenError:
        return False
    except (OSError, RecordError, ExitError) as error:
        if not os.path.lexists(place.folder):
            return False  # Another `close` came first.
        if isinstance(error, OSError):
            raise ExitError(
                f"{task_name(place.task_id)} cannot be deleted: {cause_of(error)}", os.EX_IOERR
            ) from None
        raise (unreadable(place, error) if isinstance(error, RecordError) else error) from None
    return True


def _dismiss(task: Task) -> None:
    """Nothing more is to come of the newest turn: no wake, and no row from a later `sync`."""
    give_up_waking(task)
    if task.details.end_was_not_shown:
        record_dismissed(task)
