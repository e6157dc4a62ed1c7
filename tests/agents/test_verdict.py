"""How a turn is judged, from streams of real agents and from small ones that each show one kind of ending."""

import json
import subprocess
import sys

import pytest

from mw_agents import AGENTS, StreamReader
from mw_agents.verdict.judging import Exit, judge
from mw_records import Carried
from tests.support import shared
from tests.support.privacy import PROMPT, SECRET
from tests.support.recordings import RECORDED_AGENTS, RECORDINGS, recording
from tests.support.streams import (
    RESULT,
    STORIES,
    claude,
    claude_calls,
    claude_gets,
    codex_ran,
    codex_says,
    cursor_tool,
    item,
    lines,
    opencode,
    opencode_tool,
)

INIT = STORIES["claude"][0]
THREAD, COMPLETED = STORIES["codex"][0], {"type": "turn.completed"}


def verdict_of(stdout, *, kind="command", code=0, stderr=b"", command=(), **options):
    reader = StreamReader(kind, detect=True, **options)
    reader.feed(stdout if isinstance(stdout, bytes) else lines(*stdout))
    reader.close()
    return judge(Exit(code), reader.summary(stderr), command)


def recorded(name, **options):
    return verdict_of(
        recording(name), code=RECORDINGS[name][0], stderr=recording(name, "stderr.log"), **options
    )


def named(run):
    found = [name for name in RECORDINGS if name.endswith(f"/{run}")]
    assert found
    return found


def says(text):
    return claude("assistant", "text", text=text)


def result(text="", **fields):
    return {"type": "result", "subtype": "success", "result": text, "num_turns": 1, **fields}


@pytest.mark.parametrize("name", RECORDINGS)
def test_each_recording_tells_its_agent_and_its_outcome(name):
    verdict = recorded(name)
    assert verdict.kind == RECORDINGS[name][1]
    assert verdict.agent == (name.split("/")[0] if recording(name) else "command")
    assert bool(verdict.session_id) == bool(recording(name))


@pytest.mark.parametrize("agent", RECORDED_AGENTS)
def test_what_each_real_agent_says_reaches_the_verdict(agent):
    done, refused = recorded(f"{agent}/done"), recorded(f"{agent}/api_error")
    assert done.summary == done.message == "Totals now keep their cents."
    assert done.usage.input_tokens == 30 * done.usage.output_tokens > 0
    assert recorded(f"{agent}/needs_input").questions == (("Which way?", ["up", "down"]),)
    assert "The lab refused this request." in refused.reason
    assert "{" not in refused.reason
    assert AGENTS[agent].session_is_gone(recorded(f"{agent}/gone").reason)
    assert not AGENTS[agent].session_is_gone(refused.reason)


@pytest.mark.parametrize(
    ("name", "summary", "flags"),
    [
        ("claude/denied", "Bash was denied: touch migrated", "--allowedTools=Bash"),
        ("claude/denied_edit", "Edit was denied: cart.py", "--allowedTools=Edit"),
        ("claude/plan", "That is the plan.", "--permission-mode=acceptEdits"),
        ("codex/denied_edit", "apply_patch was denied", "--sandbox=workspace-write"),
        ("gemini/denied_edit", "replace was denied: cart.py", "--allowed-tools=replace"),
        ("opencode/denied", "bash was denied: touch migrated", "--auto"),
        ("pi/denied_edit", "edit was denied: cart.py", ""),
        ("qwen/denied_edit", "edit was denied: cart.py", "--approval-mode=auto-edit"),
    ],
)
def test_a_denial_names_the_tool_and_the_flag_that_allows_it(name, summary, flags):
    verdict = recorded(name)
    assert (verdict.summary, " ".join(verdict.allow_flags)) == (summary, flags)


@pytest.mark.parametrize("agent", ["claude", "gemini", "qwen"])
def test_a_question_tool_gives_the_question_and_its_options(agent):
    asked = ("Round each line or the whole cart?", ["Each line", "Whole cart"])
    assert recorded(f"{agent}/asks").questions == (asked,)


@pytest.mark.parametrize("name", named("done"))
def test_a_stream_cut_before_its_answer_is_unknown(name):
    whole = recording(name)
    answer = whole.index(b"Totals now keep their cents.")
    for end in range(whole.index(b"\n") + 1, answer, 97):
        assert verdict_of(whole[:end]).kind == "unknown", end


EDIT = [claude_calls("Edit", "e", file_path="a.py"), claude_gets("Nope.", "e", is_error=True)]
BASH = [claude_calls("Bash", "e", command="cat a.py"), claude_gets("Nope.", "e", is_error=True)]
READ = [claude_calls("Read", "r", file_path="a.py"), claude_gets("x", "r")]
WRITE = [claude_calls("Write", "w", file_path="a.py"), claude_gets("Saved.", "w")]
BAD_WRITE = [claude_calls("Write", "w", file_path="a.py"), claude_gets("No such folder.", "w", is_error=True)]
TODO = [claude_calls("TodoWrite", todos=[]), claude_gets("Noted.")]
ASK = [
    claude_calls("AskUserQuestion", "q", questions=[{"question": "Zone?"}]),
    claude_gets("", "q", is_error=True),
]


@pytest.mark.parametrize(
    ("calls", "outcome"),
    [
        (EDIT, "blocked"),
        (WRITE + EDIT, "blocked"),
        (EDIT + TODO, "blocked"),
        (EDIT + READ, "blocked"),
        (EDIT + BAD_WRITE, "blocked"),
        (EDIT + WRITE, "done"),
        (BASH + READ, "done"),
        (EDIT + WRITE + BAD_WRITE, "done"),
        (EDIT + ASK, "needs_input"),
        (ASK + EDIT, "blocked"),
        (EDIT + WRITE + ASK, "needs_input"),
        (EDIT + ASK + WRITE, "done"),
    ],
)
def test_what_follows_a_denial_decides_whether_it_stands(calls, outcome):
    denials = [{"tool_name": "Edit", "tool_use_id": "e"}]
    assert verdict_of([INIT, *calls, says("So."), result("So.", permission_denials=denials)]).kind == outcome


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([THREAD, item("command_execution", command="make", status="declined"), COMPLETED], "blocked"),
        (
            [
                THREAD,
                item("file_change", changes=[{"path": "a", "kind": "add"}], status="declined"),
                COMPLETED,
            ],
            "blocked",
        ),
        (
            [opencode_tool("shell", {"command": "make"}, status="error", error="Permission denied: shell")],
            "blocked",
        ),
        (
            [opencode_tool("question", {"questions": [{"question": "Zone?"}]}, status="error", error="-")],
            "needs_input",
        ),
        (
            [opencode_tool("read", {"path": "a"}, status="error", error="EACCES: permission denied")],
            "unknown",
        ),
        ([opencode("step_start"), opencode("text", text="Which zone do you want?")], "needs_input"),
        ([opencode("step_start"), opencode("text", text="Fixed.")], "done"),
        ([opencode("text", text="Looking."), opencode_tool("bash", {"command": "ls"})], "unknown"),
        ([opencode("text", text="Half a"), opencode("step_finish", reason="length")], "failed"),
    ],
)
def test_the_same_endings_from_other_agents(events, outcome):
    assert verdict_of(events).kind == outcome


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        (cursor_tool("edit", {"path": "a"}, {"writePermissionDenied": {}}), "blocked"),
        (cursor_tool("mcp", {"toolName": "find"}, {"rejected": {"reason": "No."}}), "blocked"),
        (cursor_tool("askQuestion", {"questions": [{"prompt": "Zone?"}]}, {"rejected": {}}), "needs_input"),
        (cursor_tool("createPlan", {"plan": "1. Fix."}, {"success": {}}), "needs_input"),
        (cursor_tool("read", {"path": "a"}, {"error": {"errorMessage": "No such file."}}), "done"),
    ],
)
def test_cursors_last_call(call, outcome):
    assert verdict_of([INIT, call, says("So."), result("So.")], kind="cursor").kind == outcome


GOOD = [says("Fixed."), result("Fixed.")]
ASKING = [says("Which zone do you want?"), result("Which zone do you want?")]
STRUCTURED = [result(structured_output=RESULT)]
LATE = [INIT, says("The check has ended."), result("The check has ended.")]
EMPTY = [result(num_turns=0)]
STRAY_ERROR = [result(subtype="error_during_execution", is_error=True, num_turns=0, errors=["Not a prompt."])]
ERROR = [says("Trying."), result("Out of credit.", is_error=True)]


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        (GOOD + EMPTY, "done"),
        (GOOD + STRAY_ERROR, "done"),
        (STRAY_ERROR + GOOD, "done"),
        (EMPTY + GOOD, "done"),
        (GOOD + ERROR, "failed"),
        (ERROR + EMPTY, "failed"),
        (ERROR + GOOD, "done"),
        (EMPTY, "unknown"),
        ([*EMPTY, says("Starting.")], "unknown"),
        (STRUCTURED + LATE, "needs_input"),
        (STRUCTURED + EMPTY + STRAY_ERROR, "needs_input"),
        (ASKING + LATE, "needs_input"),
        (ASKING + WRITE + GOOD, "done"),
        (GOOD + STRUCTURED, "needs_input"),
    ],
)
def test_several_results_are_judged_as_a_whole(events, outcome):
    verdict = verdict_of([INIT, *events])
    assert verdict.kind == outcome
    assert verdict.summary == "Fixed." or outcome != "done"


@pytest.mark.parametrize(
    ("form", "is_result"),
    [
        ("{}", True),
        ("Over to you.\n{}", True),
        ("Over to you: {}", True),
        ("Over to you: `{}`.", True),
        ("Over to you.\n\n```\n{}\n```\n\nThanks.", True),
        ("Over to you.\n\n```json\n{}", True),
        ("{}\n\nThanks.", True),
        ("The endpoint returns {} when it is stuck, as you asked.", False),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_result_counts_wherever_it_stands_alone(form, is_result, indent):
    verdict = verdict_of([THREAD, codex_says(form.format(json.dumps(RESULT, indent=indent))), COMPLETED])
    assert verdict.questions == ((("Zone?", ["UTC"]),) if is_result else ())


REPORT = "The total is built in three passes, and tax is added in the last of them. " * 4


@pytest.mark.parametrize(
    ("message", "question", "is_asked_after_a_change"),
    [
        ("Es gibt zwei Preise. Welcher gilt?", "Welcher gilt?", False),
        ("有两个价格。用哪一个\uff1f", "用哪一个\uff1f", False),
        ("أي سعر أستخدم؟", "أي سعر أستخدم؟", False),
        ("Two prices. Which holds? I will wait.", "Which holds?", False),
        ("Unclear:\n- Which zone?\n- Which year?", "Which zone?", False),
        ("Half is done. Which zone?\n- UTC\n- local", "Which zone?", True),
        (f"{REPORT}\n\nA) Each line\nB) The cart\n\nWhich?", "Which?", False),
        (f"{REPORT}\n\n- One fault\n- Another\n\nShall I fix them?", None, False),
        (f"{REPORT}Shall I go deeper?", None, False),
        ("合计分三步计算。" * 12 + "还要继续吗\uff1f", None, False),
        ("Is it safe? Yes. All writes are queued.", None, False),
        ("It prints:\n```\nContinue?\n```", None, False),
        ("It prints:\n> Continue?", None, False),
    ],
)
def test_a_closing_question_is_judged_by_its_form(message, question, is_asked_after_a_change):
    def asked(*calls):
        return [each.text for each in verdict_of([INIT, *calls, says(message), result(message)]).questions]

    assert asked() == ([question] if question else [])
    committed = [claude_calls("Bash", command="git commit -am x"), claude_gets("")]
    assert asked(*WRITE) == asked(*committed) == ([question] if is_asked_after_a_change else [])


def test_a_closing_question_comes_with_its_options():
    message = "Two ways:\n\n1. **Each line**\n   as on receipts\n2. Whole cart\n\nWhich do you want?"
    asked = ("Which do you want?", ["Each line", "Whole cart"])
    assert verdict_of([THREAD, codex_says(message), COMPLETED]).questions == (asked,)


@pytest.mark.parametrize(
    ("stderr", "reason"),
    [
        ("Warning: slow\n\x1b[31mError: \x1b[0mnot logged in\nWarning: bye\n", "not logged in"),
        ('Traceback (most recent call last):\n  File "a", line 1\n    x\nKeyError: 3\n', "KeyError: 3"),
        (
            "a.js:1\nthrow e\n^\n\nTypeError: x is no function\n    at f (a.js:1)\n\nNode.js v22.1.0\n",
            "TypeError: x is no function",
        ),
        ("2 tests failed\nmake: *** [test] Error 1\n", "2 tests failed"),
        ('Request failed: {"error": {"message": "Quota is used up"}}\n', "Request failed: Quota is used up"),
        ("usage: tool [-h]\n  -h  help\ntool: error: no such option\n", "tool: error: no such option"),
        (
            "Error loading config.toml:\nc.toml:26:6: unclosed array\n   |\n26 | x = [\n",
            "Error loading config.toml: c.toml:26:6: unclosed array",
        ),
        (
            "Error loading config.toml: invalid type\nin `model`\n",
            "Error loading config.toml: invalid type in `model`",
        ),
        ("10%\r90%\rout of space\r\n", "out of space"),
        ("Reading prompt from stdin...\nWarning: slow\n", "exited 3"),
        (f"error: unknown option '--{PROMPT}'\n", "unknown option '…'"),
    ],
)
def test_the_reason_on_stderr(stderr, reason):
    assert verdict_of(b"", code=3, stderr=stderr.encode(), command=["tool", f"--{PROMPT}"]).reason == reason


@pytest.mark.parametrize("name", named("bad_flag"))
def test_a_usage_text_is_no_reason(name):
    assert "such-flag" in recorded(name).reason or recorded(name).reason == "exited 1"
    assert ("such-flag" in recorded(name).reason) == (name != "opencode/bad_flag")


def test_an_echo_of_the_prompt_is_no_reason():
    prompt = f"Fix this:\nError: {PROMPT}"
    stderr = f"stream disconnected\nuser\n{prompt}\n".encode()
    assert PROMPT not in verdict_of(b"", code=1, stderr=stderr, command=["codex", prompt]).reason


@pytest.mark.parametrize(
    ("name", "outcome"), [("denied", "blocked"), ("denied_edit", "blocked"), ("done", "done")]
)
def test_a_result_alone_still_tells_a_denial(name, outcome):
    event = json.loads(recording(f"claude/{name}").splitlines()[-1])
    event["permission_denials"] = json.loads(recording("claude/denied").splitlines()[-1])[
        "permission_denials"
    ]
    assert verdict_of([event]).kind == outcome
    event.pop("tool_calls", None)
    assert verdict_of([event]).kind == outcome


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([codex_ran("touch a", "touch: a: Operation not permitted\n", 1)], "blocked"),
        ([codex_ran("touch a", "touch: a: Read-only file system\n", 1), codex_ran("touch b", "")], "done"),
        ([codex_ran("cat log", "Read-only file system\n")], "done"),
        ([codex_says("I couldn't create the file, because the sandbox is read-only.")], "blocked"),
        ([codex_says("The review is above. I couldn't run the tests in this sandbox.")], "done"),
    ],
)
def test_what_codexs_sandbox_refuses(events, outcome):
    assert verdict_of([THREAD, *events, COMPLETED]).kind == outcome


def test_the_stream_gives_the_reason_unless_stderr_says_more():
    def reason(error):
        return verdict_of(
            [THREAD, {"type": "turn.failed", "error": error}], code=1, stderr=b"No network\n"
        ).reason

    nested = json.dumps({"error": {"message": json.dumps({"detail": "No such model"})}})
    assert reason({"message": f"400 {nested}"}) == "400 No such model"
    assert reason({"message": "UnknownError"}) == reason({}) == "No network"
    assert verdict_of(b"Invalid API key\n", kind="claude", code=1).reason == "Invalid API key"


@pytest.mark.parametrize(
    ("stdout", "command", "outcome"),
    [
        (b'{"type": "bug"}\n', "claude -p", "done"),
        (b'{"type": "user", "name": "x"}\n', "claude -p", "done"),
        (b'{"type": "result", "value": 3}\n', "claude -p", "done"),
        (b'{"event": "begin"}\n', "claude -p --output-format=stream-json", "unknown"),
        (b'{"type": "sys', "claude -p --output-format stream-json", "unknown"),
        (recording("claude/json")[:300], "npx claude-code", "unknown"),
        (recording("qwen/json")[:-200], "npx qwen-code", "unknown"),
        (b'{"type": "module"}\n', "gh api --json", "done"),
    ],
)
@pytest.mark.malformed_events
def test_json_that_is_not_an_agents_whole_stream(stdout, command, outcome):
    kind = "claude" if command.startswith("claude") else "command"
    assert verdict_of(stdout, kind=kind, command=command.split()).kind == outcome


@pytest.mark.parametrize(
    ("agent", "figure"), [("claude", "dollars"), ("codex", "input_tokens"), ("qwen", "input_tokens")]
)
def test_usage_is_the_turns_own_where_an_agent_counts_from_the_sessions_start(agent, figure):
    whole = recorded(f"{agent}/done")
    earlier = {name: total / 4 for name, total in whole.totals.items()}
    same = recorded(f"{agent}/done", carried=Carried(whole.session_id, earlier, is_reply=True))
    assert getattr(same.usage, figure) == pytest.approx(getattr(whole.usage, figure) * 3 / 4)
    assert same.totals == whole.totals != {}
    assert recorded(f"{agent}/done", carried=Carried("another", earlier, is_reply=True)).usage == whole.usage


@pytest.mark.parametrize(
    ("message", "summary"),
    [
        (
            "## Cause\n\n**Floats**, see [why](https://a.example).\n\n| a |\n|---|\n\n```\nx\n```\nFixed.",
            "Floats, see why. Fixed.",
        ),
        ("# All done", "All done"),
        ("Perfect! Here's what I did:\n\n- Renamed `a` to `b`.", "Renamed a to b."),
        ("**Summary**\n\nDone. Changes made:\n1. Fixed the dates.", "Fixed the dates."),
        ("✅ Fertig! Die Summe stimmt.", "Die Summe stimmt."),
        ("I've successfully added refunds.", "added refunds."),
        ("Done.", "Done."),
        ("Done, renamed a to b.", "renamed a to b."),
        ("Done, and the tests pass.", "Done, and the tests pass."),
        ("Done. As requested, I added x.", "As requested, I added x."),
        ("All done, except for the docs.", "All done, except for the docs."),
        ("I fixed the parser:\n- dates", "I fixed the parser: dates"),
        ("`/Users/dev/my shop` is clean.", "`/Users/dev/my shop` is clean."),
        ("```sh\nmake\n```", "make"),
    ],
)
def test_a_summary_is_the_start_of_the_prose(message, summary):
    assert verdict_of([THREAD, codex_says(message), COMPLETED]).summary == summary


def test_cutting_a_summary_leaves_no_part_of_a_secret():
    for length in range(170, 200):
        summary = verdict_of([THREAD, codex_says(f"{'a' * length} {SECRET} and more"), COMPLETED]).summary
        assert summary.startswith("aaa")
        assert "sk-" not in summary


@shared.needs_shared
@pytest.mark.parametrize("name", shared.RECORDINGS)
def test_each_shared_recording_reaches_its_outcome(name):
    code, outcome = shared.RECORDINGS[name]
    assert verdict_of(shared.recording(name), code=code).kind == outcome


@shared.needs_shared
@pytest.mark.parametrize("folder", ["cases", "more-cases"])
def test_every_shared_case_passes(machine, folder):
    cases = shared.SHARED / folder
    argv = [sys.executable, shared.SHARED / "cases/check.py", cases]
    done = subprocess.run(argv, env=machine.env, capture_output=True, text=True, check=False)
    count = len(list(cases.glob("*/case.json")))
    assert done.stdout == f"{count}/{count}\n"


def test_unreadable_events_are_unknown_whatever_the_flag_that_asks_for_them(monkeypatch):
    monkeypatch.setitem(AGENTS, "pi", AGENTS["pi"]._replace(event_flags="--events"))
    outcomes = [
        verdict_of(b'{"event": "begin"}\n', kind="pi", command=command).kind
        for command in (["pi", "--events"], ["pi"])
    ]
    assert outcomes == ["unknown", "done"]
