"""Types that met an interface in the old version of the code, and do not in the new."""

from collections.abc import Iterator

from sidecar.index.changes.doubts import REPLACED, Doubts
from sidecar.index.changes.faults import BytePosition, Fault, StaleOverride, StrayOverride, UnmetInterface
from sidecar.index.changes.hidden_names import HiddenNames
from sidecar.index.changes.obligations import Obligations
from sidecar.index.changes.queries import (
    ancestry,
    declaration_of,
    has_mark,
    is_type,
    members_of,
    name_position,
    position_of,
)
from sidecar.index.changes.renames import Renames
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import CONVERSIONS
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Found, Gap, Ref


class Interfaces:
    def __init__(self, versions: Versions, hidden: HiddenNames, renames: Renames, doubts: Doubts) -> None:
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self._hidden = hidden
        self._renames = renames
        self._doubts = doubts

    def of_type(self, ref: Ref) -> Iterator[Fault]:
        """The faults of a type that names its bases, or of a block that implements an interface."""
        file, symbol = self._new.files[ref.path], self._new.files.symbol(ref)
        if not symbol.bases or self._versions.has_new_syntax_errors(ref.path):
            return
        before, now = self._obligations(file)
        missing, strays = self._readable(file, now.missing(ref)), self._readable(file, now.strays(ref))
        missing = [member for member in missing if not self._may_be_misplaced(member, ref)]
        if not missing and self._versions.conventions(file).OVERRIDES_BY_NAME and is_type(self._new, ref):
            unmarked = (member for member in members_of(self._new, ref) if member not in strays)
            yield from filter(None, (self._stale_override(member, ref) for member in unmarked))
        if not missing and now.shows_all_methods(ref):
            yield from filter(None, [self._unmet_library_base(ref)])
        if not (missing or strays) or not (old_types := self._versions.before(ref)):
            return
        missed_before = {self._old.files.symbol(member).name for was in old_types for member in before.missing(was)}
        # Where a class may be abstract without saying so, one that lacked members before is meant to be.
        was_abstract = bool(missed_before) and self._versions.conventions(file).IMPLICITLY_ABSTRACT
        missing = [member for member in missing if self._new.files.symbol(member).name not in missed_before]
        if missing and not was_abstract:
            yield self._unmet(name_position(symbol), ref, missing)
        for stray in strays:
            overridden = [
                above for was in self._forerunners(stray, old_types) for above in self._old.hierarchy.overridden(was)
            ]
            if overridden:
                member, base = self._new.files.symbol(stray), self._old.files.parent(overridden[0])
                yield StrayOverride(name_position(member), member.name, self._old.naming.label(base))

    def at_conversions(self, file: File) -> Iterator[Fault]:
        """The faults where a value is given for an interface, which it met by having all its members."""
        before, now = self._obligations(file)
        for use in file.unit.uses(CONVERSIONS):
            if use.guarded or not (conversion := now.conversion(file, use)):
                continue
            given, interface = conversion
            if not (lacking := self._readable(file, now.lacking(given, interface))):
                continue
            old_conversion = before.conversion(*self._versions.formerly(file, use))
            if old_conversion and not before.lacking(*old_conversion):
                yield self._unmet(position_of(use), given, lacking)

    def _unmet_library_base(self, ref: Ref) -> UnmetInterface | None:
        """The fault of a class that has lost its only method of a name, which a library's base leaves to it."""
        had = [name for was in self._versions.before(ref) for name in _method_names(self._old, was)]
        has = set(_method_names(self._new, ref))
        bases = {name: self._doubts.demanding_base(ref, name) for name in had if name not in has}
        if not (base := next(filter(None, bases.values()), "")):
            return None
        lacking = tuple(name for name in bases if bases[name] == base)
        return UnmetInterface(name_position(self._new.files.symbol(ref)), self._name(ref), base, lacking, None)

    def _stale_override(self, member: Ref, owner: Ref) -> StaleOverride | None:
        """The fault of a method that was left behind when the one that it overrode was renamed."""
        symbol = self._new.files.symbol(member)
        if symbol.kind not in ("method", "property"):
            return None
        overridden = [above for was in self._versions.before(member) for above in self._old.hierarchy.overridden(was)]
        # The farthest is the one that was renamed. Any override in between is stale itself.
        if not overridden or self._versions.after(original := overridden[-1]):
            return None
        is_private = has_mark(self._old, [original], "private") or symbol.name.startswith(("#", "__"))
        successor = self._renames.successor(original)
        if is_private or not successor or not successor.interchangeable:
            return None
        renamed = self._new.members.inherited(owner, successor.name)
        if not isinstance(renamed, Found) or self._new.lineages.owner(renamed.refs[0]) == owner:
            return None
        base = self._new.files.parent(renamed.refs[0])
        is_still_inherited = not isinstance(self._new.members.inherited(base, symbol.name), Gap)
        if is_still_inherited or self._doubts.from_bases(owner, symbol.name, original) == REPLACED:
            return None
        place = declaration_of(self._new, renamed.refs[0])
        return StaleOverride(name_position(symbol), symbol.name, self._name(base), successor.name, place)

    def _may_be_misplaced(self, needed: Ref, owner: Ref) -> bool:
        """Whether a syntax error may have cut a type short, and left its member of that name outside it."""
        name = self._new.files.symbol(needed).name
        units = (self._new.files[ancestor.path].unit for ancestor in ancestry(self._new, owner))
        namesakes = (unit.symbols[number] for unit in units if unit.errors for number in unit.by_name.get(name, ()))
        return any(symbol.kind == "function" for symbol in namesakes)

    def _obligations(self, file: File) -> tuple[Obligations, Obligations]:
        conventions = self._versions.conventions(file)
        return Obligations(self._old, conventions), Obligations(self._new, conventions)

    def _forerunners(self, member: Ref, old_types: list[Ref]) -> list[Ref]:
        """The old members in the place of a new one, or those that seem to have been renamed to it."""
        if in_place := self._versions.before(member):
            return in_place
        name = self._new.files.symbol(member).name
        lost = (old for was in old_types for old in members_of(self._old, was) if not self._versions.after(old))
        return [old for old in lost if (successor := self._renames.successor(old)) and successor.name == name]

    def _readable(self, file: File, members: list[Ref]) -> list[Ref]:
        """The members whose names the change did not put in code that cannot be read."""
        return [ref for ref in members if not self._hidden.is_obscured(self._new.files.symbol(ref).name, file.family)]

    def _unmet(self, position: BytePosition, given: Ref, lacking: list[Ref]) -> UnmetInterface:
        interface = self._name(self._new.files.parent(lacking[0]))
        names = tuple(dict.fromkeys(self._new.files.symbol(member).name for member in lacking))
        return UnmetInterface(position, self._name(given), interface, names, declaration_of(self._new, lacking[0]))

    def _name(self, ref: Ref) -> str:
        file, symbol = self._new.files[ref.path], self._new.files.symbol(ref)
        return file.unit.last_name(symbol.type) if symbol.kind == "extension" else symbol.name


def _method_names(graph: Parts, ref: Ref) -> list[str]:
    """The names of the methods of a type and of its ancestors in the project."""
    members = (graph.files.symbol(member) for holder in ancestry(graph, ref) for member in members_of(graph, holder))
    return [member.name for member in members if member.kind == "method"]
