"""Showing a result in the format that was asked for, and the exit status that it earns."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast
from urllib.parse import quote

from sidecar.cli.console.streams import tell, write, write_json
from sidecar.cli.console.terminal import show
from sidecar.cli.exit_status import Exit
from sidecar.cli.formats.rdjson import rdjson
from sidecar.cli.formats.sarif import sarif
from sidecar.cli.paths import shown_path
from sidecar.cli.views.listing import Listing
from sidecar.cli.views.report import last_line, report_view
from sidecar.markdown import Link
from sidecar.markdown_documents import report_markdown
from sidecar.report import Finding, Report, Severity, at_least


def show_report(report: Report, format: str, hints: Sequence[str] = (), fixed: Sequence[Finding] = ()) -> None:
    """Shows a report. One that goes to a program still leaves a line on standard error, for whoever reads the log."""
    if format == "text":
        show(report_view(report, hints, fixed))
        return
    if format == "markdown":
        write(markdown_of(report))
    else:
        write_json({"json": Report.to_json, "sarif": sarif, "rdjson": rdjson}[format](report))
    if report.status != "completed":
        tell(report.summary)
    elif report.agent == "review":
        tell(report.statement)
    for line in [*hints, last_line(report, fixed).line.plain]:
        tell(line)


def markdown_of(report: Report) -> str:
    return report_markdown(report, links(report.root)).rstrip()


def links(root: Path | str) -> Link:
    """Makes Markdown's links, relative to the current folder, where the document is most likely to be saved."""
    return lambda path, line: f"{quote(os.fsencode(shown_path(root, path)))}#L{line}"


def show_listing(listing: Listing, format: str, as_json: object) -> None:
    if format == "json":
        write_json(as_json)
    elif format == "markdown":
        write(listing.markdown())
    else:
        show(listing)


def status_of(report: Report, fail_on: str = "error") -> Exit:
    if report.stop_reason == "bad_request":
        return Exit.BAD_USAGE
    return status_of_findings(report.findings, fail_on) if report.status == "completed" else Exit.FAILED


def status_of_findings(findings: Iterable[Finding], fail_on: str) -> Exit:
    if fail_on == "never":
        return Exit.COMPLETED
    failing = any(at_least(finding.severity, cast(Severity, fail_on)) for finding in findings)
    return Exit.FINDINGS if failing else Exit.COMPLETED
