"""What derives from a type, and which members take one another's place."""

from collections.abc import Iterator

from sidecar.index.catalog import is_resolved
from sidecar.index.facts.unit import FUNCTIONS, TYPES
from sidecar.index.graph.edges import Edges
from sidecar.index.graph.naming import Naming
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.values import Found, Library, Object, Ref, Value, options_of

_DERIVING = (TYPES | {"extension"}) - {"variant", "object"}
_GO_SYNONYMS = {"byte": "uint8", "rune": "int32"}


class Hierarchy:
    def __init__(self, resolver: Resolver, edges: Edges, naming: Naming) -> None:
        self._resolver = resolver
        self._edges = edges
        self._naming = naming
        self._files, self._lookups, self._lineages = resolver.files, resolver.lookups, resolver.lineages
        self._subtypes: dict[Ref, list[Ref]] = {}

    def subtypes(self, base: Ref) -> list[Ref]:
        """The types below one, at any depth and nearest first. A block that implements a trait stands for its type."""
        if base not in self._subtypes:
            found = [base]
            for ref in found:
                found += [lower for lower in dict.fromkeys(self._derived(ref)) if lower not in found]
            if self.is_structural(base):
                found = [base, *(ref for ref in dict.fromkeys(self._candidates(base)) if not self.unmet(ref, base))]
            self._subtypes[base] = [ref for ref in found if ref != base]
        return self._subtypes[base]

    def overriders(self, member: Ref) -> list[Ref]:
        """The members of subtypes that take a member's place."""
        symbol, owner = self._files.symbol(member), self._lineages.owner(member)
        if not owner or symbol.kind == "constructor" or self._is_extension(self._files.parent(member)):
            return []
        found = (ref for subtype in self.subtypes(owner) for ref in self._counterparts(subtype, owner, symbol.name))
        return [ref for ref in dict.fromkeys(found) if ref != member and self._lineages.overrides(ref, member)]

    def overridden(self, member: Ref) -> list[Ref]:
        """The members of bases and interfaces whose place a member takes."""
        file, symbol, owner = self._files[member.path], self._files.symbol(member), self._lineages.owner(member)
        parent = self._files.parent(member)
        if symbol.kind == "constructor" or "static" in symbol.marks:
            return []
        if self._lookups.rules(file).STRUCTURAL:
            namesakes = self._naming.namesakes(symbol.name, file.family)
            declared = [ref for ref in namesakes if ref != member and self.is_structural(self._files.parent(ref))]
            return [ref for ref in declared if owner and not self.unmet(owner, self._files.parent(ref))]
        if self._is_extension(parent) and self._lookups.rules(file).CLOSED_MODULES:
            holders = [*self.bases(parent)]
        else:
            holders = self._lineages.of(owner).types[1:] if owner else []
        above = [ref for holder in holders for ref in self._lookups.own(holder, symbol.name)]
        return [ref for ref in above if self._lineages.overrides(member, ref)]

    def bases(self, ref: Ref) -> Iterator[Ref]:
        """Those of a type's direct bases that the project defines."""
        file = self._files[ref.path]
        for term in file.unit.symbols[ref.number].bases:
            options = options_of(self._resolver.value(file, term))
            yield from (base.ref for base in options if isinstance(base, Object))

    def is_structural(self, ref: Ref) -> bool:
        """Whether it is an interface that a type implements by having its methods, as in Go."""
        return self._lookups.rules(self._files[ref.path]).STRUCTURAL and self._files.symbol(ref).kind == "interface"

    def required(self, base: Ref) -> list[Ref]:
        """The abstract members of a type and of its ancestors."""
        units = [(holder, self._files[holder.path].unit) for holder in self._lineages.of(base).types]
        return [
            Ref(holder.path, number)
            for holder, unit in units
            for numbers in unit.children.get(holder.number, {}).values()
            for number in numbers
            if "abstract" in unit.symbols[number].marks and unit.symbols[number].kind not in TYPES
        ]

    def unmet(self, ref: Ref, interface: Ref) -> list[Ref]:
        """The methods of a structural interface that a type lacks, or has with other parameters."""
        return [needed for needed in self.required(interface) if not self._has_method(ref, needed)]

    def _is_extension(self, ref: Ref) -> bool:
        return self._files.symbol(ref).kind == "extension"

    def _has_method(self, ref: Ref, needed: Ref) -> bool:
        found = self._resolver.members.inherited(ref, self._files.symbol(needed).name)
        return isinstance(found, Found) and any(
            self._files.symbol(method).kind in FUNCTIONS and self._alike(method, needed) for method in found.refs
        )

    def _alike(self, method: Ref, other: Ref) -> bool:
        """Whether two methods have the same types. One that an alias or a type parameter hides counts as any."""
        ours, theirs = self._type_names(method), self._type_names(other)
        if len(ours) != len(theirs):
            return False
        return all(own == wanted for own, wanted in zip(ours, theirs, strict=True) if own and wanted)

    def _type_names(self, function: Ref) -> list[str]:
        """The names of the types of a function's parameters, and then of its result."""
        file, symbol = self._files[function.path], self._files.symbol(function)
        terms = [*(parameter.type for parameter in symbol.parameters or ()), symbol.type]
        return [self._type_name(self._resolver.value(file, term)) for term in terms]

    def _type_name(self, value: Value) -> str:
        if isinstance(value, Library):
            return _GO_SYNONYMS.get(value.name, value.name)
        return self._files.symbol(value.ref).name if isinstance(value, Object) else ""

    def _derived(self, base: Ref) -> Iterator[Ref]:
        """The types directly below one. They lie in the files that use it."""
        symbol = self._files.symbol(base)
        if symbol.kind not in TYPES or not symbol.name:
            return
        edges = [edge for edge in self._edges.references(base) if edge.kind in ("implements", "call")]
        if not is_resolved(base.path):
            yield from (Ref(edge.path, edge.within) for edge in edges if edge.kind == "implements" and edge.within)
        for file in self._files.each(edge.path for edge in edges if edge.sure):
            for number, other in enumerate(file.unit.symbols):
                if other.bases and other.kind in _DERIVING and base in self.bases(Ref(file.path, number)):
                    yield Ref(file.path, number)

    def _candidates(self, interface: Ref) -> Iterator[Ref]:
        """The types that have the interface's rarest method, their own or embedded."""
        family = self._files[interface.path].family
        names = [self._files.symbol(ref).name for ref in self.required(interface)]
        rarest = min(names, key=lambda name: len(self._files.defining(name, family)), default="")
        methods = self._naming.namesakes(rarest, family) if rarest else ()
        owners = [owner for method in methods if (owner := self._lineages.owner(method))]
        for owner in owners:
            owners += [lower for lower in self._derived(owner) if lower not in owners]
            yield owner

    def _counterparts(self, subtype: Ref, base: Ref, name: str) -> list[Ref]:
        """The members of that name that a subtype has in the place of its base's."""
        if self.is_structural(base):
            found = self._resolver.members.inherited(subtype, name)
            return [ref for ref in found.refs if self._lineages.owner(ref) != base] if isinstance(found, Found) else []
        if self._is_extension(subtype):
            return self._lookups.own(subtype, name)
        return [ref for part in self._lineages.of(subtype).own_parts for ref in self._lookups.own(part.ref, name)]
