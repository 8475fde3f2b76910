"""The texts that the editor has open, and positions in any text in the encoding that was agreed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from lsprotocol import types

from sidecar.lsp.protocol.framing import MAX_MESSAGE_BYTES
from sidecar.lsp.protocol.uris import path_of, real
from sidecar.workspace.change_time import changed_ns
from sidecar.workspace.text import encoding_of, line_end_of, normalize, whole_characters

# Each encoding of positions has its codec, and the bytes in one of its units.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_LINE_END = re.compile(r"\r\n|\r|\n")
_BOM = "\ufeff"


@dataclass(frozen=True, eq=False)
class Document:
    """One version of a file, exactly as the editor holds it. A file that is not open has no `version`."""

    uri: str
    file: Path
    version: int | None
    raw: str
    encoding: str

    @cached_property
    def text(self) -> str:
        """The text as the rest of the product reads it."""
        return normalize(self.raw.removeprefix(_BOM))

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _numbers_of(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines, 1):
            numbers.setdefault(line, []).append(number)
        return numbers

    def changed(self, changes: Sequence[types.TextDocumentContentChangeEvent], version: int) -> "Document":
        raw = self.raw
        for change in changes:
            start, end = 0, len(raw)
            if isinstance(change, types.TextDocumentContentChangePartial):
                start, end = sorted(self._offset(raw, edge) for edge in (change.range.start, change.range.end))
            raw = raw[:start] + whole_characters(change.text) + raw[end:]
        return replace(self, raw=raw, version=version)

    def is_as_saved(self) -> bool:
        """Whether the file on disk, which this reads, has the same text."""
        return self.text == normalize(_saved(self.file))

    def position(self, line: int, ahead: str) -> types.Position:
        """The place after `ahead`, a text that starts where a line does. `line` counts from 1."""
        *whole, last = ahead.split("\n")
        row = line - 1 + len(whole)
        mark = _BOM if row == 0 and self.raw.startswith(_BOM) else ""
        codec, width = _CODECS[self.encoding]
        return types.Position(line=row, character=len((mark + last).encode(codec)) // width)

    def range_of(self, line: int, before: str, quote: str) -> types.Range:
        return types.Range(start=self.position(line, before), end=self.position(line, before + quote))

    def range_of_lines(self, first: int, last: int) -> types.Range:
        """The range of whole lines. A line that the text does not have stands for the nearest that it has."""
        first, last = (max(1, min(line, len(self.lines))) for line in (first, last))
        return types.Range(start=self.position(first, ""), end=self.position(last, self.lines[last - 1]))

    def range_of_excerpt(self, first: int, last: int, excerpt: str) -> types.Range:
        now = self.line_of_excerpt(first, excerpt)
        return self.range_of_lines(now, now + last - first)

    def line_of_excerpt(self, first: int, excerpt: str) -> int:
        """Where lines of an earlier version start now: the nearest of the places that have most of them."""
        wanted = excerpt.split("\n")

        def rank(number: int) -> tuple[int, int]:
            return -sum(map(str.__eq__, wanted, self.lines[number - 1 : number - 1 + len(wanted)])), abs(number - first)

        if not wanted[0].strip() or self.lines[first - 1 : first - 1 + len(wanted)] == wanted:
            return first
        return min(self._numbers_of.get(wanted[0], ()), key=rank, default=first)

    def column(self, position: types.Position) -> int:
        """The column of a position, in characters from 1."""
        start, end = (self._offset(self.raw, edge) for edge in (types.Position(position.line, 0), position))
        return len(self.raw[start:end].removeprefix(_BOM)) + 1

    def with_own_line_ends(self, text: str) -> str:
        return text.replace("\n", line_end_of(self.raw))

    def _offset(self, raw: str, position: types.Position) -> int:
        """The offset of a position. One past the end of its line, or of the text, stands for that end."""
        line = _LINE_END.split(raw, position.line)[position.line :] if position.line else [raw]
        if not line:
            return len(raw)
        end = _LINE_END.search(line[0])
        codec, width = _CODECS[self.encoding]
        units = line[0][: end.start() if end else None].encode(codec)[: position.character * width]
        return len(raw) - len(line[0]) + len(units.decode(codec, errors="ignore"))


class Documents:
    """The open documents. A link and its target are two documents of one file, of which the last changed counts."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self._open: dict[Path, Document] = {}

    def all(self) -> list[Document]:
        """The open documents, with the one that was used last at the end."""
        return list(self._open.values())

    def of(self, file: Path) -> list[Document]:
        return [document for document in self.all() if document.file == file]

    def get(self, uri: str) -> Document | None:
        if not (path := path_of(uri)):
            return None
        return self._open.get(path) or next(reversed(self.of(real(path))), None)

    def open(self, item: types.TextDocumentItem) -> Document | None:
        """Keeps a buffer that the editor has opened. One that is not a file gives None."""
        path = path_of(item.uri)
        text = whole_characters(item.text)
        return self.put(Document(item.uri, real(path), item.version, text, self.encoding)) if path else None

    def put(self, document: Document) -> Document:
        self.close(document)
        self._open[_key(document)] = document
        return document

    def close(self, document: Document) -> None:
        self._open.pop(_key(document), None)

    def read(self, file: Path, uri: str) -> Document:
        """The open document, or else the disk's text under `uri`, which is empty if there is none. It may block."""
        if opened := self.of(file):
            return opened[-1]
        return _closed(uri, file, _saved(file), self.encoding)


def _key(document: Document) -> Path:
    return path_of(document.uri) or document.file


@lru_cache(maxsize=32)
def _closed(uri: str, file: Path, raw: str, encoding: str) -> Document:
    """The document of a file that is not open. It is kept, since thousands of findings may point into one file."""
    return Document(uri, file, None, raw, encoding)


def _saved(file: Path) -> str:
    try:
        status = file.stat()
        fits = file.is_file() and status.st_size <= MAX_MESSAGE_BYTES
        return _read(file, status.st_mtime_ns, changed_ns(file, status), status.st_size) if fits else ""
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=32)
def _read(file: Path, *_stamp: int) -> str:
    data = file.read_bytes()
    encoding = encoding_of(data)
    return data.decode(encoding, errors="replace").removeprefix(_BOM) if encoding else ""
