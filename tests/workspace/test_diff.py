from hypothesis import given
from hypothesis import strategies as st

from sidecar.workspace import diff
from sidecar.workspace.diff import Hunk, hunks, listing, rows

LINES = st.lists(st.sampled_from([*"abcdefgh", "", "}"]), max_size=80)


@given(LINES, LINES)
def test_rows_hold_both_texts(old, new):
    found = rows(old, new)
    assert [row.text for row in found if row.mark != "+"] == old
    assert [(row.line, row.text) for row in found if row.mark != "-"] == list(enumerate(new, 1))


def test_edits_far_apart_stay_apart():
    old = [f"line {number}" for number in range(1, 50_001)]
    new = ["first", *old[1:25_000], *old[25_001:], "last"]
    assert hunks(old, new) == [
        Hunk(range(1, 2), range(1, 2)),
        Hunk(range(25_001, 25_002), range(0)),
        Hunk(range(0), range(50_000, 50_001)),
    ]


def test_difflib_never_sees_a_long_repetitive_text(monkeypatch):
    monkeypatch.setattr(diff, "SequenceMatcher", None)
    assert hunks(["a", "b"] * 20_000, ["c", *["b", "a"] * 20_000, "c"]) == [Hunk(range(1, 40_001), range(1, 40_003))]


def test_a_listing_numbers_the_new_lines_and_marks_gaps():
    found = rows([*"abcde"], [*"aXcde"])
    assert listing([*found[:3], found[-1]]).split("\n") == ["   1 |a", "    -|b", "   2+|X", "   ...", "   5 |e"]
