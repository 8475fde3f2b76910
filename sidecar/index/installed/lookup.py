"""Follows a name from an import into a library, through its re-exports and base classes, to the definition."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sidecar.index.catalog import language_of
from sidecar.index.facts import BrokenLanguage, Definition, Facts
from sidecar.index.index import Index
from sidecar.index.installed.imports import NO_SCRIPT, Chain, imported_as, leads, onward
from sidecar.index.installed.modules import Modules, is_library, package_folder
from sidecar.index.search.symbols import LESSER_KINDS, Hit
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

MAX_PARSED = 60
MAX_SCANNED = 3_000

_LANGUAGES = ("python", "javascript", "typescript", "tsx", "go", "rust")
_MAX_IMPORTERS = 40
_MAX_STEPS = 12
_MAX_NAMESAKES = 8
_NOT_THE_LIBRARY = {"node_modules", "test", "tests", "__tests__", "__pycache__"}
_DEFAULT = re.compile(
    r"(?:export default|export =|module\.exports =)(?: async| function\*?| class)* "
    r"(?:require\(.(?P<module>[^()\s]+).\)|(?P<name>[\w$]+))|(?P<listed>[\w$]+) as default\b"
)
_NOTHING = Facts()


@dataclass(frozen=True)
class InLibraries:
    """The definitions of a name. Those that were found `by_name` only share it, and may not be what is meant.

    `entries` are the files at which the search went into a library. `absences` say why it could not go into others.
    """

    hits: list[Hit] = field(default_factory=list)
    by_name: bool = False
    entries: list[str] = field(default_factory=list)
    absences: list[str] = field(default_factory=list)


def library_definitions(index: Index, snapshot: Snapshot, name: str) -> InLibraries:
    """Finds a name, as the code writes it or qualified, in the libraries that the project imports. It blocks."""
    if not (chain := tuple(re.findall(r"[\w$@][\w$@/-]*", name.removeprefix("node:")))):
        return InLibraries()
    view, search = index.view(snapshot), _Search(index, snapshot)
    users = list(filter(_is_followed, view.mentioning(chain[0])))
    if not users and len(chain) > 1:
        # The project need not import a module for it to be asked about. A file of each language stands in for a user.
        users = list({Path(path).suffix: path for path in filter(_is_followed, snapshot.paths)}.values())
    found, absences = {}, []
    for path in users[:_MAX_IMPORTERS]:
        facts = view.facts(path) or _NOTHING
        modules = Modules(snapshot, path)
        for module, rest in leads(path, facts, chain):
            if files := tuple(filter(search.is_library, modules.files(snapshot.root / path, module))):
                found[files, rest] = modules
            elif (module, rest) in imported_as(path, facts, chain) or module.startswith("std::"):
                absences.append((modules, module))
    hits = [hit for (files, rest), modules in found.items() for hit in search.follow(modules, files, rest)]
    namesakes = [] if hits else [hit for files, rest in found for hit in search.scan(files[0], rest)]
    reasons = [] if found else [modules.why_absent(module) for modules, module in absences[:_MAX_NAMESAKES]]
    return InLibraries(
        hits=list(dict.fromkeys(hits + namesakes)),
        by_name=bool(namesakes),
        entries=list(dict.fromkeys(snapshot.resolve(str(files[0])) for files, _ in found)),
        absences=list(dict.fromkeys(filter(None, reasons))),
    )


def library_outline(index: Index, snapshot: Snapshot, path: str) -> list[Definition]:
    """The definitions in one file of a library. It blocks."""
    return _Search(index, snapshot).facts(snapshot.root / path).definitions


class _Holder(NamedTuple):
    """A file that holds a name. Those that sort first are the likeliest to have its definition."""

    lacks_definition: bool
    lacks_outer_name: bool
    depth: int
    file: Path


class _Search:
    """One lookup, which parses at most `MAX_PARSED` files."""

    def __init__(self, index: Index, snapshot: Snapshot) -> None:
        self._index, self._snapshot = index, snapshot
        self.is_library = partial(is_library, snapshot)
        self._parsed: dict[Path, Facts] = {}
        self._tried: set[tuple[Path, Chain]] = set()

    def follow(self, modules: Modules, files: Sequence[Path], chain: Chain, steps: int = 0) -> list[Hit]:
        if not chain:
            return [hit for file in files[:1] for hit in self._default(modules, file, steps + 1) or self._whole(file)]
        hits = []
        for file in filter(self.is_library, files if steps < _MAX_STEPS else ()):
            if (file, chain) not in self._tried and (file.suffix != ".go" or chain[-1] in self._text(file)):
                self._tried.add((file, chain))
                hits += self._within(modules, file, chain, steps + 1)
        return hits

    def scan(self, entry: Path, chain: Chain) -> list[Hit]:
        """All of a library's definitions of a name, for where imports lead nowhere, as through a macro or a bundle."""
        if not chain:
            return []
        defines = re.compile(
            rf"\b(?:def|class|function\*?|func(?: \(.*?\))?|fn|struct|enum|trait|type|const) {re.escape(chain[-1])}\b"
        )
        name, outer = chain[-1], chain[-2:][0]
        holders: list[_Holder] = []
        for file in filter(self.is_library, islice(_files_in(package_folder(entry)), MAX_SCANNED)):
            with suppress(OSError):
                if file.is_file() and file.stat().st_size <= self._snapshot.policy.max_file_bytes:
                    text = file.read_text("utf-8", errors="replace")
                    if name in text:
                        holders.append(_Holder(not defines.search(text), outer not in text, len(file.parts), file))
        files = [holder.file for holder in sorted(holders)[:_MAX_NAMESAKES]]
        hits = [
            self._hit(file, found) for file in files for found in self.facts(file).definitions if found.name == name
        ]
        qualified = [hit for hit in hits if tuple(hit.definition.qualified_name.split(".")[-2:]) == chain[-2:]]

        def obscurity(hit: Hit) -> tuple[bool, int]:
            return hit.definition.kind in (*LESSER_KINDS, "module"), hit.definition.qualified_name.count(".")

        return sorted(qualified or hits, key=obscurity)

    def _hit(self, file: Path, definition: Definition) -> Hit:
        return Hit(self._snapshot.resolve(str(file)), definition)

    def _within(self, modules: Modules, file: Path, chain: Chain, steps: int) -> list[Hit]:
        facts = self.facts(file)
        found = [definition for definition in facts.definitions if definition.qualified_name == ".".join(chain)]
        # Overloads stand before the body that serves them.
        found.sort(
            key=lambda definition: (definition.kind in LESSER_KINDS, definition.start_line - definition.end_line)
        )
        own = [self._hit(file, definition) for definition in found]
        if found and found[0].kind not in (*LESSER_KINDS, "module"):
            return own
        for module, rest in onward(file, facts, chain):
            files = [other for other in modules.files(file, module) if other != file] if module else [file]
            if hits := self.follow(modules, files, rest, steps):
                return hits
        return own

    def _default(self, modules: Modules, file: Path, steps: int) -> list[Hit]:
        """What a script exports as a whole."""
        if file.suffix in NO_SCRIPT or steps > _MAX_STEPS or not (found := _DEFAULT.search(self._text(file))):
            return []
        if found["module"]:
            return self.follow(modules, modules.files(file, found["module"]), (), steps)
        return self.follow(modules, [file], (found["name"] or found["listed"],), steps)

    def _whole(self, file: Path) -> list[Hit]:
        if not (lines := len(split_lines(self._text(file)))):
            return []
        name = file.parent.name if file.stem in ("__init__", "mod") else file.stem
        return [self._hit(file, Definition(name, name, "module", 1, lines, "", ""))]

    def facts(self, file: Path) -> Facts:
        if file not in self._parsed and len(self._parsed) < MAX_PARSED and (language := language_of(file.name)):
            facts = self._index.in_worker(_parse, language.name, self._text(file))
            self._parsed[file] = facts or _NOTHING
        return self._parsed.get(file, _NOTHING)

    def _text(self, file: Path) -> str:
        return self._snapshot.text_or_none(str(file)) or ""


def _is_followed(path: str) -> bool:
    language = language_of(path)
    return bool(language and language.name in _LANGUAGES)


def _files_in(folder: Path) -> Iterator[Path]:
    if folder.is_file():
        yield folder
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _NOT_THE_LIBRARY)
        for name in sorted(names):
            language = language_of(name)
            if language and language.code and ".min." not in name:
                yield Path(place, name)


def _parse(language: str, text: str) -> Facts:
    from sidecar.index.facts.parse import parse

    with suppress(BrokenLanguage):
        return parse(language, text)
    return _NOTHING
