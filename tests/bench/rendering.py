"""How fast a stream becomes a transcript."""

import sys
import timeit

import pytest

from mw_follow_turn.logs import CHUNK_BYTES
from tests.bench.measuring import Figure, medians, ms, ratio, timed
from tests.support.machine import needs
from tests.support.shared import RECORDINGS, SHARED, recording
from tests.support.streams import codex_ran, lines, render

MIB = 1024 * 1024
PARSE_ONLY = "import orjson, sys\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"


def repeated(agent, size):
    """An agent's recordings, over and over. `extra` is mostly one long line, which would flatter us."""
    if not SHARED.is_dir():
        pytest.skip("there is no ../shared")
    once = b"".join(recording(name) for name in RECORDINGS if name.startswith(agent) and "extra" not in name)
    return once * (size // len(once) + 1)


def recordings(machine):
    for agent, at_most, peer in (("claude", 3, ("claudep", "show")), ("codex", 6, ("jq", "-r", ".type"))):
        path = machine.write(f"{agent}.jsonl", repeated(agent, 32 * MIB))
        parse, ours, theirs = medians(
            7,
            timed(machine, sys.executable, "-c", PARSE_ONLY, path),
            timed(machine, "mw-follow-turn", "render", f"--agent={agent}", path),
            timed(machine, needs(peer[0]), *peer[1:], path),
        )
        figure = ratio(f"`render`, 32 MiB of {agent.title()}", ours, "`orjson.loads` alone", parse, at_most)
        yield figure._replace(baseline=f"{figure.baseline}; `{' '.join(peer)}`: {theirs / parse:.2f}×")
        if agent == "claude":
            yield ratio("The same", ours, "`claudep show`", theirs, 1)


def for_a_terminal(_):
    """In this process, since a pseudo-terminal's own speed would hide ours."""
    for agent in ("claude", "codex"):
        data = repeated(agent, 4 * MIB)
        plain, drawn = medians(7, _in_process(agent, data), _in_process(agent, data, colour=True, width=80))
        what = f"4 MiB of {agent.title()}, in colour and wrapped at 80 columns"
        yield Figure(what, f"{ms(drawn)}, {drawn / plain:.2f}×", f"Plain: {ms(plain)}", "", None)


def long_line(_):
    """In this process, since the shorter takes less time than a process's start varies by."""
    streams = [lines(codex_ran("make", "a word\n" * (size // 8))) for size in (16 * MIB // 10, 16 * MIB)]
    small, large = medians(21, *(_in_process("codex", data) for data in streams))
    yield ratio("One line of 16 MiB, where linear is 10×", large, "One of 1.6 MiB", small, 15)


def _in_process(agent, data, **look):
    return lambda: timeit.timeit(lambda: render(agent, data, step=CHUNK_BYTES, **look), number=1)
