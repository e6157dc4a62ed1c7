from dataclasses import dataclass, field
from typing import NamedTuple

import pytest

from mw_records import WorkState
from mw_records.codec import ShapeError, decode, decode_leniently, encode, encode_sparsely


class Inner(NamedTuple):
    path: str
    seconds: float | None = None


@dataclass
class Outer:
    count: int = 0
    state: WorkState = WorkState.EMPTY
    words: tuple[str, ...] = ()
    inner: Inner | None = None
    by_name: dict[str, Inner] = field(default_factory=dict)


def test_a_value_comes_back_as_it_was_even_with_text_that_is_not_utf_8():
    value = Outer(2, WorkState.MERGED, ("", "é", "caf\udce9"), Inner("/\udcff", 1.5), {"a": Inner("b")})
    assert encode(value)["words"] == ["", "é", [99, 97, 102, 233]]
    assert decode(Outer, encode(value)) == value


def test_what_is_absent_or_null_has_its_default_and_a_whole_number_may_be_a_float():
    assert decode(Outer, {"count": None, "inner": {"path": "a", "seconds": 2}}) == Outer(inner=Inner("a", 2))


def test_unknown_keys_are_kept_at_every_depth_but_a_removed_entry_stays_removed():
    stored = {
        "new": 1,
        "inner": {"path": "a", "new": 2},
        "by_name": {"a": {"path": "", "new": 3}, "b": {"path": ""}},
    }
    value = decode(Outer, stored)
    del value.by_name["b"]
    assert encode_sparsely(value, over=stored | {"count": 7}) == {
        "new": 1,
        "inner": {"path": "a", "seconds": None, "new": 2},
        "by_name": {"a": {"path": "", "seconds": None, "new": 3}},
    }


@pytest.mark.parametrize(
    "stored",
    [
        [],
        None,
        {"count": "1"},
        {"count": True},
        {"state": "sideways"},
        {"words": "abc"},
        {"words": [1]},
        {"words": [[256]]},
        {"inner": {}},
        {"inner": ["a"]},
        {"by_name": {"a": None}},
    ],
)
def test_a_value_of_another_shape_is_refused_or_is_taken_to_be_missing(stored):
    with pytest.raises(ShapeError):
        decode(Outer, stored)
    assert decode_leniently(Outer, stored) == Outer()
