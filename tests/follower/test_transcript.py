import json
import re
import signal

import pytest

from mw_follow_turn.transcript import Look, Transcript
from mw_records import Outcome, Turn
from tests.support.machine import assert_refused
from tests.support.streams import (
    RESULT,
    STORIES,
    claude_calls,
    claude_gets,
    codex_ran,
    codex_says,
    item,
    lines,
    render,
    transcript_of,
)
from tests.support.terminals import Pty


@pytest.mark.parametrize(("code", "shown"), [(0, 4), (1, 12)])
def test_the_end_of_a_commands_output_shows_and_more_when_it_failed(code, shown):
    text = transcript_of("codex", lines(codex_ran("seq 100", "".join(f"{n}\n" for n in range(1, 101)), code)))
    tail = [f"  │ {n}" for n in range(101 - shown, 101)]
    assert text.splitlines() == ["$ seq 100", f"  │ … {100 - shown} more lines", *tail, f"  └ exit {code}"]


@pytest.mark.parametrize(
    "sequence",
    ["\x1b]0;title\x07", "\x1b]52;c;YQ==\x1b\\", "\x1b[2J\x1b[H", "\x1bc", "\x1bP+q\x1b\\", "\x9b", "\x08"],
)
def test_no_control_sequence_gets_through(sequence):
    assert transcript_of("codex", lines(codex_ran("x", f"a{sequence}b"))) == "$ x\n  │ ab\n  └ exit 0\n"
    assert transcript_of("command", f"a{sequence}b\n".encode()) == "ab\n"


def test_a_progress_bar_leaves_its_last_state():
    assert transcript_of("command", b"1%\r\x1b[2K50%\r100%\r\n") == "100%\n"


def test_a_command_prints_json_as_it_is():
    assert transcript_of("command", b'{"type": "x"}\n\nlast') == '{"type": "x"}\n\nlast\n'


def test_prose_breaks_between_words_and_counts_wide_characters():
    text = transcript_of(
        "codex", lines(codex_says("- one two three four five six seven\n\n" + "茶" * 15)), width=26
    )
    assert text.splitlines() == [
        "• - one two three four",
        "    five six seven",
        "",
        "  " + "茶" * 12,
        "  " + "茶" * 3,
    ]


def test_colour_adds_only_styles():
    data = lines(*STORIES["claude"])
    assert re.sub(r"\x1b\[[\d;]+m", "", render("claude", data, colour=True, width=80)) == render(
        "claude", data, width=80
    )


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(machine, env, coloured):
    path = machine.write("log", lines(*STORIES["codex"]))
    output = Pty(machine, "mw-follow-turn", "render", "--agent=codex", path, env=env).read_to_end()
    assert "make test" in output
    assert ("\x1b" in output) == coloured


def test_render_prints_each_line_as_it_arrives(machine):
    process = machine.start("mw-follow-turn", "render", "--agent=codex", stdin=-1)
    process.stdin.write(lines(codex_says("first")))
    process.stdin.flush()
    assert process.stdout.readline().decode() == "• first\n"


def test_render_refuses_a_missing_file_and_minds_no_closed_pipe(machine):
    assert_refused(machine.run("mw-follow-turn", "render", "--agent=codex", "nope"), 66, "nope")
    done = machine.run("sh", "-c", "seq 200000 | mw-follow-turn render --agent=command | head -1")
    assert (done.stdout, done.stderr) == ("1\n", "")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_render_that_is_stopped_in_mid_stream_does_not_claim_success(machine, number):
    process = machine.start("mw-follow-turn", "render", "--agent=codex", stdin=-1)
    process.stdin.write(lines(codex_says("first")))
    process.stdin.flush()
    process.stdout.readline()
    process.send_signal(number)
    assert process.wait(5) == -number


def shown(agent, *events, turn=None, look=None, **options):
    transcript = Transcript(agent, look or Look(), hold_ending=bool(turn), **options)
    text = transcript.stdout(lines(*events)) + transcript.close()
    return text + transcript.outcome(turn) if turn else text


def ended(kind, detail=""):
    return Turn(1, "a" * 32, "codex", Outcome(kind, detail))


def edit(*diff):
    details = {"structuredPatch": [{"lines": list(diff)}]}
    return claude_calls("Edit", file_path="/work/shop/app.py"), claude_gets("Updated.", details=details)


def test_a_diff_on_a_terminal_has_a_line_of_context_on_each_side():
    diff = edit(" a", " b", "-c", "+C", " d", " e", " f", "+g")
    assert shown("claude", *diff, look=Look(width=40), folder="/work/shop").splitlines() == [
        "→ Edit app.py",
        *(f"  │ {line}" for line in (" b", "-c", "+C", " d", "⋮", " f", "+g")),
        "  └ +2 −1",
    ]


def test_a_long_diff_is_cut_and_counted():
    text = shown("claude", *edit(*(f"+line {number}" for number in range(30))))
    assert text.endswith("  │ +line 11\n  │ … 18 more lines\n  └ +30 −0\n")


def test_only_paths_in_the_tasks_folder_are_relative():
    changes = [{"path": path, "kind": "update"} for path in ("/work/shop/a.py", "/work/shopping/b.py")]
    result = {"status": "done", "summary": "", "files_changed": ["/work/shop/a.py"]}
    events = item("file_change", changes=changes), codex_says(json.dumps(result))
    text = shown("codex", *events, folder="/work/shop")
    assert text == "→ Edit a.py\n→ Edit /work/shopping/b.py\n\n■ Done\n  Changed: a.py\n"


@pytest.mark.parametrize("width", [0, 40])
def test_full_shortens_nothing(width):
    many = [f"w{number}x" for number in range(400)]
    one_line, many_lines = " ".join(many), "\n".join(many)
    streams = {
        "codex": [
            [codex_ran(many_lines, "")],
            [codex_ran("x", many_lines)],
            [codex_ran("x", one_line)],
            [item("reasoning", text=one_line)],
            [item("error", message=one_line)],
            [item("web_search", query=one_line)],
        ],
        "claude": [edit(*(f"+{word}" for word in many)), edit(f"+{one_line}")],
    }
    for agent, cases in streams.items():
        for events in cases:
            assert "…" in shown(agent, *events, look=Look(width=width))
            whole = shown(agent, *events, look=Look(width=width), full=True)
            assert "".join(many) in re.sub(r"[\s│└+]", "", whole)


USAGE = {"type": "turn.completed", "usage": {"input_tokens": 900, "output_tokens": 20}}


@pytest.mark.parametrize(
    ("events", "turn", "ending"),
    [
        (
            [
                codex_says(json.dumps({"status": "done", "summary": "Fixed.", "files_changed": ["a.py"]})),
                USAGE,
            ],
            ended("done", "Fixed."),
            "Changed: a.py\n900 tokens in, 20 out\n\nturn 1: done — Fixed.\n",
        ),
        (
            [codex_says(json.dumps(RESULT)), USAGE],
            ended("needs_input", "Zone?"),
            "• One choice.\n? Zone?\n  1. UTC\n900 tokens in, 20 out\n\nturn 1: needs_input — Zone?\n",
        ),
        (
            [codex_says(json.dumps(RESULT | {"questions": ["Zone?"]}))],
            ended("needs_input", "Zone?"),
            "• One choice.\n\nturn 1: needs_input — Zone?\n",
        ),
        (
            [{"type": "turn.failed", "error": {"message": "401 invalid key"}}],
            ended("failed", "401 invalid key"),
            "turn 1: failed — 401 invalid key\n",
        ),
        (
            [codex_says(json.dumps({"status": "done", "summary": "Fixed."}))],
            ended("failed", "agent exited 1"),
            "■ Done\n  Fixed.\n\nturn 1: failed — agent exited 1\n",
        ),
    ],
)
def test_the_ending_leaves_out_what_the_outcome_line_says(events, turn, ending):
    assert shown("codex", *events, turn=turn) == ending


def test_a_result_that_work_follows_keeps_its_place():
    text = shown("codex", codex_says(json.dumps(RESULT)), codex_ran("make", ""), turn=ended("done"))
    assert text.index("? Zone?") < text.index("$ make")


def test_full_shows_an_unknown_event_as_it_was_written():
    events = codex_says("Hi."), {"type": "turn.paused", "why": "lunch"}
    assert "lunch" not in shown("codex", *events)
    assert shown("codex", *events, full=True).endswith(lines(events[1]).decode())
