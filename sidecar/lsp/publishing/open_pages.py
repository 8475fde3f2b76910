"""The pages that were shown last, whose links follow their lines through edits and moves."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sidecar.lsp.protocol.batching import BatchedWork
from sidecar.lsp.protocol.capabilities import DID_UPDATE_PAGE
from sidecar.lsp.protocol.connection import Connection
from sidecar.lsp.publishing.locations import current_files
from sidecar.lsp.publishing.pages import LINK, cited_in, linker, task_page, write_page
from sidecar.lsp.state.documents import Document, Documents
from sidecar.lsp.state.roots import Root
from sidecar.markdown import place
from sidecar.report import Reference, Task
from sidecar.threads import in_thread
from sidecar.workspace.cited_lines import CitedLines, Imprint, imprint_of

MAX_FOLLOWED = 20


@dataclass
class Page:
    """A page as it was written `first`, for the texts of the `imprints`, and the `markdown` that the editor has now."""

    file: Path
    root: Root
    first: str
    imprints: dict[str, Imprint]
    markdown: str
    linked: set[Path]


class OpenPages:
    def __init__(self, connection: Connection, documents: Documents) -> None:
        self._connection = connection
        self._documents = documents
        self._pages: deque[Page] = deque(maxlen=MAX_FOLLOWED)
        self._changes = BatchedWork(connection, self._update)

    async def write(self, name: str, markdown: str, root: Root) -> Page:
        """Writes a page, whose links are right for the files as they are now, and follows them from here on."""

        def write() -> Page:
            paths = _linked(markdown, root)
            imprints = {path: imprint_of(self._read(root, path).lines) for path in paths}
            linked = {root.path / path for path in paths}
            return Page(write_page(name, markdown), root, markdown, imprints, markdown, linked)

        self._pages.append(page := await in_thread(write))
        self.changed(page.linked)
        return page

    async def write_thread(self, turns: Sequence[tuple[str, Task]], root: Root) -> Page:
        """Writes a page of questions and their tasks, given oldest first, with the latest on top."""
        latest, *earlier = await in_thread(self._caught_up, turns[::-1], root)
        markdown = "\n".join([latest, "---\n\n*Earlier in this conversation, the latest first:*\n", *earlier])
        _, last = turns[-1]
        return await self.write(f"{last.agent} {last.label}", markdown if earlier else latest, root)

    def changed(self, files: Iterable[Path]) -> None:
        if self._pages:
            self._changes.add(files)

    def _caught_up(self, turns: Sequence[tuple[str, Task]], root: Root) -> list[str]:
        """The page of each task, with its links where their code has gone since."""
        files_now = current_files(root, self._documents)

        def page_of(question: str, task: Task) -> str:
            imprints, references = (
                root.engine.cited_files.imprints_of(task.task_id),
                cited_in(task.report) if task.report else [],
            )

            def now(cited: CitedLines) -> CitedLines:
                followed = files_now.place_of(cited, imprints)
                return followed or _by_excerpt(self._read(root, cited.path), references, cited)

            return _relinked(task_page(question, task, root), root, now)

        return [page_of(question, task) for question, task in turns]

    async def _update(self, files: set[Path]) -> None:
        for page in tuple(self._pages):
            if not page.linked.isdisjoint(files) and await in_thread(self._renew, page):
                self._connection.protocol.notify(
                    DID_UPDATE_PAGE, {"uri": page.file.as_uri(), "markdown": page.markdown}
                )

    def _renew(self, page: Page) -> bool:
        """Rewrites a page if a link has moved. Each is followed from the first text, so that an undo brings it back."""
        files_now = current_files(page.root, self._documents)
        markdown = _relinked(page.first, page.root, lambda cited: files_now.place_of(cited, page.imprints) or cited)
        if markdown == page.markdown:
            return False
        page.markdown = markdown
        page.linked |= {page.root.path / path for path in _linked(markdown, page.root)}
        with suppress(OSError):
            page.file.write_bytes(markdown.encode(errors="replace"))
        return True

    def _read(self, root: Root, path: str) -> Document:
        return self._documents.read(root.path / path, root.uri_of(path))


def _linked(markdown: str, root: Root) -> set[str]:
    return {link["path"] for link in LINK.finditer(markdown) if _is_ours(link, root)}


def _is_ours(link: re.Match[str], root: Root) -> bool:
    """Whether Sidecar wrote a link. Code in a page may look like one, and name any file."""
    parts = Path(link["path"]).parts
    inside = not Path(link["path"]).is_absolute() and ".." not in parts
    return inside and link[0] == place(*_lines(link), linker(root))


def _relinked(markdown: str, root: Root, move: Callable[[CitedLines], CitedLines]) -> str:
    def moved(link: re.Match[str]) -> str:
        return place(*move(_lines(link)), linker(root)) if _is_ours(link, root) else link[0]

    return LINK.sub(moved, markdown)


def _lines(link: re.Match[str]) -> CitedLines:
    return CitedLines(link["path"], int(link["line"]), int(link["last"] or link["line"]))


def _by_excerpt(document: Document, references: Sequence[Reference], cited: CitedLines) -> CitedLines:
    """With no imprint there is no older text to compare, so lines are found only if the report holds their code."""
    for reference in references:
        if (reference.path, reference.start_line) == (cited.path, cited.first) and reference.excerpt:
            first = document.line_of_excerpt(cited.first, reference.excerpt)
            return CitedLines(cited.path, first, first + cited.last - cited.first)
    return cited
