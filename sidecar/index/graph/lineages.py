"""What a type is made of: its ancestors, and the blocks that add members to each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sidecar.index.facts.unit import TYPES
from sidecar.index.graph.evaluator import Evaluator
from sidecar.index.graph.lookups import Lookups
from sidecar.index.graph.memo import Memo
from sidecar.index.graph.values import Library, Object, Ref, Value, Variable, options_of, rebind, substitute, unify


class Lineage(NamedTuple):
    """`tiers` are a type and then its ancestors, each with the blocks that add to it. `outside` are the other bases."""

    tiers: tuple[tuple[Object, ...], ...]
    outside: tuple[Value, ...]

    @property
    def types(self) -> list[Ref]:
        """The type and then its ancestors, without the blocks."""
        return [head.ref for head, *_ in self.tiers]

    @property
    def own_parts(self) -> tuple[Object, ...]:
        """The type and the blocks that add to it, without its ancestors."""
        return self.tiers[0]

    def has(self, ref: Ref) -> bool:
        return any(part.ref == ref for tier in self.tiers for part in tier)

    def has_library(self, name: str) -> bool:
        return any(isinstance(base, Library) and base.name == name for base in self.outside)


class _Place(NamedTuple):
    """What the halves of a partial type have in common."""

    namespace: str
    name: str
    type_parameters: int


class Lineages:
    def __init__(self, evaluator: Evaluator, lookups: Lookups, memo: Memo) -> None:
        self._evaluator = evaluator
        self._lookups = lookups
        self._memo = memo
        self._files = lookups.files

    def of(self, ref: Ref) -> Lineage:
        """A type's lineage, in terms of its own type parameters. While its bases are worked out, a type has none."""
        lineage = self._memo.recall(self._files[ref.path].results, ("lineage", ref), self._trace, ref)
        return lineage or Lineage(((self._itself(ref),),), ())

    def this(self, ref: Ref) -> Value:
        """An instance of a type, or of the type that an extension adds to."""
        file = self._files[ref.path]
        symbol = file.unit.symbols[ref.number]
        return self._evaluator.value(file, symbol.type) if symbol.kind == "extension" else self._itself(ref)

    def owner(self, ref: Ref) -> Ref | None:
        """The type that a symbol is a member of."""
        parent = self._files.parent(ref)
        kind = self._files.symbol(parent).kind
        if kind == "extension" and isinstance(extended := self.this(parent), Object):
            return extended.ref
        return parent if kind in TYPES else None

    def is_for_trait(self, ref: Ref) -> bool:
        """Whether a symbol is a block that implements a trait for a type."""
        symbol = self._files.symbol(ref)
        return symbol.kind == "extension" and bool(symbol.bases)

    def shape(self, ref: Ref) -> tuple[str, ...]:
        """The written types of a function's parameters, which tell overloads apart."""
        unit = self._files[ref.path].unit
        parameters = unit.symbols[ref.number].parameters or ()
        return tuple(
            unit.spelling(parameter.type) + ("..." if parameter.kind == "rest" else "") for parameter in parameters
        )

    def overrides(self, lower: Ref, upper: Ref) -> bool:
        """Whether a member takes the place of one of the same name in a base."""
        if not self._lookups.rules(self._files[lower.path]).OVERLOADS:
            return True
        ours, theirs = self.shape(lower), self.shape(upper)
        if len(ours) != len(theirs):
            return False
        # A type parameter is spelled "?", and the subtype may have filled it with any type.
        return all(own == inherited or "?" in inherited for own, inherited in zip(ours, theirs, strict=True))

    def _itself(self, ref: Ref) -> Object:
        return Object(ref, tuple((name, Variable(name)) for name in self._files.symbol(ref).generics))

    def _trace(self, ref: Ref) -> Lineage:
        parts = tuple(self._parts(self._itself(ref)))
        tiers: dict[Ref, tuple[Object, ...]] = {ref: parts}
        outside: list[Value] = []
        for base in (base for part in parts for base in self._bases(part)):
            if not isinstance(base, Object) or self._files.symbol(base.ref).kind not in TYPES:
                outside.append(base)
                continue
            above, given = self.of(base.ref), dict(base.bindings)
            outside += [substitute(value, given) for value in above.outside]
            for ancestor, tier in zip(above.types, above.tiers, strict=True):
                if ancestor != ref:
                    tiers.pop(ancestor, None)  # A shared ancestor comes after all that derive from it.
                    tiers[ancestor] = tuple(Object(part.ref, rebind(part.bindings, given)) for part in tier)
        # What a class inherits comes before what an interface only declares.
        _, *ancestors = tiers
        ancestors.sort(key=lambda ancestor: self._files.symbol(ancestor).kind == "interface")
        return Lineage((parts, *(tiers[ancestor] for ancestor in ancestors)), tuple(dict.fromkeys(outside)))

    def _bases(self, part: Object) -> Iterator[Value]:
        file = self._files[part.ref.path]
        for term in file.unit.symbols[part.ref.number].bases:
            yield from options_of(substitute(self._evaluator.value(file, term), dict(part.bindings)))

    def _parts(self, itself: Object) -> Iterator[Object]:
        """A type, its other halves if it is partial, and the blocks that extend it."""
        file = self._files[itself.ref.path]
        name = file.unit.symbols[itself.ref.number].name
        yield itself
        if not name:
            return
        self._lookups.declared(file.path, name)
        halves = {itself.ref}
        for home in self._files.each([file.path, *self._lookups.adding("extending", file, name)]):
            for number in home.unit.by_name.get(name, ()):
                ref = Ref(home.path, number)
                if home.unit.symbols[number].kind == "extension":
                    if isinstance(extended := self.this(ref), Object) and extended.ref in halves:
                        bindings: dict[str, Value] = {}
                        unify(replace(extended, ref=itself.ref), itself, bindings)
                        yield Object(ref, tuple(bindings.items()))
                elif ref not in halves and self._is_half_of(ref, itself.ref):
                    halves.add(ref)
                    yield Object(ref, itself.bindings)

    def _is_half_of(self, ref: Ref, whole: Ref) -> bool:
        return "partial" in self._files.symbol(ref).marks and self._place(ref) == self._place(whole)

    def _place(self, ref: Ref) -> _Place:
        unit = self._files[ref.path].unit
        generics = unit.symbols[ref.number].generics
        return _Place(unit.namespace(ref.number), unit.qualified_name(ref.number), len(generics))
