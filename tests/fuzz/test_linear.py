"""Long runs and deep nesting, at a size where anything quadratic would outlast the deadline by far."""

import pytest

from mw_agents import StreamReader
from mw_agents.verdict.judging import Exit, judge
from mw_herdr_client import HerdrError, protocol, scrub
from tests.fuzz import mutations
from tests.support import streams
from tests.support.machine import within

SIZE = 100_000


def runs(rng, rounds):
    units = [*mutations.FRAGMENTS, *(mutations.text(rng, 3) for _ in range(10 * rounds))]
    return [unit * (SIZE // len(unit)) for unit in units if unit]


def test_the_scrubber(rng, rounds):
    starts = ("", "/a", "'/", "token: ", "://")
    for run in runs(rng, rounds):
        for start in starts if rounds > 1 else [rng.choice(starts)]:
            with within(5):
                assert "\x1b" not in scrub(f"{start}{run} /-=")


@pytest.mark.parametrize("look", [{}, {"colour": True, "width": 80}])
def test_the_transcript(rng, rounds, look):
    for run in runs(rng, rounds):
        events = [streams.codex_says(f'"status"{run}'), streams.codex_ran(f"bash -lc {run}", run, 1)]
        with within(10):
            assert "exit 1" in streams.render("codex", streams.lines(*events) + run.encode(), **look)


@pytest.mark.parametrize("opening", [b"[", b'{"type":'])
@pytest.mark.malformed_events
def test_deep_nesting(opening):
    deep = opening * SIZE
    for agent in streams.STORIES:
        assert streams.render(agent, deep + b"\nafter").endswith("after\n")
    with pytest.raises(HerdrError):
        protocol.decode_reply(deep, "x")
    nested = streams.lines(streams.claude_calls("Tool", a="HERE")).replace(b'"HERE"', b"[" * 900 + b"]" * 900)
    assert "1 unknown event" in streams.render("claude", nested)


def test_the_verdict(rng, rounds):
    for run in runs(rng, rounds):
        reader = StreamReader("codex")
        with within(5):
            reader.feed(streams.lines(streams.codex_says(f"{run}?"), {"type": "turn.completed"}))
            assert judge(Exit(0), reader.summary()).kind in ("done", "needs_input")
            assert judge(Exit(1), reader.summary(run.encode())).kind == "failed"
