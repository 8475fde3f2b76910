"""What the checks need to know of Go."""

import posixpath
from functools import cache

from sidecar.index.changes.conventions import Conventions
from sidecar.index.facts.unit import Use
from sidecar.index.graph.calls import Call
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.rules import words
from sidecar.index.graph.values import Gap, Library, Object, Ref

_PREDECLARED = words("complex imag real println recover iota true false nil _")


class GoConventions(Conventions):
    MANIFESTS = ("go.mod",)
    MODULES_ARE_FOLDERS = True

    def __init__(self, graph: Parts) -> None:
        super().__init__(graph)
        self._is_whole = cache(self._is_package_whole)

    def call(self, file: File, use: Use) -> Call:
        """A lone argument that is itself a call may give several values, unless it is known to give one."""
        call = super().call(file, use)
        if not call.spread or len(call.arguments) != 1:
            return call
        given = self.graph.resolver.value(file, call.arguments[0])
        is_one_value = isinstance(given, Object) or (isinstance(given, Library) and given.name != "tuple")
        return call._replace(spread=not is_one_value)

    def builtin_has(self, base: str, name: str) -> bool | None:
        return name == "Error" if base == "error" else None

    def sees_all_names(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """A bare name that is only read may be a package that is not named after its folder."""
        sought = gap.otherwise.names[0] if gap.otherwise else ""
        is_bare = file.unit.terms[use.term][0] == "name"
        if not sought.startswith("/") or name in _PREDECLARED or (is_bare and use.kind != "call"):
            return False
        folder = posixpath.dirname(file.path) if is_bare else sought.removeprefix("/").rpartition(".")[0]
        return self._is_whole(folder, name)

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        return self._is_whole(posixpath.dirname(holder.path), self.graph.files.symbol(holder).name)

    def _is_package_whole(self, folder: str, name: str) -> bool:
        """Whether a build generates no file of a package, and every file of it that holds a name was parsed."""
        snapshot = self.graph.files.snapshot
        paths = [path for path in snapshot.under(folder or ".") if posixpath.dirname(path) == folder]
        if any(path.endswith((".proto", ".templ", ".y", ".qtpl")) for path in paths):
            return False
        texts = {path: snapshot.text_or_none(path) for path in paths if path.endswith(".go")}
        if any(text is None or "//go:generate" in text for text in texts.values()):
            return False
        holding = self.graph.files.each(path for path, text in texts.items() if text and name in text)
        return all(file.readable and not file.unit.errors for file in holding)


CONVENTIONS = GoConventions
