"""Stands in for the `worker` command and for a helper behind it. Its environment is the worker's.

It refuses what the real command refuses. A turn that asks ends at once, and any other when it is waited for.
"""

import argparse
import contextlib
import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

from acceptance import prompts
from tests.support.machine import is_alive
from tests.support.records import PoolTask
from tests.support.streams import item, lines

STATE = Path.home() / "stand-in"
WAIT_CODES = {"done": 0, "needs_input": 0, "unknown": 70}


def parse(words):
    top = argparse.ArgumentParser("worker", allow_abbrev=False)
    top.add_argument("--json", action="store_true")
    top.add_argument("--config")
    verbs = top.add_subparsers(required=True).add_parser("task").add_subparsers(dest="verb", required=True)
    names = ("submit", "say", "cancel", "close", "status", "wait", "list", "reconcile")
    parsers = {name: verbs.add_parser(name, allow_abbrev=False) for name in names}
    for name in ("say", "cancel", "close", "status"):
        parsers[name].add_argument("task_id")
    submit = parsers["submit"].add_argument
    submit("--agent", required=True, choices=["claude", "codex", "cursor", "opencode"])
    submit("--prompt", required=True)
    submit("--title")
    submit("--worker", choices=["mini"])
    submit("--close-on", choices=["done", "never"], default="done")
    submit("--questions", choices=["ask", "decide"], default="decide")
    parsers["say"].add_argument("--message", required=True)
    parsers["wait"].add_argument("--task-id", required=True)
    return top.parse_args(words)


def reporter(*arguments):
    return subprocess.run(["mw-reporter", *arguments], capture_output=True, text=True).stdout


def new_supervisor():
    """A process that its parent reaps, as a real supervisor's does."""
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    parent = subprocess.Popen(["sh", "-c", "sleep 120 & echo $!; wait"], stdout=subprocess.PIPE, **quiet)
    return int(parent.stdout.readline())


def is_running(task):
    return task.turn["terminal"] is None


def run_turn(task, prompt, supervisor):
    task.prompt, task.supervisor, task.is_busy = prompt, supervisor, True
    task.log(lines(item("command_execution", "started", command="sleep 20")))
    reporter("start", *task.ids)
    if prompt == prompts.ASK:
        end_turn(task, "needs_input", summary=prompts.SUMMARY, questions=[prompts.QUESTION])
        if task.options.questions == "decide":
            next_turn(task, prompts.FINISH, auto_continue=True)


def next_turn(task, prompt, **marks):
    supervisor = new_supervisor()
    task.begin(supervisor).turn.update(marks)
    run_turn(task.save(), prompt, supervisor)


def end_turn(task, kind, **texts):
    task.end(kind, **texts)
    task.turn["herdr"] = {"state": json.loads(reporter("terminal", *task.ids))["state"]}
    task.save()
    with contextlib.suppress(ProcessLookupError):
        os.kill(task.supervisor, signal.SIGTERM)
    if kind == "done" and task.options.close_on == "done":
        task.close()


def submit(options):
    supervisor = new_supervisor()
    task = PoolTask(
        Path.home() / ".local/share/mac-worker/host",
        title=options.title or options.prompt.partition("\n")[0],
        agent=options.agent,
        close_policy=options.close_on,
        supervisor=supervisor,
    )
    task.options = options
    run_turn(task, options.prompt, supervisor)
    print(json.dumps({"task_id": task.id}) if options.json else f"submitted task {task.id}")
    return task


def wait(task):
    if is_running(task):
        if not is_alive(task.supervisor):
            sys.exit("the wait would never end: a turn whose supervisor was killed needs `task reconcile`")
        summary = f"{prompts.QUESTION} {prompts.ANSWER}." if task.prompt == prompts.REPLY else prompts.SUMMARY
        end_turn(task, "done", summary=summary, questions=[])
    task.is_busy = False
    return WAIT_CODES.get(task.turn["outcome"]["kind"], 1)


def change(task, options):
    if options.verb == "cancel":
        if is_running(task):
            end_turn(task, "cancelled")
    elif task.is_busy:
        sys.exit("TASK_BUSY")
    elif options.verb == "close":
        reporter("close", task.close().id)
    elif task.status["state"] == "closed":
        sys.exit("the task is closed")
    else:
        next_turn(task, options.message)


def listed(task):
    shared = {key: task.status.get(key) for key in ("state", "last_outcome", "updated_at_millis")}
    active = task.turn["turn_id"] if is_running(task) else None
    return shared | {"task_id": task.id, "turn_count": len(task.status["turns"]), "active_turn_id": active}


def act(options, tasks):
    if options.verb == "submit":
        task = submit(options)
        tasks[task.id] = task
    elif options.verb == "reconcile":
        for task in tasks.values():
            if is_running(task) and not is_alive(task.supervisor):
                end_turn(task, "lost")
    elif options.verb == "list":
        print(json.dumps({"tasks": [*map(listed, tasks.values())]}) if options.json else "\n".join(tasks))
    elif not (task := tasks.get(options.task_id)):
        sys.exit("no task has this id")
    elif options.verb == "status":
        print(
            json.dumps({"task_id": task.id, "status": task.status}) if options.json else task.status["state"]
        )
    elif options.verb == "wait":
        return wait(task)
    else:
        change(task, options)
    return 0


if __name__ == "__main__":
    stored = pickle.loads(STATE.read_bytes()) if STATE.exists() else {}
    code = act(parse(sys.argv[1:]), stored)
    STATE.write_bytes(pickle.dumps(stored))
    sys.exit(code)
