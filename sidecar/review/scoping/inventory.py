"""What a change does to each file as a whole, also to those whose text is not reviewed."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from pathlib import PurePosixPath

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
    """A `displaced` file is renamed, deleted or changed in mode, which can break things with no line changed."""

    path: str
    what: str
    displaced: bool
    old_path: str


def inventory(
    old: Snapshot, new: Snapshot, changes: Iterable[Change], unread: Mapping[str, str], modes: tuple[Set[str], Set[str]]
) -> list[ListedFile]:
    """`modes` holds the executable files of each side. What the workspace ignores is not even named."""
    were, are = modes
    texts = {change.path: change for change in changes}
    links = old.tree.others if isinstance(old.tree, GitTree) else {}

    def words(path: str, old_path: str) -> Iterator[tuple[str, bool]]:
        if old_path != path:
            yield f"renamed from {old_path!r}", True
        if not new.exists(path) and unread.get(path, "deleted") == "deleted":
            yield "deleted", True
            return
        if not old.exists(old_path) and old_path not in links:
            yield "new" + (", executable" if path in are else ""), False
        elif new.exists(path) != old.exists(old_path):
            yield "now a regular file" if new.exists(path) else "no longer a regular file", True
        elif new.exists(path) and (old_path in were) != (path in are):
            yield "now executable" if path in are else "no longer executable", True
        if path in unread:
            yield f"not shown: {unread[path]}", False
        elif (change := texts.get(path)) and change.old_path and change.old_text != change.new_text:
            yield "changed", False

    listed = []
    remoded = {path for path in were ^ are if old.exists(path) and new.exists(path)}
    for path in sorted(path for path in {*texts, *unread, *remoded} if unread.get(path) != "ignored"):
        old_path = (path in texts and texts[path].old_path) or path
        told = dict(words(path, old_path))
        listed.append(ListedFile(path, ", ".join(told) or "changed", any(told.values()), old_path))
    return listed


def opening(listed: ListedFile, text: str, *, deleted: bool) -> Excerpt:
    """The first lines of a displaced file, which show what it is and give a finding something to quote."""
    numbered = enumerate(split_lines(text)[:_OPENING_LINES], 1)
    rows = [Row(1, "-", line) if deleted else Row(at, " ", line) for at, line in numbered]
    was = PurePosixPath(listed.old_path)
    return Excerpt(
        path=listed.path,
        about=listed.what,
        rows=tuple(row._replace(text=clip(row.text, _LINE_CHARS)) for row in rows),
        lines=frozenset(row.line for row in rows if not deleted),
        asked=frozenset(),
        cut=frozenset(),
        definitions=(),
        names=frozenset(WORD.findall(f"{was.parent.name} {was.stem}")),
        entire=False,
        partial=False,
        displaced=True,
    )
