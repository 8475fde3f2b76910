"""Go's packages: each is a folder, found through the go.mod files.

The namespace of one of the project's packages is its folder after a slash. That of any other is its import path.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from sidecar.index.facts.unit import FILE
from sidecar.index.graph.files import File
from sidecar.index.graph.rules import Rules, words
from sidecar.index.graph.values import NOWHERE, Namespace, Outcome, Ref

_BUILTINS = words("any append cap clear close comparable copy delete error len make max min new panic print")
_MODULE = re.compile(r'^\s*module\s+"?(?P<module>[^\s"]+)', re.MULTILINE)


class GoRules(Rules):
    NAMESPACES = True
    STRUCTURAL = True
    ANY = frozenset({"any"})
    TEXT = "string"

    def locate(self, importer: str, spelling: str) -> Outcome:
        """With no go.mod, an import that ends in a folder's path means that folder."""
        for module, root in self._modules:
            if f"{spelling}/".startswith(f"{module}/"):
                folder = posixpath.join(root, spelling[len(module) + 1 :]).rstrip("/")
                if folder in self._folders:
                    return Namespace((f"/{folder}",))
                if self.absent(folder, f"{folder}/a.go") and "." in module:
                    return NOWHERE
        endings = (spelling.split("/", at)[-1] for at in range(1, spelling.count("/") + 1))
        if not self._modules and "." in spelling and (own := next(filter(self._folders.get, endings), None)):
            return Namespace((f"/{own}",))
        return Namespace((spelling,))

    def outermost(self, file: File, name: str, want: str) -> Outcome:
        """An unknown name may be an imported package that is not named after its folder."""
        if want:
            return NOWHERE
        for symbol in file.unit.symbols:
            if symbol.kind != "import":
                continue
            package = self.locate("", file.unit.last_name(symbol.type))
            if isinstance(package, Namespace) and package.names[0].startswith("/"):
                paths = self._folders.get(package.names[0].removeprefix("/"))
                if paths and _package(self.files[paths[0]]) == name:
                    return package
        return NOWHERE

    def is_builtin(self, name: str) -> bool:
        return name in _BUILTINS

    def is_inherent(self, name: str) -> bool:
        return False

    def namespace_of(self, file: File, number: int) -> str:
        outside = "_test" if _package(file).endswith("_test") else ""
        return f"/{posixpath.dirname(file.path)}{outside}"

    def in_namespace(self, file: File, namespace: str, name: str) -> Sequence[str]:
        if not namespace.startswith("/"):
            return ()
        folder = namespace.removeprefix("/")
        return self._folders.get(folder) or self._folders.get(folder.removesuffix("_test"), ())

    def nearest(self, file: File, refs: list[Ref]) -> list[Ref]:
        """A folder may hold programs of their own beside its package, and only tests see what tests define."""
        refs = [ref for ref in refs if file.path.endswith("_test.go") or not ref.path.endswith("_test.go")]
        return [ref for ref in refs if _package(self.files[ref.path]) == _package(file)] or refs

    def extending(self, file: File, name: str) -> Sequence[str]:
        return self.in_namespace(file, self.namespace_of(file, FILE), name)

    extensions = extending

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """The path of each module with its folder, longest first."""
        folders = []
        for path in self.snapshot.paths:
            if posixpath.basename(path) == "go.mod" and (
                line := _MODULE.search(self.snapshot.text_or_none(path) or "")
            ):
                folders.append((line["module"], posixpath.dirname(path)))
        return sorted(folders, key=lambda pair: -len(pair[0]))

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        """The Go files of each folder, with the tests last."""
        folders = defaultdict(list)
        for path in sorted(self.snapshot.paths, key=lambda path: path.endswith("_test.go")):
            if path.endswith(".go"):
                folders[posixpath.dirname(path)].append(path)
        return dict(folders)


def _package(file: File) -> str:
    marks = file.unit.symbols[FILE].marks
    return next((mark.removeprefix("package ") for mark in marks if mark.startswith("package ")), "")


RULES = GoRules
