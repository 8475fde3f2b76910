"""C and C++: all files share their names, but for the static ones."""

import posixpath
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from sidecar.index.facts.unit import MODULES, Symbol
from sidecar.index.graph.files import File, Files
from sidecar.index.graph.rules import Rules, table, words
from sidecar.index.graph.values import Namespace, Outcome, Ref, module_at

_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++")


class CRules(Rules):
    CLASS_SCOPE = "always"
    NAMESPACES = True
    OVERLOADS = True
    POINTERS = words("unique_ptr shared_ptr optional reference_wrapper make_unique make_shared iterator const_iterator")
    MAPS = frozenset({"map", "unordered_map"})
    TEXT = "string"
    PROTOCOLS: ClassVar = {"call": "operator()", "index": "operator[]", "forward": "operator->"}
    METHODS: ClassVar = table(item="at front back top get value lock")
    FUNCTIONS: ClassVar = table(first="std.move std.forward std.ref", makes="make_unique make_shared")

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._included: dict[str, set[str]] = {}

    def locate(self, importer: str, spelling: str) -> Outcome:
        """A namespace, or in quotes an included file. The build may name any folder to look in."""
        if not spelling.startswith('"'):
            return Namespace((spelling.replace("::", ".").lstrip("."),))
        name = spelling.strip('"')
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(importer), name))
        paths = [path for path in self._by_name.get(posixpath.basename(name), ()) if f"/{path}".endswith(f"/{name}")]
        nearest = max(paths, key=lambda path: len(posixpath.commonpath([path, importer])), default=None)
        found = beside if self.snapshot.exists(beside) else nearest
        return module_at(found) if found else None

    def nearest(self, file: File, refs: list[Ref]) -> list[Ref]:
        """Keeps what the file or its headers declare, and the definitions that other files give to that."""
        seen = self._includes(file)
        near = [ref for ref in refs if ref.path in seen]
        if near and not any(_is_defined_elsewhere(self.files.symbol(ref)) for ref in near):
            return near
        shared = [ref for ref in refs if ref.path not in seen and not self._is_private(ref)]
        return near + [ref for ref in shared if not near or ref.path.endswith(_SOURCES)]

    def extending(self, file: File, name: str) -> Sequence[str]:
        return () if file.path.endswith(".c") else self.files.matching(name, "c", after=r"\s*(?:<[^;{}()]*>)?::")

    def _is_private(self, ref: Ref) -> bool:
        """Whether only its own source file sees a symbol."""
        symbol = self.files.symbol(ref)
        linked = symbol.kind in ("function", "variable") and not {"static", "declared", "extern"} & {*symbol.marks}
        return ref.path.endswith(_SOURCES) and not linked

    def _includes(self, file: File) -> set[str]:
        """Gives the path of a file, and those of all that it includes, directly or not."""
        if file.path not in self._included:
            paths = [file.path]
            for path in paths:
                unit = self.files[path].unit
                modules = [self.locate(path, unit.last_name(use.term)) for use in unit.uses(MODULES)]
                included = [ref.path for module in modules for ref in getattr(module, "refs", ())]
                paths += dict.fromkeys(header for header in included if header not in paths)
            self._included[file.path] = set(paths)
        return self._included[file.path]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.snapshot.paths:
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths


def _is_defined_elsewhere(symbol: Symbol) -> bool:
    return ("declared" in symbol.marks or "extern" in symbol.marks) and "static" not in symbol.marks


RULES = CRules
