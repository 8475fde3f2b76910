"""The text of comments, in which nothing that a model or a repository wrote pings, links or gives an order."""

import re
from collections.abc import Sequence, Set
from typing import cast

from markdown_it import MarkdownIt

from sidecar import markdown
from sidecar.forge.forge import Thread
from sidecar.markdown import Link, code, place
from sidecar.report import SEVERITIES, Finding, Proof, Report, Severity
from sidecar.workspace.secrets import is_masked, mask
from sidecar.workspace.text import clip, counted

SUMMARY_MARK = "<!-- sidecar summary -->"
# GitHub takes 65,536 characters.
MAX_CHARS = 60_000
MAX_PART_CHARS = 8_000

_FINDING_MARK = re.compile(rf"<!-- sidecar finding (?P<id>\w+) (?P<severity>{'|'.join(SEVERITIES)}) -->")
_BREAK = "\u200b"
_REFERENCE = re.compile(rf"@(?=[^\s{_BREAK}])|[#!](?=\d)")
_CODE_OR_REFERENCE = re.compile(
    rf"(?P<code>(?<![`\\])(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`))|{_REFERENCE.pattern}", re.DOTALL
)
# GitLab's quick actions, and the commands of many bots, are read from the raw text. Some are read even in a fence.
_COMMAND = re.compile(r"^[ \t]*(?=/[\w-]+(?:\s|$))", re.MULTILINE)
_LANGUAGE = re.compile(r"^([ >]*(?:```+|~~~+))[^`~\n]+$", re.MULTILINE)
_READER = MarkdownIt("commonmark").enable("table")


def is_finding(body: str) -> bool:
    return bool(_FINDING_MARK.match(body))


def marked(thread: Thread) -> tuple[str, Severity]:
    """The id and the severity of the finding that began a thread."""
    found = _FINDING_MARK.match(thread.body)
    assert found
    return found["id"], cast(Severity, found["severity"])


def comment(finding: Finding, link: Link, suggestion: str | None) -> str:
    """With the word for a `suggestion`, the fix is one that the forge can apply."""
    mark = f"<!-- sidecar finding {finding.id} {finding.severity} -->"
    return "\n\n".join([mark, _heading(finding), *_details(finding, link, suggestion), f"<sub>{_facts(finding)}</sub>"])


def summary(report: Report, head: str, link: Link, placed: Set[str], resolved: Set[str]) -> str:
    """`placed` holds the ids of the findings that have a thread, and `resolved` those whose thread is."""
    findings = sorted(report.findings, key=lambda finding: SEVERITIES.index(finding.severity))
    sections = {
        "Not on a line of the diff": [_in_full(it, link) for it in findings if it.id not in placed],
        "On their lines": [_in_brief(it, link) for it in findings if it.id in placed and it.id not in resolved],
        "Resolved by someone": [_in_brief(it, link) for it in findings if it.id in resolved],
        "Not reviewed": [f"- {code(it.path)}: {_line(it.reason)}" for it in report.skipped],
    }
    ending = {"completed": "", "partial": " is incomplete"}.get(report.status, " failed")
    parts = [SUMMARY_MARK, f"## Sidecar's review{ending}", _prose(report.summary)]
    room = MAX_CHARS - sum(map(len, parts))
    for at, (heading, items) in enumerate(filled := [(key, items) for key, items in sections.items() if items]):
        shown = _fitting(items, room // (len(filled) - at))
        parts += [f"### {heading}", shown]
        room -= len(shown)
    return "\n\n".join([*parts, f"<sub>{head} · {_line(report.model or 'no model')}</sub>"])


def _fitting(items: Sequence[str], room: int) -> str:
    shown, gap = [], "\n" if items[0].startswith("- ") else "\n\n"
    for item in items:
        if (room := room - len(item) - len(gap)) >= 0:
            shown.append(item)
    rest = len(items) - len(shown)
    return gap.join(shown) + (f"\n\nAnd {counted(rest, 'more item')}, which the job's output lists." if rest else "")


def _in_brief(finding: Finding, link: Link) -> str:
    return f"- {_heading(finding)} · {place(finding.path, finding.start_line, finding.end_line, link)}"


def _in_full(finding: Finding, link: Link) -> str:
    where = f"{place(finding.path, finding.start_line, finding.end_line, link)} · {_facts(finding)}"
    quoted = _block(finding.before + finding.quote + finding.after)
    return "\n\n".join([f"#### {_heading(finding)}", where, quoted, *_details(finding, link, None)])


def _heading(finding: Finding) -> str:
    return f"**{finding.severity.capitalize()}:** {_line(finding.title)}"


def _facts(finding: Finding) -> str:
    return f"{finding.category} · {finding.assurance}"


def _details(finding: Finding, link: Link, suggestion: str | None) -> list[str]:
    parts = [_prose(finding.message), finding.doubt and f"**{finding.assurance.capitalize()}.** {_line(finding.doubt)}"]
    if related := finding.related[:10]:
        places = (f"- {place(it.path, it.start_line, it.end_line, link)} {_line(it.note)}".rstrip() for it in related)
        parts.append("\n".join(places))
    if finding.fix:
        fixed = finding.before + finding.fix.replacement + finding.after
        block = _block(fixed, suggestion or "")
        intact = block.split("\n")[1:-1] == fixed.split("\n") and not is_masked(fixed)
        parts += [block] if suggestion and intact and not finding.fix.other_uses else ["Fix:", _block(fixed)]
    return list(filter(None, [*parts, *(_proof(finding.proof) if finding.proof else [])]))


def _proof(proof: Proof) -> list[str]:
    path, content = proof.reproduction.path, proof.reproduction.content
    file = [f"{code(path)}:", _block(content)] if path else []
    opening = f"<details><summary><b>Proof.</b> {proof.sentence}</summary>"
    return [opening, *file, _block(markdown.transcript(proof)), "</details>"]


def _line(text: str) -> str:
    """Its code spans are kept."""
    pieces = re.split(r"(?<!`)`([^`]+)`(?!`)", " ".join(clip(mask(text), 500).split()))
    return "".join(code(piece) if at % 2 else _words(piece) for at, piece in enumerate(pieces))


def _words(text: str) -> str:
    escaped = _REFERENCE.sub(rf"\g<0>{_BREAK}", markdown.plain(text)).replace("&", "&amp;")
    return text.replace(text.strip(), escaped, 1) if escaped else text


def _prose(text: str) -> str:
    """A fence loses its language, which could make it a suggestion or a diagram. What is still live is shown raw."""
    shown = markdown.prose(_LANGUAGE.sub(r"\1", text := _cut(text)))
    shown = _no_commands(_CODE_OR_REFERENCE.sub(lambda found: found["code"] or found[0] + _BREAK, shown))
    tokens = [each for token in _READER.parse(shown) for each in token.children or [token]]
    live = any(_REFERENCE.search(it.content) if it.type == "text" else it.type == "fence" and it.info for it in tokens)
    return _block(text) if live else shown


def _block(text: str, language: str = "") -> str:
    return _no_commands(markdown.fenced(_cut(text), language))


def _no_commands(text: str) -> str:
    return _COMMAND.sub(rf"\g<0>{_BREAK}", text)


def _cut(text: str) -> str:
    return clip(mask(text), MAX_PART_CHARS)
