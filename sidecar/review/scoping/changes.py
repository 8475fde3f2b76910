"""What became of each file between two snapshots, judged by its decoded text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from posixpath import basename
from typing import NamedTuple

from sidecar.errors import GitError, Unreadable
from sidecar.workspace.git import LINK, MISSING, SUBMODULE, GitTree
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

# As in git, a file is renamed if half of its lines are the same.
_RENAME_SHARE = 0.5
# A line that so many deleted files hold says nothing about where a new file came from.
_HOLDERS_OF_A_COMMON_LINE = 20
_LIKELIEST_SOURCES = 5


@dataclass(frozen=True)
class Change:
    """One file in both versions. `old_path` is None for a new file, and `new_text` for a deleted one."""

    path: str
    old_path: str | None
    old_text: str
    new_text: str | None


@dataclass(frozen=True)
class ChangedFiles:
    """The files that differ. `unreadable` and `unread_before` say why a new or an old version may not be read."""

    changes: list[Change] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    unread_before: dict[str, str] = field(default_factory=dict)

    @property
    def moves(self) -> dict[str, str | None]:
        """The old path of each changed file."""
        return {change.path: change.old_path for change in self.changes}


class _Pairing(NamedTuple):
    """A new file and a deleted one that it may have come from. The likelier pairing sorts higher."""

    share: float
    keeps_its_name: bool
    path: str
    source: str


def compare(old: Snapshot | None, new: Snapshot, paths: Iterable[str]) -> ChangedFiles:
    """Those of the paths whose texts differ. Raises `GitError` if the clone lacks a version of one.

    A file whose old version the policy keeps back is compared as a new one.
    """
    found = ChangedFiles()
    added: dict[str, str] = {}
    deleted: dict[str, str] = {}
    for path in sorted(paths):
        try:
            after = _text(new, path)
        except Unreadable as error:
            _fail_if_missing(error, old, new)
            found.unreadable[path] = error.reason
            continue
        try:
            before = old.read(path) if old and old.exists(path) else None
        except Unreadable as error:
            _fail_if_missing(error, old, new)
            before = None
            if after is not None:
                found.unread_before[path] = error.reason
        if after is None and before is None:
            if old and (old.exists(path) or _was_link(old, path)):
                found.unreadable[path] = "deleted"
        elif after is None:
            deleted[path] = before or ""
        elif before is None:
            added[path] = after
        elif before != after or (old and old.unmasked(path) != new.unmasked(path)):
            found.changes.append(Change(path, path, before, after))
    renames = _renames(deleted, added)
    for path, text in added.items():
        source = renames.get(path)
        found.changes.append(Change(path, source, deleted.pop(source) if source else "", text))
    found.changes.extend(Change(path, path, text, None) for path, text in deleted.items())
    found.changes.sort(key=lambda change: change.path)
    return found


def _fail_if_missing(error: Unreadable, old: Snapshot | None, new: Snapshot) -> None:
    """Tells the user how to fetch what a partial clone lacks.

    Sidecar never fetches it, since a repository's settings could name any program to do so.
    """
    if error.reason != MISSING:
        return
    trees = [snapshot.tree for snapshot in (old, new) if snapshot and isinstance(snapshot.tree, GitTree)]
    versions = [tree.commit[:12] if tree.commit else "--cached" for tree in trees]
    raise GitError(
        f"This partial clone lacks a version of {error.path}, so the change cannot be reviewed. "
        f"Run `git diff --stat {' '.join(versions)}`, which fetches what it needs, or clone without --filter."
    ) from error


def _was_link(old: Snapshot, path: str) -> bool:
    return isinstance(old.tree, GitTree) and old.tree.reason_for(path) in (LINK, SUBMODULE)


def _text(snapshot: Snapshot, path: str) -> str | None:
    """A file's text, or None if nothing lies at its path. Raises `Unreadable` for anything else that lies there."""
    tree = snapshot.tree
    if snapshot.exists(path):
        return snapshot.read(path)
    if isinstance(tree, GitTree):
        if reason := tree.reason_for(path):
            raise Unreadable(path, reason)
    elif (snapshot.root / path).is_symlink():
        raise Unreadable(path, LINK)
    elif (snapshot.root / path / ".git").exists():
        raise Unreadable(path, SUBMODULE)
    elif (snapshot.root / path).is_file() and tree.ignores(path):
        raise Unreadable(path, "ignored")
    return None


def _renames(deleted: Mapping[str, str], added: Mapping[str, str]) -> dict[str, str]:
    """Pairs a new file with the deleted one that shares most lines with it. Git sees no move that is not staged."""
    if not deleted:
        return {}
    lines = {path: {line.strip() for line in split_lines(text)} - {""} for path, text in {**deleted, **added}.items()}
    holders = defaultdict(list)
    for path in deleted:
        for line in lines[path]:
            holders[line].append(path)
    pairings = []
    for path in added:
        votes = Counter[str]()
        for line in lines[path]:
            if len(holders.get(line, ())) < _HOLDERS_OF_A_COMMON_LINE:
                votes.update(holders.get(line, ()))
        for source, _ in votes.most_common(_LIKELIEST_SOURCES):
            share = len(lines[path] & lines[source]) / max(len(lines[path]), len(lines[source]))
            pairings.append(_Pairing(share, basename(path) == basename(source), path, source))
    renames: dict[str, str] = {}
    for pairing in sorted(pairings, reverse=True):
        if pairing.share >= _RENAME_SHARE and pairing.source not in renames.values():
            renames.setdefault(pairing.path, pairing.source)
    return renames
