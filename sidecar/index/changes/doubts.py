"""Whether a use of a removed definition may still work, and how likely that is."""

import posixpath
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from sidecar.index.changes.hidden_names import HiddenNames
from sidecar.index.changes.queries import (
    form_of,
    has_mark,
    is_type,
    parts_of,
    receiver_of,
    receivers,
    star_imports,
)
from sidecar.index.changes.renames import Renames
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import FILE, FUNCTIONS, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.naming import is_telling
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Found, Gap, Namespace, Object, Ref, Variable, options_of
from sidecar.index.installed.bases import LibraryBases
from sidecar.index.installed.outlines import BaseReading


class Weight(Enum):
    SLIGHT = auto()  # The use is probably broken, and gets a warning.
    SERIOUS = auto()  # The use cannot be judged, and the review says so.
    DECISIVE = auto()  # Something else is known to take the definition's place.


class Doubt(NamedTuple):
    """A reason why a use may still work. `clause` says it for a finding or for the summary."""

    weight: Weight
    clause: str = ""


REPLACED = Doubt(Weight.DECISIVE)


class OutsideBase(NamedTuple):
    """A base of `heir` that the project does not define. `candidates` are the dotted names that it may have."""

    heir: Ref
    candidates: tuple[str, ...]

    @property
    def name(self) -> str:
        """The name as it was written or imported. It is empty for a base that is computed."""
        return self.candidates[-1]


class Doubts:
    def __init__(self, versions: Versions, hidden: HiddenNames, renames: Renames, libraries: LibraryBases) -> None:
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self._hidden = hidden
        self._renames = renames
        self._libraries = libraries
        self.from_bases = cache(self._ask_bases)
        self._has_new_sources = cache(self._compare_sources)

    def about(self, file: File, name: str, use: Use, was: Found, gap: Gap) -> Doubt | None:
        """The doubt about a use that was resolved and now is not. There is none if it is broken for certain."""
        rules, conventions = self._new.rules(file), self._versions.conventions(file)
        if self._hidden.is_obscured(name, file.family):
            return Doubt(Weight.SERIOUS, "the change puts the name in a macro, or in code that does not parse")
        if not was.sure:
            return Doubt(Weight.SERIOUS, "several definitions had that name")
        if conventions.is_fixture_request(file, use):
            if not conventions.is_fixture(self._old.files.symbol(was.refs[0])):
                return REPLACED
            is_plugged_in = conventions.may_be_plugged_in(name, self._versions.manifests(file))
            return Doubt(Weight.SERIOUS, "a plugin or a parametrisation may give it") if is_plugged_in else None
        is_builtin = form_of(file, use.term) == "name" and rules.is_builtin(name)
        if is_builtin or conventions.finds_otherwise(file, name, use, gap):
            return REPLACED
        if not gap.holder and self._is_on_imported_type(file, use, was):
            return REPLACED
        if gap.holder and self._still_declares(gap.holder, name):
            return REPLACED
        if self._may_be_misread(file, name, use, was, gap):
            return Doubt(Weight.SERIOUS, "a definition of that name remains, which this code may mean")
        if has_mark(self._old, was.refs, "documented"):
            return Doubt(Weight.SERIOUS, "only a comment declared it")
        if conventions.may_only_reopen(was.refs[0].path, self._old.files.symbol(was.refs[0])):
            return Doubt(Weight.SERIOUS, "a library may define it too")
        if receiver_of(file, use) is not None and is_type(self._new, gap.holder) and rules.is_inherent(name):
            return REPLACED
        if not rules.DYNAMIC or (rules.NAMESPACES and not gap.holder):
            return self.about_outside_code(file, name, was, gap)
        doubt = self._about_running_code(file, name, use, was, gap)
        doubt = doubt or (self._about_hidden_members(file, name, use, was, gap) if gap.doubtful else None)
        if not doubt and gap.holder and self._new.files.symbol(gap.holder).kind == "trait":
            return Doubt(Weight.SLIGHT, f"a class that takes in `{self._new.naming.label(gap.holder)}` may have it")
        return doubt

    def by_name(self, file: File, name: str, use: Use, removed: Ref) -> Doubt | None:
        """A slight doubt, if a use with an unknown receiver can hardly mean anything but a removed member."""
        conventions, symbol = self._versions.conventions(file), self._old.files.symbol(removed)
        if not conventions.WARNS_BY_NAME or self._hidden.is_obscured(name, file.family):
            return None
        if (use.kind == "call") != (symbol.kind in FUNCTIONS) or "documented" in symbol.marks:
            return None
        was = self._versions.former_outcome(file, use)
        was_resolved = isinstance(was, Found) and was.sure and removed in was.refs
        if not was_resolved and not (is_telling(name) and not self._new.naming.named(name)):
            return None
        if self._calls_super(removed) or conventions.finds_otherwise(file, name, use, Gap()):
            return None
        owner = self._old.lineages.owner(removed)
        if any(self._has_new_sources(kept) for kept in (self._versions.after(owner) if owner else ())):
            return None
        return Doubt(Weight.SLIGHT, "the type of the receiver is not certain")

    def about_outside_code(self, file: File, name: str, was: Found, gap: Gap) -> Doubt | None:
        """The doubt, in a compiled language, that a library or generated code has taken a definition's place."""
        ref, home = was.refs[0], self._old.files[was.refs[0].path]
        if home.unit.namespace(ref.number).partition(".")[0] in self._versions.conventions(file).PLATFORM_NAMESPACES:
            return REPLACED
        if self._versions.manifests(file) and not self._versions.exists(self._versions.new_path(home.path)):
            return Doubt(Weight.SERIOUS, "the dependencies changed too, and one of them may give it")
        if not gap.holder and star_imports(file) - star_imports(self._versions.old_file(file.path)):
            return Doubt(Weight.SERIOUS, "a new import of all names may give it")
        if not gap.doubtful:
            return None
        if has_mark(self._old, was.refs, "override"):
            return REPLACED
        if not gap.holder and self._extended_library(ref):
            weight = Weight.SLIGHT if self._renames.successor(ref) else Weight.SERIOUS
            return Doubt(weight, "the implied receiver is a library's, which may have it too")
        # Where no word marks an override, any exported member may hide one of an embedded type.
        may_be_promoted = self._new.rules(file).STRUCTURAL and name[0].isupper()
        if may_be_promoted and gap.holder:
            return self.from_bases(gap.holder, name, ref)
        sources = [Ref(file.path, FILE), *(parts_of(self._new, gap.holder) if gap.holder else ())]
        if may_be_promoted or any(map(self._has_new_sources, sources)):
            return Doubt(Weight.SERIOUS, "a base, an attribute or an import that cannot be read may give it")
        is_private_to_package = self._new.rules(file).STRUCTURAL
        if is_private_to_package or not gap.holder or not is_type(self._new, gap.holder):
            return None
        return self.from_bases(gap.holder, name, ref)

    def demanding_base(self, holder: Ref, name: str) -> str:
        """The name of a library's base that asks a type for a method. It is empty if any base may supply that."""
        readings = [(base, self._read(base, name)) for base in outside_bases(self._versions, holder)]
        if any(reading.unread or (reading.has and not reading.is_abstract) for _, reading in readings):
            return ""
        return next((base.name for base, reading in readings if reading.is_abstract), "")

    def _extended_library(self, removed: Ref) -> bool:
        """Whether a definition was an extension of a type that the project does not define."""
        symbol = self._old.files.symbol(removed)
        if "extends" not in symbol.marks:
            return False
        return not isinstance(self._old.resolver.value(self._old.files[removed.path], symbol.bases[0]), Object)

    def _may_be_misread(self, file: File, name: str, use: Use, was: Found, gap: Gap) -> bool:
        """Whether a definition remains, and the graph may only have lost the way to it."""
        if (receiver := receiver_of(file, use)) is None:
            may_be_in_class = bool(file.unit.errors) and self._new.rules(file).CLASS_SCOPE == "always"
            return may_be_in_class and any(self._may_be_cut_off(file, use, ref) for ref in self._new.naming.named(name))
        if not gap.holder or not self._versions.after(was.refs[0]):
            return False
        # A parameter's default, such as `{}`, stands in for a type that was not written.
        is_open_literal = gap.doubtful and self._new.files.symbol(gap.holder).kind == "object"
        # Of a type parameter that was not inferred, only the bound is known.
        is_bound = form_of(file, receiver) == "call" and isinstance(self._new.resolver.value(file, receiver), Variable)
        return is_open_literal or is_bound

    def _may_be_cut_off(self, file: File, use: Use, namesake: Ref) -> bool:
        """Whether a syntax error may hide that a bare name and a definition belong to one class.

        A grammar that gives up on a class reads its remaining methods as plain functions.
        """
        if not self._versions.before(namesake):
            return True  # The definition may have moved there.
        if not self._new.lineages.owner(namesake):
            return bool(self._new.files[namesake.path].unit.errors) and not is_type(self._new, namesake)
        around = (Ref(file.path, number) for number in file.unit.around(use.within))
        return not any(is_type(self._new, ref) or self._new.lineages.owner(ref) for ref in around)

    def _still_declares(self, holder: Ref, name: str) -> bool:
        """Whether a type or an object has a member that only passes a name on, as the shorthand `{ total }` does.

        If that name is broken, the fault is there, and mending it keeps the member.
        """
        parts = parts_of(self._new, holder) if is_type(self._new, holder) else []
        return any(self._new.files.symbol(ref).kind == "import" for part in parts for ref in self._new.own(part, name))

    def _is_on_imported_type(self, file: File, use: Use, was: Found) -> bool:
        """Whether an import has put a library's type in the place of the project's. A broken one is judged itself."""
        receiver = receiver_of(file, use)
        if not receiver or form_of(file, receiver) != "name" or not self._old.lineages.owner(was.refs[0]):
            return False
        return isinstance(self._new.resolver.outcome(file, receiver), Namespace)

    def _about_running_code(self, file: File, name: str, use: Use, was: Found, gap: Gap) -> Doubt | None:
        """The doubt that a subclass or an assignment gives the member."""
        if not gap.holder:
            return None
        is_member = receiver_of(file, use) is not None
        if is_member and use.kind == "write" and self._new.rules(file).may_be_assigned(file.path, use):
            return REPLACED
        if is_type(self._new, gap.holder) and self._hidden.is_member_of_callables(file, name, use):
            return REPLACED
        if self._is_left_to_subclasses(self._hidden.subclasses(file, use, gap.holder), name, was):
            return REPLACED
        if assignment := self._hidden.assignment(file, name, use, gap.holder):
            return Doubt(Weight.SERIOUS, f"{assignment.path}:{assignment.line} may assign it")
        return None

    def _about_hidden_members(self, file: File, name: str, use: Use, was: Found, gap: Gap) -> Doubt | None:
        """The doubt about a name that is missing from a type or a module which the graph does not see all of."""
        if not gap.holder or not is_type(self._new, gap.holder):
            return Doubt(Weight.SERIOUS, "the module has names that its source does not show")
        if len(receivers(self._new, file, use)) > 1:
            return Doubt(Weight.SERIOUS, "the receiver may have another type")
        parts = parts_of(self._new, gap.holder)
        from_bases = self.from_bases(gap.holder, name, was.refs[0])
        if from_bases and from_bases.weight is not Weight.SLIGHT:
            return from_bases
        for part in parts:
            if has_mark(self._new, [part], "open"):
                label = self._new.files.symbol(part).name
                subject = f"`{label}`" if label else "the object"
                clause = f"{subject} can gain members while the program runs"
                return Doubt(Weight.SERIOUS if self._has_new_sources(part) else Weight.SLIGHT, clause)
        return from_bases

    def _ask_bases(self, holder: Ref, name: str, removed: Ref) -> Doubt | None:
        """The doubt that a base which the project does not define gives a type the member."""
        conventions = self._versions.conventions(self._new.files[holder.path])
        if name.startswith(("_", "#")) and not self._calls_super(removed):
            return None  # A library's private names are not the project's to use.
        doubt = None
        for base in outside_bases(self._versions, holder):
            reading = self._read(base, name, self._old.files.symbol(removed).kind)
            if reading.has or (reading.unread and self._calls_super(removed)):
                return REPLACED
            label = posixpath.basename(base.name)  # In Go a name starts with its package's whole path.
            if reading.unread:
                weight = Weight.SERIOUS if self._has_new_sources(base.heir) else Weight.SLIGHT
                subject = f"the base `{label}`" if label else "a base"
                doubt = doubt or Doubt(weight, f"{subject} could not be read")
            elif any(self._read(base, hook).has for hook in conventions.CATCH_ALLS):
                doubt = doubt or Doubt(Weight.SLIGHT, f"the base `{label}` may answer for any name")
            elif reading.is_open and conventions.may_be_generated(self._old.files.symbol(removed)):
                doubt = doubt or Doubt(Weight.SLIGHT, f"the base `{label}` adds members while the program runs")
        return doubt

    def _read(self, base: OutsideBase, name: str, kind: str = "method") -> BaseReading:
        """Looks for a member in a base. The language's own types, which may have no source, are in its conventions."""
        conventions = self._versions.conventions(self._new.files[base.heir.path])
        if (has := conventions.builtin_has(base.name, name)) is not None:
            return BaseReading(has)
        spellings = conventions.inherited_spellings(base.heir.path, name, kind)
        readings = [self._libraries.read(base.heir.path, base.candidates, spelling) for spelling in spellings]
        reading = max(readings, key=lambda found: found.has)
        answers = {unread: conventions.builtin_has(unread, name) for unread in reading.unread}
        unread = tuple(unread for unread, answer in answers.items() if answer is None)
        return reading._replace(has=reading.has or any(answers.values()), unread=unread)

    def _calls_super(self, removed: Ref) -> bool:
        """Whether a member said that it overrides one, or handed on to it."""
        file, symbol = self._old.files[removed.path], self._old.files.symbol(removed)
        inside = (use for use in file.unit.uses(symbol.name) if symbol.start_line <= use.line <= symbol.end_line)
        hands_on = any(form_of(file, receiver_of(file, use) or 0) == "super" for use in inside)
        return hands_on or not {"override", "@override"}.isdisjoint(symbol.marks)

    def _is_left_to_subclasses(self, subclasses: list[Ref], name: str, was: Found) -> bool:
        """Whether a member has moved to a subclass, or was not renamed and is in each class that a receiver may be."""
        members = {ref: self._new.members.inherited(ref, name) for ref in subclasses}
        having = {ref: member for ref, member in members.items() if not isinstance(member, Gap)}
        if any(not isinstance(found, Found) or not self._versions.before(found.refs[0]) for found in having.values()):
            return True
        if any(self._has_new_sources(ref) and self._new.lineages.of(ref).outside for ref in subclasses):
            return True
        leaves = {
            ref for ref in subclasses if not self._new.hierarchy.subtypes(ref) and not self._new.questions.is_test(ref)
        }
        return bool(having) and leaves <= having.keys() and not self._renames.successor(was.refs[0])

    def _compare_sources(self, ref: Ref) -> bool:
        """Whether a type or a module has a base, an attribute or an import of all names that it did not have."""
        before = [_sources(self._old.files[was.path], was.number) for was in self._versions.before(ref)]
        return bool(_sources(self._new.files[ref.path], ref.number).difference(*before))


def outside_bases(versions: Versions, holder: Ref) -> list[OutsideBase]:
    """The bases that may give a type members, and that the project does not define."""
    graph, found = versions.new, list[OutsideBase]()
    for tier in graph.lineages.of(holder).tiers:
        if len(tier) == 1 and has_mark(graph, [tier[0].ref], "rooted"):
            break
        for part in tier:
            file = graph.files[part.ref.path]
            for base in graph.files.symbol(part.ref).bases:
                values = options_of(graph.resolver.value(file, base))
                if not all(isinstance(value, Object) and is_type(graph, value.ref) for value in values):
                    found.append(OutsideBase(part.ref, _dotted_names(graph, file, base)))
    conventions = versions.conventions(graph.files[holder.path])
    return [base for base in found if conventions.inherits_from(graph.files.symbol(holder), base.name)]


def _dotted_names(graph: Parts, file: File, base: int) -> tuple[str, ...]:
    match file.unit.terms[base]:
        case ("instance", int(named), _):
            space = graph.resolver.value_of(graph.resolver.outcome(file, named))
            return tuple(sorted(space.names, key=len, reverse=True)) if isinstance(space, Namespace) else ("",)
    return (file.unit.last_name(base),)


def _sources(file: File, number: int) -> set[str]:
    symbol = file.unit.symbols[number]
    return {*symbol.marks, *map(file.unit.spelling, symbol.bases), *(star_imports(file) if number == FILE else ())}
