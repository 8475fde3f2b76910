import codecs
import threading

import pytest
import re2
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from sidecar.errors import ToolError
from sidecar.index.search import grep
from sidecar.index.search.prefilter import Vocabularies, needs_of
from sidecar.index.terms import vocabulary
from sidecar.workspace.disk import Disk
from sidecar.workspace.text import split_lines

# The form feed, U+2028 and U+0085 end no line in an editor.
TEXT = "# Le café était déjà fermé, où aller après ça ?\n# a\fb\n\ndef première():\n    return 'été', needle\n"
WIDE = TEXT.replace("a\fb", "a\fb\u2028c\x85d 😀")
JAPANESE = (
    "# これは日本語のコメントです。文字コードを確認してください。\n#\n\ndef première():\n    return 'ソ表', needle\n"
)
SAVED = {
    "utf-8": WIDE.encode(),
    "utf-8 with a BOM": WIDE.encode("utf-8-sig"),
    "crlf": WIDE.replace("\n", "\r\n").encode(),
    "cr": WIDE.replace("\n", "\r").encode(),
    "mixed line ends": WIDE.replace("\n", "\r\n", 1).replace("):\n", "):\r").encode(),
    "no last line end": WIDE.removesuffix("\n").encode(),
    "utf-16-le": codecs.BOM_UTF16_LE + WIDE.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": codecs.BOM_UTF16_BE + WIDE.encode("utf-16-be"),
    "utf-16 with no BOM": TEXT.encode("utf-16-le"),
    "utf-32": WIDE.encode("utf-32"),
    "cp1252": TEXT.encode("cp1252"),
    "shift-jis": JAPANESE.replace("è", "e").replace("ソ表", "ソ表ー").encode("shift_jis"),
}


def lines(index, snapshot, pattern, **options):
    return [(match.path, match.line) for match in index.grep(snapshot, pattern, **options).matches]


@pytest.mark.parametrize("saved", SAVED)
def test_grep_and_symbols_agree_with_the_editor_on_lines(project, index, saved):
    snapshot = project.write_bytes("a.py", SAVED[saved]).snapshot()
    [match] = index.grep(snapshot, "needle$").matches
    assert (match.line, match.column) == (5, len("    return 'été', "))
    assert match.text == split_lines(snapshot.read("a.py"))[4]
    assert match.text in ("    return 'été', needle", "    return 'ソ表ー', needle")
    assert lines(index, snapshot, "^#") == [("a.py", 1), ("a.py", 2)]
    assert lines(index, snapshot, "^$") == [("a.py", 3)]
    [site] = index.view(snapshot).uses("needle")
    assert (site.line, site.enclosing.start_line) == (5, 4)


def test_a_match_never_spans_lines_and_a_line_matches_once(project, index):
    snapshot = project.write("#- a.txt\none one\ntwo\n#- empty.txt\n").snapshot()
    assert lines(index, snapshot, r"one\s+two") == lines(index, snapshot, "(?s)one.two") == []
    assert lines(index, snapshot, "one") == [("a.txt", 1)]
    assert lines(index, snapshot, "x*") == [("a.txt", 1), ("a.txt", 2)]


def test_a_match_in_a_huge_line_gives_a_window(project, index):
    snapshot = project.write_bytes("min.js", ("é;" * 400_000 + "needle" + ";b" * 400_000).encode()).snapshot()
    [match] = index.grep(snapshot, "needle").matches
    assert (match.line, match.column, len(match.text)) == (1, 800_000, grep.WINDOW + 2)
    assert match.text[0] == match.text[-1] == "…" and "needle" in match.text


def test_the_limit_the_choice_of_paths_and_a_stop(project, index):
    snapshot = project.write("#- b.txt\nx\nx\n#- a.txt\nx\n").snapshot()
    assert [index.grep(snapshot, "x", limit=limit).more for limit in (2, 3)] == [True, False]
    assert lines(index, snapshot, "x", limit=2) == [("a.txt", 1), ("b.txt", 1)]
    assert lines(index, snapshot, "x", accept="a.txt".__eq__) == [("a.txt", 1)]
    stopped = threading.Event()
    stopped.set()
    assert index.grep(snapshot, "x", stopped=stopped) == ([], True)


@pytest.mark.parametrize("pattern", ["call(", "(?<=a)b", r"(a)\1", "a" * 10_001, "(a{999}){999}"], ids=range(5))
def test_a_bad_pattern_is_refused_with_its_reason(project, index, pattern, capfd):
    with pytest.raises(ToolError, match=r"Bad pattern: \w+|longer than 10,000"):
        index.grep(project.snapshot(), pattern)
    assert not capfd.readouterr().err


def test_patterns_that_blow_up_elsewhere_end(project, index):
    snapshot = project.write_bytes("a.txt", b"a" * 5000 + b"!").snapshot()
    for pattern in ("(a+)+$", "(aa|bb)" * 40 + "c", "(" * 900 + "cc" + ")" * 900):
        assert not lines(index, snapshot, pattern)


def test_a_secret_is_found_only_while_it_is_exposed(project, index):
    key = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "word" * 16
    project.write(f"#- .env\nword\n#- key.txt\n{key}\n").write_bytes("a.bin", b"word\0\1\2\3" * 50)
    for exposed in ((), (".env", "key.txt"), ()):
        assert [path for path, _ in lines(index, project.snapshot(expose_secrets=exposed), "word")] == list(exposed)


def test_with_an_index_only_the_files_that_it_lacks_are_read(project, open_index, monkeypatch):
    snapshot = project.write("#- a.txt\nword\n#- b.txt\nother\n").snapshot()
    open_index().view(snapshot)
    snapshot, read, data = project.write("#- c.txt\nnew word\n").snapshot(), [], Disk.data
    monkeypatch.setattr(Disk, "data", lambda disk, path: read.append(path) or data(disk, path))
    assert lines(open_index(), snapshot, "word") == [("a.txt", 1), ("c.txt", 1)]
    assert read == ["c.txt"]


def test_the_words_kept_of_a_tree_serve_any_buffers_and_take_in_what_is_indexed_later(project, index, monkeypatch):
    saved = project.write("#- a.txt\nword\n#- b.txt\nother\n").snapshot()
    edited = saved.with_texts({"a.txt": None, "b.txt": "word", "c.txt": "word"})
    assert lines(index, edited, "word") == [("b.txt", 1), ("c.txt", 1)]
    index.view(saved)
    monkeypatch.delattr(Disk, "data")
    assert lines(index, saved, "word") == [("a.txt", 1)]
    assert lines(index, edited, "word") == [("b.txt", 1), ("c.txt", 1)]


def test_the_indexed_text_is_masked_unless_the_file_is_exposed(project, index, cache):
    password = "hunter2" + "Zq81xw"
    project.write(f"#- a.txt\npostgres://admin:{password}@db/shop\n")
    for exposed in ((), ("a.txt",), ()):
        index.view(snapshot := project.snapshot(expose_secrets=exposed))
        assert bool(lines(index, snapshot, password)) == bool(exposed)
        assert (password in index.grep(snapshot, "postgres").matches[0].text) == bool(exposed)
    assert not any(password.encode() in file.read_bytes() for file in cache.rglob("*.db*"))


@pytest.mark.parametrize("saved", SAVED)
def test_grep_finds_the_same_with_an_index_as_without(project, open_index, saved):
    snapshot = project.write_bytes("a.py", SAVED[saved]).snapshot()
    before = [open_index().grep(snapshot, pattern) for pattern in ("needle$", "^#", "^def prem")]
    open_index().view(snapshot)
    assert [open_index().grep(snapshot, pattern) for pattern in ("needle$", "^#", "^def prem")] == before
    assert all(found.matches for found in before)


@pytest.mark.parametrize(
    ("pattern", "needs"),
    [
        (r"class \w+Printer\(", [[b"class", b"printer"]]),
        (r"\b(get|set)_items?\b", [[b"get", b"_item"], [b"set", b"_item"]]),
        (r"(?i)(async )?def|[fn]x{10}", [[b"def"], []]),
    ],
)
def test_the_words_that_a_pattern_needs(pattern, needs):
    assert needs_of(pattern) == needs


PIECES = r"""ab ab ks AB 12 ( ( ) ) (?: (?i) (?i: (?P<ab> | | ? * + {0} {12} {,1} { } [ ] [^ [:alpha:] \ \Q \E \x61
    \x{61} \141 \pL \p{Latin} \b \w . ^ é""".split()  # noqa: SIM905


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join),
    st.lists(st.lists(st.sampled_from([*"ab12ksABé{}] \u212a\u017f", "ab"]), max_size=5).map("".join), max_size=4),
)
@example("(?i)ks", ["\u212a\u017f"])
@example("ab(?i)*", ["a"])
@example(r"ab\Q\E*", ["a"])
@example("[]ab]|[[:alpha:]ab]", ["]", "k"])
@example("(ab|12){0}ks", ["ks"])
def test_the_prefilter_never_rules_out_a_match(pattern, texts):
    options = re2.Options()
    options.log_errors = False
    try:
        regex = re2.compile(pattern, options)
    except re2.error:
        assume(False)
    for text in filter(regex.search, [*texts, "", "a", "ab", "AB", "1", "12", "ks"]):
        files = Vocabularies({"before": b"zz", "file": vocabulary(text), "after": b"zz"})
        assert "file" in files.meeting(needs_of(pattern))


def test_a_file_needs_all_the_words_of_one_choice_by_itself():
    files = Vocabularies({"a": b"get _items", "b": b"get", "c": b"_item", "d": b"x_item reset"})
    assert files.meeting(needs_of(r"(get|set)_item")) == {"a", "d"}
