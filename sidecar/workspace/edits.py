"""Proposals: making them, showing them, and writing them to disk when the user says so."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from sidecar.errors import SidecarError, StaleEdit
from sidecar.report import Edit, Finding
from sidecar.workspace.diff import unified
from sidecar.workspace.secrets import Proposed, mask, unmask
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.splice import splice
from sidecar.workspace.text import decode, encoding_of, lines_with_ends, span_of_lines
from sidecar.workspace.writing import FileChange, write_all


def edits_between(old: Snapshot, new: Snapshot) -> list[Edit]:
    """What `new`, which grew out of `old`, has changed."""
    texts = {path: (old.text_or_none(path), new.text_or_none(path)) for path in sorted(new.overlay)}
    return [Edit(path=path, old_text=was, new_text=now) for path, (was, now) in texts.items() if was != now]


def with_edits(snapshot: Snapshot, edits: Sequence[Edit]) -> Snapshot:
    """Takes all of the edits, or raises `StaleEdit`."""
    for edit in edits:
        texts = (edit.old_text, edit.new_text)
        if snapshot.text_or_none(edit.path) not in (*texts, *(text and mask(text, edit.path) for text in texts)):
            raise StaleEdit(f"{edit.path} is not as it was when the edits were proposed.")
    return snapshot.with_texts({edit.path: edit.new_text and Proposed(edit.new_text) for edit in edits})


def edits_for_fixes(findings: Iterable[Finding], snapshot: Snapshot) -> list[Edit]:
    """The fixes whose code still stands, bottom up. Of two that overlap, only the lower is taken."""
    texts: dict[str, str] = {}
    untouched: dict[str, int] = {}
    for finding in sorted(findings, key=lambda f: (f.start_line, len(f.before)), reverse=True):
        if not finding.fix or (original := snapshot.text_or_none(finding.path)) is None:
            continue
        line_start = span_of_lines(original, finding.start_line, finding.end_line).start
        start = line_start + len(finding.before)
        end = start + len(finding.quote)
        stands = original.startswith(finding.before + finding.quote + finding.after, line_start)
        if stands and end <= untouched.get(finding.path, end):
            text = texts.get(finding.path, original)
            texts[finding.path] = Proposed(text[:start] + finding.fix.replacement + text[end:])
            untouched[finding.path] = start
    return edits_between(snapshot, snapshot.with_texts(texts))


def with_secrets(edit: Edit, text: str | None) -> Edit:
    """An edit holds masked texts. If `text`, the file as it really is, is its old one, this is the edit to make."""
    if text is None or edit.old_text not in (text, mask(text, edit.path)):
        return edit
    return edit.but(old_text=text, new_text=edit.new_text and unmask(edit.new_text, text, edit.path))


def is_applied(edit: Edit, text: str | None, exists: bool) -> bool:
    """Whether a file, whose text may be masked or not, is as the edit leaves it."""
    if edit.new_text is None:
        return not exists
    return exists and text is not None and mask(text, edit.path) == mask(edit.new_text, edit.path)


def diff_of(edits: Iterable[Edit]) -> str:
    rows: list[str] = []
    for edit in edits:
        old_name = "/dev/null" if edit.old_text is None else f"a/{edit.path}"
        new_name = "/dev/null" if edit.new_text is None else f"b/{edit.path}"
        old, new = lines_with_ends(edit.old_text or ""), lines_with_ends(edit.new_text or "")
        rows += [f"--- {old_name}\n", f"+++ {new_name}\n", *unified(old, new)]
    return "".join(row if row.endswith("\n") else row + "\n\\ No newline at end of file\n" for row in rows)


def apply_edits(root: Path, edits: Sequence[Edit]) -> None:
    """Writes all of the edits or none. Only the bytes of what an edit changes are changed."""
    write_all([_prepare(root.resolve(), edit) for edit in edits])


def _prepare(root: Path, edit: Edit) -> FileChange:
    file = root / edit.path
    in_place = Path(os.path.realpath(file)) == file and file.is_relative_to(root)
    try:
        was = file.read_bytes() if in_place and file.is_file() else None
    except OSError as error:
        raise SidecarError(f"Nothing was changed: {edit.path} could not be read ({error.strerror}).") from error
    edit = with_secrets(edit, text := None if was is None else decode(was))
    same = not file.exists() if edit.old_text is None else text == edit.old_text
    if not (in_place and same):
        raise StaleEdit(f"Nothing was changed: {edit.path} is not as it was when the edits were proposed.")
    if edit.new_text is None or not was:
        return FileChange(edit.path, file, was, None if edit.new_text is None else edit.new_text.encode())
    encoding = str(encoding_of(was))
    try:
        return FileChange(edit.path, file, was, splice(was, encoding, edit.new_text))
    except UnicodeError as error:
        raise SidecarError(
            f"Nothing was changed: the edit does not fit the encoding of {edit.path}, {encoding}."
        ) from error
