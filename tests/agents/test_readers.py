import json
import shlex
import tracemalloc

import pytest

from mw_agents import StreamReader
from mw_agents.events import (
    Call,
    Change,
    Failure,
    Message,
    Notice,
    Plain,
    Return,
    Unknown,
    Usage,
)
from mw_records import Carried
from tests.support import shared, streams
from tests.support.machine import within
from tests.support.privacy import PROMPT
from tests.support.recordings import DATA, RECORDED_AGENTS, RECORDINGS, recording
from tests.support.streams import STORIES, claude, claude_calls, claude_gets, codex_says, lines, transcript_of


def events_of(agent, data, **options):
    reader = StreamReader(agent, **options)
    return reader.feed(data) + reader.close()


@pytest.mark.parametrize("agent", STORIES)
def test_every_agent_tells_the_same_story(agent):
    text = transcript_of(agent, lines(*STORIES[agent]))
    assert text.startswith(
        "∴ Hmm.\n\n• Looking at the café.\n\n$ make test\n  │ 1 failed\n  └ exit 2\n\n"
        "Plan\n  [x] Reproduce\n  [ ] Fix\n\n→ Edit app.py\n"
    )
    assert agent == "codex" or "  │ -old\n  │ +new\n  └ +1 −1\n" in text
    assert "find id=7\n  └ in stock\n" in text
    assert text.endswith("■ Needs input\n  One choice.\n  ? Zone?\n    1. UTC\n1.5k tokens in, 20 out\n")
    assert PROMPT not in text


def test_the_table_has_every_recording():
    assert {f"{path.parent.name}/{path.name}" for path in DATA.glob("streams/*/*")} == set(RECORDINGS)


@pytest.mark.parametrize("name", [name for name in RECORDINGS if recording(name)])
def test_no_recording_shows_json_or_its_prompt(name):
    agent = name.split("/")[0]
    text = streams.render(agent, recording(name))
    assert text or name == "codex/sigint"
    assert streams.render(agent, recording(name), step=7) == text
    for unwanted in ("unknown event", '"status"', '"type"', "-lc", PROMPT, "None"):
        assert unwanted not in text


@pytest.mark.parametrize("agent", RECORDED_AGENTS)
def test_every_real_agent_tells_the_same_story(agent):
    events = events_of(agent, recording(f"{agent}/done"), folder="/Users/dev/shop")
    assert [event.text for event in events if type(event) is Message] == [
        "I will look at the cart.",
        "Totals now keep their cents.",
    ]
    returns = {event.call.subject: event for event in events if type(event) is Return}
    failed = returns["echo 1 failed; exit 3"]
    assert (failed.output.strip(), failed.exit_code) == ("1 failed", None if agent == "gemini" else 3)
    assert Call("Edit", "cart.py") in events
    diffs = {event.call.subject: event.diff for event in events if type(event) is Change}
    if agent != "codex":  # Its stream has no diffs.
        assert [line[0] for line in diffs["cart.py"] if "sum(prices)" in line] == ["-", "+"]
        assert diffs["NOTES.md"] == ["+Totals keep cents."]
    assert [type(event) for event in events].count(Usage) == 1


@pytest.mark.parametrize("agent", RECORDED_AGENTS)
@pytest.mark.parametrize("expected", ["command", "claude", "cursor"])
def test_the_stream_tells_the_agent_whatever_a_launcher_prints(agent, expected):
    noise = [b"added 3 packages", b'{"type": "log", "level": 1}']
    reader = StreamReader(expected, detect=True)
    events = reader.feed(b"\n".join([*noise, recording(f"{agent}/done") + b'{"deployed": true}\n']))
    assert reader.kind == agent
    assert [event.text.encode() for event in events if type(event) is Plain] == [
        *noise,
        b'{"deployed": true}',
    ]


def test_without_detection_the_kind_is_as_given():
    for kind in ("command", "codex"):
        reader = StreamReader(kind)
        assert Message("Totals now keep their cents.") not in reader.feed(recording("claude/done"))
        assert reader.kind == kind


def test_a_reply_from_another_session_is_a_notice():
    def notices(session_id, is_reply):
        events = events_of("codex", lines(*STORIES["codex"]), carried=Carried(session_id, {}, is_reply))
        return [event.text for event in events if type(event) is Notice]

    (notice,) = notices("session-0", True)
    assert "another session" in notice
    assert notices("session-1", True) == notices("session-0", False) == []


def test_pis_retries_are_notices_and_its_last_error_shows_once():
    kinds = [type(event) for event in events_of("pi", recording("pi/api_error"))]
    assert kinds == [Notice, Notice, Notice, Failure]


def test_a_server_that_did_not_start_and_a_denial_are_notices():
    servers = [{"name": "stock", "status": "failed"}, {"name": "docs", "status": "connected"}]
    end = {"type": "result", "result": "", "permission_denials": [{"tool_name": "Bash", "tool_use_id": "t"}]}
    events = events_of("claude", lines(STORIES["claude"][0] | {"mcp_servers": servers}, end))
    assert events[:2] == [Notice("The MCP server stock did not start (failed)"), Notice("Bash was denied")]


@pytest.mark.malformed_events
def test_an_unknown_event_keeps_its_text_unless_it_may_echo_the_prompt():
    news, echo = {"type": "news", "text": "Hello"}, {"type": "user", "message": PROMPT}
    events = events_of("claude", lines(STORIES["claude"][0], news, echo))
    assert events == [Unknown("news", json.dumps(news)), Unknown("user", "")]


@pytest.mark.parametrize("kind", ["command", "claude"])
def test_60_mb_of_progress_on_one_line_takes_little_memory(kind):
    reader, chunk = StreamReader(kind, detect=True), b"downloading 42%\r" * 4096
    tracemalloc.start()
    try:
        with within(20):
            assert not any(reader.feed(chunk) for _ in range(1100))
            (last,) = reader.feed(b"all done\n")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert last.text.endswith("\rall done")
    assert peak < 1 << 20


@shared.needs_shared
@pytest.mark.parametrize("name", shared.RECORDINGS)
def test_shared_recordings(name):
    agent, scenario = name.split("/")
    text = transcript_of(agent, shared.recording(name))
    for unwanted in ("unknown event", '"status"', "-lc", "\x1b", "Find out why", "None"):
        assert unwanted not in text
    if name in ("cursor/api_error", f"{agent}/bad_flag"):
        assert text == ""
        return
    once = {
        "done": ["loses a cent", "■ Done", "└ exit 1", "Changed: cart.py, CHANGELOG.md"],
        "needs_input": ["? Should I round each line"],
        "partial": ["? Should I round each line", "I'll look at the repository and reproduce"],
        "extra": ["has one caller", "importing", "no such SKU", "■ Done"],
        "api_error": ["✗ error: "],
        "killed": ["I'll look at the repository" if agent == "opencode" else "$ python3 slow_check.py"],
        "no_schema": ["tokens in"],
        "denied": ["was denied"],
    }
    assert [text.count(wanted) for wanted in once[scenario]] == [1] * len(once[scenario])


@pytest.mark.parametrize(
    "odd",
    [
        {"type": "turn.paused"},
        streams.item("hologram"),
        streams.item("agent_message", words="renamed"),
        codex_says(None),
        codex_says(["a list"]),
        {"type": "item.completed", "item": None},
        {"type": ["item.completed"]},
        {"kind": "item.completed"},
    ],
)
@pytest.mark.malformed_events
def test_a_changed_event_is_one_folded_line(odd):
    before, folded, after = transcript_of("codex", lines(codex_says("a"), odd, odd, codex_says("b"))).split(
        "\n\n"
    )
    assert (before, after) == ("• a", "• b\n")
    assert folded.startswith("· 2 unknown events: ")
    assert folded.endswith(" ×2")


def test_a_damaged_echo_of_the_prompt_is_not_shown():
    echo = lines(claude("user", "text", text=PROMPT))
    text = transcript_of(
        "cursor", echo[:-5] + b"\nplain words\n" + lines(claude("assistant", "text", text="Hi"))
    )
    assert text == "· 1 unknown event: damaged line ×1\n\nplain words\n\n• Hi\n"


def test_half_an_emoji_a_bad_byte_and_a_raw_line_separator():
    line = lines(codex_says("HERE")).replace(
        b"HERE", b"a\\ud83d b\xff c\\ud83c\\udf75 \\\\ud83d d\xe2\x80\xa8e"
    )
    assert transcript_of("codex", line) == "• a\ufffd b\ufffd c🍵 \\ud83d d\u2028e\n"


@pytest.mark.parametrize("agent", STORIES)
def test_a_stream_saved_with_a_bom_crlf_and_blank_lines(agent):
    clean = lines(*STORIES[agent])
    saved = b"\xef\xbb\xbf\r\n" + clean.replace(b"\n", b"\r\n\r\n").rstrip()
    assert transcript_of(agent, saved) == transcript_of(agent, clean)


def test_a_line_of_16_mib_renders_and_one_over_64_is_skipped():
    big = lines(streams.codex_ran("yes", "y\n" * (6 << 20) + "end"))
    assert streams.render("codex", big, step=65536).endswith("  │ y\n  │ end\n  └ exit 0\n")
    too_big = b"x" * ((64 << 20) + 1) + b"\n" + lines(codex_says("after"))
    for step in (None, 1 << 20):
        assert streams.render("codex", too_big, step=step) == "! a line over 64 MiB was skipped\n\n• after\n"


def claude_delta(text):
    return {"type": "stream_event", "event": {"type": "content_block_delta", "delta": {"text": text}}}


def cursor_delta(text):
    return claude("assistant", "text", text=text) | {"timestamp_ms": 1}


@pytest.mark.parametrize(("agent", "delta"), [("claude", claude_delta), ("cursor", cursor_delta)])
@pytest.mark.parametrize("repeated", [True, False])
def test_streamed_text_shows_once(agent, delta, repeated):
    whole = [claude("assistant", "text", text="Hello"), {"type": "result", "result": "Hello"}] * repeated
    assert transcript_of(agent, lines(delta("Hel"), delta("lo"), *whole)) == "• Hello\n"


@pytest.mark.parametrize("command", ["ls", "echo 'a b' \"$x\"", "printf '\\n' | wc"])
def test_codex_commands_lose_their_wrapper(command):
    for quoted in (shlex.quote(command), json.dumps(command)):
        assert transcript_of("codex", lines(streams.codex_ran(f"/bin/zsh -lc {quoted}", ""))).startswith(
            f"$ {command}\n"
        )


def test_codex_retries_are_notices_and_a_fatal_error_shows_once():
    retry, fatal = {"type": "error", "message": "Reconnecting... 1/5"}, {"type": "error", "message": "No."}
    text = transcript_of("codex", lines(retry, fatal, {"type": "turn.failed", "error": {"message": "No."}}))
    assert text == "! Reconnecting... 1/5\n\n✗ error: No.\n"


def test_claude_sub_agents_are_indented_and_late_results_name_their_call():
    events = [
        claude_calls("Agent", "a", description="Find callers"),
        claude_calls("Bash", "b", parent="a", command="grep x"),
        claude_gets("one", "b"),
        claude_gets("Found it.", "a"),
    ]
    assert transcript_of("claude", lines(*events)) == (
        "→ Agent Find callers\n    $ grep x\n      │ one\n      └ exit 0\n\n"
        "→ Agent Find callers\n  └ Found it.\n"
    )


def test_claude_task_tools_become_one_checklist():
    events = []
    for number, subject in enumerate(["First", "Second"]):
        made = {"task": {"id": str(number), "subject": subject}}
        events += [claude_calls("TaskCreate", subject=subject), claude_gets("Made.", details=made)]
    events.append(claude_calls("TaskUpdate", taskId="0", status="in_progress"))
    assert transcript_of("claude", lines(*events)) == "Plan\n  [>] First\n  [ ] Second\n"


def test_opencode_2_nests_a_commands_exit_code_once_more():
    tool = streams.opencode_tool("bash", {"command": "make"}, output="no", metadata={"metadata": {"exit": 2}})
    assert transcript_of("opencode", lines(tool)).startswith("$ make\n  │ no\n  └ exit 2\n")


def test_cursors_retry_is_a_notice_and_its_error_is_the_failure():
    retry = {"type": "retry", "subtype": "starting", "attempt": 2}
    error = {"type": "result", "is_error": True, "result": "The model is busy."}
    notice, failure, *_ = events_of("cursor", lines(STORIES["cursor"][0], retry, error))
    assert (type(notice), notice.text.endswith("(attempt 2)")) == (Notice, True)
    assert failure == Failure("The model is busy.")
