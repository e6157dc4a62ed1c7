"""`start --jobs`: read the file, start a task for each job, and say what has become of each."""

import os
from collections.abc import Iterable

from mw_agents import Agent
from mw_follow_turn.transcript import counted
from mw_herdr_client.program import ExitError, Options, complain, print_json
from mw_herdr_client.text import redact_secrets
from mw_records import now_millis, read_task

from ..locating.naming import handle_of
from ..running.detached import run_detached
from ..settings import USUAL_CAP
from ..starting.first_turn import agent_turn
from ..starting.jobs import plan_jobs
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
    # They all count as asked for now, so that a fault of the account holds those that are yet to be queued.
    for asked_at, (name, prompt) in enumerate(plan.new, now_millis()):
        if not is_dry:
            place = spec.place_in_queue._replace(arrived_at_millis=asked_at, own_cap=USUAL_CAP)
            each = spec.for_another_task(name)._replace(place_in_queue=place)
            run_detached(agent_turn(each, agent, program, options["<flag>"], prompt.encode()))
            started.append(each.place)
        if not options["--json"]:
            say(f"{name:{width}}  {redact_secrets(prompt).splitlines()[0][:_SHOWN_CHARACTERS]}")
    if options["--json"]:
        print_json({"tasks": [as_json(read_task(place)) for place in started]})
    if plan.prose:
        complain(
            f"Left out {counted(len(plan.prose), 'line')} of prose, at {_first_few(map(str, plan.prose))}"
        )
    if plan.repeats:
        complain(f"Left out {counted(plan.repeats, 'job')} that the file has twice")
    if plan.skipped:
        names = _first_few(map(handle_of, plan.skipped))
        complain(f"Skipped {counted(len(plan.skipped), 'job')} that a task has already: {names}")
    if plan.new:
        is_capped_by_us = spec.place_in_queue.counts and not spec.settings.has_cap_for(agent.kind)
        cap = f", {USUAL_CAP} at a time until you set max_running" if is_capped_by_us else ""
        count = counted(len(plan.new), "job")
        complain(f"{'Would start' if is_dry else 'Started'} {count}{cap if plan.new[USUAL_CAP:] else ''}.")


def _first_few(words: Iterable[str]) -> str:
    listed = list(words)
    return ", ".join(listed[:5] + ["…"] * (len(listed) > 5))


def _text_of(path: str) -> str:
    try:
        # A shell leaves the `~` of `--jobs=~/TODO.md` as it is.
        with open("/dev/stdin" if path == "-" else os.path.expanduser(path), "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ExitError(f"{path} cannot be read: {error.strerror}", os.EX_NOINPUT) from None
    if len(content) > MAX_FILE_BYTES:
        raise ExitError(f"{path} is over 1 MiB; have its jobs name the files that are long", os.EX_USAGE)
    return decoded(content.replace(b"\0", b"\xff"), path)  # But for its NULs, UTF-16 can pass for UTF-8.
