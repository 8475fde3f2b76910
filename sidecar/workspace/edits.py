"""Proposals: making them, showing them, and writing them to disk when the user says so."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sidecar.errors import SidecarError, StaleEdit
from sidecar.report import Edit, Finding, OtherUse
from sidecar.workspace.diff import unified
from sidecar.workspace.secrets import Proposed, mask, unmask
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.splice import splice
from sidecar.workspace.text import decode, encoding_to_write, lines_with_ends, span_of_lines
from sidecar.workspace.writing import FileChange, write_all


class QuoteReplacement(NamedTuple):
    """`text` takes the place of `quote`, which follows `before` on `line`."""

    line: int
    before: str
    quote: str
    text: str


def edits_between(old: Snapshot, new: Snapshot) -> list[Edit]:
    """What `new`, which grew out of `old`, has changed."""
    texts = {path: (old.text_or_none(path), new.text_or_none(path)) for path in sorted(new.overlay)}
    return [Edit(path=path, old_text=was, new_text=now) for path, (was, now) in texts.items() if was != now]


def with_edits(snapshot: Snapshot, edits: Sequence[Edit]) -> Snapshot:
    """The snapshot with all of the edits made. Raises `StaleEdit` if one does not fit."""
    for edit in edits:
        texts = (edit.old_text, edit.new_text)
        if snapshot.text_or_none(edit.path) not in (*texts, *(text and mask(text, edit.path) for text in texts)):
            raise StaleEdit(f"{edit.path} is not as it was when the edits were proposed.")
    return snapshot.with_texts({edit.path: edit.new_text and Proposed(edit.new_text) for edit in edits})


def edits_for_fixes(findings: Iterable[Finding], snapshot: Snapshot) -> list[Edit]:
    texts: dict[str, str] = {}
    for path, fixable in fitting_fixes(findings, snapshot).items():
        text, pieces, done = snapshot.read(path), [], 0
        for line, before, quote, replacement in replacements(fixable, text):
            start = span_of_lines(text, line, line).start + len(before)
            pieces += [text[done:start], replacement]
            done = start + len(quote)
        texts[path] = "".join(pieces) + text[done:]
    return edits_between(snapshot, snapshot.with_texts(texts))


def fitting_fixes(findings: Iterable[Finding], snapshot: Snapshot) -> dict[str, list[Finding]]:
    """By file, the findings with a fix whose code still stands."""
    fitting: dict[str, list[Finding]] = defaultdict(list)
    text_of = cache(snapshot.text_or_none)
    for finding in findings:
        if finding.fix and (text := text_of(finding.path)) is not None:
            line_start = span_of_lines(text, finding.start_line, finding.end_line).start
            if text.startswith(finding.before + finding.quote + finding.after, line_start):
                fitting[finding.path].append(finding)
    return fitting


def replacements(findings: Iterable[Finding], text: str) -> dict[QuoteReplacement, Finding]:
    """What the fixes of findings that stand in a text change, from the top down, each with its finding.

    Of two that overlap, only the lower is taken.
    """
    wanted: dict[QuoteReplacement, Finding] = {}
    uses_by_line: dict[str, list[tuple[OtherUse, Finding]]] = defaultdict(list)
    for finding in findings:
        assert finding.fix
        place = QuoteReplacement(finding.start_line, finding.before, finding.quote, finding.fix.replacement)
        wanted.setdefault(place, finding)
        for use in finding.fix.other_uses or ():
            uses_by_line[use.before + use.quote + use.after].append((use, finding))
    for number, line in enumerate(text.split("\n") if uses_by_line else (), 1):
        for use, finding in uses_by_line.get(line, ()):
            wanted.setdefault(QuoteReplacement(number, use.before, use.quote, use.replacement), finding)
    taken, untouched = list[QuoteReplacement](), len(text)
    for place in sorted(wanted, key=lambda place: (place.line, len(place.before)), reverse=True):
        start = span_of_lines(text, place.line, place.line).start + len(place.before)
        if not taken or start + len(place.quote) <= untouched:
            taken.append(place)
            untouched = start
    return {place: wanted[place] for place in reversed(taken)}


def with_secrets(edit: Edit, text: str | None) -> Edit:
    """An edit with the secrets of `text`, the file as it really is, in place of masks. A stale one stays as it is."""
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
    is_in_root = Path(os.path.realpath(file)) == file and file.is_relative_to(root)
    try:
        was = file.read_bytes() if is_in_root and file.is_file() else None
    except OSError as error:
        raise SidecarError(f"Nothing was changed: {edit.path} could not be read ({error.strerror}).") from error
    text = None if was is None else decode(was)
    edit = with_secrets(edit, text)
    is_unchanged = not file.exists() if edit.old_text is None else text == edit.old_text
    if not (is_in_root and is_unchanged):
        raise StaleEdit(f"Nothing was changed: {edit.path} is not as it was when the edits were proposed.")
    if edit.new_text is None or not was:
        return FileChange(edit.path, file, was, None if edit.new_text is None else edit.new_text.encode())
    encoding = encoding_to_write(was)
    try:
        return FileChange(edit.path, file, was, splice(was, encoding, edit.new_text))
    except UnicodeError as error:
        raise SidecarError(
            f"Nothing was changed: the edit does not fit the encoding of {edit.path}, {encoding}."
        ) from error
