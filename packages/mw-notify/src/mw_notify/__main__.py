"""The `mw-notify` command."""

import os
import sys

from mw_follow_turn.turn import Outcome
from mw_follow_turn.turn.ids import TASK_DIGITS, checked_id
from mw_follow_turn.turn.outcome import KINDS
from mw_herdr_client import Client, Deadline, HerdrError, current_socket, program

from . import __version__
from .config import ConfigError, notifications_are_on
from .notification import Notification, notification_for
from .retry import RETRY_REASONS, retry_in_background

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
  --config=FILE  mac-worker's config, which can switch notifications off.
  --socket=PATH  herdr's socket, if not that of the current session.
  -h --help      Show this text.
  --version      Show the version.

Examples:
  mw-notify "$task_id" done --title="Fix the date parser" --summary="Leap days now parse."
  mw-notify "$task_id" failed --reason="agent exited 1"

Prints whether it was shown and why, within 2 s, and exits 0 whatever herdr does.
"""

# The 2 s are for the whole process, so some is left for Python to start and stop.
CALL_SECONDS = 1.5


def main(argv: list[str] | None = None) -> int:
    return program.run("mw-notify", __version__, USAGE, _notify, argv)


def _notify(options: program.Options) -> int:
    try:
        task_id = checked_id("<task_id>", options["<task_id>"], TASK_DIGITS)
    except ValueError as error:
        raise program.UsageError(str(error)) from None
    if options["<outcome>"] not in KINDS:
        raise program.UsageError(f"<outcome> must be one of {', '.join(KINDS)}")
    texts = {name: options[f"--{name}"] or "" for name in ("summary", "question", "reason")}
    notification = notification_for(
        task_id, options["--name"] or "", options["--title"] or "", Outcome.of(options["<outcome>"], **texts)
    )
    shown, reason = _show(notification, options["--config"], options["--socket"] or current_socket())
    program.print_json({"shown": shown, "reason": reason})
    return 0


def _show(notification: Notification, config: str | None, socket_path: str) -> tuple[bool, str]:
    client = Client(socket_path, Deadline(CALL_SECONDS))
    try:
        if not notifications_are_on(config):
            return False, "switched_off"
        shown, reason = client.show_notification(*notification)
    except ConfigError as error:
        program.complain(f"mw-notify: {error}")
        return False, "config"
    except HerdrError as error:
        return False, error.kind
    if reason in RETRY_REASONS:
        retry_in_background(os.path.abspath(socket_path), notification)
    return shown, reason


if __name__ == "__main__":
    sys.exit(main())
