"""The digests of one snapshot's files, whether they are stored or held in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

from sidecar.index.facts import Facts
from sidecar.index.layout import FOLDER_SCOPED, Layout, layout_of, module_of
from sidecar.index.store.digest import (
    Digest,
    Outline,
    read_checksummed,
    read_facts,
    read_names,
    read_outline,
    symbol_tokens,
)
from sidecar.index.store.storage import Record, Storage

# Puts a question to the corpus of one snapshot, in a transaction.
Read = Callable[[Callable[["Corpus"], Any]], Any]


class Corpus:
    """Its methods need a transaction in which the storage is at `generation`."""

    def __init__(self, storage: Storage, generation: int, files: dict[str, Record | Digest]) -> None:
        self.storage = storage
        self.generation = generation
        self.files = files
        self._importers: dict[str, int] = {}

    @cached_property
    def layout(self) -> Layout:
        return layout_of(tuple(self.files))

    @cached_property
    def relative_lengths(self) -> dict[str, float]:
        """Each file's number of terms, where the mean is 1."""
        mean = sum(file.length for file in self.files.values()) / (len(self.files) or 1) or 1
        return {path: file.length / mean for path, file in self.files.items()}

    def counts(self, term: str) -> Iterator[tuple[list[str], int]]:
        """Groups of paths, with how often the term is in the text of each."""
        for token, paths in self._holders(term + "_"):
            yield paths, int(token.rpartition("_")[2])

    def with_symbol(self, role: str, name: str) -> list[str]:
        """The paths that define ("d"), use ("u") or import ("i") a name, and now and then one that does not."""
        [token] = symbol_tokens(role, [name])
        return sorted(path for _, paths in self._holders(token) for path in paths)

    def dependents(self, path: str) -> set[str]:
        """The files that seem to import a file, going by its name alone, or that see it with no import."""
        names, found = [module_of(path)], set()
        if path.endswith(FOLDER_SCOPED):
            folder = path.rpartition("/")[0]
            names.append(folder.rpartition("/")[2])
            found.update(self.layout.folders[folder])
        return found.union(*(self.with_symbol("i", name) for name in names if name)) - {path}

    def importers(self, path: str) -> int:
        """How many source files import something that has the file's name."""
        if (module := module_of(path)) not in self._importers:
            self._importers[module] = len(set(self.with_symbol("i", module)) - self.layout.side)
        return self._importers[module]

    def text(self, path: str) -> str:
        return read_checksummed(self._part(path, "text")).decode()

    def outline(self, path: str) -> Outline:
        return read_outline(self._part(path, "outline"))

    def facts(self, path: str) -> Facts:
        return read_facts(self._part(path, "outline"), self._part(path, "links"))

    def names(self, path: str) -> tuple[list[str], list[str]]:
        """The qualified names and the kinds of the passages. Far quicker than the outline."""
        return read_names(self._part(path, "names"))

    def terms(self, path: str) -> bytes:
        """A line for each passage: see `term_lines`."""
        return read_checksummed(self._part(path, "terms"))

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, file in self.files.items():
            if isinstance(file, Record):
                paths[str(file.id)].append(path)
        return paths

    @cached_property
    def _unsaved(self) -> dict[str, Digest]:
        return {path: file for path, file in self.files.items() if isinstance(file, Digest)}

    def _holders(self, prefix: str) -> Iterator[tuple[str, list[str]]]:
        paths_of = self._paths.get
        for token, ids in self.storage.holders(prefix, prefix + "~"):
            if paths := list(chain.from_iterable(filter(None, map(paths_of, ids.split(","))))):
                yield token, paths
        for path, digest in self._unsaved.items():
            start = 0
            while start := digest.tokens.find(" " + prefix, start) + 1:
                yield digest.tokens[start : digest.tokens.index(" ", start)], [path]

    def _part(self, path: str, name: str) -> bytes:
        file = self.files[path]
        return self.storage.part(file, name) if isinstance(file, Record) else getattr(file, name)
