"""The steps of working with a task that several tests share."""

from mw_records import find_tasks, read_task


def succeed(machine, *words, **options):
    """Run `mw-cli`, and give what it printed. If it fails, show the transcripts too."""
    done = machine.run("mw-cli", *words, **options)
    assert done.returncode == 0, done.stdout + done.stderr + transcripts(machine)
    return done.stdout


def finish_first_turn(machine, cli, prompt, *flags):
    """Start the task `job` with the prompt on stdin, and wait until it is done."""
    succeed(machine, "start", cli.name, "--name=job", "--", *flags, stdin=prompt)
    succeed(machine, "wait", "job")


def stored_tasks(machine):
    """Each task by its name."""
    tasks = map(read_task, find_tasks(str(machine.own_root))[0])
    return {task.name: task for task in tasks}


def transcripts(machine):
    ids = [task.place.task_id for task in stored_tasks(machine).values()]
    return "".join(machine.run("mw-cli", "logs", task_id, "--all").stdout[-2000:] for task_id in ids)
