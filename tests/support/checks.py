"""Running the structural checks on a change that is given as two strings."""

import tempfile
from pathlib import Path

from sidecar.index import Index
from sidecar.review.checks import run_checks
from sidecar.review.checks.syntax import SYNTAX_ERROR
from tests.support.files import Project


def check(project, before, after, deleted=(), moved=None, severity="error"):
    """Asserts that the findings stand exactly at the marks of both strings, with that severity, and returns them."""
    # A file that does not parse gets a finding of its own, which test_syntax.py covers.
    findings = [
        found for found in checked(project, before, after, deleted, moved).findings if found.title != SYNTAX_ERROR
    ]
    found = [(finding.path, finding.start_line, finding.before, finding.quote) for finding in findings]
    expected = [(mark.path, mark.start_line, mark.before, mark.quote) for mark in project.marks]
    assert sorted(found) == sorted(expected), (found, expected)
    assert {finding.severity for finding in findings} <= {severity}, findings
    return findings


def checked(project, before, after, deleted=(), moved=None):
    project.write(before)
    old = project.snapshot()
    old = old.with_texts({path: old.read(path) for path in old.paths})
    for path in [*deleted, *(moved or {}).values()]:
        (project.root / path).unlink()
    with tempfile.TemporaryDirectory() as folder:
        written = Project(Path(folder, "after")).write(after).snapshot().paths
        changed = {path: path if old.exists(path) else None for path in [*written, *deleted]} | (moved or {})
        index = Index(project.root, Path(folder, "cache"))
        try:
            return run_checks(old, project.write(after).snapshot(), changed, index)
        finally:
            index.close()
