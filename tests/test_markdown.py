"""A report as Markdown: what a model wrote stays text, and only what was grounded is a link."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sidecar.markdown import prose
from sidecar.markdown_documents import report_markdown
from sidecar.report import Edit, Fix, Omission, Reference, Report, Source, Step
from tests.support.findings import finding_in


def link(path, line):
    return f"file:///project/{path}#L{line}"


def live(markdown):
    """What a permissive viewer would load, run or link."""
    viewer = MarkdownIt("commonmark").enable("table")
    viewer.validateLink = lambda _: True
    tokens = [each for token in viewer.parse(markdown) for each in (token, *(token.children or ()))]
    kinds = ("html_block", "html_inline", "image", "link_open")
    return [token.attrs["href"] if token.type == "link_open" else token.type for token in tokens if token.type in kinds]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("**Bold** `List<int>` and a[0], a < b, snake_case", None),
        ("- one\n  ```html\n  <b>[x](y)</b>\n  ```\n\n| a | b |\n|---|---|\n| 1 | 2 |", None),
        ("a.py:900 (unverified) and `a.py:901` (unverified)", None),
        ("See a.py:3.", "See [`a.py:3`](file:///project/a.py#L3)."),
        ("(`my dir/a.py:3-5`)", "([`my dir/a.py:3-5`](file:///project/my%20dir/a.py#L3))"),
        ("Wow!a.py:3", "Wow\\![`a.py:3`](file:///project/a.py#L3)"),
        ("`see a.py:3 here`", None),
        ("![x](https://example.invalid/?secret)", "x (`https://example.invalid/?secret`)"),
        ("[Click](command:workbench.action.quit)", "Click (`command:workbench.action.quit`)"),
        ("Go to https://example.invalid/a.", "Go to `https://example.invalid/a`."),
        ("handlers[name](event)", "handlers[name\\](event)"),
        ("<img src=x>", "\\<img src=x>"),
        ("[x]: file:///etc/passwd", "[x\\]: `file:///etc/passwd`"),
        ("a \x1b[2J", "a \ufffd[2J"),
        ("```\nnever closed", "````\n```\nnever closed\n````"),
        ("```mermaid\nA\n```", "````\n```mermaid\nA\n```\n````"),
    ],
)
def test_prose(written, shown):
    assert prose(written, link) == (shown or written)


def test_a_citation_is_a_link_only_in_a_summary():
    step = Step(title="b.py:1", detail="b.py:2")
    findings = [finding_in("«x»", message="b.py:3", title="b.py:4")]
    report = Report(summary="c.py:5", status="completed", stop_reason="submitted", steps=[step], findings=findings)
    assert live(report_markdown(report, link)) == [link("c.py", 5), link("a.py", 1)]
    assert live(report_markdown(report, lambda *_: None)) == []


def test_a_report_that_is_not_complete_says_so_first_and_lists_what_it_left_out():
    skipped = [Omission(path="big.py", reason="over the cost cap")]
    markdown = report_markdown(Report(summary="Done.", status="partial", stop_reason="max_cost", skipped=skipped), link)
    assert markdown.startswith("**Partial.**\n") and "- `big.py`: over the cost cap" in markdown
    failed = Report(summary="**Failed.** The key was refused.", status="failed", stop_reason="model_error")
    assert report_markdown(failed, link).count("Failed") == 1


PIECES = [
    *("`", "``", "```", "~~~", "\n", "\n\n", "\r", " ", "    ", "\t", "\\", "!", "[", "]", "(", ")", "|", "-|-", "x"),
    *("> ", "- ", "1. ", "#", "<b>", "<!--", "<img src=x>", "![a](b)", "[a](command:x)", "[a]: b", "[a]", "&lt;"),
    *("<http://a.b>", "<a@b.c>", "file:///x", "(command:x)"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(max_examples=300)
@given(hostile, hostile, hostile)
def test_no_text_in_any_field_comes_alive(one, two, three):
    reference = Reference(path=two, start_line=1, end_line=1, note=three, excerpt=one)
    finding = finding_in("«x»", two, title=one, message=three, fix=Fix(replacement=one), related=[reference])
    report = Report(
        summary=f"{one} a.py:1{two}",
        status="completed",
        stop_reason="submitted",
        model=one,
        references=[reference, reference.but(excerpt="<b>")],
        findings=[finding.but(quote=f"{two}<b>"), finding],
        steps=[Step(title=three, detail=two, references=[reference])],
        sources=[Source(url="https://example.invalid/", title=one), Source(url=two, title=three)],
        edits=[Edit(path=one, old_text=two, new_text=three)],
        skipped=[Omission(path=one, reason=two)],
    )
    assert set(live(report_markdown(report, lambda *_: "file:///ours"))) <= {"file:///ours", "https://example.invalid/"}
