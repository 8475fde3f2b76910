"""What a change may have broken in code that it did not touch. Only that is looked at, so most saves read one file."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from sidecar.index.catalog import is_resolved
from sidecar.index.changes.queries import ancestry, members_of
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import (
    CONSTRUCTOR,
    CONVERSIONS,
    FILE,
    FUNCTIONS,
    MODULES,
    STAR,
    TYPES,
    UNKNOWN,
    WHOLE,
    Parameter,
    Symbol,
    Unit,
)
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Object, Ref
from sidecar.index.layout import module_of

# These marks change how a symbol is called, or whether it has to be implemented.
_BINDING_MARKS = frozenset({"abstract", "declared", "static", "receiver", "writer"})


class Suspects:
    """What the checks have to look at, beside the lines that the change wrote.

    `uses` has, for each file, the names whose uses are in doubt. `removed` has the old symbols that are gone. `types`
    may no longer meet their interfaces, and `bodies` may no longer match their prototypes.
    """

    def __init__(self, versions: Versions) -> None:
        self.uses: dict[str, set[str]] = defaultdict(set)
        self.removed: dict[str, list[Ref]] = defaultdict(list)
        self.types: dict[Ref, None] = {}
        self.bodies: dict[Ref, None] = {}
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        old_paths = [path for path in versions.changed.values() if path and is_resolved(path)]
        for was in self._old.files.each(old_paths):
            now = self._new.files[versions.new_path(was.path)]
            if now.path != was.path or not versions.exists(now.path):
                self._file_left(was, now)
            if now.readable:
                self._compare(was, now)

    def _file_left(self, was: File, now: File) -> None:
        """Suspects all that relies on a file which was moved or deleted."""
        self.uses[now.path].update(name for name, _ in now.unit.all_uses())
        for path in self._importers(was):
            self.uses[path].add(MODULES)
        self._suspect_everywhere(was, [module_of(was.path)])
        shares_names = self._old.rules(was).NAMESPACES
        for number, symbol in enumerate(was.unit.symbols):
            if number != FILE and (shares_names or symbol.parent in (FILE, was.unit.exports)):
                self._gone(was, now, number)

    def _compare(self, was: File, now: File) -> None:
        """Suspects all that relies on a symbol which differs between two versions of a file."""
        if _last_namespace(was.unit) != _last_namespace(now.unit):
            self._suspect_everywhere(was, (symbol.name for symbol in was.unit.symbols if symbol.kind in TYPES))
        for place, numbers in was.places.items():
            kept = now.places.get(place, [])
            if self._outline(was, numbers) == self._outline(now, kept):
                continue
            for number in numbers:
                self._gone(was, now, number)
            for number in kept:
                self._altered(Ref(now.path, number))
            symbol, parents = was.unit.symbols[numbers[0]], now.places.get(place[1:], [])
            if symbol.kind == "import":
                continue
            is_assigned = "receiving" in was.unit.symbols[symbol.parent].marks  # Its owner is only that statement.
            if (parents or is_assigned) and not kept:
                for name in (symbol.name, *self._old.rules(was).other_spellings(was.path, symbol)):
                    self.removed[name].append(Ref(was.path, numbers[0]))
            for parent in parents:
                self._member_changed(symbol, Ref(now.path, parent))
        for place, numbers in now.places.items():
            symbol = now.unit.symbols[numbers[0]]
            is_new_member = place not in was.places and place[1:] in was.places
            if is_new_member and ("abstract" in symbol.marks or symbol.kind == "constructor"):
                self._member_changed(symbol, Ref(now.path, symbol.parent))

    def _gone(self, was: File, now: File, number: int) -> None:
        """Suspects the uses of a symbol that is no longer there, or not as it was."""
        symbol, ref = was.unit.symbols[number], Ref(was.path, number)
        default_export = self._versions.conventions(was).DEFAULT_EXPORT
        if symbol.name == STAR:
            self._suspect_everywhere(was, self._names_from_star(was, symbol))
        elif symbol.name == WHOLE or (default_export and symbol.name == default_export):
            for importer in self._new.files.each(self._importers(was)):
                self.uses[importer.path].update(name for name, _ in importer.unit.all_uses())
        elif symbol.kind == "import" and not passes_on(was, symbol):
            for path in {now.path, *self._second_hand_importers(was, symbol.name)}:
                self.uses[path].add(symbol.name)
        elif was.unit.symbols[symbol.parent].kind in FUNCTIONS:
            self.uses[now.path].add(symbol.name)
        elif symbol.kind != "object":
            self._suspect_everywhere(was, [symbol.name, *self._old.rules(was).other_spellings(was.path, symbol)])
            if symbol.bases and symbol.kind in TYPES and (kept := self._versions.after(ref)):
                self._suspect_everywhere(was, self._no_longer_inherited(ref, kept[0]))

    def _altered(self, ref: Ref) -> None:
        """Suspects the uses of a symbol that is still there, under each name that they may have."""
        file, symbol = self._new.files[ref.path], self._new.files.symbol(ref)
        if symbol.name and symbol.kind in FUNCTIONS | TYPES:
            for name, near in self._new.edges.spellings(ref):
                for path in self._new.files.near(name, near, file.family):
                    self.uses[path].add(name)
        if symbol.kind in TYPES or symbol.kind == "extension":
            self.types[ref] = None
        elif symbol.kind == "function" and self._versions.conventions(file).HAS_PROTOTYPES:
            self.bodies |= dict.fromkeys(self._new.naming.named(symbol.name))

    def _member_changed(self, member: Symbol, parent: Ref) -> None:
        """Suspects a type and its subtypes, and the code that builds them or gives them for an interface."""
        file, kind = self._new.files[parent.path], self._new.files.symbol(parent).kind
        if not (kind in TYPES or kind == "extension") or not (instance := self._new.lineages.this(parent)):
            return
        self.types[parent] = None
        if not isinstance(instance, Object):
            return
        family = [parent, instance.ref, *self._new.hierarchy.subtypes(instance.ref)]
        self.types |= dict.fromkeys(family)
        names = {self._new.files.symbol(ref).name for ref in family}
        if member.kind == "constructor":
            self._suspect_everywhere(file, names)
            self._suspect_everywhere(file, names, CONSTRUCTOR)
        describes_objects = kind == "interface" and self._versions.conventions(file).OBJECTS_MEET_INTERFACES
        if describes_objects or (self._new.rules(file).STRUCTURAL and member.kind in FUNCTIONS):
            implementers = (
                ref for was in self._versions.before(instance.ref) for ref in self._old.hierarchy.subtypes(was)
            )
            self._suspect_everywhere(
                file, names | {self._old.files.symbol(ref).name for ref in implementers}, CONVERSIONS
            )

    def _suspect_everywhere(self, home: File, names: Iterable[str], instead: str = "") -> None:
        """Suspects the uses of these names, or those of another name in the files that hold them."""
        for name in filter(None, names):
            for path in (*self._new.files.mentioning(name, home.family), *self._new.rules(home).quoting(name)):
                self.uses[path].add(instead or name)

    def _importers(self, file: File) -> list[str]:
        module, folder = module_of(file.path), file.path.split("/")[-2:-1]
        found = [path for word in {module, *folder} for path in self._new.files.importing(word, file.family)]
        return found + self._new.files.mentioning(module, file.family)

    def _second_hand_importers(self, file: File, name: str) -> set[str]:
        """The files that may import a name from one that only imported it for itself."""
        if self._old.rules(file).NAMESPACES or file.unit.exports != FILE:
            return set()
        return set(self._importers(file)).intersection(self._new.files.mentioning(name, file.family))

    def _names_from_star(self, file: File, star: Symbol) -> list[str]:
        """The names that an import of all names brought."""
        sources = [
            source
            for source in self._old.scopes.starred(file, Ref(file.path, star.parent))
            if isinstance(source, Object)
        ]
        homes = [(self._old.files[source.ref.path].unit, source.ref.number) for source in sources]
        return [name for unit, number in homes for name in unit.children.get(number or unit.exports, ())]

    def _no_longer_inherited(self, was: Ref, now: Ref) -> list[str]:
        """The names of the members of the ancestors that a type has lost."""
        kept = set(map(self._new.naming.label, ancestry(self._new, now)))
        lost = [tier for tier in self._old.lineages.of(was).tiers if self._old.naming.label(tier[0].ref) not in kept]
        members = (member for tier in lost for part in tier for member in members_of(self._old, part.ref))
        return [self._old.files.symbol(member).name for member in members]

    def _outline(self, file: File, numbers: list[int]) -> set[object]:
        """What other code relies on in the symbols of one place."""
        symbols = (file.unit.symbols[number] for number in numbers)
        compares_types = not self._new.rules(file).DYNAMIC
        return {_relied_on(file.unit, symbol, compares_types) for symbol in symbols if symbol.name or symbol.bases}


def passes_on(file: File, imported: Symbol) -> bool:
    """Whether an import is meant for other files, as in a package's `__init__.py`."""
    if file.unit.exports != FILE:
        return imported.parent == file.unit.exports
    stands_for_folder = module_of(file.path) not in posixpath.basename(file.path)
    return "pub" in imported.marks or stands_for_folder


def _last_namespace(unit: Unit) -> str:
    return unit.namespace(len(unit.symbols) - 1)


def _relied_on(unit: Unit, symbol: Symbol, compares_types: bool) -> object:
    """What other code relies on in a symbol, in a form that compares across versions."""

    def compared(parameter: Parameter) -> object:
        if not compares_types or symbol.kind not in FUNCTIONS:
            return parameter._replace(type=UNKNOWN)
        keyword = None if parameter.kind == "positional" else parameter.name
        return unit.spelling(parameter.type), parameter.optional, keyword

    parameters = tuple(map(compared, symbol.parameters or ()))
    source = unit.last_name(symbol.type) if symbol.kind == "import" else ""
    bases = tuple(map(unit.spelling, symbol.bases))
    return symbol.kind, parameters, _BINDING_MARKS.intersection(symbol.marks), source, bases
