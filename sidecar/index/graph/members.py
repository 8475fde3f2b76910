"""Finds a member of a value: in its type, in what extends that type, and in its bases."""

from collections.abc import Iterator
from dataclasses import replace

from sidecar.index.facts.unit import CONSTRUCTOR, EXTENSIONS, FUNCTIONS, Symbol
from sidecar.index.graph.evaluator import Evaluator
from sidecar.index.graph.files import File
from sidecar.index.graph.lineages import Lineages
from sidecar.index.graph.lookups import Lookups
from sidecar.index.graph.memo import Memo
from sidecar.index.graph.scopes import Scopes
from sidecar.index.graph.values import (
    NOWHERE,
    Either,
    Found,
    Gap,
    Library,
    LibraryMember,
    Namespace,
    Object,
    Outcome,
    Ref,
    Value,
    Variable,
    rebind,
    substitute,
    unify,
)

# A wrapper may forward its members to what it holds, as Rust's `Deref` does. This limit ends a circle of wrappers.
_MOST_FORWARDS = 3


class Members:
    def __init__(self, evaluator: Evaluator, lookups: Lookups, memo: Memo, scopes: Scopes, lineages: Lineages) -> None:
        self._evaluator = evaluator
        self._lookups = lookups
        self._memo = memo
        self._scopes = scopes
        self._lineages = lineages
        self._files = lookups.files

    def member(self, file: File, owner: Value, name: str, want: str, forwards: int = 0) -> Outcome:
        """What `owner.name` refers to in a file. `forwards` counts the wrappers that have led here."""
        if owner is None:
            return None
        rules = self._lookups.rules(file)
        match owner:
            case Object() if self._files.symbol(owner.ref).kind == "module":
                return self._scopes.in_module(file, owner.ref, name, want)
            case Object():
                return self._of_object(file, owner, name, want, forwards)
            case Namespace() if providers := self._lookups.providers(file, owner):
                given = (self._scopes.in_module(file, module, name, want) for module in providers)
                return next((found for found in given if isinstance(found, Found)), Gap(providers[0], doubtful=True))
            case Namespace() if rules.NAMESPACES:
                found = self._scopes.in_namespace(file, owner, name, want)
                may_be_extended = isinstance(found, Gap) and rules.IMPORTS_EXTENSIONS and want in ("call", "field")
                if may_be_extended and (extension := self._extension(file, Library(owner.last), name)):
                    return extension
                return found
            case Namespace():
                return owner.then(name)
            case Library(pointer, (target, *_)) if pointer in rules.POINTERS:
                found = self.member(file, target, name, want, forwards)
                is_settled = name not in rules.METHODS or isinstance(found, Found | LibraryMember)
                return found if is_settled else LibraryMember(owner, name)
            case Library():
                return self._extension(file, owner, name) or LibraryMember(owner, name)
            case Variable(_, bound):
                found = self.member(file, bound, name, want, forwards)
                if isinstance(found, Found):
                    bindings = dict(found.bindings) | {"Self": owner}
                    return Found(found.refs, tuple(bindings.items()), found.on_class, found.sure)
                return found or self._extension(file, owner, name)
            case Either(options):
                return _merged([self.member(file, option, name, want, forwards) for option in options])
        return None

    def inherited(self, ref: Ref, name: str, want: str = "", *, own: bool = True) -> Outcome:
        """A member of a type. Without `own`, as `super` finds it."""
        # The bases come first, since one of them may be spelt with this very member.
        self._lineages.of(ref)
        key = ("member", ref, name, want, own)
        return self._memo.recall(self._files[ref.path].results, key, self._search, ref, name, want, own)

    def _of_object(self, file: File, owner: Object, name: str, want: str, forwards: int) -> Outcome:
        rules = self._lookups.rules(file)
        if want == "constant":
            return self._constant(file, owner.ref, name)
        if rules.SIDES_ARE_APART and owner.side == "class" and want in ("call", "setter"):
            want = f"static {want}"
        found = self.inherited(owner.ref, name, want, own=owner.side != "super")
        found = self._accessor(file, owner, name, want, found) or found
        if isinstance(found, Found):
            given = dict(owner.bindings)
            bindings = given | dict(rebind(found.bindings, given)) | {"Self": Object(owner.ref, owner.bindings)}
            return Found(found.refs, tuple(bindings.items()), owner.side == "class", found.sure)
        if not isinstance(found, Gap) or name == CONSTRUCTOR:
            return found
        if want != "type" and (extension := self._extension(file, owner, name)):
            return extension
        if owner.side == "instance" and forwards < _MOST_FORWARDS and (target := self._forwarding(file, owner)):
            further = self.member(file, self._forwarded_to(owner, target), name, want, forwards + 1)
            return further if isinstance(further, Found | LibraryMember) else replace(found, doubtful=True)
        if name in rules.METHODS and (method := self._of_container_base(owner, name)):
            return method
        return found

    def _forwarding(self, file: File, wrapper: Object) -> Found | None:
        """The member of a wrapper that gives what it wraps."""
        protocol = self._lookups.rules(file).PROTOCOLS.get("forward")
        found = self.inherited(wrapper.ref, protocol) if protocol else None
        return found if isinstance(found, Found) else None

    def _forwarded_to(self, wrapper: Object, forwarding: Found) -> Value:
        ref = forwarding.refs[0]
        wrapped = self._evaluator.value(self._files[ref.path], self._files.symbol(ref).type)
        return substitute(substitute(wrapped, dict(forwarding.bindings)), dict(wrapper.bindings))

    def _of_container_base(self, owner: Object, name: str) -> LibraryMember | None:
        """The method of a library's container that a type derives from, such as `List<Item>`."""
        for base in self._lineages.of(owner.ref).outside:
            if isinstance(base := substitute(base, dict(owner.bindings)), Library) and base.arguments:
                return LibraryMember(base, name)
        return None

    def _accessor(self, file: File, owner: Object, name: str, want: str, direct: Outcome) -> Found | None:
        """The getter, setter or property that a name means in another language of its family, as Kotlin sees Java.

        It comes before a field of that name, unless the field is public.
        """
        accessors = self._lookups.rules(file).accessors(file.path, name, want)
        if accessors and isinstance(direct, Found):
            symbol = self._files.symbol(direct.refs[0])
            if symbol.kind != "field" or "public" in symbol.marks or not symbol.marks:
                return None
        for accessor in accessors:
            found = self.inherited(owner.ref, accessor.name, own=owner.side != "super")
            if isinstance(found, Found):
                refs = [ref for ref in found.refs if _serves(self._files.symbol(ref), accessor.kind, want)]
                if refs:
                    return replace(found, refs=tuple(refs))
        return None

    def _constant(self, file: File, ref: Ref, name: str) -> Outcome:
        """Finds a type's constant, in the namespace that has the name of the type or of one of its ancestors."""
        types = self._lineages.of(ref).types
        units = [(self._files[holder.path].unit, holder.number) for holder in types]
        names = (f"{unit.namespace(number)}.{unit.symbols[number].name}".lstrip(".") for unit, number in units)
        return self._scopes.in_namespace(file, Namespace(tuple(names)), name, "constant")

    def _search(self, ref: Ref, name: str, want: str, own: bool) -> Outcome:
        lineage = self._lineages.of(ref)
        tiers = lineage.tiers if own else lineage.tiers[1:]
        if found := self._in_tiers(self._files[ref.path], tiers, name, want):
            return found
        is_open = any("open" in self._files.symbol(part.ref).marks for tier in lineage.tiers for part in tier)
        return Gap(ref, bool(lineage.outside) or is_open)

    def _in_tiers(self, file: File, tiers: tuple[tuple[Object, ...], ...], name: str, want: str) -> Outcome:
        """The nearest tier that has the name settles it, unless it only overloads the name or assigns to it."""
        rules = self._lookups.rules(file)
        refs: list[Ref] = []
        gathered: Found | None = None
        for tier in tiers:
            if not (hits := self._in_tier(file, tier, name, want)):
                continue
            part, found = hits[0]
            if not isinstance(found, Found):
                return gathered or found
            new = [ref for _, hit in hits if isinstance(hit, Found) for ref in hit.refs]
            symbols = [self._files.symbol(ref) for ref in new]
            if rules.OVERLOADS:
                new = [ref for ref in new if not any(self._lineages.overrides(lower, ref) for lower in refs)]
            refs += new
            bindings = dict(part.bindings) | dict(gathered.bindings if gathered else ())
            gathered = Found(tuple(refs), tuple(bindings.items()))
            inherits_overloads = rules.OVERLOADS and rules.CLASS_SCOPE == "always" and name != CONSTRUCTOR
            only_overloads = inherits_overloads and all(symbol.kind in FUNCTIONS for symbol in symbols)
            if not only_overloads and not all("assigned" in symbol.marks for symbol in symbols):
                break
        return gathered

    def _in_tier(self, file: File, tier: tuple[Object, ...], name: str, want: str) -> list[tuple[Object, Outcome]]:
        declared = [(part, own) for part in tier if (own := self._lookups.own(part.ref, name))]
        hits = [(part, self._scopes.among(file, own, want)) for part, own in declared]
        hits = [(part, found) for part, found in hits if not isinstance(found, Gap)]
        # What a type has by itself comes before what it has for a trait.
        return [(part, found) for part, found in hits if not self._lineages.is_for_trait(part.ref)] or hits

    def _extension(self, file: File, receiver: Value, name: str) -> Found | None:
        """A member that is added to many types at once, or to a type of a library."""
        if not self._lookups.adding("extensions", file, name):
            return None
        fits: dict[Ref, bool] = {}
        bindings: dict[str, Value] = {"Self": receiver}
        key = ("extensions", file.path, name)
        for ref, target in self._memo.recall(file.results, key, self._extensions, file, name) or ():
            sure = self._takes(target, receiver)
            if sure is None and self._lookups.rules(file).IMPORTS_EXTENSIONS and self._may_derive(receiver, target):
                sure = False
            if sure is not None:
                fits[ref] = sure or fits.get(ref, False)
                unify(target, receiver, bindings)
        refs = [ref for ref, sure in fits.items() if sure]
        return Found(tuple(refs or fits), tuple(bindings.items()), sure=bool(refs)) if fits else None

    def _extensions(self, file: File, name: str) -> list[tuple[Ref, Value]]:
        """Each such member of that name, with the type that it is added to."""
        homes = self._files.each(self._lookups.adding("extensions", file, name))
        return [addition for home in homes for addition in self._added(home, name)]

    def _added(self, file: File, name: str) -> Iterator[tuple[Ref, Value]]:
        self._lookups.declared(file.path, EXTENSIONS)
        unit = file.unit
        for number in sorted({*unit.by_name.get(name, ()), *unit.by_name.get(EXTENSIONS, ())}):
            ref, symbol = Ref(file.path, number), unit.symbols[number]
            if symbol.name == name and "extends" in symbol.marks:
                yield ref, self._evaluator.value(file, symbol.bases[0])
            elif symbol.kind == "extension" and not isinstance(target := self._lineages.this(ref), Object):
                members = self._lookups.own(ref, name)
                for base in () if members else symbol.bases:
                    if isinstance(trait := self._evaluator.value(file, base), Object):
                        members += self._lookups.own(trait.ref, name)
                yield from ((member, target) for member in members)

    def _may_derive(self, receiver: Value, target: Value) -> bool:
        """Whether a library's types, whose bases are not known, may lead from one to the other."""
        if not isinstance(target, Library):
            return False
        is_plain = isinstance(receiver, Object) and not self._lineages.of(receiver.ref).outside
        return target.name == "Object" or not is_plain

    def _takes(self, target: Value, receiver: Value) -> bool | None:
        """Whether what is added to `target` applies to a receiver: True for surely, False for perhaps, None for no."""
        match target, receiver:
            case Library(name), Library(other) if name == other:
                return True
            case Library(), Library():  # One container may be a kind of the other.
                return False if target.arguments and receiver.arguments else None
            case Library(name), Object(ref):
                return self._lineages.of(ref).has_library(name) or None
            case (Object(base), Object(ref)) | (Variable(_, Object(base)), Object(ref)):
                return self._lineages.of(ref).has(base) or None
            case Variable(), _:
                return isinstance(receiver, Object)
            case _, Variable(_, bound) if bound:
                return self._takes(target, bound)
        return None


def _serves(symbol: Symbol, kind: str, want: str) -> bool:
    """Whether a symbol is such an accessor. A getter takes nothing, and a setter one value."""
    needed = 1 if want == "write" else 0
    return symbol.kind == kind and (kind != "method" or len(symbol.parameters or ()) == needed)


def _merged(outcomes: list[Outcome]) -> Outcome:
    """The member of a value that is one of several."""
    if hits := [outcome for outcome in outcomes if isinstance(outcome, Found)]:
        refs = tuple(dict.fromkeys(ref for hit in hits for ref in hit.refs))
        return replace(hits[0], refs=refs, sure=all(hit.sure for hit in hits))
    if None in outcomes:
        return None
    gaps = [outcome for outcome in outcomes if isinstance(outcome, Gap)]
    if len(gaps) == len(outcomes):
        return replace(gaps[0] if gaps else NOWHERE, doubtful=any(gap.doubtful for gap in gaps))
    return replace(gaps[0], doubtful=True) if gaps else outcomes[0]
