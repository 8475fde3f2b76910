"""Writes reports, findings and the graph's answers as Markdown."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from sidecar.markdown import Link, code, fenced, link_destination, place, plain, prose
from sidecar.report import (
    EntryPoint,
    EntryPoints,
    Finding,
    GraphAnswer,
    Omission,
    Proof,
    Reference,
    Report,
    Source,
    Step,
)
from sidecar.workspace.edits import diff_of
from sidecar.workspace.text import counted


def report_markdown(report: Report, link: Link) -> str:
    """The whole report as a document: its summary, a section for each part that it has, and what it cost."""
    status = f"**{report.status.capitalize()}.**"
    status_is_clear = report.status == "completed" or status in report.summary or status.strip("*") == report.summary
    parts = [prose(report.summary, link)] if status_is_clear else [status, prose(report.summary, link)]
    for title, blocks in _sections(report, link).items():
        parts += [f"## {title}", *blocks] if blocks else []
    return "\n\n".join(filter(None, [*parts, "---", _spending(report)])) + "\n"


def graph_markdown(answer: GraphAnswer, link: Link, rest: str) -> str:
    """The graph's answer as a document. `rest` says how to get what was cut."""
    parts = [f"# {answer.question.capitalize()}", *(_place_and_note(symbol, link) for symbol in answer.symbols)]
    for heading, references in answer.groups():
        rows = (f"{_place_and_note(use, link)}: {code(use.excerpt.strip())}" for use in references)
        parts += [plain(heading), *_bullet_list(rows)]
    if answer.entry_points:
        heading, entry_points = answer.entry_points_shown()
        parts += [plain(heading), *_bullet_list(_entry_point(entry, link) for entry in entry_points)]
    if answer.mentions:
        heading, mentions = answer.mentions_shown()
        parts += [
            plain(heading),
            *_bullet_list(f"{_place_and_note(line, link)}: {code(line.excerpt.strip())}" for line in mentions),
        ]
    if answer.unread:
        heading, unread = answer.unread_shown()
        parts += [plain(heading), *_bullet_list(map(_omission, unread))]
    return "\n\n".join(filter(None, [*parts, *map(plain, (answer.tally(rest), *answer.notes))])) + "\n"


def entry_points_markdown(found: EntryPoints, link: Link, ending: Iterable[str]) -> str:
    rows = _bullet_list(_entry_point(entry, link) for entry in found.entry_points)
    return "\n\n".join(["# Entry points", *rows, *map(plain, ending)]) + "\n"


def _sections(report: Report, link: Link) -> dict[str, list[str]]:
    """The blocks under each heading. A section that the report has nothing for is empty."""
    references = report.further_references
    return {
        "Steps": [_step(number, step, link) for number, step in enumerate(report.steps or (), 1)],
        "Findings": [finding_markdown(finding, link) for finding in report.findings],
        "References": [references_markdown(references, link)] if references else [],
        "Proposed edits": [fenced(diff_of(report.edits), "diff")] if report.edits else [],
        "Sources": _bullet_list(map(_source, report.sources or ())),
        "Not reviewed": _bullet_list(map(_omission, report.skipped)),
        "Not covered by the structural checks": _bullet_list(map(_omission, report.unchecked)),
        "Removals that the checks could not judge": _bullet_list(map(_omission, report.unjudged)),
        "Rejected claims": _bullet_list(map(_omission, report.rejected)),
    }


def _entry_point(entry: EntryPoint, link: Link) -> str:
    return f"{code(entry.title)}: {_place_and_note(entry.place.but(note=entry.handler), link)}"


def references_markdown(references: Iterable[Reference], link: Link) -> str:
    return "\n\n".join(_reference(reference, link) for reference in references)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "cost unknown"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:.2f}"


def finding_markdown(finding: Finding, link: Link) -> str:
    """One finding as a section: its place, its code, the message, and any fix and proof."""
    facts = filter(None, [finding.severity, finding.category, finding.flag])
    parts = [
        f"### {plain(finding.title)}",
        f"{place(finding.path, finding.start_line, finding.end_line, link)} · {' · '.join(facts)} · {code(finding.id)}",
        fenced(finding.before + finding.quote + finding.after, _language(finding.path)),
        prose(finding.message),
        finding.doubt and f"**{finding.assurance.capitalize()}.** {plain(finding.doubt)}",
    ]
    if finding.fix:
        parts += ["Fix:", fenced(finding.before + finding.fix.replacement + finding.after, _language(finding.path))]
    parts += _bullet_list(_place_and_note(reference, link) for reference in finding.related)
    return "\n\n".join(filter(None, [*parts, *(_proof(finding.proof) if finding.proof else [])]))


def transcript(proof: Proof) -> str:
    """The command and what it printed on the change, as a terminal would show them."""
    return f"$ {proof.reproduction.command}\n{proof.output}".rstrip()


def _proof(proof: Proof) -> list[str]:
    path, content = proof.reproduction.path, proof.reproduction.content
    file = [f"{code(path)}:", fenced(content, _language(path))] if path else []
    return [f"**Proof.** {proof.sentence}", *file, fenced(transcript(proof))]


def _step(number: int, step: Step, link: Link) -> str:
    after = f" After {', '.join(map(str, step.depends_on))}." if step.depends_on else ""
    parts = [f"### {number}. {plain(step.title)}", f"{step.size.capitalize()}.{after}", prose(step.detail)]
    return "\n\n".join(
        filter(None, parts + _bullet_list(_place_and_note(reference, link) for reference in step.references))
    )


def _reference(reference: Reference, link: Link) -> str:
    excerpt = f"\n\n{fenced(reference.excerpt, _language(reference.path))}" if reference.excerpt else ""
    return _place_and_note(reference, link) + excerpt


def _place_and_note(reference: Reference, link: Link) -> str:
    where = place(reference.path, reference.start_line, reference.end_line, link)
    return f"{where} {plain(reference.note)}".rstrip()


def _source(source: Source) -> str:
    if not source.url.startswith(("https://", "http://")):
        return f"{plain(source.title)} {code(source.url)}".lstrip()
    return f"[{plain(source.title or source.url)}]({link_destination(source.url)})"


def _omission(omission: Omission) -> str:
    return f"{code(omission.path)}: {plain(omission.reason)}"


def _spending(report: Report) -> str:
    usage = report.usage
    parts = [plain(report.model) if report.model else "no model", f"{usage.duration_ms / 1000:.1f} s"]
    if report.model:
        parts += [counted(usage.turns, "turn"), counted(usage.tokens, "token"), dollars(usage.cost_usd)]
    if report.cached:
        parts.append("cached")
    if report.task_id:
        parts.append(f"task {code(report.task_id)}")
    return " · ".join(parts)


def _bullet_list(items: Iterable[str]) -> list[str]:
    """One block that lists the items, or no block if there are none."""
    return [listing] if (listing := "\n".join(f"- {item}" for item in items)) else []


def _language(path: str) -> str:
    """The language to give a fence of this file's code. It is never `mermaid`, which some viewers would draw."""
    suffix = PurePosixPath(path).suffix.removeprefix(".").lower()
    return suffix if suffix.isalnum() and suffix != "mermaid" else ""
