"""`mw-cli result`."""

import codecs
import itertools
import os
import sys
from collections.abc import Iterable

import orjson

from mw_agents import AGENTS
from mw_agents.verdict import Verdict
from mw_follow_turn.transcript import Look, clean, rendered_message
from mw_herdr_client.program import ExitError, Options, complain
from mw_records import WAITING_KINDS, Json, OutcomeKind, Task, Turn, read_private

from ..command_line.telling import warn
from ..locating.lookup import Lookup, chosen_turn
from ..locating.naming import called, handle_of
from ..results import is_partial, reread, stdout_of

USAGE = """Print the agent's last message, whole, or a plain command's stdout. It is not scrubbed.

Usage:
  mw-cli result <task> [--turn=N] [--json]

Options:
  --turn=N   An earlier turn, counted from 1.
  --json     Print the message with the state, questions, session, folder, time, tokens and cost.
  -h --help  Show this text.

Examples:
  mw-cli result csv
  mw-cli result csv --json | jq .cost_usd

If the turn did not end `done`, its outcome line goes to stderr. Exits 75 while it is still running.
"""


def act(options: Options) -> int:
    task = Lookup().task(options["<task>"])
    is_queued = task.queued_turn is not None and options["--turn"] is None
    if is_queued or (turn := chosen_turn(task, options["--turn"])).outcome is None:
        doing = "queued" if is_queued else "still running a turn"
        message = f"{called(task)} is {doing}; first run: mw-cli wait {handle_of(task)}"
        raise ExitError(message, os.EX_TEMPFAIL)
    verdict = reread(task, turn)
    was_cut = is_partial(turn, verdict)
    if options["--json"]:
        pieces = [verdict.message.encode(errors="replace")] if turn.agent in AGENTS else stdout_of(task, turn)
        _print_json(pieces, _facts(task, turn, verdict) | ({"partial": True} if was_cut else {}))
    elif turn.agent not in AGENTS:
        _print(stdout_of(task, turn))
    elif verdict.message and os.isatty(1):
        print(rendered_message(verdict.message, Look.of(1)), end="")
    elif verdict.message:
        _print([verdict.message.removesuffix("\n").encode(errors="replace") + b"\n"])
    if turn.state != OutcomeKind.DONE and not options["--json"]:
        complain(turn.line)
    if was_cut:
        warn("the turn's log was cut, so a part of its output is missing")
    return 0


def _print_json(message: Iterable[bytes], facts: Json) -> None:
    """A command's output can be larger than our memory, so it is encoded piece by piece."""
    texts = filter(None, codecs.iterdecode(message, "utf-8", "replace"))
    output = sys.stdout.buffer
    if first := next(texts, ""):
        output.write(b'{"message":"')
        output.writelines(orjson.dumps(text)[1:-1] for text in itertools.chain([first], texts))
    output.write((b'",' if first else b'{"message":null,') + orjson.dumps(facts)[1:] + b"\n")
    output.flush()


def _print(pieces: Iterable[bytes]) -> None:
    """A terminal would act on the control sequences that a pipe gets unchanged."""
    if os.isatty(1):
        print(clean(b"".join(pieces).decode(errors="replace")), end="", flush=True)
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()


def _facts(task: Task, turn: Turn, verdict: Verdict) -> Json:
    usage = verdict.usage
    is_timed = turn.started_at_millis and turn.ended_at_millis
    tokens = {"input": usage.input_tokens, "cached": usage.cached_tokens, "output": usage.output_tokens}
    return {
        "state": turn.state,
        "questions": [question._asdict() for question in verdict.questions if turn.state in WAITING_KINDS],
        "session_id": verdict.session_id or None,
        "folder": _as_text(read_private(task.place).folder) or None,
        "duration_ms": turn.ended_at_millis - turn.started_at_millis if is_timed else None,
        "tokens": {name: round(count) for name, count in tokens.items()} if any(tokens.values()) else None,
        "cost_usd": round(usage.dollars, 6) or None,
    }


def _as_text(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
