"""Cut short the pause before a retry, so that no test waits it out."""

from tests.cli.shell_claude import stored_tasks
from tests.support.machine import wait_for


def paused_task(machine, name, seconds=20):
    return wait_for(
        lambda: (task := stored_tasks(machine)[name]).waiting_for.startswith("another try") and task, seconds
    )


def skip_pause(machine, name, seconds=20):
    """Returns how many seconds it was to last."""
    task = paused_task(machine, name, seconds)
    assert machine.run("mw-cli", "retry", name).stdout == f"released task {name}\n"
    return (task.queue.not_before_millis - task.turns[-1].ended_at_millis) / 1000
