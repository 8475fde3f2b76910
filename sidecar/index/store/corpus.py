"""The files of one snapshot as the index has them, whether they are stored or held in memory."""

import heapq
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple, Protocol, TypeVar

import re2

from sidecar.index.catalog import family_of, language_of, pattern_for
from sidecar.index.facts import Facts
from sidecar.index.facts.interface import Summary
from sidecar.index.layout import FOLDER_SCOPED, Layout, layout_of, module_of
from sidecar.index.store.blobs import read_checksummed
from sidecar.index.store.digest import Digest
from sidecar.index.store.packed_facts import (
    Outline,
    PackedFacts,
    Role,
    read_facts,
    read_names,
    read_outline,
    symbol_tokens,
)
from sidecar.index.store.storage import Storage, StoredDigest
from sidecar.index.terms import terms_of, vocabulary

T = TypeVar("T")

_FILES_TRIED_AT_ONCE = 16


class Unsaved(NamedTuple):
    """A file of which nothing may be written to the cache: a buffer, or a secret that the user exposes."""

    digest: Digest
    facts: PackedFacts

    @property
    def key(self) -> bytes:
        return self.digest.key

    @property
    def length(self) -> int:
        return self.digest.length


class Unparsed(Exception):
    """A question needs the facts of these files. Whoever put it parses them, and puts it again."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


class Among(NamedTuple):
    """Narrows a look-up of a name, so that fewer files have to be parsed for it. What is empty narrows nothing.

    Only files of the `family` are found. Those whose text lacks the `pattern`, which is RE2's, may be left out.
    """

    family: str = ""
    pattern: str = ""

    def admits(self, path: str) -> bool:
        return not self.family or family_of(path) == self.family


ALL_FILES = Among()


class ReadCorpus(Protocol):
    """Puts a question to the corpus of one snapshot, in a transaction."""

    def __call__(self, question: Callable[["Corpus"], T], /) -> T: ...


class Corpus:
    """A snapshot's files. Its methods need a transaction in which the storage is at `generation`.

    Every file can be found by its words, but some may not be parsed yet. A method that needs one raises `Unparsed`.
    """

    def __init__(self, storage: Storage, generation: int, files: dict[str, StoredDigest | Unsaved]) -> None:
        self.storage = storage
        self.generation = generation
        self.files = files
        self._unparsed: dict[str, StoredDigest] | None = None
        self._summaries_seen = 0

    @cached_property
    def layout(self) -> Layout:
        return layout_of(tuple(self.files))

    @cached_property
    def relative_lengths(self) -> dict[str, float]:
        """Each file's number of terms, where the mean is 1."""
        mean = sum(file.length for file in self.files.values()) / (len(self.files) or 1) or 1
        return {path: file.length / mean for path, file in self.files.items()}

    def unparsed(self) -> Mapping[str, StoredDigest]:
        """The files whose facts are not stored yet."""
        if self._unparsed is None:
            self._unparsed = {path: file for path, file in self.files.items() if isinstance(file, StoredDigest)}
        if self._unparsed and len(summaries := self.storage.summaries()) != self._summaries_seen:
            self._unparsed = {path: record for path, record in self._unparsed.items() if record.id not in summaries}
            self._summaries_seen = len(summaries)
        return self._unparsed

    def require(self, paths: Iterable[str]) -> None:
        """Asks for several files at once, so that they are parsed on all cores."""
        unparsed = self.unparsed()
        if unparsed and (missing := [path for path in paths if path in unparsed]):
            raise Unparsed(missing)

    def summaries(self) -> dict[str, Summary | None]:
        """Each file's summary, which is None until the file is parsed."""
        stored = self.storage.summaries()
        return {
            path: stored.get(file.id) if isinstance(file, StoredDigest) else file.facts.summary
            for path, file in self.files.items()
        }

    def set_aside(self) -> dict[str, str]:
        """The files that are indexed as plain text only, with the reason."""
        summaries = self.summaries().items()
        return {path: summary.problem for path, summary in summaries if summary and summary.is_set_aside}

    def sources_with_definitions(self) -> list[str]:
        """The source files that define something, and those in a known language that are not parsed yet."""
        sources = ((path, summary) for path, summary in self.summaries().items() if path not in self.layout.side)
        return [path for path, summary in sources if (summary.definitions if summary else language_of(path))]

    def counts(self, term: str) -> Iterator[tuple[list[str], int]]:
        """Groups of paths, with how often the term is in the text of each."""
        for token, paths in self._holders("tokens", term + "_"):
            yield paths, int(token[token.rindex("_") + 1 :])

    def with_symbol(self, role: Role, name: str, among: Among = ALL_FILES) -> list[str]:
        """The paths that define ("d"), use ("u") or import ("i") a name, and now and then one that does not."""
        self.require(
            path for path in self._unparsed_with_word(name, among) if role != "d" or self._may_define(path, name)
        )
        paths = self._parsed_with_symbol(role, name)
        return [path for path in paths if family_of(path) == among.family] if among.family else paths

    def has_symbol(self, roles: Iterable[Role], name: str, among: Among = ALL_FILES) -> bool:
        """Whether `with_symbol` would find a file in any of these roles. It stops parsing at the first."""
        if any(among.admits(path) for role in roles for path in self._parsed_with_symbol(role, name)):
            return True
        candidates = self._unparsed_with_word(name, among)
        self.require(heapq.nsmallest(_FILES_TRIED_AT_ONCE, candidates, key=lambda path: self.files[path].length))
        return False

    def probably_with_symbol(self, role: Role, name: str) -> list[str]:
        """As `with_symbol`, but it never needs a parse: a file that is not parsed counts if it has the word."""
        return self._parsed_with_symbol(role, name) + self._unparsed_with_word(name)

    def dependents(self, path: str) -> set[str]:
        """The files that seem to import a file, going by its name alone, or that see it with no import."""
        names, neighbours = [module_of(path)], set()
        if path.endswith(FOLDER_SCOPED):
            folder = posixpath.dirname(path)
            names.append(posixpath.basename(folder))
            neighbours.update(self.layout.folders[folder])
        return neighbours.union(*(self.probably_with_symbol("i", name) for name in names if name)) - {path}

    def text(self, path: str) -> str:
        file = self.files[path]
        stored = self.storage.part(file, "text") if isinstance(file, StoredDigest) else file.digest.text
        return read_checksummed(stored).decode()

    def facts(self, path: str) -> Facts | None:
        """A file's whole record, or None if the file was set aside."""
        outline, file = self.outline(path), self.files[path]
        summary = self.storage.summaries()[file.id] if isinstance(file, StoredDigest) else file.facts.summary
        if summary.is_set_aside:
            return None
        return read_facts(summary, outline, self.part(path, "code"), self.part(path, "unit"))

    def outline(self, path: str) -> Outline:
        return read_outline(self.part(path, "outline"))

    def names(self, path: str) -> tuple[list[str], list[str]]:
        """The qualified names and the kinds of the passages. They are far quicker to read than the outline."""
        return read_names(self.part(path, "names"))

    def terms(self, path: str) -> bytes:
        """A line for each passage: see `term_lines`."""
        return read_checksummed(self.part(path, "terms"))

    def part(self, path: str, name: str) -> bytes:
        """One field of a file's `PackedFacts`."""
        self.require([path])
        file = self.files[path]
        return self.storage.part(file, name) if isinstance(file, StoredDigest) else getattr(file.facts, name)

    @cached_property
    def _paths_by_id(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, file in self.files.items():
            if isinstance(file, StoredDigest):
                paths[str(file.id)].append(path)
        return paths

    @cached_property
    def _unsaved(self) -> dict[str, Unsaved]:
        return {path: file for path, file in self.files.items() if isinstance(file, Unsaved)}

    def _parsed_with_symbol(self, role: Role, name: str) -> list[str]:
        [token] = symbol_tokens(role, [name])
        return sorted(path for _, paths in self._holders("symbols", token) for path in paths)

    def _unparsed_with_word(self, name: str, among: Among = ALL_FILES) -> list[str]:
        """A file can define, use or import only what its text spells, so no other needs a parse to be ruled out."""
        unparsed = self.unparsed()
        if not (unparsed and name):
            return []
        longest_word = max(re.findall(r"\w+", name), key=len, default="")
        paths: Iterable[str] = unparsed
        if name.isascii() and (terms := terms_of(longest_word)):
            # The last term is that of the whole word. It also finds the word's other forms, and longer names.
            paths = [path for group, _ in self.counts(terms[-1]) for path in group if path in unparsed]
        admitted = (path for path in paths if language_of(path) and among.admits(path))
        paths = [path for path in admitted if self._spells(unparsed[path], name)]
        return sorted(path for path in paths if self._matches(path, among.pattern))

    def _may_define(self, path: str, name: str) -> bool:
        language = language_of(path)
        return not (language and language.defines) or self._matches(path, "(?i)" + pattern_for(language.defines, name))

    def _matches(self, path: str, pattern: str) -> bool:
        """Whether the text of a file that is not parsed yet has a pattern. RE2 keeps the ones that it has compiled."""
        if not pattern:
            return True
        text = read_checksummed(self.storage.part(self.unparsed()[path], "text"))
        return bool(re2.search(pattern.encode(errors="replace"), text))

    def _spells(self, record: StoredDigest, name: str) -> bool:
        """Whether a file may hold a name, in any letter case."""
        if wanted := vocabulary(name).split():
            words = b" %s " % read_checksummed(self.storage.part(record, "words"))
            return all(b" %s " % word in words for word in wanted)
        return name.casefold() in read_checksummed(self.storage.part(record, "text")).decode().casefold()

    def _holders(self, table: Literal["tokens", "symbols"], prefix: str) -> Iterator[tuple[str, list[str]]]:
        """Each token that starts with a prefix, with the paths that hold it."""
        paths_of = self._paths_by_id.get
        for token, ids in self.storage.holders(table, prefix):
            if paths := list(chain.from_iterable(filter(None, map(paths_of, ids.split(","))))):
                yield token, paths
        for path, file in self._unsaved.items():
            tokens, start = file.digest.tokens if table == "tokens" else file.facts.symbols, 0
            while start := tokens.find(" " + prefix, start) + 1:
                yield tokens[start : tokens.index(" ", start)], [path]
