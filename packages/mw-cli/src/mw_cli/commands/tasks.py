"""`mw-cli list`, `status`, `logs` and `close`."""

import os

from mw_follow_turn.follow import Follower
from mw_follow_turn.transcript import Look
from mw_follow_turn.turn import Json, RecordError, Task, Turn, task_name
from mw_herdr_client import scrub
from mw_herdr_client.program import ExitError, Options, UsageError, complain, print_json
from mw_herdr_client.text import printable

from ..programs import hooks
from ..tasks import store
from ..tasks.lookup import all_tasks, own_task_by_prefix, task_by_prefix

USAGE = """Look at tasks, a pool's included, and remove those of `mw-cli run`.

Usage:
  mw-cli list [--json]
  mw-cli status <task> [--json]
  mw-cli logs <task> [-f] [--turn=N]
  mw-cli close (<task>... | --finished)

<task> is any unique start of a task's id.

Options:
  --json       Print JSON.
  -f --follow  Keep printing until the turn ends.
  --turn=N     An earlier turn, counted from 1.
  --finished   Every task of `mw-cli run` that is not running, even one that waits for an answer.
  -h --help    Show this text.

Examples:
  mw-cli status e632
  mw-cli logs e632 --turn=1 | less
  mw-cli close --finished
"""


def act(options: Options) -> int:
    if options["close"]:
        return _close(options["<task>"])
    if options["list"]:
        _list(all_tasks(), as_json=options["--json"])
        return 0
    task = task_by_prefix(options["<task>"][0])
    if options["logs"]:
        _logs(task, _chosen_turn(task, options["--turn"]), follow=options["--follow"])
    elif options["--json"]:
        print_json(_described(task))
    else:
        print("\n".join(map(printable, _status_lines(task))))
    return 0


def _list(tasks: list[Task], *, as_json: bool) -> None:
    if as_json:
        print_json({"tasks": [_described(task) for task in tasks]})
    elif not tasks:
        print("No tasks yet. Start one with: mw-cli run -- <command>")
    else:
        form = "{:12}  {:11}  {:4}  {:8}  {:7}  {}".format
        print(form("TASK", "STATE", "TURN", "AGENT", "UPDATED", "TITLE"))
        for task in tasks:
            cells = (_state(task), str(len(task.turns)), _agent(task), _age(task), task.title)
            print(printable(form(task.place.task_id[:12], *cells)))


def _status_lines(task: Task) -> list[str]:
    facts = [_agent(task), f"updated {_age(task)}", *(["closed"] if task.closed else [])]
    lines = [task.heading, ", ".join(facts), *(turn.line for turn in task.turns)]
    for question in task.questions:
        lines += [f"  ? {question.text}", *(f"    - {option}" for option in question.options)]
    return lines


def _described(task: Task) -> Json:
    return {
        "task_id": task.place.task_id,
        "title": scrub(task.title),
        "agent": _agent(task),
        "state": _state(task),
        "closed": task.closed,
        "source": "run" if task.ours else "pool",
        "updated_at_millis": task.updated_at_millis or None,
        "questions": [
            {"text": scrub(question.text), "options": list(map(scrub, question.options))}
            for question in task.questions
        ],
        "turns": [
            {
                "turn_number": turn.number,
                **task.ids(turn)._asdict(),
                "state": turn.state,
                "detail": scrub(turn.outcome.detail) if turn.outcome else "",
                "started_at_millis": turn.started_at_millis or None,
                "ended_at_millis": turn.ended_at_millis or None,
            }
            for turn in task.turns
        ],
    }


def _state(task: Task) -> str:
    return task.turns[-1].state if task.turns else "queued"


def _agent(task: Task) -> str:
    return task.turns[-1].agent if task.turns else task.agent


def _age(task: Task) -> str:
    seconds = (store.now_millis() - task.updated_at_millis) // 1000
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length}{unit} ago"
    return f"{max(seconds, 0)}s ago"


def _chosen_turn(task: Task, number: str | None) -> Turn:
    if not task.turns:
        raise ExitError(f"{task_name(task.place.task_id)} has had no turn yet")
    turns = {str(turn.number): turn for turn in task.turns}
    if number is not None and number not in turns:
        raise UsageError(f"--turn must be from 1 to {task.turns[-1].number}")
    return task.turns[-1] if number is None else turns[number]


def _logs(task: Task, turn: Turn, *, follow: bool) -> None:
    follower = Follower(task, turn, Look.of(1))
    try:
        for piece in follower.follow() if follow else follower.so_far():
            print(piece, end="")
    except RecordError as error:
        raise ExitError(str(error), os.EX_DATAERR) from None


def _close(prefixes: list[str]) -> int:
    finished = (
        [] if prefixes else [task.place.task_id for task in all_tasks() if task.ours and not task.running]
    )
    if not prefixes and not finished:
        complain("mw-cli: there is no finished task to close")
    exit_code, herdr_answers = 0, True
    for prefix in dict.fromkeys(prefixes or finished):
        try:
            place = own_task_by_prefix(prefix).place
            store.delete_task(place)
        except ExitError as refusal:
            complain(f"mw-cli: {refusal}")
            exit_code = refusal.code
            continue
        # A herdr that stalls costs one budget, not one for each task. `gc` removes what is left.
        herdr_answers = (
            herdr_answers and hooks.reporter("close", place.task_id).answer()["state"] == "attached"
        )
        print(f"closed {task_name(place.task_id)}")
    return exit_code
