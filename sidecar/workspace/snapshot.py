"""One version of the workspace: texts in memory over a tree of files, seen through the policy."""

import os
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple, Protocol

from cachetools import LRUCache, cached

from sidecar.errors import Outdated, Unreadable
from sidecar.workspace.libraries import is_library_source
from sidecar.workspace.policy import Policy

# Each snapshot of an editor has all its open buffers, and most are as they were in the last.
_admit_buffer = lru_cache(maxsize=64)(Policy.admit)


class TreeEntry(NamedTuple):
    """A regular file in a tree. `stamp` changes whenever its content does."""

    size: int
    stamp: str


class Tree(Protocol):
    """The disk at one moment, or a version that git holds."""

    @property
    def entries(self) -> Mapping[str, TreeEntry]:
        """Every regular file that is not ignored. Links are left out."""

    def data(self, path: str) -> bytes:
        """The bytes of an entry. Raises `Unreadable`."""

    def ignores(self, path: str) -> bool:
        """Whether a file at this path is, or would be, left out of the entries."""


class _Admitted(NamedTuple):
    """The sorted paths that a policy admits. It holds their `entries`, so that no other mapping can take that id."""

    entries: Mapping[str, TreeEntry]
    paths: list[str]


# While the user types, each snapshot has the entries of the last.
@cached(LRUCache(maxsize=2), key=lambda entries, policy: (id(entries), policy), lock=threading.Lock())
def _admitted(entries: Mapping[str, TreeEntry], policy: Policy) -> _Admitted:
    return _Admitted(entries, sorted(path for path, entry in entries.items() if not policy.refusal(path, entry.size)))


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The files as one task sees them. `overlay` holds buffers or proposed edits, and None there is a deleted file.

    A file is read when it is first asked for. If it has changed by then, its text comes from an archive or not at all.
    """

    root: Path
    tree: Tree
    policy: Policy
    overlay: Mapping[str, str | None] = field(default_factory=dict)
    _texts: dict[str, str] = field(default_factory=dict, repr=False)
    _with_secrets: dict[str, bytes | str] = field(default_factory=dict, repr=False)
    _archives: set[Callable[[str, str], str | None]] = field(default_factory=set, repr=False)
    _overlaid: dict[str, str] = field(default_factory=dict, repr=False, init=False)

    @cached_property
    def paths(self) -> list[str]:
        """The files that may be readable, sorted. Only reading one shows whether it is binary or holds a key."""
        saved = _admitted(self.tree.entries, self.policy).paths
        if not self.overlay:
            return saved
        texts = {path: text for path, text in self.overlay.items() if text is not None}
        overlaid = (path for path, text in texts.items() if not self.policy.refusal(path, len(text)))
        return sorted([*filterfalse(self.overlay.__contains__, saved), *overlaid])

    @property
    def outdated(self) -> Collection[str]:
        """The files that had changed on disk by the time that something read them."""
        return getattr(self.tree, "outdated", ())

    def add_archive(self, archive: Callable[[str, str], str | None]) -> None:
        """An archive gives the masked text that a path had under a stamp, if it has kept that."""
        self._archives.add(archive)

    def exists(self, path: str) -> bool:
        return self.overlay[path] is not None if path in self.overlay else path in self.tree.entries

    def resolve(self, name: str) -> str:
        """The one spelling of a path, with links followed: relative to the root, or absolute outside it."""
        if self.exists(name):
            return name
        # To follow a path on another machine, Windows would log in there with the user's credentials.
        drive = Path(name).drive.lower()
        own_drives = (folder.drive.lower() for folder in (self.root, *self.policy.library_folders))
        if drive.startswith("\\") and drive not in own_drives:
            raise Unreadable(name, "outside the workspace")
        try:
            real = Path(os.path.realpath(self.root / name))
        except (OSError, ValueError) as error:
            raise Unreadable(name, "not a valid path") from error
        path = real.relative_to(self.root).as_posix() if real.is_relative_to(self.root) else None
        if path and self.exists(path):
            return path
        if any(real.is_relative_to(folder) for folder in self.policy.library_folders):
            return real.as_posix()
        if path is None and not is_library_source(self.root, real):
            raise Unreadable(name, "outside the workspace")
        return path or real.as_posix()

    def in_library(self, path: str) -> bool:
        """Whether a resolved path is no file of the workspace, and yet may be read."""
        return not self.exists(path) and (Path(path).is_absolute() or is_library_source(self.root, self.root / path))

    def read(self, name: str) -> str:
        """The text of a file with its secrets masked, the same each time that it is asked for. Raises `Unreadable`."""
        path = self.resolve(name)
        texts = self._overlaid if path in self.overlay else self._texts
        if path not in texts:
            texts.setdefault(path, self._first_read(path))
        return texts[path]

    def unmasked(self, name: str) -> str:
        """The text with its secrets, which must not be shown, sent or stored. Raises `Unreadable`."""
        path = self.resolve(name)
        if not _is_masked(text := self.read(path)):
            return text
        kept = None if path in self.overlay else self._with_secrets.get(path)
        return self.policy.unmasked(path, kept or self._data(path))

    def text_or_none(self, name: str) -> str | None:
        try:
            return self.read(name)
        except Unreadable:
            return None

    def under(self, folder: str) -> list[str]:
        """The paths in a resolved folder, at any depth."""
        return self.paths if folder == "." else [path for path in self.paths if path.startswith(folder + "/")]

    def with_texts(self, texts: Mapping[str, str | None]) -> "Snapshot":
        """The same snapshot with these texts laid over it."""
        return replace(self, overlay={**self.overlay, **texts})

    def _first_read(self, path: str) -> str:
        try:
            data = self._data(path)
        except Outdated:
            for archive in tuple(self._archives):
                if (archived := archive(path, self.tree.entries[path].stamp)) is not None:
                    return archived
            raise
        if path in self.overlay:
            return _admit_buffer(self.policy, path, data)
        text = self.policy.admit(path, data)
        if _is_masked(text):
            self._with_secrets[path] = data
        return text

    def _data(self, path: str) -> bytes | str:
        """The content of a resolved path, neither decoded nor masked. Raises `Unreadable` with the reason."""
        if (text := self.overlay.get(path)) is not None:
            return text
        if path in self.overlay:
            raise Unreadable(path, "no such file")
        if self.in_library(path):
            return self._library_data(path)
        entry = self.tree.entries.get(path)
        if reason := self.policy.refusal(path, entry.size if entry else 0):
            raise Unreadable(path, reason)
        if entry:
            return self.tree.data(path)
        if self.under(path):
            raise Unreadable(path, "a folder, not a file")
        raise Unreadable(path, "ignored" if self.tree.ignores(path) else "no such file")

    def _library_data(self, path: str) -> bytes:
        file = self.root / path
        try:
            if not file.is_file() or ".git" in file.parts:
                raise Unreadable(path, "no such file")
            with file.open("rb") as stream:
                return stream.read(self.policy.max_file_bytes + 1)
        except OSError as error:
            raise Unreadable(path, str(error.strerror)) from error


def _is_masked(text: str) -> bool:
    from sidecar.workspace.secrets import is_masked  # It is imported late for the reason in `Policy.admit`.

    return is_masked(text)
