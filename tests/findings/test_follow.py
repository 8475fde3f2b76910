"""Where a finding stands after its file has changed. `«»` marks the quote before, and where it should be after."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.findings.follow import follow
from sidecar.findings.suppress import ignored
from sidecar.report import Fix
from tests.support.files import unmarked
from tests.support.findings import finding_in

MOVES = {
    "a line above": ("a\nx = «f(1)»\nb\n", "new\na\nx = «f(1)»\nb\n"),
    "lines above and below": ("a\nx = «f(1)»\nb\n", "new\na\nx = «f(1)»\nb\nmore\n"),
    "typing before it": ("a\nx = «f(1)»\n", "a\nlonger = «f(1)»\n"),
    "typing after it": ("x = «f(1)»", "x = «f(1)»  # why"),
    "indented": ("a\n«f(1)»\nb\n", "a\nif c:\n    «f(1)»\nb\n"),
    "its line split": ("x = «f(1)» + 2\n", "x = (\n    «f(1)»\n    + 2\n)\n"),
    "its line joined": ("x = (\n«f(1)»)\n", "x = («f(1)»)\n"),
    "the second of two": ("f(1) + «f(1)»\n", "y = f(1) + «f(1)»\n"),
    "a twin typed on its line": ("x = «f(1)» + 2\n", "x = «f(1)» + f(1)\n"),
    "several lines, the first edited": ("x = «f(\n1,\n2)»\nb\n", "a\nyy = «f(\n1,\n2)»\nb\n"),
    "cut and pasted": ("«bad()»\na\nb\nc\n", "a\nb\nc\n«bad()»\n"),
    "its twin deleted": ("a\nf(1)\nb\n«f(1)»\nc\n", "a\nb\n«f(1)»\nc\n"),
    "a form feed above": ("a\n«f(1)»\n", "\x0c\u2028a\n«f(1)»\n"),
    "edited inside": ("x = «f(1)»\n", "x = f(2)\n"),
    "grown into another word": ("x = «total»\n", "x = totals\n"),
    "deleted, with a twin elsewhere": ("a\n«f(1)»\nb\nf(1)\nc\n", "a\nb\nf(1)\nc\n"),
    "mended, and a twin written elsewhere": ("a\n«f(1)»\nb\nc\n", "a\nf(2)\nb\nc\nf(1)\n"),
    "mended, with a twin on its line": ("«f(1)» + f(1)\n", "f(2) + f(1)\n"),
    "the file emptied": ("«f(1)»\n", ""),
}


@pytest.mark.parametrize(("before", "after"), MOVES.values(), ids=MOVES)
def test_a_finding_follows_its_code_or_goes(before, after):
    expected = [finding_in(after)] if "«" in after else []
    assert follow([finding_in(before)], unmarked(before), unmarked(after)) == expected


def test_a_common_line_is_followed_in_a_long_file():
    body = [f"def f{n}():\n    return None\n" for n in range(400)]
    body[200] = "def f200():\n    «return None»\n"
    before, after = "".join(body), "top\n" + "".join(body[:199] + body[200:]) + "bottom\n"
    assert follow([finding_in(before)], unmarked(before), unmarked(after)) == [finding_in(after)]


@pytest.mark.parametrize("replacement", ["f(1) or 0", "g(f(1))", "check()\nf(1)"])
def test_a_fix_that_keeps_the_quote_still_ends_the_finding(replacement):
    finding = finding_in("a\n«f(1)»\n", fix=Fix(replacement=replacement))
    assert follow([finding], "a\nf(1)\n", f"a\n{replacement}\n") == []


def test_a_fix_of_several_lines_is_withdrawn_when_its_indentation_no_longer_fits():
    finding = finding_in("«f(1)»\n", fix=Fix(replacement="g()\nh()"))
    assert [each.fix for each in follow([finding], "f(1)\n", "if x:\n    f(1)\n")] == [None]


texts = st.lists(st.sampled_from(["a", "b", "ab", " ", "\n", "\n", "é", "f(1)"]), max_size=15).map("".join)


@settings(max_examples=500)
@given(texts, texts.filter(str.strip), texts, texts, texts, st.booleans())
def test_whatever_is_followed_is_its_quote_in_whole_lines(ahead, quote, behind, new_ahead, new_behind, kept):
    base = f"{ahead}«{quote.strip()}»{behind}"
    current = new_ahead + quote.strip() * kept + new_behind
    for moved in follow([finding_in(base)], unmarked(base), current):
        lines = "\n".join(current.split("\n")[moved.start_line - 1 : moved.end_line])
        assert (moved.before + moved.quote + moved.after, moved.quote) == (lines, quote.strip())


@pytest.mark.parametrize(
    ("text", "silent"),
    [
        ("«f()»  # sidecar: ignore", True),
        ("    // Sidecar:ignore, it is meant\n«f()»", True),
        ("«f(\n1) /* sidecar: ignore */»", True),
        ("{/* sidecar: ignore */}\n«<A/>»", True),
        ("<!-- sidecar: ignore -->\n«f()»", True),
        ("g()  # sidecar: ignore\n«f()»", False),
        ("# sidecar: ignore\n\n«f()»", False),
        ("«f()»\n# sidecar: ignore", False),
        ("«f('sidecar: ignore')»", False),
        ("«f()»  # sidecar: ignored", False),
    ],
)
def test_an_ignore_comment_silences_its_own_line_or_the_next(text, silent):
    assert ignored(finding_in(text), unmarked(text)) == silent
