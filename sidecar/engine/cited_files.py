"""Remembers the files that each answer cites as they then were, so that its places can be found after edits."""

from contextlib import suppress

from sidecar.errors import StoreError
from sidecar.grounding.citations import citations
from sidecar.report import Record, Report
from sidecar.store import Table
from sidecar.workspace.cited_lines import Imprint, imprint_of
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

MAX_ANSWERS = 500
MAX_FILES = 50


class StoredImprints(Record):
    files: dict[str, Imprint]


class CitedFiles:
    """Stores an imprint of each cited file, by task. Its methods block.

    Without an imprint a place is looked for by its excerpt, so a failure of the store is passed over.
    """

    def __init__(self, table: Table[StoredImprints]) -> None:
        self._table = table

    def record(self, task_id: str, report: Report, snapshot: Snapshot) -> None:
        in_steps = [reference for step in report.steps or () for reference in step.references]
        paths = [citation.path for citation in citations(report.summary)]
        paths += [reference.path for reference in (*report.references, *in_steps)]
        texts = {path: snapshot.text_or_none(path) for path in list(dict.fromkeys(paths))[:MAX_FILES]}
        if files := {path: imprint_of(split_lines(text)) for path, text in texts.items() if text}:
            with suppress(StoreError):
                self._table.put(task_id, StoredImprints(files=files))
                self._table.trim(MAX_ANSWERS)

    def imprints_of(self, task_id: str) -> dict[str, Imprint]:
        with suppress(StoreError):
            if cited := self._table.get(task_id):
                return cited.files
        return {}
