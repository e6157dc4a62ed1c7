import pytest

from mw_follow_turn.pane.keys import STRAY, Keys

PASTE = "\x1b[200~{}\x1b[201~"


def meant(*bursts, gap):
    """The keys that count, when `bursts` arrive `gap` seconds apart and the keyboard then falls silent."""
    keys, found = Keys(), []
    for index, burst in enumerate(bursts):
        now, data = 1 + index * gap, burst.encode()
        while keys.deadline is not None and keys.deadline <= now:
            found.append(keys.settle(keys.deadline))
        while data:
            read, data = data[: keys.bytes_to_read], data[keys.bytes_to_read :]
            found.append(keys.feed(read, now))
    while keys.deadline is not None:
        found.append(keys.settle(keys.deadline))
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
def test_no_paste_counts(text):
    assert meant(PASTE.format(text), gap=1) == ""


def test_a_paste_that_stalls_is_still_a_paste_and_keys_count_again_after_it():
    assert meant("\x1b[200~text", "r", "x", "y", "\x1b[201~", "o", gap=3) == "o"
    assert meant("\x1b[200~never ended", "o", gap=11) == "o"


def test_scrolling_does_not_count_as_typing():
    assert meant("\x1b[A\x1b[A\x1bOB", "r", gap=0.5) == "r"
