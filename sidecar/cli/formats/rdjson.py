"""A review in reviewdog's diagnostic format, whose columns count UTF-8 bytes from 1."""

from typing import Any

from sidecar.cli.paths import quote_end, shown_path
from sidecar.report import Finding, Report

Json = dict[str, Any]


def rdjson(report: Report) -> Json:
    """The report as rdjson. Paths are relative to the current folder, as reviewdog expects."""
    diagnostics = [_diagnostic(finding, report.root) for finding in report.findings]
    return {"source": {"name": "sidecar"}, "diagnostics": diagnostics}


def _diagnostic(finding: Finding, root: str) -> Json:
    quoted = {"start": _position(finding.start_line, finding.before), "end": _position(*quote_end(finding))}
    related = [
        {
            "message": place.note,
            "location": {
                "path": shown_path(root, place.path),
                "range": {"start": {"line": place.start_line}, "end": {"line": place.end_line}},
            },
        }
        for place in finding.related
    ]
    fix = finding.fix
    return {
        "message": f"{finding.title}\n\n{finding.message}\n\n{finding.evidence}".rstrip(),
        "location": {"path": shown_path(root, finding.path), "range": quoted},
        "severity": finding.severity.upper(),
        "code": {"value": finding.category},
        "suggestions": [{"range": quoted, "text": fix.replacement}] if fix and not fix.other_uses else [],
        "related_locations": related,
    }


def _position(line: int, before: str) -> Json:
    return {"line": line, "column": len(before.encode()) + 1}
