"""Fixes and proposals as a WorkspaceEdit, which the editor applies only to the version that it was made for."""

import os
from collections.abc import Mapping, Sequence

from lsprotocol import types

from sidecar.errors import SidecarError, StaleEdit
from sidecar.lsp.protocol.capabilities import EditorInfo
from sidecar.lsp.protocol.uris import real
from sidecar.lsp.state.documents import Document, Documents
from sidecar.lsp.state.roots import Root
from sidecar.report import Edit, Finding
from sidecar.workspace.diff import hunks, lines_in
from sidecar.workspace.edits import is_applied, replacements, with_secrets
from sidecar.workspace.text import lines_with_ends

_Change = types.TextDocumentEdit | types.CreateFile | types.RenameFile | types.DeleteFile


def fix_edit(findings: Mapping[Document, Sequence[Finding]], client: EditorInfo) -> types.WorkspaceEdit:
    """The edit that makes the fixes of these findings, each of which stands in its document."""
    changes: list[_Change] = []
    for document, fixable in findings.items():
        edits = [
            types.TextEdit(range=document.range_of(line, before, quote), new_text=document.with_own_line_ends(text))
            for line, before, quote, text in replacements(fixable, document.text)
        ]
        changes.append(_versioned(document, edits))
    return _for_client(changes, client)


def renames_like(finding: Finding, root: Root, documents: Documents) -> dict[Document, list[Finding]]:
    """The checks' findings with this one's title and a fix, in every file. It reads the disk."""
    board, found = root.engine.board, dict[Document, list[Finding]]()
    for path in board.paths():
        document = documents.read(root.path / path, root.uri_of(path))
        alike = (other for other in board.current(path, document.text) if other.title == finding.title)
        if fixable := [other for other in alike if other.origin == "check" and other.fix]:
            found[document] = fixable
    return found


def proposal_edit(edits: Sequence[Edit], root: Root, documents: Documents, client: EditorInfo) -> types.WorkspaceEdit:
    """A task's edits for the editor. It reads the disk, and raises `StaleEdit` if a file is not what the task saw."""
    read = (documents.read(root.path / edit.path, root.uri_of(edit.path)) for edit in edits)
    texts = {with_secrets(edit, document.text): document for edit, document in zip(edits, read, strict=True)}
    texts = {edit: document for edit, document in texts.items() if not _is_applied(edit, document)}
    if not texts:
        raise StaleEdit("The edits are already applied.")
    if stale := [edit.path for edit, document in texts.items() if not _is_unchanged(edit, document)]:
        raise StaleEdit(f"Changed since the task read it: {', '.join(stale)}. Nothing was applied. Run the task again.")
    changes: list[_Change] = []
    for edit, document in texts.items():
        if edit.old_text is None:
            changes.append(types.CreateFile(uri=document.uri))
        if edit.new_text is None:
            changes.append(types.DeleteFile(uri=document.uri))
        else:
            changes.append(_versioned(document, _hunks(document, edit.new_text)))
    return _for_client(changes, client)


def _is_applied(edit: Edit, document: Document) -> bool:
    return not _is_unchanged(edit, document) and is_applied(edit, document.text, os.path.lexists(document.file))


def _is_unchanged(edit: Edit, document: Document) -> bool:
    exists = os.path.lexists(document.file)
    # A link that has since taken a file's or a folder's place would lead the edit elsewhere.
    if real(document.file) != document.file or document.text != (edit.old_text or ""):
        return False
    return not exists if edit.old_text is None else exists or document.version is not None


def _hunks(document: Document, new_text: str) -> list[types.TextEdit]:
    """Edits of only the lines that differ, so that marks, folds and the other lines' ends stay."""
    old, new = lines_with_ends(document.text), lines_with_ends(new_text)
    return [
        types.TextEdit(
            range=document.range_of(hunk.old.start, "", "".join(lines_in(old, hunk.old))),
            new_text=document.with_own_line_ends("".join(lines_in(new, hunk.new))),
        )
        for hunk in hunks(old, new)
    ]


def _versioned(document: Document, edits: list[types.TextEdit]) -> types.TextDocumentEdit:
    name = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri, version=document.version)
    return types.TextDocumentEdit(text_document=name, edits=edits)


def _for_client(changes: list[_Change], client: EditorInfo) -> types.WorkspaceEdit:
    able = client.offers("workspace.workspaceEdit.resourceOperations") or ()
    needed = {change.kind for change in changes if not isinstance(change, types.TextDocumentEdit)}
    if missing := sorted(needed.difference(able)):
        raise SidecarError(f"This editor cannot {' or '.join(missing)} files in an edit, so nothing was applied.")
    if needed or client.offers("workspace.workspaceEdit.documentChanges"):
        return types.WorkspaceEdit(document_changes=changes)
    texts = (change for change in changes if isinstance(change, types.TextDocumentEdit))
    plain = {
        text.text_document.uri: [edit for edit in text.edits if isinstance(edit, types.TextEdit)] for text in texts
    }
    return types.WorkspaceEdit(changes=plain)
