"""How fast a stream becomes a transcript."""

import timeit

from mw_agents.events import Message
from mw_follow_turn.transcript import Look, Transcript
from mw_follow_turn.transcript.markdown import parser
from mw_records.logs import CHUNK_BYTES
from tests.bench.measuring import medians, ratio, timed
from tests.support.machine import needs
from tests.support.recordings import RECORDINGS, recording
from tests.support.streams import codex_ran, lines, render

MIB = 1024 * 1024


def repeated(agent, size):
    """An agent's recordings, over and over."""
    once = b"".join(recording(name) for name in RECORDINGS if name.startswith(agent))
    return once * (size // len(once) + 1)


def recordings(machine):
    path = machine.write("claude.jsonl", repeated("claude", 32 * MIB))
    peer = timed(machine, needs("claudep"), "show", path)
    ours, theirs = medians(7, timed(machine, "mw-follow-turn", "render", "--agent=claude", path), peer)
    yield ratio("`render`, 32 MiB of Claude", ours, "`claudep show`", theirs, 1)


def for_a_terminal(_):
    """This is timed in this process, since a pseudo-terminal's own speed would hide ours."""
    for agent in ("claude", "codex"):
        data = repeated(agent, 4 * MIB)
        plain, parsed, drawn = medians(
            7,
            _in_process(agent, data),
            _parsing_markdown(agent, data),
            _in_process(agent, data, colour=True, width=80),
        )
        what = f"4 MiB of {agent.title()}, in colour at 80 columns"
        yield ratio(what, drawn, "Plain text, plus parsing its Markdown alone", plain + parsed, 1.5)


def long_line(_):
    """This is timed in this process, since the shorter takes less than a start varies by."""
    opening = {"type": "thread.started", "thread_id": "1"}
    streams = [
        lines(opening, codex_ran("make", "a word\n" * (size // 8))) for size in (16 * MIB // 10, 16 * MIB)
    ]
    small, large = medians(21, *(_in_process("codex", data) for data in streams))
    yield ratio("One line of 16 MiB, where linear is 10×", large, "One of 1.6 MiB", small, 15)


def _in_process(agent, data, **look):
    return lambda: timeit.timeit(lambda: render(agent, data, step=CHUNK_BYTES, **look), number=1)


def _parsing_markdown(agent, data):
    events = Transcript(agent, Look()).reader.feed(data)
    messages = [event.text for event in events if isinstance(event, Message)]
    return lambda: timeit.timeit(lambda: [len(parser().parse(text)) for text in messages], number=1)
