"""What a change may have broken. Only that is looked at, so that most saves cost the reading of one file."""

from collections import defaultdict
from collections.abc import Iterable

from sidecar.index.catalog import is_resolved
from sidecar.index.facts.unit import CONSTRUCTOR, CONVERSIONS, FILE, FUNCTIONS, MODULES, STAR, TYPES, WHOLE, Symbol
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Object, Ref
from sidecar.index.layout import module_of
from sidecar.review.checks.versions import Versions


class Suspects:
    """`uses` has, for each file, the names whose uses are in doubt.

    `types` may no longer meet their interfaces, and `bodies` may no longer match their prototypes.
    """

    def __init__(self, versions: Versions) -> None:
        self.uses: dict[str, set[str]] = defaultdict(set)
        self.types: dict[Ref, None] = {}
        self.bodies: dict[Ref, None] = {}
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        paths = {was: path for path, was in versions.changed.items() if was and is_resolved(was)}
        paths |= {was: path for was, path in list(paths.items()) if versions.new_path(was) == path}
        for was in self._old.files.each(paths):
            now = self._new.files[versions.new_path(was.path)]
            if now.path != was.path or not self._new.files.snapshot.exists(now.path):
                self._file_left(was, now)
            if now.readable:
                self._compare(was, now)

    def _file_left(self, was: File, now: File) -> None:
        self.uses[now.path].update(name for name, _ in now.unit.all_uses())
        for path in self._importers(was):
            self.uses[path].add(MODULES)
        self._anywhere(was, [module_of(was.path)])
        for number in range(1, len(was.unit.symbols)):
            if was.unit.symbols[number].parent in (FILE, was.unit.exports) or self._old.rules(was).NAMESPACES:
                self._gone(was, now, number)

    def _compare(self, was: File, now: File) -> None:
        if was.unit.namespace(len(was.unit.symbols) - 1) != now.unit.namespace(len(now.unit.symbols) - 1):
            self._anywhere(was, (one.name for one in was.unit.symbols if one.kind in TYPES))
        for place, numbers in was.places.items():
            kept = now.places.get(place, [])
            if _outline(was, numbers) == _outline(now, kept):
                continue
            for number in numbers:
                self._gone(was, now, number)
            for number in kept:
                self._altered(Ref(now.path, number))
            if parents := now.places.get(place[1:]) if was.unit.symbols[numbers[0]].kind != "import" else None:
                self._member_changed(was.unit.symbols[numbers[0]], [Ref(now.path, one) for one in parents])
        for place, numbers in now.places.items():
            symbol = now.unit.symbols[numbers[0]]
            demanding = "abstract" in symbol.marks or symbol.kind == "constructor"
            if demanding and place not in was.places and place[1:] in was.places:
                self._member_changed(symbol, [Ref(now.path, symbol.parent)])

    def _gone(self, was: File, now: File, number: int) -> None:
        """A symbol that is no longer there, or not as it was."""
        symbol, ref = was.unit.symbols[number], Ref(was.path, number)
        if symbol.name == STAR:
            self._anywhere(was, self._starred(was, symbol))
        elif symbol.name in ("default", WHOLE):
            for path in self._importers(was):
                self.uses[path].update(name for name, _ in self._new.files[path].unit.all_uses())
        elif symbol.kind == "import" and symbol.parent != was.unit.exports != FILE:
            self.uses[now.path].add(symbol.name)
        elif symbol.kind == "import" and not _passes_on(was, symbol):
            takers = () if self._old.rules(was).NAMESPACES else self._importers(was)
            holders = self._new.files.mentioning(symbol.name, was.family) if takers else ()
            for path in {now.path, *set(takers).intersection(holders)}:
                self.uses[path].add(symbol.name)
        elif was.unit.symbols[symbol.parent].kind in FUNCTIONS:
            self.uses[now.path].add(symbol.name)
        elif symbol.kind != "object":
            self._anywhere(was, [symbol.name])
            if symbol.bases and symbol.kind in TYPES and (kept := self._versions.after(ref)):
                self._anywhere(was, self._inherited(ref, kept[0]))

    def _altered(self, ref: Ref) -> None:
        """Its uses may be spelt otherwise."""
        file = self._new.files[ref.path]
        if (symbol := file.unit.symbols[ref.number]).name and symbol.kind in FUNCTIONS | TYPES:
            for name, near in self._new.edges.spellings(ref):
                for path in self._new.files.near(name, near, file.family):
                    self.uses[path].add(name)
        if symbol.kind in TYPES or symbol.kind == "extension":
            self.types[ref] = None
        elif symbol.kind == "function" and file.family == "c":
            self.bodies |= dict.fromkeys(self._new.naming.named(symbol.name))

    def _member_changed(self, member: Symbol, parents: list[Ref]) -> None:
        for parent in parents:
            file = self._new.files[parent.path]
            this = (
                self._new.lineages.this(parent)
                if self._new.files.symbol(parent).kind in TYPES | {"extension"}
                else None
            )
            if not isinstance(this, Object):
                self.types |= dict.fromkeys([parent] if this else [])
                continue
            family = [parent, this.ref, *self._new.hierarchy.subtypes(this.ref)]
            self.types |= dict.fromkeys(family)
            names = {self._new.files.symbol(ref).name for ref in family}
            if member.kind == "constructor":
                self._anywhere(file, names)
                self._anywhere(file, names, CONSTRUCTOR)
            described = file.family == "script" and self._new.files.symbol(parent).kind == "interface"
            if described or (self._new.rules(file).STRUCTURAL and member.kind in FUNCTIONS):
                met = (one for was in self._versions.before(this.ref) for one in self._old.hierarchy.subtypes(was))
                self._anywhere(file, names | {self._old.files.symbol(one).name for one in met}, CONVERSIONS)

    def _anywhere(self, home: File, names: Iterable[str], instead: str = "") -> None:
        for name in filter(None, names):
            for path in (*self._new.files.mentioning(name, home.family), *self._new.rules(home).quoting(name)):
                self.uses[path].add(instead or name)

    def _importers(self, file: File) -> list[str]:
        words = {module_of(file.path), *file.path.split("/")[-2:-1]}
        found = [path for word in words for path in self._new.files.importing(word, file.family)]
        return found + self._new.files.mentioning(module_of(file.path), file.family)

    def _starred(self, file: File, star: Symbol) -> list[str]:
        sources = self._old.scopes.starred(file, Ref(file.path, star.parent))
        homes = [(self._old.files[one.ref.path].unit, one.ref.number) for one in sources if isinstance(one, Object)]
        return [name for unit, number in homes for name in unit.children.get(number or unit.exports, ())]

    def _inherited(self, was: Ref, now: Ref) -> list[str]:
        """The names of the members of the ancestors that a type has lost."""
        kept = {self._new.naming.label(tier[0].ref) for tier in self._new.lineages.of(now).tiers}
        lost = [tier for tier in self._old.lineages.of(was).tiers if self._old.naming.label(tier[0].ref) not in kept]
        parts = [part.ref for tier in lost for part in tier]
        return [name for ref in parts for name in self._old.files[ref.path].unit.children.get(ref.number, ())]


def _passes_on(file: File, imported: Symbol) -> bool:
    """Whether an import is meant for other files, as in a package's `__init__.py`."""
    stands_for_folder = module_of(file.path) not in file.path.rpartition("/")[2]
    return "pub" in imported.marks or file.unit.exports != FILE or stands_for_folder


def _outline(file: File, numbers: list[int]) -> set[object]:
    """What other code relies on in the symbols of one place."""
    unit = file.unit

    def relied_on(symbol: Symbol) -> object:
        typed = symbol.kind in FUNCTIONS and file.family not in ("python", "script")
        parameters = [one._replace(type=0) if not typed else unit.spelling(one.type) for one in symbol.parameters or ()]
        optional = [one.optional for one in symbol.parameters or ()]
        marks = {"abstract", "declared", "static", "receiver"}.intersection(symbol.marks)
        source = unit.last_name(symbol.type) if symbol.kind == "import" else ""
        return symbol.kind, *parameters, *optional, *sorted(marks), source, *map(unit.spelling, symbol.bases)

    return {
        relied_on(unit.symbols[number]) for number in numbers if unit.symbols[number].name or unit.symbols[number].bases
    }
