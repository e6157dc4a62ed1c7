import pytest

from mw_follow_turn.pane.keys import MAX_PASTE_BYTES, PASTE, STRAY, Keys

MARKED = "\x1b[200~{}\x1b[201~"


def meant(*bursts, gap):
    """The keys that count, when `bursts` arrive `gap` seconds apart and the keyboard then falls silent."""
    keys, found = Keys(), []

    def settle():
        key = keys.settle(keys.deadline)
        found.append(f"<{keys.pasted.decode()}>" if key == PASTE else key)

    for index, burst in enumerate(bursts):
        now, data = 1 + index * gap, burst.encode()
        while keys.deadline is not None and keys.deadline <= now:
            settle()
        while data:
            read, data = data[: keys.bytes_to_read], data[keys.bytes_to_read :]
            found.append(keys.feed(read, now))
    while keys.deadline is not None:
        settle()
    return "".join(key for key in found if key != STRAY)


@pytest.mark.parametrize("key", "racxoy")
def test_a_key_alone_counts(key):
    assert meant(key, gap=1) == key


def test_keys_with_pauses_between_them_count():
    assert meant("c", "y\r", "x", "y", gap=0.7) == "cyxy"


@pytest.mark.parametrize("gap", [0, 0.05, 0.15, 0.25])
@pytest.mark.parametrize(
    "text", ["cy\r", "xy", "add a retry, cancel x\ry\r", "c y r a", "or x y\r", "Try r", "é r"]
)
def test_no_key_in_a_sentence_counts(text, gap):
    assert meant(*text, gap=gap) == ""


@pytest.mark.parametrize("text", ["add retry\r", "a cry\r", "cycle your keys\r", "xylophone\r", "yes, cy\r"])
def test_a_slow_typist_gets_no_further_than_a_question(text):
    assert meant(*text, gap=0.5) in ("", "c", "x")


@pytest.mark.parametrize("text", ["r", "a", "x", "c\ry\r", "r" * 10_000])
def test_a_paste_is_text_and_never_a_key(text):
    assert meant(MARKED.format(text), gap=1) == f"<{text}>"


def test_pastes_in_a_row_are_one_and_the_keys_around_them_are_dropped():
    assert meant("so", MARKED.format("one"), "\r", MARKED.format("two"), "y", gap=0.3) == "<one\ntwo>"


def test_a_blank_paste_or_a_huge_one_does_nothing():
    assert meant(MARKED.format(" \r"), MARKED.format("x" * MAX_PASTE_BYTES), gap=3) == ""


def test_a_paste_that_stalls_is_still_a_paste_and_keys_count_again_after_it():
    assert meant("\x1b[200~text", "r", "x", "y", "\x1b[201~", "o", gap=3) == "<textrxy>o"
    assert meant("\x1b[200~never ended", "o", gap=11) == "o"


def test_scrolling_does_not_count_as_typing():
    assert meant("\x1b[A\x1b[A\x1bOB", "r", gap=0.5) == "r"
