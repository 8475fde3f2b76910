"""What a change does to each file as a whole, also to those whose text is not reviewed."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from sidecar.review.scoping.changes import Change
from sidecar.review.scoping.excerpts import WORD, Excerpt
from sidecar.workspace.diff import Row
from sidecar.workspace.git import GitTree
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip, split_lines

_OPENING_LINES = 8
_LINE_CHARS = 200


@dataclass(frozen=True)
class ListedFile:
    """A file, and `what` became of it in words.

    A `displaced` one is renamed, deleted or changed in mode, which can break things with no line changed.
    """

    path: str
    what: str
    displaced: bool
    old_path: str


class Executables(NamedTuple):
    """The paths of the executable files in the old version and in the new."""

    old: Set[str]
    new: Set[str]

    def among(self, paths: Set[str]) -> "Executables":
        return Executables(self.old & paths, self.new & paths)


class _Event(NamedTuple):
    words: str
    displaces: bool = False


def inventory(
    old: Snapshot, new: Snapshot, changes: Iterable[Change], unread: Mapping[str, str], executables: Executables
) -> list[ListedFile]:
    """Lists each file that changed, could not be read, or has a new mode. What the workspace ignores is not named."""
    by_path = {change.path: change for change in changes}
    links = old.tree.others if isinstance(old.tree, GitTree) else {}

    def events(path: str, old_path: str) -> Iterator[_Event]:
        is_executable = path in executables.new
        if old_path != path:
            yield _Event(f"renamed from {old_path!r}", displaces=True)
        if not new.exists(path) and unread.get(path, "deleted") == "deleted":
            yield _Event("deleted", displaces=True)
            return
        if not old.exists(old_path) and old_path not in links:
            yield _Event("new, executable" if is_executable else "new")
        elif new.exists(path) != old.exists(old_path):
            yield _Event("now a regular file" if new.exists(path) else "no longer a regular file", displaces=True)
        elif new.exists(path) and (old_path in executables.old) != is_executable:
            yield _Event("now executable" if is_executable else "no longer executable", displaces=True)
        change = by_path.get(path)
        if path in unread:
            yield _Event(f"not shown: {unread[path]}")
        elif change and change.old_path and change.old_text != change.new_text:
            yield _Event("changed")

    listed = []
    new_modes = {path for path in executables.old ^ executables.new if old.exists(path) and new.exists(path)}
    for path in sorted({*by_path, *unread, *new_modes}):
        if unread.get(path) == "ignored":
            continue
        old_path = (path in by_path and by_path[path].old_path) or path
        happened = list(events(path, old_path))
        what = ", ".join(event.words for event in happened) or "changed"
        listed.append(ListedFile(path, what, any(event.displaces for event in happened), old_path))
    return listed


def opening(listed: ListedFile, text: str, *, deleted: bool) -> Excerpt:
    """The first lines of a displaced file, which show what it is and give a finding something to quote."""
    numbered = enumerate(split_lines(text)[:_OPENING_LINES], 1)
    rows = [Row(1, "-", line) if deleted else Row(number, " ", line) for number, line in numbered]
    old_path = PurePosixPath(listed.old_path)
    return Excerpt(
        path=listed.path,
        about=listed.what,
        rows=tuple(row._replace(text=clip(row.text, _LINE_CHARS)) for row in rows),
        lines=frozenset(row.line for row in rows if not deleted),
        asked=frozenset(),
        cut=frozenset(),
        definitions=(),
        names=frozenset(WORD.findall(f"{old_path.parent.name} {old_path.stem}")),
        entire=False,
        partial=False,
        displaced=True,
    )
