"""The questions that the checks put to the graphs of two versions."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from sidecar.index.catalog import family_of, is_resolved
from sidecar.index.changes.calls import Calls
from sidecar.index.changes.dangling import DanglingUses
from sidecar.index.changes.doubts import Doubts
from sidecar.index.changes.faults import Declined, Fault
from sidecar.index.changes.hidden_names import HiddenNames
from sidecar.index.changes.interfaces import Interfaces
from sidecar.index.changes.prototypes import conflict_with_prototype
from sidecar.index.changes.removals import Removals
from sidecar.index.changes.renames import Renames
from sidecar.index.changes.suspects import Suspects
from sidecar.index.changes.undefined import UndefinedNames, is_meant_to_run
from sidecar.index.changes.use_mapping import new_uses
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import CONVERSIONS, MODULES, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Found, Gap, LibraryMember, Ref
from sidecar.index.index import Index
from sidecar.index.installed.bases import LibraryBases
from sidecar.workspace.secrets import is_masked
from sidecar.workspace.snapshot import Snapshot

NamedUses = Iterable[tuple[str, Use]]


@contextmanager
def comparing(
    old: Snapshot,
    new: Snapshot,
    changed: Mapping[str, str | None],
    index: Index,
    stopped: threading.Event | None = None,
) -> Iterator["Comparison"]:
    """Opens the graphs of two versions for a comparison. It blocks.

    `changed` maps each new or deleted path to its old path, or to None if it was added. Once `stopped` is set, the
    comparison's methods raise `SidecarError`.
    """
    old_view, new_view = index.view(old), index.view(new)
    with old_view.graph(stopped) as before, new_view.graph(stopped) as after:
        yield Comparison(Versions(before.parts, after.parts, changed), LibraryBases(index, new))


class Comparison:
    """Resolves each use in both versions, and hands it to the check for what has become of it."""

    def __init__(self, versions: Versions, libraries: LibraryBases) -> None:
        self._versions = versions
        self._files = versions.new.files
        hidden, renames = HiddenNames(versions), Renames(versions)
        self._hidden = hidden
        doubts = Doubts(versions, hidden, renames, libraries)
        self._removals = Removals(versions, hidden, renames, doubts)
        self._undefined = UndefinedNames(versions, hidden)
        self._calls = Calls(versions, hidden, doubts)
        self._interfaces = Interfaces(versions, hidden, renames, doubts)
        self._dangling = DanglingUses(versions, renames)

    def faults(self) -> dict[str, list[Fault]]:
        """The faults of each file that the change wrote in, or that relies on something that it touched."""
        suspects, faults = Suspects(self._versions), defaultdict[str, list[Fault]](list)
        written = set(filter(is_resolved, filter(self._versions.exists, self._versions.changed)))
        for file in self._files.each(sorted(written.union(suspects.uses))):
            names = suspects.uses.get(file.path, set())
            fresh = self._new_uses(file) if file.path in written else set()
            uses = fresh.union((name, use) for name in names for use in file.unit.uses(name))
            faults[file.path] += self._faults_among(file, sorted(uses, key=_by_position), fresh, suspects.removed)
            if CONVERSIONS in names:
                faults[file.path] += self._interfaces.at_conversions(file)
            if not file.readable and self._versions.exists(file.path):
                self._removals.at_unreadable(file, [ref for name in names for ref in suspects.removed.get(name, ())])
        self._removals.at_unread_files(suspects.removed)
        for ref in suspects.types:
            faults[ref.path] += self._interfaces.of_type(ref)
        for ref in suspects.bodies:
            faults[ref.path] += filter(None, [conflict_with_prototype(self._versions, ref)])
        judged = {(path, fault.position) for path in faults for fault in faults[path]}
        for path, dangling in self._dangling.faults(suspects.removed):
            if (path, dangling.position) not in judged:
                faults[path].append(dangling)
        return faults

    def faults_at(self, path: str, lines: Collection[int]) -> Iterator[Fault]:
        """The faults of the code on some lines, whatever caused them. A few on other lines may come with them."""
        if not is_resolved(path):
            return
        file = self._files[path]
        on_lines = ((name, use) for name, use in file.unit.all_uses() if use.line in lines)
        yield from self._faults_among(file, on_lines, self._new_uses(file), {})
        yield from self._interfaces.at_conversions(file)
        for number, symbol in enumerate(file.unit.symbols):
            may_hold_override = symbol.bases and any(symbol.line <= line <= symbol.end_line for line in lines)
            if symbol.line in lines or may_hold_override:
                yield from self._interfaces.of_type(Ref(path, number))
                yield from filter(None, [conflict_with_prototype(self._versions, Ref(path, number))])

    def dangling_at(self, path: str, lines: Collection[int]) -> Iterator[Fault]:
        """The broken uses on some lines that only a framework follows. Every framework's rules read the whole file."""
        return self._dangling.faults_at(path, lines)

    def resolves(self, path: str, name: str, line: int, column: int) -> bool:
        """Whether the code at a place uses a name that the new version defines. `column` counts bytes."""
        file = self._files[path]
        uses = (use for use in file.unit.uses(name) if (use.line, use.column) == (line, column))
        return any(isinstance(self._versions.new.resolver.resolve(file, use), Found) for use in uses)

    @property
    def declined(self) -> list[Declined]:
        """The removals that the faults so far leave open."""
        in_code = {(declined.home, declined.label): declined for declined in self._removals.declined.values()}
        return [declined for _, declined in sorted((self._dangling.declined | in_code).items())]

    def unreadable(self, path: str) -> str:
        """Why the code of a file cannot be checked, if so. What a grammar never could read does not count."""
        if family_of(path) and not self._files[path].readable:
            return "it is too large, or too deeply nested, to be parsed"
        return "it has a syntax error" if self._versions.has_new_syntax_errors(path) else ""

    def _new_uses(self, file: File) -> set[tuple[str, Use]]:
        """The uses that the change wrote. A file that does not parse has none, as a definition may have been missed."""
        if file.unit.errors or not is_meant_to_run(file.path):
            return set()
        # The mask over a secret is not the code that was written.
        lines = self._versions.new_text(file.path).split("\n")
        masked = {number for number, line in enumerate(lines, 1) if is_masked(line)}
        uses = new_uses(self._versions.old_file(file.path), file)
        return {(name, use) for name, use in uses if use.line not in masked}

    def _faults_among(
        self, file: File, uses: NamedUses, fresh: set[tuple[str, Use]], removed: Mapping[str, list[Ref]]
    ) -> Iterator[Fault]:
        for name, use in uses:
            self._files.check()
            if name == CONVERSIONS or use.guarded:
                continue
            now, is_new = self._versions.new.resolver.resolve(file, use), (name, use) in fresh
            if isinstance(now, Gap):
                faults = [self._at_gap(file, name, use, now, is_new)]
            elif isinstance(now, Found):
                faults = [self._calls.at_read(file, name, use, now)]
                if use.call:
                    faults.append(self._calls.at_call(file, name, use, is_new))
                    faults.append(self._removals.at_prototype(file, name, use, now))
            elif isinstance(now, LibraryMember) and name in removed:
                faults = [self._removals.at_library_member(file, name, use, removed[name])]
            elif now is None and name in removed:
                faults = [self._removals.at_unknown(file, use, removed[name], is_new)]
            else:
                continue
            yield from filter(None, faults)

    def _at_gap(self, file: File, name: str, use: Use, gap: Gap, is_new: bool) -> Fault | None:
        if name == MODULES and self._hidden.is_generated(file.unit.last_name(use.term)):
            return None
        was = self._versions.former_outcome(file, use)
        if was is not None and not isinstance(was, Gap):
            return self._removals.at_gap(file, name, use, was, gap)
        return self._undefined.at_gap(file, name, use, gap) if is_new else None


def _by_position(named: tuple[str, Use]) -> tuple[int, int]:
    _, use = named
    return use.line, use.column
