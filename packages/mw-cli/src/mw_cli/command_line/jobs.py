"""`start --jobs`: read the file, start a task for each job, and say what has become of each."""

import os

from mw_agents import Agent
from mw_follow_turn.transcript import counted
from mw_herdr_client.program import ExitError, Options, complain, print_json
from mw_herdr_client.text import redact_secrets
from mw_records import read_task

from ..locating.naming import handle_of
from ..running.detached import run_detached
from ..starting.first_turn import agent_turn
from ..starting.jobs import DEFAULT_CAP, plan_jobs
from ..starting.spec import TaskSpec
from ..viewing.describing import as_json
from .given_text import decoded
from .telling import say

MAX_FILE_BYTES = 1024 * 1024
_SHOWN_CHARACTERS = 72


def start_jobs(options: Options, spec: TaskSpec, agent: Agent, program: str) -> None:
    path, is_dry = options["--jobs"], options["--dry-run"]
    plan, started = plan_jobs(_text_of(path), path, spec), []
    width = max((len(job.name) for job in plan.new), default=0)
    for name, prompt in plan.new:
        if not is_dry:
            each = spec.for_another_task(name)._replace(own_cap=DEFAULT_CAP)
            run_detached(agent_turn(each, agent, program, options["<flag>"], prompt.encode()))
            started.append(each.place)
        if not options["--json"]:
            say(f"{name:{width}}  {redact_secrets(prompt).splitlines()[0][:_SHOWN_CHARACTERS]}")
    if options["--json"]:
        print_json({"tasks": [as_json(read_task(place)) for place in started]})
    if plan.skipped:
        names = ", ".join(map(handle_of, plan.skipped[:5])) + ", …" * len(plan.skipped[5:6])
        complain(f"Skipped {counted(len(plan.skipped), 'job')} that a task has already: {names}")
    if plan.new:
        is_capped_by_us = spec.takes_a_slot and not spec.settings.has_cap_for(agent.kind)
        cap = f", {DEFAULT_CAP} at a time until you set max_running" if is_capped_by_us else ""
        count = counted(len(plan.new), "job")
        complain(f"{'Would start' if is_dry else 'Started'} {count}{cap if plan.new[DEFAULT_CAP:] else ''}.")


def _text_of(path: str) -> str:
    try:
        with open(os.path.expanduser(path), "rb") as file:  # A shell leaves the `~` of `--jobs=~/x` as it is.
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ExitError(f"{path} cannot be read: {error.strerror}", os.EX_NOINPUT) from None
    if len(content) > MAX_FILE_BYTES:
        raise ExitError(f"{path} is over 1 MiB; have its jobs name the files that are long", os.EX_USAGE)
    return decoded(content.replace(b"\0", b"\xff"), path)  # But for its NULs, UTF-16 can pass for UTF-8.
