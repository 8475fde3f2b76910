"""Types that met an interface in the old version of the code and do not in the new."""

from collections.abc import Iterator

from sidecar.index.facts.unit import CONVERSIONS, FUNCTIONS, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import PARTLY, Object, Ref
from sidecar.review.checks.broken import Breakage
from sidecar.review.checks.doubts import Doubts
from sidecar.review.checks.versions import Versions


class UnmetInterfaces:
    def __init__(self, versions: Versions, doubts: Doubts) -> None:
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self._doubts = doubts

    def of_type(self, ref: Ref) -> Iterator[Breakage]:
        """Of a type that names its interfaces, or of a block that implements one."""
        file, symbol = self._new.files[ref.path], self._new.files.symbol(ref)
        if not symbol.bases or file.unit.errors > self._versions.old_file(ref.path).unit.errors:
            return
        missing, stray = _missing(self._new, ref), _stray(self._new, ref)
        if not (missing or stray) or not (before := self._versions.before(ref)):
            return
        known = {self._old.files.symbol(one).name for was in before for one in _missing(self._old, was)}
        missing = [one for one in missing if self._new.files.symbol(one).name not in known]
        if missing := self._sure(file, missing):
            yield self._unmet((symbol.line, symbol.column, len(symbol.name.encode())), self._name(ref), missing)
        for member in self._sure(file, stray):
            if above := [
                one for was in self._forerunners(member, before) for one in self._old.hierarchy.overridden(was)
            ]:
                own, base = self._new.files.symbol(member), self._old.naming.label(self._old.files.parent(above[0]))
                message = f"`{base}` has no member of this name with these parameters."
                yield Breakage(
                    own.line, own.column, len(own.name), f"`{own.name}` no longer overrides anything", message
                )

    def at_conversions(self, file: File) -> Iterator[Breakage]:
        """Where a value is given for an interface that it meets by having its members."""
        for use in file.unit.uses(CONVERSIONS):
            found = not use.guarded and _conversion(self._new, file, use)
            if found and (missing := self._sure(file, _lacking(self._new, *found))):
                was = _conversion(self._old, *self._versions.formerly(file.path, use))
                if was and not _lacking(self._old, *was):
                    yield self._unmet(use[:3], self._name(found[0]), missing)

    def _forerunners(self, member: Ref, old_types: list[Ref]) -> list[Ref]:
        """The old members in its place, or those that seem to have been renamed to it."""
        name = self._new.files.symbol(member).name
        old_members = (one for was in old_types for one in _members(self._old, was))
        lost = (one for one in old_members if not self._versions.after(one))
        return self._versions.before(member) or [one for one in lost if self._versions.successor(one) == name]

    def _sure(self, file: File, members: list[Ref]) -> list[Ref]:
        return [ref for ref in members if not self._doubts.is_obscured(self._new.files.symbol(ref).name, file.family)]

    def _name(self, ref: Ref) -> str:
        file, symbol = self._new.files[ref.path], self._new.files.symbol(ref)
        return file.unit.last_name(symbol.type) if symbol.kind == "extension" else symbol.name

    def _unmet(self, where: tuple[int, int, int], name: str, missing: list[Ref]) -> Breakage:
        interface = self._name(self._new.files.parent(missing[0]))
        names = ", ".join(dict.fromkeys(f"`{self._new.files.symbol(ref).name}`" for ref in missing))
        title = f"{f'`{name}`' if name else 'This'} no longer implements `{interface}`"
        needed = missing[0].path, self._new.files.symbol(missing[0]).line, "What the interface asks for"
        return Breakage(*where, title, f"It lacks {names}, as `{interface}` declares it.", needed)


def _conversion(graph: Parts, file: File, use: Use) -> tuple[Ref, Ref] | None:
    """The type that is given and the interface that is expected, if all methods of the type are known."""
    expected = graph.resolver.value(file, use.call)
    if (
        not isinstance(expected, Object)
        or graph.files.symbol(expected.ref).kind != "interface"
        or PARTLY in expected.bindings
    ):
        return None
    given = graph.resolver.value(file, use.term)
    known = isinstance(given, Object) and given.side == "instance" and not graph.lineages.of(given.ref).outside
    return (given.ref, expected.ref) if known and isinstance(given, Object) else None


def _lacking(graph: Parts, given: Ref, interface: Ref) -> list[Ref]:
    if graph.hierarchy.is_structural(interface):
        return graph.hierarchy.unmet(given, interface)
    names = {ref: graph.files.symbol(ref).name for ref in graph.hierarchy.required(interface)}
    is_inherent = graph.rules(graph.files[given.path]).is_inherent
    return [
        ref for ref, name in names.items() if name.isidentifier() and not (graph.own(given, name) or is_inherent(name))
    ]


def _missing(graph: Parts, ref: Ref) -> list[Ref]:
    """The abstract members that a type must implement, and does not."""
    file, symbol = graph.files[ref.path], graph.files.symbol(ref)
    rules = graph.rules(file)
    if symbol.kind == "extension":
        needed = [
            one
            for base in graph.hierarchy.bases(ref)
            for one in graph.hierarchy.required(base)
            if graph.files.parent(one) == base
        ]
        holders = [ref]
    else:
        needed, lineage = graph.hierarchy.required(ref), graph.lineages.of(ref)
        holders = [part.ref for tier in lineage.tiers for part in tier]
        if not _must_be_whole(graph, ref, holders) or rules.STRUCTURAL or rules.CLOSED_MODULES:
            return []
        # A library's class may serve an interface, and in Python a class beside it too.
        if lineage.outside and not any("root" in graph.files.symbol(holder).marks for holder in holders):
            of_classes = (one for one in needed if graph.files.symbol(graph.files.parent(one)).kind == "class")
            needed = [] if file.family == "python" else list(of_classes)
    if any("open" in graph.files.symbol(holder).marks for holder in holders):
        return []

    def is_met(member: Ref) -> bool:
        name = graph.files.symbol(member).name
        if graph.files.symbol(graph.files.parent(member)).kind == "interface" and rules.is_inherent(name):
            return True
        found = (one for holder in holders for one in graph.own(holder, name))
        return any(_is_concrete(graph, one) and _serves(graph, one, member) for one in found)

    return [member for member in needed if not is_met(member)]


def _must_be_whole(graph: Parts, ref: Ref, lineage: list[Ref]) -> bool:
    """In Python and C++ a class is abstract without saying so. It need be whole only if nothing derives from it."""
    file, symbol = graph.files[ref.path], graph.files.symbol(ref)
    if symbol.kind not in ("class", "struct", "enum") or {"abstract", "declared"} & {*symbol.marks}:
        return False
    if file.family not in ("python", "c"):
        return graph.rules(file).declares_members(file.path)
    enforced = file.family == "c" or any("enforced" in graph.files.symbol(one).marks for one in lineage)
    declares = any(graph.files.parent(one) == ref for one in graph.hierarchy.required(ref))
    return enforced and not declares and not graph.hierarchy.subtypes(ref)


def _is_concrete(graph: Parts, ref: Ref) -> bool:
    declared_only = (
        graph.files[ref.path].family == "script" and graph.files.symbol(graph.files.parent(ref)).kind == "interface"
    )
    return "abstract" not in graph.files.symbol(ref).marks and not declared_only


def _serves(graph: Parts, member: Ref, needed: Ref) -> bool:
    file = graph.files[member.path]
    ours, theirs = graph.files.symbol(member).parameters, graph.files.symbol(needed).parameters
    if ours is None or theirs is None or file.family == "python":
        return True
    if graph.rules(file).DYNAMIC:  # it may take fewer arguments than it is given
        return any(one.kind == "rest" for one in theirs) or sum(not one.optional for one in ours) <= len(theirs)
    return len(ours) == len(theirs)


def _stray(graph: Parts, ref: Ref) -> list[Ref]:
    """The members that say that they override something, and do not."""
    file, symbol = graph.files[ref.path], graph.files.symbol(ref)
    block = symbol.kind == "extension"
    if not any(graph.hierarchy.bases(ref)) if block else graph.lineages.of(ref).outside or file.family == "python":
        return []
    holders = list(graph.hierarchy.bases(ref)) if block else [tier[0].ref for tier in graph.lineages.of(ref).tiers[1:]]
    if any("open" in graph.files.symbol(holder).marks for holder in holders):
        return []

    def overrides(member: Ref) -> bool:
        own = graph.files.symbol(member)
        above = (one for holder in holders for one in graph.own(holder, own.name))
        loose = graph.rules(file).DYNAMIC or own.kind not in FUNCTIONS
        return graph.rules(file).is_inherent(own.name) or any(loose or _serves(graph, member, one) for one in above)

    claiming = (one for one in _members(graph, ref) if block or "override" in graph.files.symbol(one).marks)
    return [one for one in claiming if not overrides(one)]


def _members(graph: Parts, ref: Ref) -> list[Ref]:
    children = graph.files[ref.path].unit.children.get(ref.number, {})
    return [Ref(ref.path, one) for numbers in children.values() for one in numbers]
