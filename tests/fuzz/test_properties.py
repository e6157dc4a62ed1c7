"""No parser raises, and none lets a control sequence through."""

import contextlib
import json
import re

import pytest

from mw_agents import AGENTS, StreamReader
from mw_agents.verdict.exit import Exit
from mw_agents.verdict.judging import judge
from mw_herdr_client import HerdrError, protocol, replies, scrub
from mw_records import RecordError, TaskPlace, read_task
from mw_records.row import row_for
from tests.fuzz import mutations
from tests.support.privacy import PATH, PROMPT, SECRET
from tests.support.recordings import RECORDINGS, recording
from tests.support.records import PROJECT_ID, PoolTask
from tests.support.streams import STORIES, codex_says, lines, render

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
# A row that is wrapped ends its styles with 0, and the next takes them all up again in one sequence.
OUR_STYLES = re.compile(r"\x1b\[(?:(?:[0-49]|2[2-49]|3[1-9])(?:;|(?=m)))+m")


def corpus(agent):
    recorded = [recording(name) for name in RECORDINGS if name.startswith(agent) and "json" not in name]
    streams = [[json.loads(line) for line in data.split(b"\n") if 0 < len(line) < 5000] for data in recorded]
    composed = [STORIES[agent]] * 4 if agent in STORIES else []
    return composed + [events for events in streams if events]


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.malformed_events
def test_stream_readers(rng, rounds, agent):
    stories, outcomes = corpus(agent), set()
    for _ in range(150 * rounds):
        events = [
            mutations.mutated(rng, event) if rng.random() < 0.3 else event for event in rng.choice(stories)
        ]
        if rng.random() < 0.2:  # The agent was cut off.
            events = events[: rng.randint(1, len(events))]
        data = mutations.damaged(rng, lines(*events)) if rng.random() < 0.3 else lines(*events)
        look = rng.choice([{}, {"colour": True, "width": 40}])
        text = render(agent, data, **look)
        assert not CONTROL.search(OUR_STYLES.sub("", text) if look else text), data
        assert render(agent, data, step=rng.randint(1, 200), **look) == text
        reader = StreamReader(rng.choice([agent, "command"]), detect=True)
        reader.feed(data)
        reader.close()
        verdict = judge(Exit(rng.choice([0, 0, 1])), reader.summary(mutations.text(rng).encode()))
        outcomes.add(verdict.kind)
        texts = [verdict.summary, verdict.reason, verdict.message, verdict.session_id, *verdict.allow_flags]
        assert all(type(text) is str for text in texts + [each.text for each in verdict.questions])
    assert outcomes >= {"needs_input", "failed", "unknown"}


@pytest.mark.malformed_events
def test_no_change_to_its_echo_shows_cursors_prompt(rng, rounds):
    first, echo, *rest = STORIES["cursor"]
    for _ in range(200 * rounds):
        assert PROMPT not in render("cursor", lines(first, mutations.mutated(rng, echo), *rest))


@pytest.mark.malformed_events
def test_a_damaged_line_costs_only_itself(rng, rounds):
    for _ in range(300 * rounds):
        line = mutations.damaged(rng, lines(rng.choice(STORIES["codex"]))) + b"\n"
        text = render("codex", lines(codex_says("before")) + line + lines(codex_says("after")))
        assert text.startswith("• before\n")
        assert text.endswith("• after\n")


def test_the_record_reader(machine, rng, rounds):
    task = (
        PoolTask(machine.host_root)
        .end("failed", reason="r")
        .begin()
        .end("needs_input", questions=["q", {"text": "t"}])
    )
    running = PoolTask(machine.host_root, supervisor=1)
    files = [(each, each.folder / name) for each in (task, running) for name in ("meta.json", "status.json")]
    opened = 0
    for _ in range(600 * rounds):
        owner, path = rng.choice([*files, (running, running.job / "status.json")])
        original = path.read_bytes()
        changed = json.dumps(mutations.mutated(rng, json.loads(original))).encode()
        path.write_bytes(mutations.damaged(rng, changed) if rng.random() < 0.2 else changed)
        with contextlib.suppress(RecordError):
            found = read_task(TaskPlace(str(machine.host_root), PROJECT_ID, owner.id))
            if found.turns:
                row = row_for(found, titled=True)
                assert not CONTROL.search("".join([row.agent, row.message, row.title, *row.tokens.values()]))
            opened += 1
        path.write_bytes(original)
    assert opened > 200 * rounds


def test_the_reply_decoder(herdr, rng, rounds):
    herdr.call("pane.report_metadata", {"pane_id": "w1:p1", "source": "s", "tokens": {"a": "b"}})
    samples = [
        ({"result": herdr.call("session.snapshot")["snapshot"]}, replies.snapshot),
        (
            {"result": herdr.call("pane.process_info", {"pane_id": "w1:p1"})["process_info"]},
            replies.foreground,
        ),
        ({"error": {"code": "tab_not_found", "message": "m"}}, None),
    ]
    kinds = set()
    for _ in range(2000 * rounds):
        reply, parse = rng.choice(samples)
        line = json.dumps(mutations.mutated(rng, {"id": "x", **reply})).encode()
        try:
            parse(protocol.decode_reply(mutations.damaged(rng, line) if rng.random() < 0.2 else line, "x"))
        except HerdrError as error:
            kinds.add(error.kind)
    assert {"protocol", "herdr:tab_not_found"} <= kinds
    assert all(re.fullmatch(r"protocol|herdr:\w+", kind) for kind in kinds)


def test_the_scrubber(rng, rounds):
    for _ in range(5000 * rounds):
        once = scrub(mutations.text(rng))
        assert scrub(once) == once
        assert not CONTROL.search(once)
        assert "planted" not in scrub(
            f"{mutations.text(rng)} , {rng.choice([SECRET, PATH])} {mutations.text(rng)}"
        )
