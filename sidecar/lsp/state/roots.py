"""The folders that the server works in, each with its engine, and which of them a file or a request means."""

import asyncio
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sidecar.engine.engine import Engine
from sidecar.errors import UsageError
from sidecar.folders import cache_folder
from sidecar.lsp.protocol.uris import below, is_uri, path_of, real
from sidecar.lsp.state.documents import Document, Documents
from sidecar.workspace.roots import enclosing_repository, holds_home


def answers_folder() -> Path:
    return real(cache_folder() / "answers")


@dataclass(eq=False)
class Root:
    """A folder with its engine. `uri` is the editor's spelling. One not `named` by the editor was found from a file.

    `wanted` is set once it is worth indexing, and `configured` once the editor has given its settings for it.
    """

    uri: str
    path: Path
    engine: Engine
    named: bool
    wanted: asyncio.Event = field(default_factory=asyncio.Event)
    configured: asyncio.Event = field(default_factory=asyncio.Event)

    def holds(self, file: Path) -> bool:
        return file.is_relative_to(self.path)

    def relative(self, file: Path) -> str:
        """The path by which the engine knows a file. One outside the root keeps its absolute path."""
        return (file.relative_to(self.path) if self.holds(file) else file).as_posix()

    def uri_of(self, path: str) -> str:
        return Path(path).as_uri() if Path(path).is_absolute() else below(self.uri, path)


class Roots:
    """All the roots of one editor. `opened` and `closed` are told of each that comes and goes."""

    def __init__(self, documents: Documents, opened: Callable[[Root], None], closed: Callable[[Root], None]) -> None:
        self._documents = documents
        self._opened = opened
        self._closed = closed
        self._roots: dict[Path, Root] = {}

    def __iter__(self) -> Iterator[Root]:
        return iter(sorted(self._roots.values(), key=lambda root: not root.named))

    def add_folder(self, uri: str) -> None:
        """Adds a workspace folder. A home folder is left out, so that each file in it works from its own project."""
        if (path := path_of(uri)) and _is_folder(path) and not holds_home(real(path)):
            root = self._open(uri, real(path))
            root.uri, root.named = uri, True
            root.wanted.set()

    def remove_folder(self, uri: str) -> None:
        if (path := path_of(uri)) and (root := self._roots.pop(real(path), None)):
            self._closed(root)
            for document in self._documents.all():
                self.admit(document)

    def holding(self, file: Path) -> list[Root]:
        """The roots that hold a file, innermost first, since one workspace folder may lie in another."""
        return sorted((root for root in self if root.holds(file)), key=lambda root: -len(root.path.parts))

    def admit(self, document: Document) -> None:
        """Gives a newly opened file a root. Nothing in that root is read until it is wanted."""
        if not is_answer(document.file):
            self._owner(document.file, path_of(document.uri))

    def share(self, file: Path) -> None:
        """Brings the engines up to date with a file that was opened, changed or closed."""
        opened = self._documents.of(file)
        for root in self.holding(file):
            if opened:
                root.engine.buffers[root.relative(file)] = opened[-1].raw
            else:
                root.engine.buffers.pop(root.relative(file), None)
            if not root.wanted.is_set() and not root.engine.buffers:
                self._closed(self._roots.pop(root.path))

    def current(self) -> Document | None:
        """The file that the user touched last."""
        return next((document for document in reversed(self._documents.all()) if not is_answer(document.file)), None)

    def file(self, name: str, root: str | None, field: str) -> Path | None:
        """The file that a URI or a path names. None for a buffer that is no file of a project."""
        if is_uri(name):
            file = path_of(name)
        elif "\0" in name:
            raise UsageError("That is not a path.", field)
        else:
            file = self._typed_file(Path(os.path.expanduser(name)), root)  # noqa: PTH111 (`Path` raises for `~nobody`)
        return real(file) if file and not is_answer(real(file)) else None

    async def pick(self, root: str | None, file: Path | None = None) -> Root:
        """The root that a request names, else that of its file, else the first."""
        picked = self._pick(root, file)
        picked.wanted.set()
        await picked.configured.wait()
        return picked

    async def pick_all(self, root: str | None) -> list[Root]:
        """The root that a request names, else all."""
        return list(self) if root is None and self._roots else [await self.pick(root)]

    def _typed_file(self, path: Path, root: str | None) -> Path:
        """The file that a typed path means. An open file counts, as Helix names one from a folder it does not tell."""
        if path.is_absolute():
            return path
        file = self._pick(root, None).path / path
        if root or not path.parts or self._documents.of(real(file)):
            return file
        opened = (document.file for document in reversed(self._documents.all()))
        return next((other for other in opened if other.parts[-len(path.parts) :] == path.parts), file)

    def _pick(self, name: str | None, file: Path | None) -> Root:
        if name is not None:
            path = path_of(name) if is_uri(name) else Path(name)
            if not (path and path.is_absolute() and _is_folder(path)):
                raise UsageError(f"{name} is not a folder on this machine.", "root")
            return self._open(path.as_uri(), real(path))
        if file is None and (first := next((root for root in self if root.named), None)):
            return first
        current = self.current()
        return self._owner(file or (current.file if current else real(Path.cwd())))

    def _owner(self, file: Path, spelled: Path | None = None) -> Root:
        # A new file's folder may not exist until it is saved.
        folder = next(filter(_is_folder, (file, *file.parents)), file)
        found = enclosing_repository(folder) or folder
        # A folder that was only found from a file does not take in the projects below it.
        for root in self.holding(file):
            if root.named or root.path == found:
                return root
        spellings = (parent for parent in (spelled.parents if spelled else ()) if real(parent) == found)
        return self._open(next(spellings, found).as_uri(), found)

    def _open(self, uri: str, path: Path) -> Root:
        if path not in self._roots:
            root = self._roots[path] = Root(uri, path, Engine(path), named=False)
            inside = (document for document in self._documents.all() if root.holds(document.file))
            root.engine.buffers.update({root.relative(document.file): document.raw for document in inside})
            self._opened(root)
        return self._roots[path]


def is_answer(file: Path) -> bool:
    return file.parent == answers_folder()


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (`Path.is_dir` raises for a name that is too long)
