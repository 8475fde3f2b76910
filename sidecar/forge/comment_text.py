"""The text of comments, in which nothing that a model or a repository wrote pings, links or gives an order."""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple, cast

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sidecar import markdown
from sidecar.forge.protocol import Thread
from sidecar.markdown import Link, code, place
from sidecar.markdown_documents import transcript
from sidecar.report import SEVERITIES, Finding, Proof, Reference, Report, Severity
from sidecar.workspace.secrets import is_masked, mask
from sidecar.workspace.text import clip, counted

# GitHub takes 65,536 characters.
MAX_CHARS = 60_000
MAX_PART_CHARS = 8_000

_FINDING_MARK = re.compile(rf"<!-- sidecar finding (?P<id>\w+) (?P<severity>{'|'.join(SEVERITIES)}) -->")
# Put after `@`, `#` or `!`, or before `/`, it keeps a forge from acting on a mention, a reference or a command.
_ZERO_WIDTH_SPACE = "\u200b"
_REFERENCE = re.compile(rf"@(?=[^\s{_ZERO_WIDTH_SPACE}])|[#!](?=\d)")
_CODE_OR_REFERENCE = re.compile(
    rf"(?P<code>(?<![`\\])(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`))|{_REFERENCE.pattern}", re.DOTALL
)
# GitLab's quick actions, and the commands of many bots, are read from the raw text. Some are read even in a fence.
_COMMAND = re.compile(r"^[ \t]*(?=/[\w-]+(?:\s|$))", re.MULTILINE)
_LANGUAGE = re.compile(r"^([ >]*(?:```+|~~~+))[^`~\n]+$", re.MULTILINE)
_READER = MarkdownIt("commonmark").enable("table")


class FindingMark(NamedTuple):
    """What the hidden first line of a comment says of its finding."""

    finding_id: str
    severity: Severity


def is_finding(body: str) -> bool:
    return bool(_FINDING_MARK.match(body))


def mark_of(thread: Thread) -> FindingMark:
    found = _FINDING_MARK.match(thread.body)
    assert found
    return FindingMark(found["id"], cast(Severity, found["severity"]))


def comment(finding: Finding, link: Link, suggestion: str | None) -> str:
    """The comment for one finding. Given the forge's word for a `suggestion`, the fix can be applied with a click."""
    mark = f"<!-- sidecar finding {finding.id} {finding.severity} -->"
    return "\n\n".join([mark, _heading(finding), *_details(finding, link, suggestion), f"<sub>{_facts(finding)}</sub>"])


def summary_mark(folder: str) -> str:
    """The hidden start of a summary. Each workspace folder of a repository has its own, so none replaces another's."""
    return f"<!-- sidecar summary {folder.encode(errors='replace').hex()} -->" if folder else "<!-- sidecar summary -->"


def summary(report: Report, head: str, link: Link, placed: Set[str], resolved: Set[str], folder: str = "") -> str:
    """The summary of a review. `placed` holds the ids of the findings that have a thread, `resolved` or not."""
    findings = sorted(report.findings, key=lambda finding: SEVERITIES.index(finding.severity))
    still_open = placed - resolved
    sections = {
        "Not on a line of the diff": [_in_full(finding, link) for finding in findings if finding.id not in placed],
        "On their lines": [_in_brief(finding, link) for finding in findings if finding.id in still_open],
        "Resolved by someone": [_in_brief(finding, link) for finding in findings if finding.id in resolved],
        "Not reviewed": [f"- {code(file.path)}: {_one_line(file.reason)}" for file in report.skipped],
    }
    sections = {heading: items for heading, items in sections.items() if items}
    ending = {"completed": "", "partial": " is incomplete"}.get(report.status, " failed")
    of_folder = f" of {code(folder)}" if folder else ""
    parts = [summary_mark(folder), f"## Sidecar's review{of_folder}{ending}", _prose(report.summary)]
    room = MAX_CHARS - sum(map(len, parts))
    for written, (heading, items) in enumerate(sections.items()):
        shown = _as_many_as_fit(items, room // (len(sections) - written))
        parts += [f"### {heading}", shown]
        room -= len(shown)
    return "\n\n".join([*parts, f"<sub>{head} · {_one_line(report.model or 'no model')}</sub>"])


def _as_many_as_fit(items: Sequence[str], room: int) -> str:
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
    return f"**{finding.severity.capitalize()}:** {_one_line(finding.title)}"


def _facts(finding: Finding) -> str:
    return f"{finding.category} · {finding.assurance}"


def _details(finding: Finding, link: Link, suggestion: str | None) -> list[str]:
    parts = [
        _prose(finding.message),
        finding.doubt and f"**{finding.assurance.capitalize()}.** {_one_line(finding.doubt)}",
    ]
    parts.append("\n".join(_related_row(reference, link) for reference in finding.related[:10]))
    parts += _fix(finding, suggestion)
    if finding.proof:
        parts += _proof(finding.proof)
    return list(filter(None, parts))


def _related_row(reference: Reference, link: Link) -> str:
    where = place(reference.path, reference.start_line, reference.end_line, link)
    return f"- {where} {_one_line(reference.note)}".rstrip()


def _fix(finding: Finding, suggestion: str | None) -> list[str]:
    """A fix is a suggestion only if a click would apply all of it, with nothing cut, masked or disarmed."""
    if not finding.fix:
        return []
    fixed = finding.before + finding.fix.replacement + finding.after
    block = _block(fixed, suggestion or "")
    is_intact = block.split("\n")[1:-1] == fixed.split("\n") and not is_masked(fixed)
    if suggestion and is_intact and not finding.fix.other_uses:
        return [block]
    return ["Fix:", _block(fixed)]


def _proof(proof: Proof) -> list[str]:
    path, content = proof.reproduction.path, proof.reproduction.content
    file = [f"{code(path)}:", _block(content)] if path else []
    opening = f"<details><summary><b>Proof.</b> {proof.sentence}</summary>"
    return [opening, *file, _block(transcript(proof)), "</details>"]


def _one_line(text: str) -> str:
    """Any text as one line in which only its code spans are markup."""
    pieces = re.split(r"(?<!`)`([^`]+)`(?!`)", " ".join(clip(mask(text), 500).split()))
    return "".join(code(piece) if position % 2 else _inert_words(piece) for position, piece in enumerate(pieces))


def _inert_words(text: str) -> str:
    escaped = _REFERENCE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", markdown.plain(text)).replace("&", "&amp;")
    return text.replace(text.strip(), escaped, 1) if escaped else text


def _prose(text: str) -> str:
    """A model's Markdown, made inert. If anything in it is still live after that, all of it is shown as code."""
    text = _masked_and_cut(text)
    # A fence loses its language, which could make it a suggestion or a diagram.
    shown = markdown.prose(_LANGUAGE.sub(r"\1", text))
    shown = _disarm_commands(_CODE_OR_REFERENCE.sub(lambda found: found["code"] or found[0] + _ZERO_WIDTH_SPACE, shown))
    tokens = [token for block in _READER.parse(shown) for token in block.children or [block]]
    return _block(text) if any(map(_is_live, tokens)) else shown


def _is_live(token: Token) -> bool:
    if token.type == "text":
        return bool(_REFERENCE.search(token.content))
    return token.type == "fence" and bool(token.info)


def _block(text: str, language: str = "") -> str:
    return _disarm_commands(markdown.fenced(_masked_and_cut(text), language))


def _disarm_commands(text: str) -> str:
    return _COMMAND.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


def _masked_and_cut(text: str) -> str:
    return clip(mask(text), MAX_PART_CHARS)
