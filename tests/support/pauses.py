"""Cut short the pause before a retry, so that no test waits it out."""

from mw_cli.queue.dispatching import Queue
from mw_records.store import locked, record_queue_place
from tests.cli.shell_claude import stored_tasks
from tests.support.machine import wait_for


def paused_task(machine, name, seconds=20):
    return wait_for(
        lambda: (task := stored_tasks(machine)[name]).waiting_for.startswith("another try") and task, seconds
    )


def skip_pause(machine, name, seconds=20):
    """Returns how many seconds it was to last."""
    task, queue = paused_task(machine, name, seconds), Queue(str(machine.own_root))
    with locked(queue.folder):
        record_queue_place(task, task.queue._replace(not_before_millis=1))
    queue.dispatch()
    return (task.queue.not_before_millis - task.turns[-1].ended_at_millis) / 1000
