"""How fast a stream becomes a transcript."""

import sys
import timeit

import pytest

from mw_follow_turn.follow import CHUNK_BYTES
from tests.bench.measuring import medians, ratio, timed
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


def long_line(_):
    """In this process, since the shorter takes less time than a process's start varies by."""

    def trial(size):
        data = lines(codex_ran("make", "a word\n" * (size // 8)))
        return lambda: timeit.timeit(lambda: render("codex", data, step=CHUNK_BYTES), number=1)

    small, large = medians(21, trial(16 * MIB // 10), trial(16 * MIB))
    yield ratio("One line of 16 MiB, where linear is 10×", large, "One of 1.6 MiB", small, 15)
