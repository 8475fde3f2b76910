"""The pages that were shown last, whose links follow their lines through edits."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sidecar.lsp.batching import BatchedWork
from sidecar.lsp.capabilities import DID_UPDATE_PAGE
from sidecar.lsp.connection import Connection
from sidecar.lsp.documents import Document, Documents
from sidecar.lsp.pages import LINK, linker, write_page
from sidecar.lsp.roots import Root
from sidecar.markdown import place
from sidecar.report import Reference
from sidecar.threads import in_thread
from sidecar.workspace.diff import LineMap

MAX_FOLLOWED = 20


@dataclass
class Page:
    """The links in `first` are right for the texts in `cited`, by path. `markdown` is what the editor was last told."""

    file: Path
    root: Root
    first: str
    cited: dict[str, Document]
    markdown: str


class OpenPages:
    def __init__(self, connection: Connection, documents: Documents) -> None:
        self._connection = connection
        self._documents = documents
        self._pages: deque[Page] = deque(maxlen=MAX_FOLLOWED)
        self._changes = BatchedWork(connection, self._update)

    async def write(self, name: str, markdown: str, root: Root, references: Sequence[Reference]) -> Page:
        """The code may have moved since the references were made. Their excerpts say how far."""

        def write() -> Page:
            paths = {link["path"] for link in LINK.finditer(markdown) if _is_ours(link, root)}
            cited = {path: self._read(root, path) for path in paths}
            first = _relinked(markdown, root, lambda path, *lines: _by_excerpts(cited[path], path, references, *lines))
            return Page(write_page(name, first), root, first, cited, first)

        self._pages.append(page := await in_thread(write))
        self.changed(document.file for document in page.cited.values())
        return page

    def changed(self, files: Iterable[Path]) -> None:
        if self._pages:
            self._changes.add(files)

    async def _update(self, files: set[Path]) -> None:
        for page in tuple(self._pages):
            if any(document.file in files for document in page.cited.values()) and await in_thread(self._renew, page):
                self._connection.protocol.notify(
                    DID_UPDATE_PAGE, {"uri": page.file.as_uri(), "markdown": page.markdown}
                )

    def _renew(self, page: Page) -> bool:
        """Whether a link has moved. Each is followed from the first text, so that an undo brings it back."""
        maps = {path: LineMap(was.lines, self._read(page.root, path).lines) for path, was in page.cited.items()}

        def moved(path: str, first: int, last: int) -> tuple[int, int]:
            return maps[path].nearest(first), maps[path].nearest(last)

        markdown = _relinked(page.first, page.root, moved)
        if markdown == page.markdown:
            return False
        page.markdown = markdown
        with suppress(OSError):
            page.file.write_bytes(markdown.encode(errors="replace"))
        return True

    def _read(self, root: Root, path: str) -> Document:
        return self._documents.read(root.path / path, root.uri_of(path))


def _is_ours(link: re.Match[str], root: Root) -> bool:
    """Code in a page may look like a link, and name any file."""
    parts = Path(link["path"]).parts
    inside = not Path(link["path"]).is_absolute() and ".." not in parts
    return inside and link[0] == _link(root, link["path"], *_lines(link))


def _relinked(markdown: str, root: Root, move: Callable[[str, int, int], tuple[int, int]]) -> str:
    def moved(link: re.Match[str]) -> str:
        return _link(root, link["path"], *move(link["path"], *_lines(link))) if _is_ours(link, root) else link[0]

    return LINK.sub(moved, markdown)


def _link(root: Root, path: str, first: int, last: int) -> str:
    return place(path, first, last, linker(root))


def _lines(link: re.Match[str]) -> tuple[int, int]:
    return int(link["line"]), int(link["last"] or link["line"])


def _by_excerpts(now: Document, path: str, references: Sequence[Reference], first: int, last: int) -> tuple[int, int]:
    """Lines that a summary cites have no excerpt of their own. They move with the nearest that has one."""
    in_file = [each for each in references if each.path == path and each.excerpt]
    if not in_file:
        return first, last
    nearest = min(
        in_file, key=lambda each: (not each.start_line <= first <= each.end_line, abs(each.start_line - first))
    )
    shift = now.line_of_excerpt(nearest.start_line, nearest.excerpt) - nearest.start_line
    return max(1, first + shift), max(1, last + shift)
