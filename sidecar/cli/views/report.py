"""A report: its summary, findings laid out like a compiler's errors, references with their code, and a last line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from rich.console import Group, RenderableType
from rich.style import Style
from rich.text import Text

from sidecar.cli.console.streams import one_line
from sidecar.cli.console.terminal import Folding, Hanging, paragraphs
from sidecar.cli.paths import command_line, shown_path
from sidecar.cli.views import code, figures
from sidecar.cli.views.prose import prose
from sidecar.report import SEVERITIES, Finding, Omission, Proof, Reference, Report, Source, Step
from sidecar.workspace.edits import diff_of
from sidecar.workspace.text import counted

MAX_CHECKS_IN_FULL = 200
MAX_EXCERPT_LINES = 5
MAX_OMISSIONS = 15
MAX_PROOF_LINES = 60
STATE_MARKS = {
    "queued": ("○", "dim"),
    "running": ("●", "cyan"),
    "completed": ("✓", "good"),
    "partial": ("!", "warning"),
    "failed": ("✗", "error"),
    "cancelled": ("–", "dim"),
}


def report_view(report: Report, hints: Sequence[str] = (), fixed: Sequence[Finding] = ()) -> Group:
    """A whole report. `hints` say what was or can be done with it, and `fixed` are the findings just mended."""
    root, summary, references = report.root, report.summary, report.references
    if report.stop_reason == "no_model":
        # The index's own answer describes each of its references, so only the best is worth showing again, as code.
        # Its lines break here without Markdown's backslash.
        summary = summary.replace("\\\n", "\n")
        references = references[:1] if references[:1] == report.further_references[:1] else ()
    fixed_ids = {finding.id for finding in fixed}
    left = [finding for finding in report.findings if finding.id not in fixed_ids]
    parts: list[RenderableType] = [_step(number, step, root) for number, step in enumerate(report.steps or (), 1)]
    parts += _findings(report.findings, root, fixed_ids)
    if report.status == "failed" and references:
        # Code between the cause of a failure and the last line would push the cause out of sight.
        parts.append(Group(*(_heading(reference, root) for reference in references)))
    else:
        parts += reference_views(references, root)
    if report.sources:
        parts.append(_sources(report.sources))
    if report.edits:
        parts.append(code.diff(diff_of(report.edits)))
    parts += _omissions("Rejected", report.rejected, root)
    parts += _omissions("Skipped", report.skipped, root)
    parts += _omissions("Removals not judged", report.unjudged, root)
    if fixed:
        parts += [*_titles("Fixed", fixed, root), *_titles("Left", left, root)]
    # A review ends with what was checked and what was not, which its findings would push out of sight.
    parts.insert(len(parts) if report.agent == "review" else 0, Hanging(prose(summary, root)))
    hints = [*hints, *_how_to_add_tests(report.findings, root)]
    if left:
        hints.append(f"To dismiss a finding: {command_line(root, 'dismiss', 'ID')}")
    return paragraphs(*parts, Group(*map(Text, hints), last_line(report, fixed)))


def _how_to_add_tests(findings: Sequence[Finding], root: str) -> list[str]:
    ids = [finding.id for finding in findings if finding.proof and finding.proof.reproduction.path]
    command = command_line(root, "add-test", ids[0] if len(ids) == 1 else "ID")
    return [f"To add a proof to the project as a test: {command}"] if ids else []


def last_line(report: Report, fixed: Sequence[Finding] = ()) -> Folding:
    """The outcome and the figures. If they do not fit, the figures go above, so that the outcome always comes last."""
    mark, style = STATE_MARKS[report.status]
    outcome = Text(f"{mark} {report.agent} {report.status}", style)
    if report.stop_reason not in ("submitted", "no_model", report.status):
        outcome.append(f" ({report.stop_reason.replace('_', ' ')})")
    keyless = report.agent == "review" and (report.status, report.stop_reason) == ("partial", "no_model")
    if keyless:
        outcome.append(" (no key)")
    head = [outcome, *_counts(report, fixed), *([Text("for scripts: --no-model")] if keyless else [])]
    facts = [
        f"task {report.task_id}",
        *(["cached"] if report.cached else []),
        report.model or "no model",
        figures.duration(report.usage.duration_ms / 1000),
        *figures.spending(report.usage),
    ]
    dot = Text.assemble((" · ", "dim"))
    return Folding(dot.join(head), Text(" · ".join(facts), "dim"), dot, tail_above=True)


def tally(findings: Sequence[Finding]) -> Text:
    counts = Counter(finding.severity for finding in findings)
    words = {severity: counted(n, "note" if severity == "info" else severity) for severity, n in counts.items()}
    return Text(", ").join(Text(words[severity], severity) for severity in SEVERITIES if severity in words)


def _findings(findings: Sequence[Finding], root: str, fixed_ids: set[str]) -> Iterator[Group]:
    """One rename can break thousands of uses. Past the first few hundred, a finding of the checks gets one line."""
    rows: list[Text] = []
    checks = 0
    for finding in findings:
        checks += finding.origin == "check"
        if finding.origin != "check" or checks <= MAX_CHECKS_IN_FULL:
            yield finding_view(finding, root, finding.id in fixed_ids)
            continue
        where = code.place(root, finding.path, finding.start_line, len(finding.before) + 1)
        ending = "fixed" if finding.id in fixed_ids else f"id {finding.id}"
        severity = (finding.severity, finding.severity)
        rows.append(Text.assemble(where, " ", severity, f": {one_line(finding.title)}", (f" · {ending}", "dim")))
    if rows:
        yield Group(Text(f"{counted(len(rows), 'more finding')}, which --format markdown shows in full", "bold"), *rows)


def finding_view(finding: Finding, root: str, fixed: bool = False) -> Group:
    width = len(str(finding.end_line + (finding.fix.replacement.count("\n") if finding.fix else 0)))
    label = Text.assemble((f"{finding.severity}[{finding.category}]", finding.severity), (": ", "bold"))
    where = code.place(root, finding.path, finding.start_line, len(finding.before) + 1)
    bar = code.gutter("", width)
    ending = "fixed" if fixed else f"id {finding.id}"
    lines: list[RenderableType] = [
        Hanging(Text(one_line(finding.title), "bold"), label),
        code.gutter("", width, "╭─") + where,
        *code.quoted(finding, width),
        Hanging(prose(finding.message), bar, bar),
    ]
    for related in finding.related:
        lines.append(Hanging(_heading(related, root), code.gutter("", width, "├─ see"), bar))
    if finding.fix:
        lines += [Hanging("", code.gutter("", width, "├─ fix")), *code.fixed(finding, finding.fix.replacement, width)]
    if finding.doubt:
        lines.append(Hanging(Text(one_line(finding.doubt)), code.gutter("", width, "├─ doubt"), bar))
    if finding.proof:
        lines += _proof(finding.proof, width)
    return Group(*lines, code.gutter("", width, "╰─") + Text(f"{finding.assurance} · {ending}", "dim"))


def _proof(proof: Proof, width: int) -> Iterator[RenderableType]:
    reproduction, bar = proof.reproduction, code.gutter("", width)
    yield Hanging(Text(proof.sentence), code.gutter("", width, "├─ proof"), bar)
    if reproduction.path:
        yield Hanging(Text(one_line(reproduction.path), "bold"), bar, bar)
        yield from code.verbatim(reproduction.content, width, MAX_PROOF_LINES, reproduction.path)
    yield Hanging(Text(f"$ {one_line(reproduction.command)}", "bold"), bar, bar)
    if proof.output:
        yield from code.verbatim(proof.output, width, MAX_PROOF_LINES)


def reference_views(references: Sequence[Reference], root: str, limit: int = MAX_EXCERPT_LINES) -> Iterator[Group]:
    width = max((len(str(reference.start_line + limit)) for reference in references), default=0) + 2
    for reference in references:
        yield Group(_heading(reference, root), code.excerpt(reference, width, limit))


def _counts(report: Report, fixed: Sequence[Finding]) -> list[Text]:
    fixed_ids = {finding.id for finding in fixed}
    left = [finding for finding in report.findings if finding.id not in fixed_ids]
    if fixed:
        return [Text(f"{len(fixed)} fixed, ") + (tally(left) if left else Text("none")) + Text(" left")]
    if left:
        return [tally(left)]
    return [Text("0 errors")] if (report.agent, report.stop_reason) == ("review", "no_model") else []


def _titles(heading: str, findings: Sequence[Finding], root: str) -> Iterator[Group]:
    if findings:
        rows = (
            Folding(code.place(root, finding.path, finding.start_line), Text(one_line(finding.title)))
            for finding in findings
        )
        yield Group(Text(heading, "bold"), *(Hanging(row, "  ") for row in rows))


def _heading(reference: Reference, root: str) -> Folding:
    return Folding(code.place(root, reference.path, reference.start_line), Text(one_line(reference.note)))


def _step(number: int, step: Step, root: str) -> Hanging:
    after = f", after {', '.join(map(str, step.depends_on))}" if step.depends_on else ""
    title = Text.assemble((one_line(step.title), "bold"), (f"  {step.size}{after}", "dim"))
    detail = [prose(step.detail)] if step.detail.strip() else []
    body = Group(title, *detail, *(_heading(reference, root) for reference in step.references))
    return Hanging(body, Text(f"{number}. ", "bold"))


def _sources(sources: Sequence[Source]) -> Group:
    lines = [Text("Sources", "bold")]
    for source in sources:
        url = quote(source.url, safe="%/:?#[]@!$&'()*+,;=")
        link = Style(color="cyan", link=url if url.startswith(("https://", "http://")) else None)
        lines.append(Text.assemble("  ", (url, link), f"  {one_line(source.title)}".rstrip()))
    return Group(*lines)


def _omissions(title: str, omissions: Sequence[Omission], root: str) -> Iterator[Group]:
    if not omissions:
        return
    lines: list[RenderableType] = [Text(title, "bold")]
    for omission in omissions[:MAX_OMISSIONS]:
        path = one_line(shown_path(root, omission.path))
        lines.append(Hanging(Text.assemble(path, (f"  {one_line(omission.reason)}", "dim")), "  "))
    if len(omissions) > MAX_OMISSIONS:
        lines.append(Text(f"  and {len(omissions) - MAX_OMISSIONS:,} more, which --format json lists", "dim"))
    yield Group(*lines)
