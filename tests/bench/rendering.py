"""How fast a stream becomes a transcript."""

import sys

import pytest

from tests.bench.measuring import Figure, medians, ms, ratio, timed
from tests.support.machine import needs
from tests.support.shared import RECORDINGS, SHARED, recording
from tests.support.streams import codex_ran, lines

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


def long_line(machine):
    def render(size):
        path = machine.write(f"{size}.jsonl", lines(codex_ran("make", "a word\n" * (size // 8))))
        return timed(machine, "mw-follow-turn", "render", "--agent=codex", path)

    empty, small, large = medians(11, render(0), render(16 * MIB // 10), render(16 * MIB))
    times = (large - empty) / (small - empty)
    measured, baseline = f"{ms(large - empty)}, {times:.1f}×", f"One of 1.6 MiB: {ms(small - empty)}"
    yield Figure("One line of 16 MiB, less start-up", measured, baseline, "Linear: ≤ 15×", times <= 15)
