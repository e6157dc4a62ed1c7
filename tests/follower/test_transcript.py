import re

import pytest

from tests.support.machine import assert_refused
from tests.support.streams import STORIES, codex_ran, codex_says, lines, render, transcript_of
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
        "codex", lines(codex_says("- one two three four five six seven\n" + "茶" * 15)), width=26
    )
    assert text.splitlines() == [
        "• - one two three four",
        "    five six seven",
        "  " + "茶" * 12,
        "  " + "茶" * 3,
    ]


def test_colour_adds_only_styles():
    data = lines(*STORIES["claude"])
    assert re.sub(r"\x1b\[\d+m", "", render("claude", data, colour=True, width=80)) == render(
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
