"""Whatever a model writes, a comment holds it as text."""

import re

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sidecar.forge import comment_text
from sidecar.report import Finding, Fix, Omission, Reference, Report

PIECES = [
    *("@all", "@", "&#64;team", "&commat;x", "\\@me", "#12", "!3", "/close", "/merge now", "`", "``", "```", "~~~"),
    *("```suggestion", "<img src=x>", "![a](http://x.test/a)", "http://x.test", "<!--", "> ", "- ", "|", "|-|", "\\"),
    *("\n", "\n\n", "\r", " ", "    ", "**", "a"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def finding(**fields):
    place = {"path": "a.py", "start_line": 1, "end_line": 1, "before": "", "quote": "x", "after": ""}
    words = {"id": "abc", "severity": "error", "category": "bug", "title": "T", "message": "M", "origin": "model"}
    return Finding(**place | words | fields)


def link(path, line):
    return "https://forge.test/blob"


def live_parts(body):
    """Mentions and references in text, commands at the start of a line, and all markup that acts but our own."""
    found = re.findall(r"^\s*/\w+(?: |$)", body.replace("\r", ""), re.MULTILINE)
    for block in MarkdownIt("commonmark").enable("table").parse(body):
        for token in block.children or [block]:
            found += re.findall(r"@\w|[#!]\d", token.content) if token.type == "text" else []
            ours = re.fullmatch(r"</?sub>|<!-- sidecar [\w ]+ -->\n", token.content)
            if (token.type.startswith(("html", "image")) and not ours) or (token.type == "fence" and token.info):
                found.append(token)
            if token.type == "link_open" and token.attrs["href"] != link("", 1):
                found.append(token)
    return found


@settings(max_examples=300)
@given(hostile)
@example("Ask @all.\n/close\n```suggestion\nx\n```")
@example("`a\n\n@all `")
def test_no_text_acts(text):
    related = (Reference(path=text, start_line=1, end_line=1, note=text),)
    found = finding(title=text, message=text, quote=text, path=text, fix=Fix(replacement=text), related=related)
    skipped = (Omission(path=text, reason=text),)
    report = Report(summary=text, status="partial", stop_reason="x", model=text, findings=(found,), skipped=skipped)
    assert live_parts(comment_text.comment(found, link, None)) == []
    assert live_parts(comment_text.summary(report, "f00", link, set(), set())) == []
    assert live_parts(comment_text.summary(report, "f00", link, {"abc"}, set())) == []


def test_ordinary_words_and_code_are_kept():
    message = "Use **both** `@cache` and `a < b`:\n\n- one\n- two\n\n```\n@cache\n// note\n```"
    body = comment_text.comment(finding(title="`@cache` & more", message=message), link, None)
    assert (message in body, "`@cache` &amp; more" in body) == (True, True)


def test_a_suggestion_is_exact_or_is_not_offered():
    def suggested(replacement):
        body = comment_text.comment(finding(fix=Fix(replacement=replacement)), link, "suggestion")
        return [token.content for token in MarkdownIt().parse(body) if token.info == "suggestion"]

    for exact in ["@cache\ndef f(): ...", "```\n// a\n/* b */", "\tx  "]:
        assert suggested(exact) == [f"{exact}\n"]
    for altered in ["x\n/close", "a\fb", "x" * 70_000]:
        assert suggested(altered) == []


def test_a_summary_fits_and_counts_what_it_leaves_out():
    findings = tuple(finding(id=str(number), message="word " * 20_000) for number in range(30))
    skipped = tuple(Omission(path=f"{number}.png", reason="a binary file") for number in range(5_000))
    report = Report(summary="Many.", status="completed", stop_reason="submitted", findings=findings, skipped=skipped)
    body = comment_text.summary(report, "f00", link, set(), set())
    left_out = sum(int(count.replace(",", "")) for count in re.findall(r"And ([\d,]+) more", body))
    assert len(body) <= 65_536
    assert body.count("#### ") + body.count(".png") + left_out == 5_030
