"""What an agent's stream shows it to have written in the operator's checkout, outside its worktree."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from mw_agents import StreamReader, simple_commands, without_here_documents
from mw_agents.events import RUN, Call, Return
from mw_herdr_client.program import ExitError
from mw_records import Task, Turn
from mw_worktrees import Worktree

from ..results import stdout_of

_CHANGING = ("Write", "Edit", "Delete")


def stray_writes(task: Task, worktree: Worktree, folder: str) -> set[str]:
    """Those of the newest turn, and of any before it that were lost, by their paths in the checkout."""
    own, theirs = f"{worktree.real_path}/", f"{os.path.realpath(worktree.project)}/"
    turns = [task.turns[-1], *takewhile(lambda turn: not turn.notes.work.fork, reversed(task.turns[:-1]))]
    return {
        os.path.relpath(path, theirs)
        for turn in turns
        for call, has_failed in _calls(task, turn)
        for path in (_real(named) for named in _written_by(call, folder) if "\0" not in named)
        if f"{path}/".startswith(theirs) and not f"{path}/".startswith(own)
        if not has_failed or _wrote_before_failing(call, path, turn)
    }


def _real(path: str) -> str:
    """The last name is not followed, since making a link to the checkout writes nothing there."""
    above, name = os.path.split(path)
    return os.path.normpath(f"{os.path.realpath(above)}/{name}")


def _wrote_before_failing(call: Call, path: str, turn: Turn) -> bool:
    """A line of shell may change a file and then fail at something else. A removal shows on its folder."""
    if call.verb != RUN:
        return False
    if not os.path.lexists(path) and re.search(r"\b(?:rm|mv)\b", call.subject):
        path = os.path.dirname(path)
    return os.path.lexists(path) and os.lstat(path).st_ctime * 1000 >= turn.started_at_millis


def _calls(task: Task, turn: Turn) -> list[tuple[Call, bool]]:
    """Those that could write, and whether each has failed."""
    reader, calls = StreamReader(turn.agent), list[tuple[Call, bool]]()
    with suppress(ExitError):  # Its log has gone.
        for data in () if reader.is_plain_text else stdout_of(task, turn):
            for event in reader.feed(data):
                if isinstance(event, Call) and event.verb in (RUN, *_CHANGING):
                    calls.append((event, False))
                elif isinstance(event, Return) and event.failed and (event.call, False) in calls:
                    calls[calls.index((event.call, False))] = (event.call, True)
    return calls


def _written_by(call: Call, folder: str) -> Iterator[str]:
    if call.verb != RUN:
        yield os.path.join(folder, call.subject)
        return
    for command in simple_commands(re.sub(r"\d?>&[\d-]", "", without_here_documents(call.subject))):
        with suppress(ValueError):  # Its quotes do not close.
            program, *words = map(os.path.expanduser, shlex.split(re.sub(r"\d?>>?", " > ", command)))
            folder = os.path.join(folder, *words[:1]) if program == "cd" else folder
            yield from (os.path.join(folder, word) for word in _operands_written(program, words))


def _operands_written(program: str, words: list[str]) -> list[str]:
    redirected = [word for before, word in zip([program, *words], words, strict=False) if before == ">"]
    operands = [word for word in words if not word.startswith(("-", ">")) and word not in redirected]
    is_in_place = program in ("sed", "perl") and any(re.match(r"-\w*i|--in-place", word) for word in words)
    if program in ("tee", "touch", "rm", "mv", "mkdir"):
        return [*redirected, *operands]
    return [*redirected, *operands[-1:]] if is_in_place or program in ("cp", "ln") else redirected
