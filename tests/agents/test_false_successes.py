"""Turns that exit 0 with a "success" and did not do the work, and their look-alikes that did."""

import json

import pytest

from mw_agents import StreamReader
from tests.agents.test_verdict import COMPLETED, GOOD, INIT, THREAD, WRITE, recorded, result, says, verdict_of
from tests.support.privacy import PROMPT
from tests.support.recordings import RECORDED_AGENTS, recording
from tests.support.streams import (
    RESULT,
    claude,
    claude_calls,
    claude_gets,
    codex_ran,
    codex_says,
    item,
    lines,
    opencode,
    opencode_tool,
    transcript_of,
)

GEMINI, SUCCESS = {"type": "init", "session_id": "s", "model": "m"}, {"type": "result", "status": "success"}
PI, SETTLED = {"type": "session", "id": "s", "cwd": "/"}, {"type": "agent_end"}
BWRAP = "bwrap: No permissions to create a new namespace"
CHECK = [claude_calls("Bash", command="make test"), claude_gets("3 passed")]
FEEDBACK = claude("user", "text", text="Stop hook feedback:\nRun the checks.") | {"isSynthetic": True}
CONTINUE = opencode("text", text="Continue.", synthetic=True, metadata={"compaction_continue": True})


def gemini_says(text):
    return {"type": "message", "role": "assistant", "content": text}


def gemini_warns(text):
    return {"type": "error", "severity": "warning", "message": text}


def pi_says(text, reason="stop"):
    message = {"role": "assistant", "content": [{"type": "text", "text": text}], "stopReason": reason}
    return {"type": "message_end", "message": message}


def step(text, reason="stop"):
    return [opencode("step_start"), opencode("text", text=text), opencode("step_finish", reason=reason)]


@pytest.mark.parametrize(
    ("events", "outcome", "words"),
    [
        ([INIT, result()], "unknown", "without a word"),
        ([THREAD, COMPLETED], "unknown", "without a word"),
        ([GEMINI, SUCCESS], "unknown", "without a word"),
        ([PI, pi_says(""), SETTLED], "unknown", "without a word"),
        (step(""), "unknown", "without a word"),
        ([INIT, *WRITE, result()], "done", ""),
        ([THREAD, codex_ran("make", ""), COMPLETED], "done", ""),
        ([INIT, says("Half a"), result("Half a", stop_reason="max_tokens")], "failed", "output limit"),
        ([PI, pi_says("Half a", "length"), SETTLED], "failed", "output limit"),
        (step("Half a", "length"), "failed", "output limit"),
        ([*step("Half a", "length"), *step("Fixed.")], "done", "Fixed."),
        ([PI, pi_says("Half a", "length"), pi_says("Fixed."), SETTLED], "done", "Fixed."),
        ([INIT, *CHECK, result(terminal_reason="hook_stopped")], "blocked", "a hook stopped"),
        ([INIT, CHECK[0], result(terminal_reason="tool_deferred")], "blocked", "put off"),
        ([GEMINI, gemini_says("So."), gemini_warns("Loop detected"), SUCCESS], "failed", "Loop detected"),
        ([GEMINI, gemini_warns("Agent execution blocked: No"), gemini_says("So."), SUCCESS], "done", "So."),
        ([INIT, result(num_turns=0, local_command="compact", total_cost_usd=0.01)], "done", ""),
        ([INIT, result(num_turns=0, local_command="clear")], "blocked", "a command of its own"),
        ([INIT, says("No login here."), result("No login here.", num_turns=0)], "blocked", "of its own"),
        (
            [
                INIT,
                {
                    "type": "user",
                    "message": {"content": "<local-command-stderr>Too short</local-command-stderr>"},
                },
                result(num_turns=0, local_command="compact"),
            ],
            "failed",
            "Too short",
        ),
        ([THREAD, codex_ran("ls", BWRAP, 1), codex_says("No luck."), COMPLETED], "blocked", "sandbox"),
        ([THREAD, codex_says(f"All fails with `{BWRAP}`."), COMPLETED], "blocked", "sandbox"),
        ([INIT, CHECK[0], claude_gets(f"Exit code 1\n{BWRAP}", is_error=True), *GOOD], "blocked", "sandbox"),
        ([THREAD, codex_ran("ls", BWRAP, 1), codex_ran("ls", ""), codex_says(BWRAP), COMPLETED], "done", ""),
        (
            [THREAD, item("command_execution", "started", command="serve"), codex_says("Up."), COMPLETED],
            "done",
            "Up. (a background command was stopped)",
        ),
        (
            [
                opencode_tool(
                    "shell",
                    {"command": "make"},
                    status="error",
                    error="This run cannot ask the user for permission, so the request was rejected.",
                ),
                *step("So."),
            ],
            "blocked",
            "shell was denied",
        ),
    ],
)
def test_a_success_counts_only_if_the_agent_worked_to_its_end(events, outcome, words):
    verdict = verdict_of(events)
    assert verdict.kind == outcome
    assert words in verdict.summary + verdict.reason


@pytest.mark.parametrize("question", ["Which zone?", json.dumps(RESULT)])
@pytest.mark.parametrize(
    "story",
    [
        lambda said: [INIT, says(said), FEEDBACK, *CHECK, *GOOD],
        lambda said: [INIT | {"qwen_code_version": "1"}, says(said), *GOOD],
        lambda said: [THREAD, codex_says(said), codex_says("As I said."), COMPLETED],
        lambda said: [
            GEMINI,
            gemini_says(said),
            gemini_warns("Agent execution blocked"),
            gemini_says("So."),
            SUCCESS,
        ],
        lambda said: [PI, pi_says(said), pi_says("As I said."), SETTLED],
        lambda said: [*step(said), *step("## Goal"), CONTINUE, *step("No more steps.")],
    ],
    ids=["claude", "qwen", "codex", "gemini", "pi", "opencode"],
)
def test_a_question_outlasts_a_hook_or_a_compaction(story, question):
    assert "one?" in verdict_of(story(question)).questions[0].text


def test_work_after_a_hook_or_a_compaction_settles_the_turn():
    assert verdict_of([INIT, says("Which zone?"), FEEDBACK, *WRITE, *GOOD]).kind == "done"
    assert verdict_of([*step("Open: does it pass?"), CONTINUE, *step("Fixed.")])[:2] == ("done", "Fixed.")
    assert verdict_of([*step("Fixed."), *step("Goal"), CONTINUE, *step("No more.")])[:2] == ("done", "Fixed.")


def test_a_hooks_reason_is_the_summary():
    assert recorded("claude/hook_refuses").summary == "a hook refused the prompt: Name a ticket first"
    assert recorded("claude/hook_stops_prompt").summary == "a hook refused the prompt: The budget is spent"
    assert recorded("gemini/hook_stops").summary == "a hook stopped the work: The budget is spent"


@pytest.mark.parametrize("kept", [slice(None), slice(-1, None), slice(-1)], ids=["all", "the result", "cut"])
@pytest.mark.parametrize("reason", ["Name a ticket first", f"No: {PROMPT}"])
def test_a_refused_prompt_is_not_repeated(kept, reason):
    log = recording("claude/hook_refuses").replace(b"Name a ticket first", reason.encode())
    log = b"".join(log.splitlines(keepends=True)[kept])
    assert PROMPT.encode() in log
    assert verdict_of(log).kind == "blocked"
    assert PROMPT not in str(verdict_of(log)) + str(StreamReader("claude").feed(log))


@pytest.mark.parametrize("escape", [b"\x1b]777;notify;a{b\x07", b"\x1b]0;a\x1b\\\x1b[?25l", b"\x07"])
@pytest.mark.parametrize("agent", RECORDED_AGENTS)
def test_an_escape_sequence_around_an_event_changes_nothing(agent, escape):
    log = recording(f"{agent}/done")
    assert verdict_of(escape + log.replace(b"\n", escape + b"\n" + escape)) == verdict_of(log)


def test_a_background_command_that_is_killed_at_the_end_is_named():
    stopped = {"type": "system", "subtype": "task_notification", "status": "stopped", "summary": "Reindex"}
    assert "was stopped as the agent ended: Reindex" in transcript_of("claude", lines(INIT, *GOOD, stopped))
