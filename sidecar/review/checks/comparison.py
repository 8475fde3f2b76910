"""The questions that the checks put to two graphs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from sidecar.index import Index
from sidecar.index.catalog import is_resolved, language_of
from sidecar.index.facts.unit import CONVERSIONS
from sidecar.index.graph.values import Ref
from sidecar.review.checks.broken import Breakage, BrokenUses
from sidecar.review.checks.doubts import Doubts
from sidecar.review.checks.interfaces import UnmetInterfaces
from sidecar.review.checks.prototypes import conflicts_with_prototype
from sidecar.review.checks.suspects import Suspects
from sidecar.review.checks.versions import Versions
from sidecar.workspace.snapshot import Snapshot


class Comparison:
    def __init__(self, versions: Versions, index: Index) -> None:
        self._versions = versions
        self._files = versions.new.files
        doubts = Doubts(versions, index)
        self._uses = BrokenUses(versions, doubts)
        self._interfaces = UnmetInterfaces(versions, doubts)

    def breakages(self) -> dict[str, list[Breakage]]:
        """For each file that relies on something that the change touched."""
        suspects, found = Suspects(self._versions), defaultdict[str, list[Breakage]](list)
        for file in self._files.each(sorted(suspects.uses)):
            names = suspects.uses[file.path]
            found[file.path] += self._uses.among(file, ((name, use) for name in names for use in file.unit.uses(name)))
            if CONVERSIONS in names:
                found[file.path] += self._interfaces.at_conversions(file)
        for ref in suspects.types:
            found[ref.path] += self._interfaces.of_type(ref)
        for ref in suspects.bodies:
            found[ref.path] += conflicts_with_prototype(self._versions, ref)
        return found

    def breakages_at(self, path: str, lines: Collection[int]) -> Iterator[Breakage]:
        """At least those on these lines, whatever their cause."""
        file = self._files[path]
        yield from self._uses.among(file, ((name, use) for name, use in file.unit.all_uses() if use.line in lines))
        yield from self._interfaces.at_conversions(file)
        for number, symbol in enumerate(file.unit.symbols):
            if any(symbol.start_line <= line <= symbol.end_line for line in lines):
                yield from self._interfaces.of_type(Ref(path, number))
                yield from conflicts_with_prototype(self._versions, Ref(path, number))

    def unreadable(self, path: str) -> str:
        """Why the code of a file cannot be checked, if so. What a grammar never could read does not count."""
        file = self._files[path]
        if not file.readable:
            return "it is too large, or too deeply nested, to be parsed"
        return "it has a syntax error" if file.unit.errors > self._versions.old_file(path).unit.errors else ""


@contextmanager
def comparing(old: Snapshot, new: Snapshot, changed: Mapping[str, str | None], index: Index) -> Iterator[Comparison]:
    views = index.view(old), index.view(new)
    with views[0].graph() as before, views[1].graph() as after:
        yield Comparison(Versions(before.parts, after.parts, changed), index)


def unsupported(path: str) -> str:
    """Why no check reads files of this kind, if so."""
    language = language_of(path)
    return "" if is_resolved(path) else f"no check reads {language.name if language else 'this kind of file'}"
