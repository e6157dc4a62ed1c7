"""Endings that need more than an outcome: a lingering agent, a signal, a limit, denials and distrust."""

from datetime import UTC, datetime

import pytest

from mw_agents import StreamReader
from mw_agents.verdict import Exit, judge
from mw_agents.verdict.usage_limit import reset_time
from tests.agents.test_verdict import COMPLETED, GOOD, INIT, THREAD, WRITE, recorded, result, says, verdict_of
from tests.support.recordings import RECORDED_AGENTS, recording
from tests.support.streams import claude_calls, claude_gets, codex_ran, lines


def reader_of(data):
    reader = StreamReader("command", detect=True)
    reader.feed(data)
    return reader


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, **fields}


@pytest.mark.parametrize("agent", RECORDED_AGENTS)
def test_an_agent_is_finished_only_after_its_result(agent):
    reader, finished = reader_of(b""), []
    for line in recording(f"{agent}/done").splitlines(keepends=True):
        reader.feed(line)
        finished.append(reader.is_finished)
    assert finished[-1]
    assert not any(finished[: -2 if agent == "pi" else -1])
    assert reader_of(recording(f"{agent}/api_error")).is_finished
    reader.close()
    assert judge(Exit(-15, lingered=True), reader.summary()) == judge(Exit(0), reader.summary())


def test_an_agent_that_waits_for_its_background_task_is_not_finished():
    reader = reader_of(lines(INIT, system("task_started", task_id="b"), *GOOD))
    assert not reader.is_finished
    reader.feed(lines(system("task_notification", task_id="b", status="completed", summary="Built."), INIT))
    assert not reader.is_finished
    reader.feed(lines(*GOOD))
    assert reader.is_finished


@pytest.mark.parametrize(
    ("ending", "outcome", "reason"),
    [
        (Exit(-11), "failed", "killed by SIGSEGV"),
        (Exit(-6), "failed", "killed by SIGABRT"),
        (Exit(-9), "failed", "killed by SIGKILL"),
        (Exit(-9, cancelled=True), "cancelled", ""),
        (Exit(-9, interrupted=True), "cancelled", ""),
        (Exit(-15), "cancelled", ""),
        (Exit(1), "failed", "agent exited 1"),
    ],
)
def test_only_an_operators_signal_cancels(ending, outcome, reason):
    verdict = judge(ending, reader_of(lines(INIT, says("Looking."))).summary())
    assert (verdict.kind, verdict.reason) == (outcome, reason)


NOW = datetime(2027, 1, 15, 8).timestamp()


@pytest.mark.parametrize(
    ("error", "when"),
    [
        ("You've hit your usage limit. Try again at 3:45 PM.", datetime(2027, 1, 15, 15, 45)),
        ("You've hit your usage limit, or try again at Feb 2nd, 2027 12:05 AM.", datetime(2027, 2, 2, 0, 5)),
        ("You've hit your usage limit. Try again in 2 days 3 hours 5 minutes.", datetime(2027, 1, 17, 11, 5)),
        (
            "You have hit your ChatGPT usage limit (plus plan). Try again in ~42 min.",
            datetime(2027, 1, 15, 8, 42),
        ),
        ("Your quota will reset after 2h3m4s.", datetime(2027, 1, 15, 10, 3, 4)),
        ("5-hour limit reached - resets 3am", datetime(2027, 1, 16, 3)),
        ("You've hit your limit - resets Jan 20, 11am (UTC)", datetime(2027, 1, 20, 11, tzinfo=UTC)),
        ("Claude AI usage limit reached|1800010800", datetime.fromtimestamp(1800010800)),
    ],
)
def test_the_time_at_which_a_limit_resets_is_read_from_words(error, when):
    assert reset_time(error, NOW) == when.timestamp()


@pytest.mark.parametrize("error", ["Rate limit reached. Try again in 2s.", "Quota exceeded, resets at 99:00"])
def test_other_errors_have_no_reset_time(error):
    verdict = verdict_of([THREAD, {"type": "turn.failed", "error": {"message": error}}], code=1)
    assert (verdict.resets_at_millis, verdict.reason) == (0, error)


def test_a_turn_that_fails_on_the_limit_says_when_it_resets():
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": NOW}}
    verdict = verdict_of([INIT, limit, result("Out of it.", is_error=True)], code=1)
    assert verdict.resets_at_millis == NOW * 1000
    assert verdict.reason.startswith("usage limit until 08:00")
    assert verdict_of([INIT, limit, *GOOD]).resets_at_millis == 0
    error = {"type": "turn.failed", "error": {"message": "Usage limit. Try again at Jan 15th, 2027 8:00 AM."}}
    assert verdict_of([THREAD, error], code=1).resets_at_millis == NOW * 1000


@pytest.mark.parametrize(
    "details",
    [{"responseHeaders": {"retry-after": "3600"}}, {"responseBody": f'{{"resets_at": {NOW:.0f}}}'}],
)
def test_the_providers_reply_may_say_when_the_limit_resets(details):
    error = {"name": "APIError", "data": {"message": "Used up.", "statusCode": 429, **details}}
    event = {"type": "error", "sessionID": "s", "timestamp": (NOW - 3600) * 1000, "error": error}
    assert verdict_of([event], code=1).resets_at_millis == NOW * 1000


def denied(tool, **arguments):
    return [claude_calls(tool, tool, **arguments), claude_gets("This requires approval", tool, is_error=True)]


THREE = [
    *denied("Bash", command="make"),
    *denied("Edit", file_path="/shop/a.py"),
    *denied("WebFetch", url="https://a.example/b"),
]


def test_every_denied_tool_is_named_and_allowed():
    verdict = verdict_of([INIT, *THREE, *GOOD], command=["claude", "--allowedTools", "Read,Edit"])
    assert verdict.summary == "Bash, Edit and WebFetch were denied"
    assert verdict.allow_flags == ("--allowedTools=Bash", "--allowedTools=WebFetch")
    rules = [flag.removeprefix("--allowedTools=") for flag in verdict.grant_flags]
    assert rules == ["Bash(make)", "Edit(//shop/a.py)"]


def test_a_turn_that_went_on_without_a_command_says_so():
    verdict = verdict_of([INIT, *denied("Bash", command="pytest -q"), *WRITE, *GOOD])
    assert (verdict.kind, verdict.summary) == ("done", "Fixed. (a command was denied)")
    assert (verdict.allow_flags, verdict.grant_flags) == ((), ("--allowedTools=Bash(pytest -q)",))


@pytest.mark.parametrize(
    ("flags", "allow"),
    [
        ("-s read-only", "--sandbox=workspace-write"),
        ("-s workspace-write", "--sandbox=danger-full-access"),
        ("--full-auto", "--sandbox=danger-full-access"),
        ("-c sandbox_mode=workspace-write", "--sandbox=danger-full-access"),
        ("--sandbox=danger-full-access", ""),
        ("--yolo", ""),
    ],
)
def test_no_hint_repeats_or_lowers_codexs_sandbox(flags, allow):
    events = [THREAD, codex_ran("touch a", "a: Read-only file system", 1), COMPLETED]
    verdict = verdict_of(events, command=["codex", *flags.split()])
    assert (" ".join(verdict.allow_flags), verdict.grant_flags) == (allow, ())


@pytest.mark.parametrize(
    ("name", "flags", "allow"),
    [
        ("opencode/denied", "--auto", ()),
        ("qwen/denied", "-y", ("--allowed-tools=run_shell_command",)),
        ("claude/plan", "--dangerously-skip-permissions", ()),
    ],
)
def test_no_hint_repeats_or_lowers_another_agents_mode(name, flags, allow):
    assert recorded(name, command=["agent", flags]).allow_flags == allow


@pytest.mark.parametrize(
    ("kind", "stderr", "flags"),
    [
        ("codex", "Not inside a trusted directory and ... was not specified.", ("--skip-git-repo-check",)),
        ("gemini", "Gemini CLI is not running in a trusted directory.", ("--skip-trust",)),
        ("cursor", "Error: this workspace has not been trusted yet.", ("--trust",)),
        ("cursor", "Error: not logged in", ()),
    ],
)
def test_an_untrusted_folder_has_a_way_out(kind, stderr, flags):
    assert verdict_of(b"", kind=kind, code=1, stderr=stderr.encode()).way_out_flags == flags


def test_the_account_is_as_the_stream_names_it():
    accounts = [recorded(f"{agent}/done").account for agent in ("claude", "pi", "codex")]
    assert accounts == ["ANTHROPIC_API_KEY", "lab", ""]
