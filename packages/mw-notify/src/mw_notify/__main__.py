"""The `mw-notify` command."""

from typing import NamedTuple

from mw_herdr_client import Client, Deadline, current_socket, program
from mw_records import KINDS, TASK_DIGITS, Outcome, checked_id

from . import __version__
from .announcer import NO_ANSWER, OCCUPIED, show
from .backlog import Backlog
from .config import ConfigError, notifications_are_on
from .ping import Ping, ping_for

USAGE = f"""Show a notification in herdr for a turn that has ended.

Usage:
  mw-notify <task_id> <outcome> [options]

<outcome> is one of {", ".join(KINDS)}.

Options:
  --name=NAME    The task's name, shown in place of its id.
  --title=T      The task's title.
  --summary=S    Shown for done and blocked.
  --question=Q   Shown for needs_input.
  --reason=R     Shown for failed.
  --held=R       Why its work is held. Shown for done, in place of the summary.
  --config=FILE  mac-worker's config, which can switch notifications off.
  --socket=PATH  herdr's socket, if not that of the current session.
  -h --help      Show this text.
  --version      Show the version.

Examples:
  mw-notify "$task_id" done --title="Fix the date parser" --summary="Leap days now parse."
  mw-notify "$task_id" failed --reason="agent exited 1"

Prints whether it was shown and why, within 2 s, and exits 0 whatever herdr does. A ping that
herdr is too busy for is shown later, by one background process for all that wait.
"""

# The whole process has 2 s. The rest is left for Python to start, and for putting a ping in the backlog.
CALL_SECONDS = 1.4


class Request(NamedTuple):
    task_id: str
    ping: Ping
    config_path: str | None
    socket_path: str


def main(argv: list[str] | None = None) -> int:
    return program.run("mw-notify", __version__, USAGE, _act, argv)


def _act(options: program.Options) -> int:
    shown, reason = _notify(_parse(options))
    program.print_json({"shown": shown, "reason": reason})
    return 0


def _parse(options: program.Options) -> Request:
    try:
        task_id = checked_id("<task_id>", options["<task_id>"], TASK_DIGITS)
    except ValueError as error:
        raise program.UsageError(str(error)) from None
    if options["<outcome>"] not in KINDS:
        raise program.UsageError(f"<outcome> must be one of {', '.join(KINDS)}")
    details = {name: options[f"--{name}"] or "" for name in ("summary", "question", "reason")}
    outcome = Outcome.of(options["<outcome>"], **details)
    ping = ping_for(
        task_id, options["--name"] or "", options["--title"] or "", outcome, options["--held"] or ""
    )
    return Request(task_id, ping, options["--config"], options["--socket"] or current_socket())


def _notify(request: Request) -> tuple[bool, str]:
    client = Client(request.socket_path, Deadline(CALL_SECONDS))
    try:
        if not notifications_are_on(request.config_path):
            return False, "switched_off"
    except ConfigError as error:
        program.complain(f"mw-notify: {error}")
        return False, "config"
    backlog = Backlog(request.socket_path)
    # If other pings are waiting, this one joins them. Sent at once, it could overtake a more urgent one.
    shown, reason = (False, "busy") if backlog.spool.notes() else show(client, request.ping)
    if shown:
        backlog.note_one_shown()
    elif reason in (*OCCUPIED, NO_ANSWER):
        try:
            backlog.add(request.task_id, request.ping, unanswered=reason == NO_ANSWER)
        except OSError as error:
            program.complain(f"mw-notify: the ping cannot wait for herdr: {error.strerror}")
    return shown, reason


def script() -> None:
    program.leave_at_once(main())


if __name__ == "__main__":
    script()
