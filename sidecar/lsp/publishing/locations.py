"""Reports and tasks as they go to the editor: their JSON, with an LSP Location on each reference and finding."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from lsprotocol import types

from sidecar.errors import StoreError
from sidecar.grounding.citations import citations
from sidecar.lsp.state.documents import Document, Documents
from sidecar.lsp.state.roots import Root
from sidecar.report import Edit, Record, Reference
from sidecar.threads import in_thread
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.cited_lines import CitedLines, CurrentFiles, Imprint
from sidecar.workspace.edits import with_secrets
from sidecar.workspace.snapshot import Snapshot

Json = dict[str, Any]

_NESTED = (list, dict)
_MOVED_LINE_CHARS = 200


async def located(
    records: Sequence[Record], root: Root, documents: Documents, *, just_read: bool = False
) -> list[Json]:
    """The records as JSON with locations. The user may have typed meanwhile, so each is where its code stands now.

    The files of whole lines that were `just_read` are not read again, unless they are open.
    """
    opened = {root.relative(document.file) for document in documents.all()} if just_read else set()
    uri_of = cache(root.uri_of)

    @cache
    def document(path: str) -> Document:
        return documents.read(root.path / path, uri_of(path))

    @cache
    def standing(path: str) -> dict[tuple[str, str], tuple[int, str]]:
        with suppress(StoreError):
            findings = root.engine.board.current(path, document(path).text)
            return {(finding.id, finding.quote): (finding.start_line, finding.before) for finding in findings}
        return {}

    files_now = current_files(root, documents)

    def location(place: Json, imprints: Mapping[str, Imprint]) -> types.Location | Json:
        # A line that is ASCII was not cut, and is as long in every encoding.
        if just_read and place["path"] not in opened and place["excerpt"].isascii():
            start = {"line": place["startLine"] - 1, "character": 0}
            end = start | {"character": len(place["excerpt"])}
            return {"uri": uri_of(place["path"]), "range": {"start": start, "end": end}}
        text, first = document(place["path"]), place["startLine"]
        if quote := place.get("quote"):
            line, before = standing(place["path"]).get((place["id"], quote), (first, place["before"]))
            return types.Location(uri=text.uri, range=text.range_of(line, before, quote))
        if now := files_now.place_of(CitedLines(place["path"], first, place["endLine"]), imprints):
            text = document(now.path)
            return types.Location(uri=text.uri, range=text.range_of_lines(now.first, now.last))
        return types.Location(uri=text.uri, range=text.range_of_excerpt(first, place["endLine"], place["excerpt"]))

    def visit(value: Any, imprints: Mapping[str, Imprint]) -> Any:
        if isinstance(value, list):
            return [visit(item, imprints) for item in value]
        if not isinstance(value, dict):
            return value
        if "oldText" in value:  # This is an Edit, whose new text a client may write itself.
            return with_secrets(Edit.model_validate(value), document(value["path"]).text).to_json()
        if "summary" in value and value.get("taskId"):  # This is a Report.
            imprints = root.engine.cited_files.imprints_of(value["taskId"])
            value = value | {"citations": _citations_in(value["summary"])}
        visited = {key: visit(inner, imprints) if isinstance(inner, _NESTED) else inner for key, inner in value.items()}
        return visited | {"location": location(value, imprints)} if "startLine" in value else visited

    return await in_thread(lambda: [visit(record.to_json(), {}) for record in records])


def in_moved_file(reference: Reference, root: Root, snapshot: Snapshot) -> Reference:
    """Moves a reference with no imprint, whose file is gone, to the one file of that name or kind that has its line."""
    line, old = reference.excerpt.partition("\n")[0].strip()[:_MOVED_LINE_CHARS], PurePosixPath(reference.path)
    if not line:
        return reference
    matches = root.engine.index.grep(snapshot, re.escape(line), lambda path: path.endswith(old.suffix)).matches
    paths = {match.path for match in matches}
    homes = {path for path in paths if PurePosixPath(path).name == old.name} or paths
    return reference.but(path=homes.pop()) if len(homes) == 1 else reference


def current_files(root: Root, documents: Documents) -> CurrentFiles:
    """The root's files as they are now. An editor may keep the buffer of one that has moved, so it must be on disk."""

    def lines_of(path: str) -> Sequence[str] | None:
        file = root.path / path
        return documents.read(file, root.uri_of(path)).lines if file.is_file() else None

    return CurrentFiles(lines_of, lambda: take_snapshot(root.path, root.engine.config().policy))


def _citations_in(summary: str) -> list[Json]:
    """The mentions that passed grounding, for a client that makes links of them itself."""
    return [
        Reference(path=path, start_line=first, end_line=last).to_json() | {"text": summary[span.start : span.end]}
        for span, path, first, last in citations(summary)
    ]
