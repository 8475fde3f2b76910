"""Buffers, the ranges of findings in them, and URIs, without a process."""

from pathlib import Path, PureWindowsPath

import attrs
import pygls.uris
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types

from sidecar.findings.follow import follow
from sidecar.lsp.protocol.uris import below, is_uri, path_of
from sidecar.lsp.state.documents import Document
from sidecar.workspace.text import normalize
from tests.support.files import unmarked
from tests.support.findings import finding_in
from tests.support.lsp import Positions

texts = st.text(["a", " ", "é", "€", "😀", "\n", "\r", "\x0c", "\u2028", "\x85", "\ufeff"], max_size=12)
edits = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 5), texts), max_size=8)


def change(start, end, text):
    place = types.Range(start=types.Position(**start), end=types.Position(**end))
    return types.TextDocumentContentChangePartial(range=place, text=text)


def edited(text, edits, encoding):
    """The server's document and the editor's text, after the same edits."""
    document, changes, editor = Document("file:///a", Path("/a"), 0, text, encoding), [], Positions(encoding)
    for start, length, new in edits:
        # No position lies between a carriage return and its line feed.
        start, end = (at + (text[at - 1 : at + 1] == "\r\n") for at in (start, start + length))
        changes.append(change(editor.position(text, start), editor.position(text, end), new))
        text = text[:start] + new + text[end:]
    return document.changed(changes, 1), text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@settings(max_examples=200)
@given(text=texts, edits=edits)
def test_after_any_edits_the_buffer_equals_the_editors(encoding, text, edits):
    document, text = edited(text, edits, encoding)
    assert document.raw == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@settings(max_examples=200)
@given(
    before=texts,
    quote=st.sampled_from(["f(😀)", "f(é,\n  x)"]),
    after=texts,
    line_end=st.sampled_from(["\n", "\r\n"]),
    edits=edits,
)
def test_after_any_edits_a_finding_covers_its_quote_or_is_gone(encoding, before, quote, after, line_end, edits):
    marked = f"{before}«{quote}»{after}".replace("\r", "").replace("\n", line_end)
    base = edited(marked, [], encoding)[0].text
    document, text = edited(unmarked(marked), edits, encoding)

    standing = follow([finding_in(base)], unmarked(base), document.text)

    assert standing or text != unmarked(marked)
    for finding in standing:
        place = attrs.asdict(document.range_of(finding.start_line, finding.before, finding.quote))
        assert normalize(Positions(encoding).covered(text, place)) == quote


@pytest.mark.parametrize(
    ("line", "character", "expected"),
    [(0, 99, "a😀X\r\nb"), (9, 0, "a😀\r\nbX"), (2**31 - 1, 2**31 - 1, "a😀\r\nbX"), (0, 2, "aX😀\r\nb")],
)
def test_a_position_that_is_nowhere_stands_for_the_nearest(line, character, expected):
    place = {"line": line, "character": character}
    document = Document("file:///a", Path("/a"), 0, "a😀\r\nb", "utf-16")
    assert document.changed([change(place, place, "X")], 1).raw == expected


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///Users/me/caf%C3%A9%20au%20lait/a.py", "/Users/me/café au lait/a.py"),
        ("file:///Users/me/caf%c3%a9 au lait/a.py", "/Users/me/café au lait/a.py"),
        ("file:/a/b.py", "/a/b.py"),
        ("FILE://localhost/a/b.py", "/a/b.py"),
        ("file:///a/c#/what?;x.py", "/a/c#/what?;x.py"),
        ("file:///a/100%2525.py", "/a/100%25.py"),
        ("untitled:Untitled-1", None),
        ("git:/a/b.py?ref", None),
        ("file:///a%00b", None),
        ("file://[", None),
    ],
)
def test_posix_uris(uri, path):
    assert path_of(uri) == (path and Path(path))


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/Work/a%20b.py", r"C:\Work\a b.py"),
        ("file:///C:/Work/a%20b.py", r"C:\Work\a b.py"),
        ("file://server/share/a.py", r"\\server\share\a.py"),
        ("file://wsl.localhost/Debian/a.py", r"\\wsl.localhost\Debian\a.py"),
    ],
)
def test_windows_uris(monkeypatch, uri, path):
    monkeypatch.setattr(pygls.uris, "IS_WIN", True)
    assert PureWindowsPath(str(path_of(uri))) == PureWindowsPath(path)
    assert is_uri(uri) and not is_uri(path)


def test_a_file_is_named_in_the_editors_spelling_of_its_folder():
    assert below("file:///c%3A/Work/", "a b/c#.py") == "file:///c%3A/Work/a%20b/c%23.py"


def test_lines_that_were_deleted_since_give_a_range_inside_the_text():
    place = Document("file:///a.py", Path("/a.py"), 1, "one\ntwo", "utf-16").range_of_excerpt(5, 7, "five")
    assert attrs.astuple(place) == ((1, 0), (1, 3))
