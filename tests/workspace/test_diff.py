import difflib

from hypothesis import given
from hypothesis import strategies as st

from sidecar.workspace import diff
from sidecar.workspace.diff import Hunk, LineMap, hunks, listing, rows, unified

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
    old = ["}" if number % 2 else f"line {number}" for number in range(40_000)]
    new = [line.replace("line", "changed") for line in old]
    assert hunks(old, new) == [Hunk(range(line, line + 1), range(line, line + 1)) for line in range(1, 40_000, 2)]


@given(LINES, LINES)
def test_a_line_that_is_kept_has_its_text_at_its_new_place(old, new):
    lines = LineMap(old, new)
    for kept in (lines.kept, lines.kept_from_end):
        places = {line: now for line in range(1, len(old) + 1) if (now := kept(line))}
        assert all(old[line - 1] == new[now - 1] for line, now in places.items())
        assert list(places.values()) == sorted(set(places.values()))
    assert all(1 <= lines.nearest(line) <= len(new) + 1 for line in range(1, len(old) + 1))


@given(st.sets(st.integers(0, 30)), st.sets(st.integers(0, 30)))
def test_a_unified_diff_is_as_the_standard_library_writes_it(was, now):
    old, new = ([f"{number}\n" for number in sorted(numbers)] for numbers in (was, now))
    assert list(unified(old, new)) == list(difflib.unified_diff(old, new))[2:]


def test_a_listing_numbers_the_new_lines_and_marks_gaps():
    found = rows([*"abcde"], [*"aXcde"])
    assert listing([*found[:3], found[-1]]).split("\n") == ["   1 |a", "    -|b", "   2+|X", "   ...", "   5 |e"]
