"""The namespaces of C#, and the containers of .NET."""

import posixpath
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from sidecar.index.catalog import pattern_for
from sidecar.index.facts.unit import FILE, STAR
from sidecar.index.graph.files import File
from sidecar.index.graph.rules import Rules, folders_above, table, words
from sidecar.index.graph.values import Namespace, Outcome, Ref
from sidecar.index.languages.csharp.declarations import INDEXER


class CSharpRules(Rules):
    CLASS_SCOPE = "always"
    NAMESPACES = True
    DEFINES = r"(?:class|interface|enum|record|struct) @?NAME|\b(?:namespace|delegate)\b[^;{]*\WNAME"
    OVERLOADS = True
    TRANSPARENT = frozenset({"Nullable", "Expression"})
    CALLABLES = frozenset({"Func", "Action", "Predicate"})
    MAPS = words("Dictionary IDictionary IReadOnlyDictionary ConcurrentDictionary SortedDictionary")
    TEXT = "string"
    PRIMITIVES: ClassVar = table(
        number="byte short char int uint long ulong float double decimal", truth="bool", text="string", list="list"
    )
    ABOVE_PRIMITIVES = words("IEnumerable IList ICollection IReadOnlyList ReadOnlySpan Span IComparable")
    PROTOCOLS: ClassVar = {"each": "GetEnumerator", "index": INDEXER}
    METHODS: ClassVar = table(
        same="ToList ToArray AsEnumerable Distinct Skip Take Reverse Concat ConfigureAwait",
        item="Peek Pop Dequeue ElementAt GetValueOrDefault GetOrAdd",
        takes="Where OrderBy OrderByDescending ThenBy Any All Count ForEach",
        finds="First FirstOrDefault Last LastOrDefault Single SingleOrDefault Find",
        maps="Select",
        flattens="SelectMany",
        text="ToString Trim Substring ToLower ToUpper",
    )
    FUNCTIONS: ClassVar = table(text="nameof string.Format string.Join", wraps="Task.FromResult")

    def locate(self, importer: str, spelling: str) -> Outcome:
        return Namespace(tuple(spelling.split(" ")))

    def is_builtin(self, name: str) -> bool:
        return name in ("ToString", "Equals", "GetHashCode", "GetType", "Deconstruct")

    def shared_imports(self, file: File) -> Sequence[Ref]:
        return self._global_usings.get(self._project(file.path), ())

    def nearest(self, file: File, refs: list[Ref]) -> list[Ref]:
        return [ref for ref in refs if self._project(ref.path) == self._project(file.path)] or refs

    def extending(self, file: File, name: str) -> Sequence[str]:
        return self.defining(name, "csharp")

    def extensions(self, file: File, name: str) -> Sequence[str]:
        return self.files.defining(name, "csharp", pattern_for(r"NAME[^;{]*\bthis\b|\bextension\s*[<(]", name))

    def _project(self, path: str) -> str:
        return next((folder for folder in folders_above(path) if folder in self._projects), "")

    @cached_property
    def _projects(self) -> set[str]:
        return {posixpath.dirname(path) for path in self.snapshot.paths if path.endswith(".csproj")}

    @cached_property
    def _global_usings(self) -> dict[str, list[Ref]]:
        usings: dict[str, list[Ref]] = {}
        named = [path for path in self.snapshot.paths if path.endswith(("Usings.cs", "Imports.cs"))]
        for file in self.files.each([*named, *self.files.mentioning("global", "csharp")]):
            for number in file.unit.members(FILE, STAR):
                if "global" in file.unit.symbols[number].marks:
                    usings.setdefault(self._project(file.path), []).append(Ref(file.path, number))
        return usings


RULES = CSharpRules
