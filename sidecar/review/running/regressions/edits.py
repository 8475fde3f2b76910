"""A change as separate edits, each of which can be blamed for a failure, and undone to see whether it is to blame."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sidecar.review.scoping.changes import Change
from sidecar.workspace.diff import hunks
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import lines_with_ends

_COMMENT = re.compile(r"\s*(?:$|#(?![\[!])|//(?!go:|[/!])|/\*|\*(?:/|\s|$))")


@dataclass(frozen=True)
class EditedLines:
    """The text `removed` from the `old_lines` gave way to that `added` at `lines`. Either range may be empty."""

    change: Change
    old_lines: range
    lines: range
    removed: tuple[str, ...]
    added: tuple[str, ...]

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def code_lines(self) -> list[int]:
        """The added lines that are neither blank nor comments."""
        return [number for number, text in zip(self.lines, self.added, strict=True) if is_code(text)]

    @property
    def removes_code(self) -> bool:
        return any(map(is_code, self.removed))

    @property
    def is_cosmetic(self) -> bool:
        """Whether it touches only comments and blank lines."""
        return bool(self.added or self.removed) and not (self.code_lines or self.removes_code)

    @property
    def is_opaque(self) -> bool:
        """Whether its file has no text that could be put back, as a binary file has none."""
        return self.change.new_text is None and not self.change.old_text

    def undone(self, old: Snapshot, new: Snapshot) -> Snapshot:
        """The changed snapshot without this edit. Tests need the true text, which the edit itself holds masked."""
        old_path = self.change.old_path
        if old_path is None:
            return new.with_texts({self.path: None})
        if not new.exists(self.path) or not (self.added or self.removed):
            return new.with_texts({old_path: old.unmasked(old_path)})
        lines = lines_with_ends(new.unmasked(self.path))
        lines[_slice(self.lines)] = lines_with_ends(old.unmasked(old_path))[_slice(self.old_lines)]
        return new.with_texts({self.path: "".join(lines)})


def edits_of(changes: Iterable[Change]) -> Iterator[EditedLines]:
    """An edit for each hunk. Moving a file is an edit of no lines, and so is a change that masking hides."""
    for change in changes:
        old, new = lines_with_ends(change.old_text), lines_with_ends(change.new_text or "")
        found = hunks(old, new)
        if not found or change.old_path not in (None, change.path):
            yield EditedLines(change, range(1, 1), range(1, 1), (), ())
        for hunk in found:
            yield EditedLines(change, hunk.old, hunk.new, tuple(old[_slice(hunk.old)]), tuple(new[_slice(hunk.new)]))


def is_code(line: str) -> bool:
    return not _COMMENT.match(line)


def _slice(lines: range) -> slice:
    return slice(lines.start - 1, lines.stop - 1)
