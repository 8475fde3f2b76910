"""Where a reproduction may lie, and the edit that adds a proof's to the project as a test."""

import os
from pathlib import PurePosixPath

from sidecar.errors import StaleEdit, UsageError
from sidecar.report import Edit, Finding
from sidecar.workspace.diff import hunks
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

_MAX_PATH_CHARS = 200


def path_fault(path: str, snapshot: Snapshot) -> str | None:
    """Why a model's file may not have this path, as a clause. Hidden folders hold hooks, workflows and settings."""
    is_plain = path.isprintable() and len(path) <= _MAX_PATH_CHARS and not set(path) & set("\\:")
    if not is_plain or any(not part or part.startswith(".") for part in path.split("/")):
        return "its path is not a plain one inside the workspace"
    if snapshot.policy.is_secret(path):
        return f"{path} is the name of a secret file"
    if snapshot.under(path) or any(snapshot.exists(str(folder)) for folder in PurePosixPath(path).parents):
        return f"no file can lie at {path}"
    return None


def edit_for_test(finding: Finding, snapshot: Snapshot, path: str | None = None) -> Edit:
    """The edit that adds a proved finding's reproduction to the project. A file that exists may only gain lines.

    It blocks, and raises `UsageError` or `StaleEdit`.
    """
    if not finding.proof:
        raise UsageError("That finding has no proof.", "findingId")
    reproduction = finding.proof.reproduction
    if not reproduction.path:
        raise UsageError("That proof is a command with no file, so there is no test to add.", "findingId")
    path = path or reproduction.path
    if fault := path_fault(path, snapshot):
        raise UsageError(f"The test was not added, as {fault}.", "path")
    if not snapshot.exists(path) and not os.path.lexists(snapshot.root / path):
        return Edit(path=path, old_text=None, new_text=reproduction.content)
    text = snapshot.text_or_none(path)
    if text == reproduction.content:
        raise StaleEdit(f"The test is already in {path}.")
    if text is None or any(hunk.old for hunk in hunks(split_lines(text), split_lines(reproduction.content))):
        advice = f"To put it elsewhere: sidecar add-test {finding.id} --to PATH"
        raise StaleEdit(f"The test was not added, as it would overwrite lines of {path}. {advice}")
    return Edit(path=path, old_text=text, new_text=reproduction.content)
