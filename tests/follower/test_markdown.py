import re
import sys

import pytest
from wcwidth import wcswidth

from mw_follow_turn.transcript.columns import columns, wrap
from tests.support.streams import codex_says, lines, render

TABLE = """| Case | Sum | Note |
|---|--:|---|
| empty | 0 | as it was |
| 抹茶 🍵 | 2.68 | rounds half up once |"""
EVERYTHING = f"""# Title

Some **bold words that run on** and `code`, 日本語の文章には空白がありません, 👨‍👩‍👧 🇯🇵 ❤️ and e\u0301.
See [the docs](https://example.com/a/very/long/address/that/fits/no/row).

{TABLE}

1. one
   - two
     - three, with words enough to wrap
       > quoted

```python
def f():
\treturn "a long line of code that has to be broken"
```
"""


def unstyled(text):
    return re.sub(r"\x1b\[[\d;]+m", "", text)


def drawn(text, width=60, colour=True):
    """The message's rows, without its bullet and margin."""
    rows = unstyled(render("codex", lines(codex_says(text)), width=width, colour=colour)).splitlines()
    return [row[2:] for row in rows]


def test_piped_text_keeps_its_marks():
    assert drawn(EVERYTHING, width=0, colour=False) == EVERYTHING.splitlines()


def test_a_table_lines_up_its_columns():
    assert drawn(TABLE) == [
        "Case      Sum  Note",
        "━━━━━━━  ━━━━  ━━━━━━━━━━━━━━━━━━━",
        "empty       0  as it was",
        "抹茶 🍵  2.68  rounds half up once",
    ]


def test_a_table_wraps_its_wide_cells_and_then_becomes_records():
    assert drawn(TABLE, 30)[-2:] == ["抹茶 🍵  2.68  rounds half", "               up once"]
    assert drawn(TABLE, 20)[:5] == ["Case: empty", "Sum: 0", "Note: as it was", "", "Case: 抹茶 🍵"]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("## A *b* **c** `d`", ["A b c d"]),
        ("9. a\n   * b\n     + c\n9. d", ["9. a", "   - b", "     - c", "10. d"]),
        ("a\n```sh\n  # **b**\n```\nc", ["a", "", "  # **b**", "", "c"]),
        ("[a](https://x.test/é) <https://y.test>", ["a (https://x.test/é) https://y.test"]),
        ("> a\n> b", ["▎ a", "▎ b"]),
        ("`a` List<T> __init__ 2 * 3", ["a List<T> __init__ 2 * 3"]),
        ("[1]: note", ["[1]: note"]),
        ("a&#13;b &#x202e;c &#27;[2J", ["b c \ufffd[2J"]),
    ],
)
def test_what_is_drawn(text, rows):
    assert drawn(text) == rows


def test_without_colour_the_marks_that_carry_meaning_stay():
    text = "## A **b** `c`\n\n```sh\nd\n```"
    assert drawn(text, colour=False) == text.splitlines()


@pytest.mark.parametrize("colour", [True, False])
def test_at_any_width_every_row_fits_and_no_letter_is_lost(colour):
    letters = sorted(filter(str.isalpha, "".join(drawn(EVERYTHING, 200, colour))))
    for width in range(6, 100):
        rows = drawn(EVERYTHING, width, colour)
        assert max(map(wcswidth, rows)) <= width - 2
        assert set(letters) <= set("".join(rows))
        assert len(list(filter(str.isalpha, "".join(rows)))) >= len(letters)
        assert any("👨‍👩‍👧" in row for row in rows)


def test_a_style_ends_with_its_row():
    rows = render("codex", lines(codex_says("**one two three four**")), width=12, colour=True).splitlines()
    assert rows == ["• \x1b[1mone two\x1b[0m", "  \x1b[1mthree four\x1b[22m"]


def test_text_nested_too_deeply_to_parse_still_shows():
    assert "deep" in "".join(drawn("> " * 200 + "deep"))


def test_the_characters_measured_without_wcwidth_agree_with_it():
    characters = [chr(code) for code in range(0x20, 0x3000) if chr(code).isprintable()]
    assert [each for each in characters if columns(f"a{each}") != wcswidth(f"a{each}")] == []


@pytest.mark.parametrize(
    ("text", "width", "loaded"),
    [("**茶**", 0, ""), ("Café — plain.", 80, ""), ("**a**", 80, "markdown_it"), ("茶" * 50, 80, "wcwidth")],
)
def test_each_library_is_loaded_only_when_needed(machine, text, width, loaded):
    script = (
        "import sys; from mw_follow_turn.transcript import Look, Transcript\n"
        f"Transcript('codex', Look(width={width})).stdout({lines(codex_says(text))!r})\n"
        "print(*{'markdown_it', 'wcwidth'} & set(sys.modules))"
    )
    assert machine.run(sys.executable, "-c", script).stdout == f"{loaded}\n"


PIECES = [
    *("*", "**", "_", "__", "~~", "`", "\n```\n", "[", "](", ")", "![", "<", ">", "|", "\\", "&#10;", "&#9;"),
    *(
        "\n",
        "\n\n",
        "\n- ",
        "\n  - ",
        "\n1. ",
        "\n> ",
        "\n# ",
        "\n---\n",
        "\n    ",
        "\n|a|b|\n|-|:-:|\n",
        "\t",
    ),
    *(
        " ",
        "  ",
        "word",
        "a long run of words ",
        "茶",
        "🍵",
        "❤️",
        "e\u0301",
        "\u200d",
        "http://x.test/",
        "&#155;",
    ),
]


def test_any_mixture_of_marks_is_drawn_within_the_width_and_with_its_styles_ended(rng, rounds):
    for _ in range(600 * rounds):
        text, width = "".join(rng.choices(PIECES, k=rng.randint(1, 40))), rng.randint(8, 60)
        for row in render("codex", lines(codex_says(text)), width=width, colour=True).split("\n")[:-1]:
            assert 0 <= wcswidth(unstyled(row)) <= width, (text, width)
            assert not re.search(r"\x1b\[(1|2|3|4|9|36)m[^\x1b]*$", row), (text, width)


def test_a_joiner_at_the_start_of_a_long_word_does_not_widen_a_full_row():
    assert wrap("run of words \u200d" + "x" * 20, 12) == ["run of words", "\u200d" + "x" * 12, "x" * 8]
