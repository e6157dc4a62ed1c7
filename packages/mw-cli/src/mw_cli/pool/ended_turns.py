"""Find the turns that have ended in a pool, by asking its `worker` command."""

import shutil
from collections.abc import Iterator
from typing import NamedTuple

from mw_follow_turn.turn import TASK_DIGITS, Json, Outcome, RecordError, Turn, is_id, loads, read_turns
from mw_herdr_client.places import account_home

from ..programs.time_limit import run_with_time_limit
from ..tasks.store import now_millis

# `worker` may have to reach a Mac over ssh.
WORKER_SECONDS = 15.0


class WorkerError(Exception):
    """The `worker` command failed, hung, or printed something else than its JSON."""


class Ending(NamedTuple):
    task_id: str
    title: str
    turn_number: int
    outcome: Outcome


class Endings:
    """Gives each turn that ends from now on, once. A poll that fails loses nothing: a later one has it."""

    def __init__(self, config_path: str | None) -> None:
        self._config = ["--config", config_path] if config_path else []
        self._began_at = now_millis()
        # By task, the number of its last turn that was given, or that had ended before we began.
        self._told: dict[str, int] = {}
        self._listed_first: set[str] | None = None

    def poll(self) -> Iterator[Ending]:
        entries = self._ask("list").get("tasks")
        if not isinstance(entries, list):
            raise WorkerError("worker printed no list of tasks")
        tasks = {entry["task_id"]: entry for entry in entries if _is_task(entry)}
        if self._listed_first is None:
            self._listed_first = set(tasks)
        failure = None
        for task_id, entry in tasks.items():
            try:
                yield from self._news(task_id, entry)
            except WorkerError as error:
                failure = error
        if failure:
            raise failure

    def _news(self, task_id: str, entry: Json) -> Iterator[Ending]:
        running = bool(entry.get("active_turn_id")) or entry.get("state") in ("queued", "active")
        ended = entry["turn_count"] - running
        # Clocks differ between machines, so they decide only for a task that we may have missed the end of.
        by_clock = task_id not in self._told and task_id in (self._listed_first or ())
        updated = entry.get("updated_at_millis")
        if by_clock and not (isinstance(updated, int) and updated >= self._began_at):
            self._told[task_id] = ended
        told = self._told.get(task_id, 0)
        if ended <= told:
            self._told[task_id] = told
            return
        for turn in self._turns(task_id, entry, only_the_last=not running and ended == told + 1):
            if turn.outcome and turn.number > told:
                self._told[task_id] = turn.number
                if not (by_clock and 0 < turn.ended_at_millis < self._began_at):
                    title = entry["title"] if isinstance(entry.get("title"), str) else ""
                    yield Ending(task_id, title, turn.number, turn.outcome)

    def _turns(self, task_id: str, entry: Json, *, only_the_last: bool) -> list[Turn]:
        """The list has no summary, and no outcome but the last. With just that missing, it will do."""
        try:
            status = self._ask("status", task_id).get("status")
            return read_turns(status if isinstance(status, dict) else {}, "")
        except (WorkerError, RecordError) as error:
            match entry.get("last_outcome"):
                case {"kind": kind, **rest} if only_the_last:
                    outcome = Outcome.of(kind, reason=str(rest.get("reason") or ""))
                    return [Turn(entry["turn_count"], "", "", outcome)]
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


def _is_task(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and is_id(entry.get("task_id"), TASK_DIGITS)
        and type(entry.get("turn_count")) is int
    )
