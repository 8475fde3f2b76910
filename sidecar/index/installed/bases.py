"""Whether a library's type, or any that it derives from, has a member. Each language's libraries have a reader."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

from sidecar.index.catalog import family_of
from sidecar.index.index import Index
from sidecar.index.installed.class_files import ClassFiles
from sidecar.index.installed.headers import Headers
from sidecar.index.installed.modules import Modules
from sidecar.index.installed.outlines import BaseReading
from sidecar.index.installed.sources import Sources
from sidecar.index.installed.traits import CrateTraits
from sidecar.workspace.snapshot import Snapshot


class _Reader(Protocol):
    def read(self, candidates: Sequence[str], member: str) -> BaseReading: ...


class LibraryBases:
    def __init__(self, index: Index, snapshot: Snapshot) -> None:
        self._index, self._snapshot = index, snapshot
        self._reader = cache(self._reader_for)

    def read(self, origin: str, candidates: Sequence[str], member: str) -> BaseReading:
        """Looks for a member in a type that the project's file `origin` derives from.

        `candidates` are the dotted names that the type may have. The last of them is the nearest to what was written.
        """
        reader = self._reader(origin) if candidates[-1] else None
        return reader.read(candidates, member) if reader else BaseReading(unread=(candidates[-1],))

    def _reader_for(self, origin: str) -> _Reader | None:
        match family_of(origin):
            case "python" | "script" | "go":
                return Sources(self._index, Modules(self._snapshot, origin))
            case "java":
                return ClassFiles(self._snapshot.root, origin)
            case "rust":
                return CrateTraits(Modules(self._snapshot, origin))
            case "c":
                return Headers(self._snapshot.text_or_none(origin) or "")
        return None
