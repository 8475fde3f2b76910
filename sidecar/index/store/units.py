"""What the graph keeps in memory of the files' facts. It is keyed by content, so every snapshot shares it."""

from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from sidecar.index.facts.interface import NO_INTERFACE
from sidecar.index.facts.unit import EMPTY, Unit
from sidecar.index.store.blobs import unpack
from sidecar.index.store.corpus import ReadCorpus
from sidecar.index.store.graph_tables import LinkRow

_INTERFACES_KEPT = 1000
_EXCERPTED_FILES_KEPT = 1000
_UNSAVED_ROWS_KEPT = 2000


class RowKey(NamedTuple):
    """A row holds the links of one name, in one content at one path."""

    content: bytes | None
    path: str
    name: str


class Units:
    """Only the thread that has the graph uses it. A part is decoded in its transaction, where damage is mended.

    `unsaved_rows` are the links that rest on a buffer.
    """

    def __init__(self) -> None:
        self.unsaved_rows: LRUCache[RowKey, LinkRow] = LRUCache(_UNSAVED_ROWS_KEPT)
        self._interfaces: LRUCache[bytes, dict[str, int]] = LRUCache(_INTERFACES_KEPT)
        self._excerpts: LRUCache[bytes | None, dict[int, str]] = LRUCache(_EXCERPTED_FILES_KEPT)
        self._loaded: WeakValueDictionary[bytes, Unit] = WeakValueDictionary()

    def unit(self, read: ReadCorpus, path: str, key: bytes) -> Unit:
        """Loads a file's unit, which is empty if a rebuild has found the file gone."""
        if (unit := self._loaded.get(key)) is None:
            unit = read(lambda corpus: Unit(corpus.part(path, "unit") if path in corpus.files else EMPTY))
            self._loaded[key] = unit
        return unit

    def interface(self, read: ReadCorpus, path: str, key: bytes) -> dict[str, int]:
        if (stamps := self._interfaces.get(key)) is None:
            stamps = read(
                lambda corpus: unpack(corpus.part(path, "interface")) if path in corpus.files else NO_INTERFACE
            )
            self._interfaces[key] = stamps
        return stamps

    def excerpts_of(self, key: bytes | None) -> dict[int, str]:
        """The lines of a content that answers have cited, for the caller to add to. The next answer is often alike."""
        return self._excerpts.setdefault(key, {})
