"""Run one of the operator's shell lines, a setup or a check, with its output in the transcript."""

import contextlib
from typing import NamedTuple

from mw_agents.verdict import Exit, most_telling_line
from mw_records import OutcomeKind
from mw_records.logs import Log

from .command import Command
from .ending import Ending
from .running_turn import RunningTurn


class ShellResult(NamedTuple):
    exit: Exit
    tail: bytes
    ending: Ending
    """The turn's, which is overruled unless the line succeeded."""


def shell_command(line: str, like: Command, folder: str, timeout: float | None) -> Command:
    """It has the environment of the turn's own command, and no input."""
    environment = like.environment | {"PWD": folder}
    return Command(
        ["/bin/sh", "-c", line, "sh"], environment, folder, timeout, stdin=b"", detached=like.detached
    )


def run_shell_line(what: str, command: Command, log: Log, turn: RunningTurn, ending: Ending) -> ShellResult:
    turn.say(log, f"{what}: $ {command.argv[2]}")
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
        cause = (
            exit.launch_error
            or most_telling_line(writer.tail.decode(errors="replace"))
            or f"exit {exit.code}"
        )
        ending = ending.overruled(OutcomeKind.FAILED, f"{what} failed: {cause}")
    else:
        turn.say(log, f"{what} passed")
    return ShellResult(exit, writer.tail, ending)
