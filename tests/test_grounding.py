import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.grounding.citations import check_summary, citations
from sidecar.grounding.claims import Submission
from sidecar.grounding.ground import ground
from sidecar.grounding.quotes import locate, squeeze
from sidecar.grounding.shown import check_prose
from sidecar.index import Index
from sidecar.report import Reference
from sidecar.tools.tool import ToolContext
from sidecar.workspace.edits import edits_for_fixes
from sidecar.workspace.text import line_range

CODE = """
#- src/calc.py
def total(items):
    result = 0
    for item in items:
        result += «item.price * item.count»
    return result


def again(items):
    return result
#- .env
TOKEN=abc
"""


@pytest.fixture
def check(project, tmp_path):
    project.write(CODE)
    index = Index(project.root, tmp_path / "cache")
    yield lambda base=None, **fields: ground(
        Submission(summary="", **fields), ToolContext(project.snapshot(), index), base
    )
    index.close()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"start_line": 900, "end_line": 901},
        {"start_line": -1, "end_line": 0},
        {"quote": "item.price*item.count\n"},
        {"path": "./src/../src/calc.py"},
        {"path": "calc.py"},
        {"severity": "Error"},
    ],
)
def test_a_true_quote_decides_the_place(check, project, changes):
    [mark] = project.marks
    [found] = check(findings=[mark.finding(**changes)]).findings
    assert (found.path, found.start_line, found.before, found.quote) == (
        mark.path,
        mark.start_line,
        mark.before,
        mark.quote,
    )


def test_line_numbers_copied_with_the_code_do_no_harm(check, project):
    [found] = check(references=[project.marks[0].claim(quote="2\t    result = 0\n3\t    for item")]).references
    assert (found.start_line, found.end_line) == (2, 3)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"path": "nowhere.py"}, "no such file"),
        ({"path": "../outside.py"}, "outside the workspace"),
        ({"path": ".env", "quote": "TOKEN=abc"}, "secret"),
        ({"quote": "item.cost"}, "not in the file"),
        ({"quote": "result = 0\n    for item in others:"}, "not in the file"),
        ({"quote": "result = 0\n    return result"}, "not in the file"),
        ({"quote": "ITEM.price"}, "not in the file"),
        ({"quote": "404"}, "not in the file"),
        ({"quote": " "}, "no quote"),
    ],
)
def test_what_is_not_there_is_rejected(check, project, changes, reason):
    result = check(findings=[project.marks[0].finding(**changes)], references=[project.marks[0].claim(**changes)])
    assert not result.findings
    assert not result.references
    assert [reason in claim.reason for claim in result.rejected] == [True, True]


@pytest.mark.parametrize(("claimed", "found"), [(1, 5), (6, 5), (8, 9), (900, 9)])
def test_of_several_places_the_nearest_wins(check, project, claimed, found):
    claim = project.marks[0].claim(quote="return result", start_line=claimed, end_line=claimed)
    assert check(references=[claim]).references[0].start_line == found


def test_a_whole_word_wins_over_a_part_of_one():
    assert locate("subtotal = total", "total", 1, 1).span.start == len("subtotal = ")


def test_every_text_of_a_submission_has_its_mentions_checked(check, project):
    words, mark = "See gone.py:3", project.marks[0]
    result = check(
        references=[mark.claim(note=words)],
        findings=[mark.finding(title=words, message=words, related=[mark.claim(note=words)])],
        steps=[{"title": words, "detail": words}],
    )
    [reference], [finding], [step] = result.references, result.findings, result.steps
    texts = reference.note, finding.title, finding.message, finding.related[0].note, step.title, step.detail
    assert set(texts) == {"See gone.py:3 (unverified)"}


def test_a_range_that_holds_the_quote_is_kept_up_to_the_end_of_the_file(check, project):
    [found] = check(references=[project.marks[0].claim(start_line=1, end_line=900)]).references
    assert (found.start_line, found.end_line) == (1, 9)


def test_a_quote_of_removed_lines_anchors_where_they_were_and_has_no_fix(check, project):
    now = project.read("src/calc.py")
    base = project.snapshot({"src/calc.py": now.replace("    for item", "    validate(items)\n    for item")})
    [found] = check(base, findings=[project.marks[0].finding(quote="validate(items)", replacement="x")]).findings
    assert (found.quote, found.fix) == ("for item in items:", None)


def test_a_quote_of_removed_lines_anchors_at_its_own_hunk_and_not_at_the_nearest(check, project):
    now = project.read("src/calc.py")
    old = now.replace("    for item", "    validate(items)\n    for item").replace("def again", "x = 1\ndef again")
    claim = project.marks[0].finding(quote="validate(items)", start_line=8, end_line=8)
    [found] = check(project.snapshot({"src/calc.py": old}), findings=[claim]).findings
    assert found.start_line == 3


def test_a_quote_with_line_numbers_has_no_fix_since_its_replacement_may_have_them_too(check, project):
    project.write_bytes("notes.txt", b"first\n")
    claim = project.marks[0].finding(path="notes.txt", quote="1\tfirst", replacement="1\tsecond")
    [found] = check(findings=[claim]).findings
    assert (found.quote, found.fix) == ("first", None)


def test_a_line_that_holds_a_masked_secret_has_no_fix(check, project):
    project.write_bytes("db.py", b'connect(port=1, password="Zq8v!T3m#K9x")\nconnect(port=2)\n')
    claims = [project.marks[0].finding(path="db.py", quote=f"port={port}", replacement="port=3") for port in (1, 2)]
    assert [bool(finding.fix) for finding in check(findings=claims).findings] == [False, True]


@pytest.mark.parametrize(
    ("quote", "replacement", "line"),
    [
        ("item.count", "item.amount", "        result += item.price * item.amount"),
        ("        result += item.price * item.count\n", "        result += 1\n", "        result += 1"),
        ("result += item.price * item.count", "        result += 1", "        result += 1"),
        ("    result = 0", "    result = 0\n    seen = []", "    seen = []"),
        ("        result += item.price * item.count", "      result += 1", "      result += 1"),
    ],
)
def test_a_fix_keeps_the_indentation(check, project, quote, replacement, line):
    findings = check(findings=[project.marks[0].finding(quote=quote, replacement=replacement)]).findings
    [edit] = edits_for_fixes(findings, project.snapshot())
    assert line in edit.new_text.split("\n")
    assert "" not in edit.new_text.split("\n")[:5]


@pytest.mark.parametrize(("path", "fix"), [("a.py", "f((1)"), ("a.txt", "f((1)"), ("a.py", "f(1)\n    y = 2")])
def test_a_fix_that_breaks_the_syntax_is_dropped_and_the_finding_stays(check, project, path, fix):
    project.write_bytes(path, b"x = f(1)\n")
    [found] = check(findings=[project.marks[0].finding(path=path, quote="f(1)", replacement=fix)]).findings
    assert found.fix is None


def test_an_id_survives_shifts_and_rewording_and_tells_twins_apart(check, project):
    def id_at(line, **words):
        claim = project.marks[0].finding(**{"quote": "return result", "start_line": line, "end_line": line} | words)
        return check(findings=[claim]).findings[0].id

    first, second = id_at(5), id_at(9)
    project.write_bytes("src/calc.py", b"def early():\n    return result\n" + project.read("src/calc.py").encode())
    assert id_at(7, title="Other words", quote="result") == first != second


@pytest.mark.parametrize(
    ("said", "shown", "linked"),
    [
        ("See src/calc.py:4.", "See src/calc.py:4.", ["src/calc.py:4"]),
        ("In `calc.py:1-5`, yes", "In `src/calc.py:1-5`, yes", ["src/calc.py:1-5"]),
        ("At `src/calc.py:900`.", "At `src/calc.py:900` (unverified).", []),
        ("At src/calc.py:0 and gone.py:2:7", "At src/calc.py:0 (unverified) and gone.py:2:7 (unverified)", []),
        ("At src/calc.py:8-10", "At src/calc.py:8-10 (unverified)", []),
        ("In .env:1 or ../x.py:1", "In .env:1 (unverified) or ../x.py:1 (unverified)", []),
        ("In `my notes.md:1`", "In `my notes.md:1`", ["my notes.md:1"]),
        ("http://a.com:80/x at 12:30, xs[a.b:3]", "http://a.com:80/x at 12:30, xs[a.b:3]", []),
        ("```\ngone.py:1\n```", "```\ngone.py:1\n```", []),
    ],
)
def test_mentions_in_a_summary(project, said, shown, linked):
    snapshot = project.write(CODE).write_bytes("my notes.md", b"a\n").snapshot()
    assert check_summary(said, snapshot) == shown == check_summary(shown, snapshot)
    assert [shown[found.span.start : found.span.end] for found in citations(shown)] == linked


@pytest.mark.parametrize(
    "path",
    ["app/(shop)/[id].ts", "(shop)/page.tsx", "[[...all]]/a.ts", "a/[x]-[y].vue", "a/(..)b/c.ts", "routes/$id.tsx"],
)
@pytest.mark.parametrize("around", ["See {}.", "(`{}`)", "({})", "[{}]", "[1]{}"])
def test_a_route_keeps_its_brackets(project, path, around):
    snapshot = project.write_bytes(path, b"a\n").snapshot()
    true, false = around.format(f"{path}:1"), around.format(f"{path}:2")
    assert check_summary(true, snapshot) == true
    assert [found.path for found in citations(true)] == [path]
    assert not [*citations(check_summary(false, snapshot))]


CHARACTERS = st.text("ab( \t\n\x0c\u2028😀1:+", max_size=40)


# No line of this code starts as a gutter does, so all of it must be matched.
CODE_LINES = st.lists(st.text("ab( \t😀", max_size=8), min_size=1, max_size=5)
GUTTERS = st.sampled_from(["", "12\t", "  12: ", "12|", "12|+", "+", "-"])


@given(CODE_LINES, GUTTERS, st.integers(-2, 12), st.data())
def test_a_quote_is_found_if_and_only_if_the_code_of_all_its_lines_is_in_the_file(lines, gutter, near, data):
    quoted = lines[data.draw(st.integers(0, len(lines) - 1)) :]
    quoted[data.draw(st.integers(0, len(quoted) - 1))] += data.draw(st.sampled_from(["", "a", "z"]))
    text, code = "\n".join(lines), squeeze("".join(quoted))
    match = locate(text, "\n".join(gutter + line for line in quoted), near, near)
    assert bool(match) == (code != "" and code in squeeze(text))
    if match:
        found = text[match.span.start : match.span.end]
        assert (squeeze(found), found) == (code, found.strip())
        assert line_range(text, match.span) == (match.start_line, match.end_line)


@given(CHARACTERS, st.data())
def test_every_true_quote_is_found_at_its_lines(text, data):
    start = data.draw(st.integers(0, len(text)))
    quote = text[start : data.draw(st.integers(start, len(text)))]
    first = text.count("\n", 0, start) + 1
    place = locate(text, quote, first, last := first + quote.count("\n"))
    assert bool(place) == bool(quote.strip())
    if place:
        assert squeeze(text[place.span.start : place.span.end]) == squeeze(quote)
        assert place.distance(first, last) == 0


TWINS = "#- src/fixtures.py\n«first = 1»\nsecond = 2\n#- testing/fixtures.py\n«other = 1»\nsecond = 2\n"


@pytest.mark.parametrize(
    ("summary", "fields", "expected"),
    [
        ("At src/fixtures.py:1 and fixtures.py:2", {}, "At src/fixtures.py:1 and src/fixtures.py:2"),
        ("fixtures.py:2, in `testing/fixtures.py`", {}, "testing/fixtures.py:2, in `testing/fixtures.py`"),
        ("fixtures.py:2", {"shown": ["testing/fixtures.py\n2\tsecond = 2"]}, "testing/fixtures.py:2"),
        ("fixtures.py:2", {"read": [Reference(path="src/fixtures.py", start_line=1, end_line=2)]}, "src/fixtures.py:2"),
        ("fixtures.py:2", {"shown": ["src/fixtures.py testing/fixtures.py"]}, "fixtures.py:2 (unverified)"),
        ("fixtures.py:2", {"shown": ["old/src/fixtures.py"]}, "fixtures.py:2 (unverified)"),
    ],
)
def test_a_short_name_is_resolved_against_what_was_cited_or_shown(project, summary, fields, expected):
    assert check_prose(summary, ToolContext(project.write(TWINS).snapshot(), None, **fields)) == expected


def test_a_short_name_is_resolved_by_its_quote_and_then_holds_for_the_prose(check, project):
    mark = project.write(TWINS).marks[-1]
    [found] = check(references=[mark.claim(path="fixtures.py", note="And fixtures.py:2")]).references
    assert (found.path, found.note) == ("testing/fixtures.py", "And testing/fixtures.py:2")
