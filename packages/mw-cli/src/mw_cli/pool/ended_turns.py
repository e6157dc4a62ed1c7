"""Find the turns that have ended in a pool, by asking its `worker` command."""

import shutil
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from mw_herdr_client.places import account_home
from mw_records import (
    TASK_DIGITS,
    Json,
    Outcome,
    OutcomeKind,
    RecordError,
    Turn,
    is_id,
    loads,
    now_millis,
    read_turns,
)

from ..time_limit import run_with_time_limit

# `mw-cli watch` holds a lock of this name, so that only one runs for each herdr.
WATCH_INSTANCE = "notify"
# `worker` may have to reach a Mac over ssh.
WORKER_SECONDS = 15.0


class WorkerError(Exception):
    """The `worker` command failed, hung, or printed something other than its JSON."""


class EndedTurn(NamedTuple):
    task_id: str
    title: str
    number: int
    outcome: Outcome


class ListedTask(NamedTuple):
    """An entry of `worker --json task list`, which has no summary and no outcome but the last."""

    task_id: str
    title: str
    is_running: bool
    ended_turns: int
    updated_at_millis: int
    last_outcome: Outcome | None


class PoolPoller:
    """Gives each turn that ends from now on, once. What a failed poll misses, a later one finds."""

    def __init__(self, config_path: str | None) -> None:
        self._config = ["--config", config_path] if config_path else []
        self._began_at_millis = now_millis()
        # For each task, this holds the number of the last turn that was given or that ended before we began.
        self._last_handled: dict[str, int] = {}
        self._in_first_list: set[str] | None = None

    def poll(self) -> Iterator[EndedTurn]:
        entries = self._ask("list").get("tasks")
        if not isinstance(entries, list):
            raise WorkerError("worker printed no list of tasks")
        tasks = [task for task in map(_listed_task, entries) if task]
        if self._in_first_list is None:
            self._in_first_list = {task.task_id for task in tasks}
        failure = None
        for task in tasks:
            try:
                yield from self._newly_ended(task, may_be_old=task.task_id in self._in_first_list)
            except WorkerError as error:
                failure = error
        if failure:
            raise failure

    def _newly_ended(self, task: ListedTask, *, may_be_old: bool) -> Iterator[EndedTurn]:
        # A worker's clock may differ from ours, so we compare times only when we must: on first seeing a task
        # that may have ended before we began. After that, we go by the turns' numbers.
        goes_by_the_clock = may_be_old and task.task_id not in self._last_handled
        if goes_by_the_clock and task.updated_at_millis < self._began_at_millis:
            self._last_handled[task.task_id] = task.ended_turns
        handled = self._last_handled.get(task.task_id, 0)
        if task.ended_turns <= handled:
            self._last_handled[task.task_id] = handled
            return
        turns = self._turns(task, handled)
        for turn, following in zip_longest(turns, turns[1:]):
            if not turn.outcome or turn.number <= handled:
                continue
            self._last_handled[task.task_id] = turn.number
            is_old = goes_by_the_clock and 0 < turn.ended_at_millis < self._began_at_millis
            # Under `--questions decide`, mac-worker answers a question itself, and needs no operator for it.
            is_answered = (
                turn.outcome.kind == OutcomeKind.NEEDS_INPUT and following and following.auto_continued
            )
            if not is_old and not is_answered:
                yield EndedTurn(task.task_id, task.title, turn.number, turn.outcome)

    def _turns(self, task: ListedTask, handled: int) -> list[Turn]:
        try:
            answer = self._ask("status", task.task_id).get("status")
            status = answer if isinstance(answer, dict) else {}
            return read_turns(status, "")
        except (WorkerError, RecordError) as error:
            # If only the last turn is missing, the list says enough for a ping without a summary.
            if task.last_outcome and not task.is_running and task.ended_turns == handled + 1:
                return [Turn(task.ended_turns, "", "", task.last_outcome)]
            raise WorkerError(str(error)) from None

    def _ask(self, *arguments: str) -> Json:
        program = shutil.which("worker") or shutil.which(f"{account_home()}/.local/bin/worker")
        if not program:
            raise WorkerError("mac-worker's `worker` command is neither on PATH nor in ~/.local/bin")
        output, failure = run_with_time_limit(
            [program, *self._config, "--json", "task", *arguments], WORKER_SECONDS
        )
        if failure:
            raise WorkerError(failure)
        try:
            return dict(loads(output.encode()))
        except (ValueError, TypeError):
            raise WorkerError("worker did not print a JSON object") from None


def _listed_task(entry: object) -> ListedTask | None:
    match entry:
        case {"task_id": task_id, "turn_count": int(turn_count), **rest} if is_id(task_id, TASK_DIGITS):
            is_running = bool(rest.get("active_turn_id")) or rest.get("state") in ("queued", "active")
            title, updated = rest.get("title"), rest.get("updated_at_millis")
            return ListedTask(
                task_id,
                title if isinstance(title, str) else "",
                is_running,
                turn_count - is_running,
                updated if isinstance(updated, int) else 0,
                _listed_outcome(rest.get("last_outcome")),
            )
    return None


def _listed_outcome(value: object) -> Outcome | None:
    match value:
        case {"kind": kind, **rest}:
            return Outcome.of(kind, reason=str(rest.get("reason") or ""))
    return None
