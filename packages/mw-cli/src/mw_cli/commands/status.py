"""`mw-cli status`."""

from mw_herdr_client.program import Options, complain, print_json
from mw_herdr_client.text import printable
from mw_records import Attachment, Task, WakeState, attachment

from ..tasks.describing import agent_of, as_json, time_since
from ..tasks.lookup import Lookup
from ..tasks.questions import shown_questions
from ..tasks.refusals import survivor_note

USAGE = """Show how a task stands, turn by turn.

Usage:
  mw-cli status <task> [--json]

<task> is a name, or any unique start of an id.

Options:
  --json     Print JSON.
  -h --help  Show this text.

Examples:
  mw-cli status csv
  mw-cli status e632 --json
"""

_WAKE_WORDS = {
    WakeState.PENDING: "its wake is not yet delivered",
    WakeState.DELIVERED: "its wake was delivered",
    WakeState.UNDELIVERED: "its wake could not be delivered",
}


def act(options: Options) -> int:
    task = Lookup().task(options["<task>"])
    if options["--json"]:
        print_json(as_json(task))
        return 0
    print("\n".join(map(printable, _lines(task))))
    if note := survivor_note(task):
        complain(f"mw-cli: {note}")
    if task.waits_for_operator:
        from ..tasks.hints import how_to_answer  # It loads every agent, which nothing else here needs.

        if hint := how_to_answer(task):
            complain(hint)
    return 0


def _lines(task: Task) -> list[str]:
    details = task.details
    facts = [
        agent_of(task),
        details.name and f"named {details.name}",
        details.folder_name and f"in {details.folder_name}",
        details.group and f"in the group {details.group}",
        f"updated {time_since(task.updated_at_millis)} ago",
        "closed" if task.closed else "",
        "" if attachment(task.place) is Attachment.NONE else "open on its agent's own screen",
        _WAKE_WORDS[details.wake] if details.wake else "",
    ]
    lines = [task.heading, ", ".join(filter(None, facts)), *(turn.line for turn in task.turns)]
    for question in (questions := shown_questions(task)):
        # The outcome line has said a single question already, but not its options.
        lines += [f"  ? {question.text}"] if questions[1:] or question.text not in lines[-1] else []
        lines += [f"    {number}. {option}" for number, option in enumerate(question.options, 1)]
    return lines
