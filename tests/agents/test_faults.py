"""Which errors pass, which need the operator, and which are no failure at all."""

import time
from datetime import UTC, datetime

import pytest

from mw_agents import StreamReader
from mw_agents.verdict import Exit, judge
from mw_agents.verdict.usage_limit import reset_time
from tests.agents.test_verdict import COMPLETED, INIT, THREAD, WRITE, result, says, verdict_of
from tests.support.streams import claude_calls, claude_gets, codex_ran, codex_says, lines, opencode

PASSING = [
    "API Error: 529 Overloaded",
    "API Error: Request rejected (429) · Slow down.",
    "API Error: Server is temporarily limiting requests (not your usage limit)",
    "API Error: Connection refused — a firewall or proxy may be blocking it (ECONNREFUSED)",
    "Connection lost while your computer was asleep",
    "unexpected status 529 <unknown status code>: Busy., url: http://127.0.0.1:40123/v1/responses",
    "exceeded retry limit, last status: 429 Too Many Requests",
    "We're currently experiencing high demand, which may cause temporary errors.",
    "Selected model is at capacity. Please try a different model.",
    "stream disconnected before completion: error sending request",
    "503 No capacity.",
    "Cannot connect to API: ECONNREFUSED: Unable to connect.",
    "API Error: Connection error. (cause: fetch failed)",
    "429 Quota exceeded for requests per minute",
    "API Error: 429 Concurrency limit reached, please retry later",
    "Rate limit reached. Try again in 2s.",
]
ON_THE_ACCOUNT = [
    "Credit balance is too low",
    "API Error: 400 Your credit balance is too low to access the API.",
    "Failed to authenticate. API Error: 401 No.",
    "Invalid API key · Please run /login",
    "unexpected status 402 Payment Required: No.",
    "Your access token could not be refreshed. Please log out and sign in again.",
    "Your workspace is out of credits. Add credits to continue.",
    "429 You exceeded your current quota, please check your plan and billing details.",
    "You've hit your usage limit. Upgrade to Pro, or try again later.",
    "Quota exceeded. Check your plan and billing details.",
    "You have exhausted your daily quota on this model.",
    "API key not valid. Please pass a valid API key.",
    "401 No.",
]
NEITHER = [
    "API Error: 400 The prompt is too long: 500 tokens over",
    "API Error: 400 A tool's description says connection error",
    "Context limit reached",
    "EDQUOT: disk quota exceeded, write",
    "error code: 5001 bad parameter",
    "404 The model is not known",
    "The answer has 529 lines",
    "Error: 500,000 tokens are too many",
    "Unable to connect to API: SSL certificate has expired",
    "stream disconnected before completion: Incomplete response returned, reason: content_filter",
    "You've hit your usage limit. Try again in 3 hours.",
]


def failure(error, code=1):
    return verdict_of([THREAD, {"type": "turn.failed", "error": {"message": error}}], code=code)


@pytest.mark.parametrize(
    ("errors", "fault"), [(PASSING, "passing"), (ON_THE_ACCOUNT, "account"), (NEITHER, None)]
)
def test_a_fault_of_the_service_is_told_by_its_words(errors, fault):
    assert {error: failure(error).service_fault for error in errors} == dict.fromkeys(errors, fault)


def test_gemini_gives_the_status_only_as_its_exit_code():
    advice = "[API Error: No.] To increase your limits, request a quota increase through AI Studio"
    cases = [("API Error: No.", 145), ("API Error: No.", 17), (advice, 173), ("API Error: No.", 144)]
    assert [failure(*case).service_fault for case in cases] == ["account", "passing", "passing", None]


def test_a_plain_command_has_no_service():
    assert verdict_of(b"", code=1, stderr=b"Error: connection refused").service_fault is None


@pytest.mark.parametrize(
    ("written", "when"),
    [
        ("08-18 10:07:00 UTC", datetime(2027, 8, 18, 10, 7, tzinfo=UTC)),
        ("01-02 10:07:00 UTC", datetime(2028, 1, 2, 10, 7, tzinfo=UTC)),
        ("08-17 10:07:00 UTC+8", datetime(2027, 8, 17, 2, 7, tzinfo=UTC)),
        ("2027-08-18T10:07:00Z", datetime(2027, 8, 18, 10, 7, tzinfo=UTC)),
        ("2027-08-18T10:07:00.250+05:30", datetime(2027, 8, 18, 4, 37, tzinfo=UTC)),
        ("2027-08-18 10:07:00 -0700", datetime(2027, 8, 18, 17, 7, tzinfo=UTC)),
        ("2027-08-18 10:07", datetime(2027, 8, 18, 10, 7)),
    ],
)
def test_a_reset_may_be_written_as_a_date(written, when):
    now = datetime(2027, 8, 17, 12, tzinfo=UTC).timestamp()
    assert reset_time(f"Your quota is exhausted. It will reset at {written}.", now) == when.timestamp()


def test_a_limit_with_such_a_date_is_waited_for_and_not_retried():
    resets_at = int(time.time()) + 7200
    written = time.strftime("%m-%d %H:%M:%S UTC", time.gmtime(resets_at))
    verdict = failure(f"API Error: 429 Quota exhausted. The quota will reset at {written}.")
    assert (verdict.resets_at_millis, verdict.service_fault) == (resets_at * 1000, None)


def test_an_error_that_opencode_outlived_is_no_failure():
    dropped = {"type": "error", "sessionID": "s", "error": {"message": "The socket connection was closed"}}
    began, answer = opencode("step_start"), opencode("text", text="Fixed.")
    assert {verdict_of([began, dropped, began, answer], code=code).kind for code in (0, 1)} == {"done"}
    for events, code in [([began, answer, dropped], 0), ([began, dropped, began], 0), ([began, answer], 1)]:
        assert verdict_of(events, code=code).kind == "failed"


def in_a_worktree(*events):
    reader = StreamReader("command", detect=True)
    reader.feed(lines(*events))
    reader.close()
    return judge(Exit(0), reader.summary(), we_commit=True)


def denied(*commands):
    refusal = "This command requires approval"
    pairs = (
        (claude_calls("Bash", each, command=each), claude_gets(refusal, each, is_error=True))
        for each in commands
    )
    return [INIT, *WRITE, *(event for pair in pairs for event in pair)]


@pytest.mark.parametrize(
    ("commands", "outcome"),
    [
        (["git add -A", "git commit -m 'Fix; and more'"], "done"),
        (["cd src && git add . && git -c user.name=A commit -qm Fix && git status"], "done"),
        (['git commit -m "$(cat <<\'EOF\'\nFix "dates"\n\nmake it so\nEOF\n)"'], "done"),
        (["git add -A", "make test"], "blocked"),
        (["make test && git commit -am Fix"], "blocked"),
        (["git commit -am Fix && git push"], "blocked"),
        (["git commit-tree HEAD"], "blocked"),
        (["git log"], "blocked"),
    ],
)
def test_in_a_worktree_a_refused_commit_is_no_denial(commands, outcome):
    events = [*denied(*commands), says("Fixed."), result("Fixed.")]
    assert (in_a_worktree(*events).kind, verdict_of(events).kind) == (outcome, "blocked")


@pytest.mark.parametrize(
    ("summary", "outcome"), [("I could not commit.", "done"), ("The database is down.", "blocked")]
)
def test_an_agent_that_calls_itself_blocked_is_believed_unless_that_is_for_the_commit(summary, outcome):
    ending = f'{{"status": "blocked", "summary": "{summary}"}}'
    refused = codex_ran(
        "git commit -am Fix", "fatal: Unable to create 'index.lock': Read-only file system", 128
    )
    assert in_a_worktree(THREAD, refused, codex_says(ending), COMPLETED).kind == outcome
