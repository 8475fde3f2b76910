"""A review as SARIF 2.1.0, with the properties that GitHub code scanning requires."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sidecar.cli.paths import quote_end, relative_path
from sidecar.report import Category, Finding, Report
from sidecar.version import VERSION
from sidecar.workspace.roots import enclosing_repository

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_RULES: dict[Category, str] = {
    "bug": "Code that gives a wrong result or fails.",
    "security": "Code that lets an attacker read, change or run what they should not.",
    "performance": "Code that takes far more time or memory than it needs.",
    "maintainability": "Code that invites a fault when it is next changed.",
    "convention": "Code that breaks one of the project's written rules.",
}

Json = dict[str, Any]


def sarif(report: Report) -> Json:
    """The report as SARIF. Paths are relative to the top of the repository, where code scanning looks for them."""
    root = Path(report.root)
    top = enclosing_repository(root) or root

    def artifact(path: str) -> Json:
        relative = relative_path(root / path, top)
        return {"uri": quote(os.fsencode(relative)), "uriBaseId": "%SRCROOT%"}

    def result(finding: Finding) -> Json:
        related = [
            {
                "id": number,
                "message": _message(place.note or "Related code."),
                "physicalLocation": {
                    "artifactLocation": artifact(place.path),
                    "region": {"startLine": place.start_line, "endLine": place.end_line},
                },
            }
            for number, place in enumerate(finding.related, 1)
        ]
        return _result(finding, artifact(finding.path)) | ({"relatedLocations": related} if related else {})

    run = {
        "tool": {"driver": {"name": "Sidecar", "semanticVersion": VERSION, "rules": list(map(_rule, _RULES))}},
        "invocations": [_invocation(report)],
        "columnKind": "utf16CodeUnits",
        "results": list(map(result, report.findings)),
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(category: Category) -> Json:
    return {
        "id": category,
        "name": category.capitalize(),
        "shortDescription": {"text": category.capitalize()},
        "fullDescription": {"text": _RULES[category]},
        "help": {"text": "If the code is right, put a `sidecar: ignore` comment on the line, or just above it."},
        "properties": {"tags": [category]},
    }


def _invocation(report: Report) -> Json:
    completed = report.status == "completed"
    notices = [{"level": "note" if completed else "error", "message": _message(report.summary)}]
    notices += [
        {"level": "note", "message": _message(f"Skipped {file.path}: {file.reason}")} for file in report.skipped
    ]
    return {"executionSuccessful": completed, "toolExecutionNotifications": notices}


def _result(finding: Finding, artifact: Json) -> Json:
    last_line, last_before = quote_end(finding)
    region = {
        "startLine": finding.start_line,
        "startColumn": _column(finding.before),
        "endLine": last_line,
        "endColumn": _column(last_before),
    }
    result = {
        "ruleId": finding.category,
        "ruleIndex": list(_RULES).index(finding.category),
        "level": _LEVELS[finding.severity],
        "message": _message(f"{finding.title.removesuffix('.')}.\n\n{finding.message}\n\n{finding.evidence}".rstrip()),
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
        # `primaryLocationLineHash` is GitHub's own: its upload computes it, and warns of each that differs.
        "partialFingerprints": {"sidecarFindingId/v1": finding.id},
        "properties": {"origin": finding.origin, "verified": finding.verified, "assurance": finding.assurance},
    }
    if not finding.fix or finding.fix.other_uses:
        return result
    replacement = {"deletedRegion": region, "insertedContent": {"text": finding.fix.replacement}}
    return result | {"fixes": [{"artifactChanges": [{"artifactLocation": artifact, "replacements": [replacement]}]}]}


def _column(before: str) -> int:
    return len(before.encode("utf-16-le")) // 2 + 1


def _message(text: str) -> Json:
    """A text as a message, in which brackets would make a link and braces a placeholder unless they were escaped."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]]", r"\\\g<0>", text))}
