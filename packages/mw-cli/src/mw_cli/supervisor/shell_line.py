"""Run one of the operator's shell lines, a setup or a check, with its output in the transcript."""

import contextlib
import shutil

from mw_records import OutcomeKind
from mw_records.logs import Log

from .command import Command
from .ending import Ending, Fault
from .failure_line import failure_line
from .running_turn import RunningTurn

REPAIR_OUTPUT_BYTES = 8 * 1024
# A shell exits so if it cannot start a program, which no change to the work would mend.
_CANNOT_START = (126, 127)


def shell_command(line: str, like: Command, folder: str, timeout: float | None) -> Command:
    """It has the environment of the turn's own command, and no input. No failing line or pipe is hidden."""
    bash = shutil.which("bash") or shutil.which("/bin/bash")
    shell = [bash, "--norc", "-eo", "pipefail"] if bash else ["/bin/sh", "-e"]
    environment = like.environment | {"PWD": folder}
    return Command(
        [*shell, "-c", line, "sh"], environment, folder, timeout, stdin=b"", detached=like.detached
    )


def run_shell_line(
    what: str, line: str, command: Command, log: Log, turn: RunningTurn, ending: Ending
) -> Ending:
    """`command` runs `line`. The ending is overruled unless that succeeds."""
    turn.say(log, f"{what}: $ {line}")
    with contextlib.closing(turn.open_log(log)) as writer:
        exit = turn.execute(command, lambda _, data: turn.write(writer, data))
        writer.restore_tail()
    if not writer.tail.endswith(b"\n") and writer.tail:
        turn.say(log, "")
    if exit.cancelled or exit.interrupted:
        ending = ending.overruled(OutcomeKind.CANCELLED)
    elif exit.timed_out and turn.is_out_of_time:
        ending = ending.overruled(OutcomeKind.TIMED_OUT)
    elif exit.timed_out:
        ending = ending.overruled(OutcomeKind.FAILED, f"{what} timed out after {command.timeout:g} s")
    elif exit.code:
        cause = exit.launch_error or failure_line(writer.tail) or f"exit {exit.code}"
        ending = ending.overruled(OutcomeKind.FAILED, f"{what} failed: {cause}")
        if exit.code not in _CANNOT_START and not exit.launch_error:
            ending = ending._replace(to_repair=Fault(line, writer.tail[-REPAIR_OUTPUT_BYTES:]))
    else:
        turn.say(log, f"{what} passed")
    return ending
