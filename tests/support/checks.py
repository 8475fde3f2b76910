"""Running the structural checks on a change that is given as two strings."""

import tempfile
from pathlib import Path

from sidecar.index import Index
from sidecar.review.checks import run_checks
from tests.support.files import Project


def check(project, before, after, deleted=(), moved=None):
    """Asserts that the findings stand exactly at the marks of both strings, and returns them."""
    project.write(before)
    old = project.snapshot()
    old = old.with_texts({path: old.read(path) for path in old.paths})
    for path in [*deleted, *(moved or {}).values()]:
        (project.root / path).unlink()
    with tempfile.TemporaryDirectory() as folder:
        written = Project(Path(folder, "after")).write(after).snapshot().paths
        changed = {path: path if old.exists(path) else None for path in [*written, *deleted]} | (moved or {})
        index = Index(project.root, Path(folder, "cache"))
        findings = run_checks(old, project.write(after).snapshot(), changed, index).findings
        index.close()
    found = [(finding.path, finding.start_line, finding.before, finding.quote) for finding in findings]
    expected = [(mark.path, mark.start_line, mark.before, mark.quote) for mark in project.marks]
    assert sorted(found) == sorted(expected), (found, expected)
    return findings
