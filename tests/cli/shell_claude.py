"""A `claude` that costs next to nothing, for tests that run it many times, and a cheap look at its tasks."""

import contextlib
import json

import psutil

from mw_records import find_tasks, read_task
from tests.support.machine import wait_for

SCRIPT = """IFS= read -r prompt
case $prompt in "The "*) [ ! -e ~/mend ] || prompt=". ~/mend" ;; esac
echo '{"type": "system", "subtype": "init", "session_id": "s"}'
say="It is done."
eval "$prompt" >&2 || exit 1
printf '{"type": "result", "subtype": "success", "result": "%s", "session_id": "s"}\\n' "$say"
"""


def install(machine):
    """The agent runs its prompt as a line of shell, or `~/mend` if the prompt is ours, and ends with `$say`.

    Nothing is reported to herdr.
    """
    machine.program("claude", SCRIPT)
    machine.env["MW_HERDR_REPORT"] = "0"


def stored_tasks(machine):
    """They are read in this process, which spares a start of `mw-cli list`."""
    return {task.name: task for task in map(read_task, find_tasks(str(machine.own_root))[0])}


def lives(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def settle(machine, seconds=120):
    """Wait until no turn is active, and every process that the turns left behind has ended."""
    wait_for(lambda: not any(task.is_active for task in stored_tasks(machine).values()), seconds)
    while processes := machine.processes():
        wait_for(lambda: not any(map(lives, processes)), seconds)


def age_tasks(machine):
    """Make every task old enough to expire."""
    for path in machine.own_root.glob("tasks/*/*/status.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"updated_at_millis": 1}))
