"""Stands in for the `worker` command and for the helper behind it. Its environment is the worker's."""

import os
import pickle
import subprocess
import sys
from json import dumps
from pathlib import Path

from acceptance import prompts
from tests.support.records import PoolTask
from tests.support.streams import item, lines

HOME = Path.home()


def reporter(*arguments):
    return subprocess.run(["mw-reporter", *arguments], capture_output=True, text=True).stdout


def new_supervisor():
    """A process that its parent reaps, as a real supervisor's does."""
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    parent = subprocess.Popen(["sh", "-c", "sleep 120 & echo $!; wait"], stdout=subprocess.PIPE, **quiet)
    return int(parent.stdout.readline())


def started(task, prompt, supervisor):
    task.prompt, task.supervisor = prompt, supervisor
    task.log(lines(item("command_execution", "started", command="sleep 20")))
    reporter("start", *task.ids)


def finish(task):
    if task.turn["terminal"] is None:
        asks = task.prompt == prompts.ASK
        task.end(
            "needs_input" if asks else "done", summary=prompts.SUMMARY, questions=[prompts.QUESTION] * asks
        )
        task.turn["herdr"] = {
            "state": "unavailable" if "unavailable" in reporter("terminal", *task.ids) else "attached"
        }
        task.save()
        os.kill(task.supervisor, 15)


def main(words):
    def option(name):
        return words[words.index(name) + 1]

    verb = option("task")
    if verb == "reconcile":
        return
    if verb == "submit":
        assert (option("--close-on"), option("--questions"), option("--worker")) == ("never", "ask", "mini")
        supervisor = new_supervisor()
        task = PoolTask(HOME / ".local/share/mac-worker/host", title=option("--title"), supervisor=supervisor)
        started(task, option("--prompt"), supervisor)
    else:
        task = pickle.loads((HOME / option("--task-id" if verb == "wait" else verb)).read_bytes())
    if verb == "say":
        if task.turn["terminal"] is None:
            task.end("lost")
        supervisor = new_supervisor()
        started(task.begin(supervisor), option("--message"), supervisor)
    elif verb in ("wait", "cancel"):
        finish(task)
    elif verb == "close":
        reporter("close", task.close().id)
    (HOME / task.id).write_bytes(pickle.dumps(task))
    print(dumps({"task_id": task.id, "status": task.status}))


if __name__ == "__main__":
    main(sys.argv[1:])
