"""What a type owes its interfaces and bases, in one version of the code."""

from sidecar.index.changes.conventions import Conventions
from sidecar.index.changes.queries import ancestry, has_mark, members_of, parts_of
from sidecar.index.facts.unit import FUNCTIONS, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import PARTLY, Object, Ref


class Obligations:
    """Answers for the types of one language."""

    def __init__(self, graph: Parts, conventions: Conventions) -> None:
        self._graph = graph
        self._conventions = conventions
        self._symbol = graph.files.symbol

    def missing(self, ref: Ref) -> list[Ref]:
        """The abstract members that a type, or a block that implements a trait, must have and does not."""
        is_block = self._symbol(ref).kind == "extension"
        holders = [ref] if is_block else parts_of(self._graph, ref)
        if has_mark(self._graph, holders, "open"):
            return []
        needed = self._needed_by_block(ref) if is_block else self._needed_by_type(ref, holders)
        return [member for member in needed if not self._is_met(member, holders)]

    def shows_all_methods(self, ref: Ref) -> bool:
        """Whether a class must serve all that its libraries' bases ask for, and with methods that the graph sees."""
        holders = parts_of(self._graph, ref)
        if not all(self._conventions.spells_out_methods(holder.path) for holder in holders):
            return False
        # An enum may leave a method to its constants, and a syntax error may have cut a class short.
        if self._symbol(ref).kind == "enum" or any(self._graph.files[holder.path].unit.errors for holder in holders):
            return False
        return self._must_be_whole(ref, holders) and not has_mark(self._graph, holders, "open")

    def strays(self, ref: Ref) -> list[Ref]:
        """The members that say that they override something, and do not."""
        members = members_of(self._graph, ref)
        if self._symbol(ref).kind == "extension":
            bases = list(self._graph.hierarchy.bases(ref))
            if not bases:
                return []
        else:
            if self._graph.lineages.of(ref).outside or self._conventions.LOOSE_OVERRIDES:
                return []
            bases = ancestry(self._graph, ref)[1:]
            members = [member for member in members if "override" in self._symbol(member).marks]
        if has_mark(self._graph, bases, "open"):
            return []
        return [member for member in members if not self._overrides(member, bases)]

    def conversion(self, file: File, use: Use) -> tuple[Ref, Ref] | None:
        """The type that is given and the interface that is expected, if all members of the type are known."""
        expected = self._graph.resolver.value(file, use.call)
        if not isinstance(expected, Object) or self._symbol(expected.ref).kind != "interface":
            return None
        if PARTLY in expected.bindings:
            return None
        given = self._graph.resolver.value(file, use.term)
        if not isinstance(given, Object) or given.side != "instance" or self._graph.lineages.of(given.ref).outside:
            return None
        return given.ref, expected.ref

    def lacking(self, given: Ref, interface: Ref) -> list[Ref]:
        """The members that a value needs to pass for an interface which its type does not name."""
        if self._graph.hierarchy.is_structural(interface):
            return self._graph.hierarchy.unmet(given, interface)

        def is_there(name: str) -> bool:
            return not name.isidentifier() or bool(self._graph.own(given, name)) or self._is_inherent(given, name)

        return [
            member for member in self._graph.hierarchy.required(interface) if not is_there(self._symbol(member).name)
        ]

    def _needed_by_block(self, block: Ref) -> list[Ref]:
        """The abstract members of the trait that a block implements. Those of its bases have blocks of their own."""
        return [
            member
            for trait in self._graph.hierarchy.bases(block)
            for member in self._graph.hierarchy.required(trait)
            if self._graph.files.parent(member) == trait
        ]

    def _needed_by_type(self, ref: Ref, holders: list[Ref]) -> list[Ref]:
        rules = self._graph.rules(self._graph.files[ref.path])
        if rules.STRUCTURAL or rules.CLOSED_MODULES or not self._must_be_whole(ref, holders):
            return []
        needed = self._graph.hierarchy.required(ref)
        has_library_class = self._graph.lineages.of(ref).outside and not has_mark(self._graph, holders, "root")
        if not has_library_class:
            return needed
        if self._conventions.LOOSE_OVERRIDES:
            return []
        # A library's class may serve an interface, but not an abstract class that derives from it.
        return [member for member in needed if self._holder_kind(member) == "class"]

    def _must_be_whole(self, ref: Ref, holders: list[Ref]) -> bool:
        file, symbol = self._graph.files[ref.path], self._symbol(ref)
        if symbol.kind not in ("class", "struct", "enum") or {"abstract", "declared"}.intersection(symbol.marks):
            return False
        if not self._conventions.IMPLICITLY_ABSTRACT:
            return self._conventions.enforces_interfaces(file)
        if not self._conventions.enforces_abstract_members([self._symbol(holder) for holder in holders]):
            return False
        # A class is meant to be abstract if it declares such a member itself, or if another derives from it.
        declares_one = any(self._graph.files.parent(member) == ref for member in self._graph.hierarchy.required(ref))
        return not declares_one and not self._graph.hierarchy.subtypes(ref)

    def _is_met(self, needed: Ref, holders: list[Ref]) -> bool:
        name = self._symbol(needed).name
        if self._holder_kind(needed) == "interface" and self._is_inherent(needed, name):
            return True
        namesakes = (member for holder in holders for member in self._graph.own(holder, name))
        return any(self._is_concrete(member) and self._serves(member, needed) for member in namesakes)

    def _overrides(self, member: Ref, bases: list[Ref]) -> bool:
        symbol = self._symbol(member)
        if self._is_inherent(member, symbol.name):
            return True
        namesakes = [above for base in bases for above in self._graph.own(base, symbol.name)]
        if self._graph.rules(self._graph.files[member.path]).DYNAMIC or symbol.kind not in FUNCTIONS:
            return bool(namesakes)
        return any(self._serves(member, above) for above in namesakes)

    def _is_concrete(self, member: Ref) -> bool:
        is_only_declared = self._conventions.OBJECTS_MEET_INTERFACES and self._holder_kind(member) == "interface"
        return "abstract" not in self._symbol(member).marks and not is_only_declared

    def _serves(self, member: Ref, needed: Ref) -> bool:
        """Whether a member's parameters let it stand for another."""
        own, given = self._symbol(member).parameters, self._symbol(needed).parameters
        if own is None or given is None or self._conventions.LOOSE_OVERRIDES:
            return True
        if not self._graph.rules(self._graph.files[member.path]).DYNAMIC:
            return len(own) == len(given)
        # It may take fewer arguments than it is given.
        required = sum(not parameter.optional for parameter in own)
        return required <= len(given) or any(parameter.kind == "rest" for parameter in given)

    def _is_inherent(self, near: Ref, name: str) -> bool:
        return self._graph.rules(self._graph.files[near.path]).is_inherent(name)

    def _holder_kind(self, member: Ref) -> str:
        return self._symbol(self._graph.files.parent(member)).kind
