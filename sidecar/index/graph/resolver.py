"""Works out a term: the definition that a use refers to, and the value of each expression before it."""

from collections.abc import Sequence
from dataclasses import replace

from sidecar.index.facts.unit import FUNCTIONS, TYPES, UNKNOWN, WHOLE, Use
from sidecar.index.graph.calls import Call, call_at
from sidecar.index.graph.files import File, Files
from sidecar.index.graph.inference import Inference
from sidecar.index.graph.lineages import Lineages
from sidecar.index.graph.lookups import Lookups
from sidecar.index.graph.members import Members
from sidecar.index.graph.memo import Memo
from sidecar.index.graph.overloads import Overloads
from sidecar.index.graph.scopes import Scopes
from sidecar.index.graph.values import (
    ANONYMOUS,
    PARTLY,
    Either,
    Found,
    Gap,
    Library,
    Namespace,
    Object,
    Outcome,
    Ref,
    Value,
    Variable,
    either,
    options_of,
    substitute,
)

# In TypeScript a value may share its name with one of these, and an expression then means the value.
_ONLY_TYPES = ("interface", "alias")


class Resolver:
    """The `Evaluator`. It hands each kind of term to one of its parts, which come back for the terms that they need."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.memo = Memo()
        self.lookups = Lookups(files, self.memo)
        self.lineages = Lineages(self, self.lookups, self.memo)
        self.scopes = Scopes(self, self.lookups, self.lineages)
        self.members = Members(self, self.lookups, self.memo, self.scopes, self.lineages)
        self.overloads = Overloads(self, self.lookups, self.lineages)
        self.inference = Inference(self, self.lookups, self.lineages, self.overloads)

    def resolve(self, file: File, use: Use) -> Outcome:
        """What a use refers to. A call refers to the overload that it chooses, or to a class and its constructor."""
        found = self.outcome(file, use.term)
        if not (use.call and isinstance(found, Found) and (call := call_at(file.unit, use.call))):
            return found
        callee = self.value(file, use.term)
        is_class = isinstance(callee, Object) and callee.side == "class"
        if is_class and (constructors := self.inference.functions(file, callee)):
            chosen = self.overloads.choose(file, constructors, call)
            refs = found.refs + chosen.refs if chosen.sure else found.refs
            return Found(tuple(dict.fromkeys(refs)), found.bindings, found.on_class, found.sure)
        return self.overloads.choose(file, found, call)

    def outcome(self, file: File, term: int) -> Outcome:
        return self.memo.recall(file.results, ("outcome", file.path, term), self._outcome, file, term)

    def value(self, file: File, term: int) -> Value:
        if term == UNKNOWN:
            return None
        return self.memo.recall(file.results, ("value", file.path, term), self._value, file, term)

    def value_of(self, outcome: Outcome) -> Value:
        if isinstance(outcome, Gap):
            return outcome.otherwise
        if not isinstance(outcome, Found):
            return outcome
        kinds = {ref: self.files.symbol(ref).kind for ref in outcome.refs}
        refs = [ref for ref, kind in kinds.items() if kind not in _ONLY_TYPES] or outcome.refs
        # Beside other constructors, a class stands for the one in its own header.
        callable_kinds = FUNCTIONS | TYPES if "constructor" in kinds.values() else FUNCTIONS
        if functions := tuple([ref for ref in refs if kinds[ref] in callable_kinds]):
            return Found(functions, outcome.bindings, outcome.on_class, outcome.sure)
        return either([self._value_of_symbol(ref, outcome) for ref in refs]) if outcome.sure else None

    def member(self, file: File, owner: Value, name: str, want: str) -> Outcome:
        return self.members.member(file, owner, name, want)

    def is_pending(self, file: File, term: int) -> bool:
        return self.memo.is_pending(("outcome", file.path, term))

    def _outcome(self, file: File, term: int) -> Outcome:
        match file.unit.terms[term]:
            case ("name", name, scope, want):
                return self.scopes.name(file, name, scope, want)
            case ("member", owner, name, want):
                return self.members.member(file, self._holder(file, owner), name, want)
            case ("module", spelling):
                return self.lookups.locate(file, spelling)
            case ("symbol", number):
                self.lookups.declared(file.path, file.unit.key(number))
                return Found((Ref(file.path, number),))
            case ("word", _):
                return None
        return self.value(file, term)

    def _holder(self, file: File, owner: int) -> Value:
        """A module is asked for its members itself, whatever it is as a value."""
        match file.unit.terms[owner]:
            case ("module", _) if isinstance(module := self.outcome(file, owner), Found):
                return Object(module.refs[0], side="class")
        return self.value(file, owner)

    def _value(self, file: File, term: int) -> Value:
        match file.unit.terms[term]:
            case ("name", name, _, want) | ("member", _, name, want):
                return self._value_of_name(file, term, name, want)
            case ("module", spelling):
                return self._value_of_name(file, term, spelling, "")
            case ("symbol" | "word", _):
                return self.value_of(self.outcome(file, term))
            case ("call", *fields):
                call = Call(*fields)
                if self._is_accessor(file, call.callee, "property"):
                    return self.value(file, call.callee)
                callees = options_of(self.value(file, call.callee))
                return either([self.inference.result(file, callee, call) for callee in callees])
            case ("instance", of, arguments):
                return self._instance(file, of, self._values(file, arguments))
            case ("class" | "super" as side, of):
                return _sided(self.value(file, of), side)
            case ("library", name, arguments):
                return Library(name, self._values(file, arguments))
            case ("variable", name, bound):
                return Variable(name, self.value(file, bound))
            case ("either", options):
                return either(self._values(file, options))
            case ("item", of, how):
                return self.inference.item(file, self.value(file, of), how)
            case ("argument", callee, position, count):
                return self.inference.expected(file, self.value(file, callee), position, count)
            case ("parameter", function, position):
                return self.inference.given(file, self.value(file, function), position)
        return None

    def _value_of_name(self, file: File, term: int, name: str, want: str) -> Value:
        outcome = self.outcome(file, term)
        # A small first letter suggests a member of a base that cannot be seen, rather than a library's type.
        may_be_inherited = isinstance(outcome, Gap) and outcome.doubtful and outcome.holder
        if may_be_inherited and name[:1].islower() and want != "type":
            return None
        if want == "field" and self._is_accessor(file, term, "method"):
            return self.inference.result(file, outcome, Call(term)) if isinstance(outcome, Found) else None
        return self.value_of(outcome)

    def _is_accessor(self, file: File, term: int, kind: str) -> bool:
        """Whether a property's name means a getter, or a getter's name a property."""
        match file.unit.terms[term]:
            case ("name", name, _, want) | ("member", _, name, want):
                accessors = self.lookups.rules(file).accessors(file.path, name, want)
                if accessors and isinstance(found := self.outcome(file, term), Found):
                    symbol = self.files.symbol(found.refs[0])
                    return symbol.kind == kind and (symbol.name, kind) in accessors
        return False

    def _values(self, file: File, terms: Sequence[int]) -> tuple[Value, ...]:
        return tuple([self.value(file, term) for term in terms])

    def _value_of_symbol(self, ref: Ref, found: Found) -> Value:
        home = self.files[ref.path]
        symbol = home.unit.symbols[ref.number]
        if symbol.kind == "module" and (whole := self.lookups.own(self.scopes.exports(ref), WHOLE)):
            return self.value_of(self.scopes.among(home, whole, ""))
        if symbol.kind == "object" and not symbol.name:
            return Object(ref, (ANONYMOUS,))
        if symbol.kind in TYPES or symbol.kind == "module":
            return Object(ref, side="class")
        value = substitute(self.value(home, symbol.type), dict(found.bindings))
        return _sided(value, "class") if symbol.kind == "alias" else value

    def _instance(self, file: File, of: int, arguments: Sequence[Value]) -> Value:
        """A value of the type that the term `of` names, with these type arguments."""
        found = self.outcome(file, of)
        if not isinstance(found, Found) or not (ref := self._named_type(found, len(arguments))):
            return either(
                [self._instance_of_value(file, value, arguments) for value in options_of(self.value_of(found))]
            )
        symbol = self.files.symbol(ref)
        unfilled = map(Variable, symbol.generics[len(arguments) :])
        given = dict(zip(symbol.generics, [*arguments, *unfilled], strict=False))
        if symbol.kind == "alias":
            return substitute(self.inference.declared(ref), dict(found.bindings) | given)
        return Object(ref, tuple(given.items()) if given or symbol.name else (ANONYMOUS,))

    def _named_type(self, found: Found, arguments: int) -> Ref | None:
        """The type that was found. Of several it prefers that many type parameters, and a body to a declaration."""

        def distance(ref: Ref) -> tuple[bool, bool]:
            symbol = self.files.symbol(ref)
            return len(symbol.generics) != arguments, "declared" in symbol.marks

        types = [ref for ref in found.refs if (kind := self.files.symbol(ref).kind) in TYPES or kind == "alias"]
        return min(types, key=distance) if types and found.sure else None

    def _instance_of_value(self, file: File, value: Value, arguments: Sequence[Value]) -> Value:
        """As `_instance`, where the type is held by a variable or comes from a library."""
        rules = self.lookups.rules(file)
        match value:
            case Object(ref, bindings, "class") if self.files.symbol(ref).kind in TYPES:
                return Object(ref, tuple(zip(self.files.symbol(ref).generics, arguments, strict=False)) or bindings)
            case Object(_, _, "instance") if not rules.DYNAMIC:
                return value
            case Namespace() if value.last in rules.LOOSENING and arguments:
                return either(map(_loosened, options_of(arguments[0])))
            case Namespace() if value.last in rules.TRANSPARENT:
                return arguments[0] if arguments else None
            case Namespace() if value.last not in rules.ANY:
                return Library(value.last, tuple(arguments))
        return None


def _loosened(value: Value) -> Value:
    """The same value, but it need not have all of its type's members."""
    return replace(value, bindings=(*value.bindings, PARTLY)) if isinstance(value, Object) else value


def _sided(value: Value, side: str) -> Value:
    """The "class" or the "super" of an instance."""
    match value:
        case Object(ref, bindings):
            return Object(ref, bindings, side)
        case Variable(name, None):
            return Library("type", (value,))
        case Variable(name, bound):
            return _sided(bound, side)
        case Library(name) if side == "class":
            return Namespace((name,))
        case Either(options):
            return either(_sided(option, side) for option in options)
    return None
