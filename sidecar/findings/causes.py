"""Whether the change that a finding blames has been undone.

A check is simply made again. A model's review or a run of the project is not, so their findings go by this.
"""

import hashlib
from collections.abc import Mapping

from sidecar.findings.versions import Version
from sidecar.report import Finding
from sidecar.workspace.snapshot import Snapshot

# Each file with findings stores the list of changed files, so a very long list is cut down to that file.
_MAX_CHANGED_FILES = 200


def fingerprint(text: str | None) -> str:
    """A short digest of a file's text, where None stands for no file."""
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:12]


def stored_change(change: Mapping[str, str], path: str) -> dict[str, str]:
    """What is stored of a change with the findings of one file."""
    if len(change) <= _MAX_CHANGED_FILES:
        return dict(change)
    return {path: change[path]} if path in change else {}


def undone(version: Version, snapshot: Snapshot) -> frozenset[str]:
    """The ids of the findings for which every file that may be the cause is again as it was before the change."""
    judged = [finding for finding in version.findings if finding.origin != "check"]
    if not judged or not version.change:
        return frozenset()
    reverted = {path for path, was in version.change.items() if fingerprint(snapshot.text_or_none(path)) == was}
    return frozenset(finding.id for finding in judged if _suspects(finding, version.change) <= reverted)


def _suspects(finding: Finding, change: Mapping[str, str]) -> set[str]:
    """The changed files that may be a finding's cause.

    A model cites the change that it blames. A tool or a test may fail for any part of it.
    """
    cited = {finding.path, *(place.path for place in finding.related)} & change.keys()
    return cited if cited and finding.origin == "model" else set(change)
