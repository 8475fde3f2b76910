"""Chooses among functions of one name, by the number and the types of a call's arguments."""

from dataclasses import replace

from sidecar.index.facts.unit import FUNCTIONS
from sidecar.index.graph.calls import Call, accepts, parameter_at, parameters_of
from sidecar.index.graph.evaluator import Evaluator
from sidecar.index.graph.files import File
from sidecar.index.graph.lineages import Lineages
from sidecar.index.graph.lookups import Lookups
from sidecar.index.graph.rules import Rules
from sidecar.index.graph.values import NULL, Found, Library, LibraryMember, Namespace, Object, Ref, Value, Variable

# These say how well one argument fits its parameter. An overload's score is their sum, so one misfit rules it out.
_NEVER = -100.0
_NARROWS = 0.5
_AS_OBJECT = 0.9
_MAYBE = 1.0
_BOXES = 1.1
_CONVERTS = 2.0
_SAME = 3.0
# These only break ties: fixed parameters beat a variable number, and no defaults beat some.
_FOR_REST = 0.01
_FOR_DEFAULTS = 0.001
_PER_WIDENING = 0.01
_PER_ANCESTOR = 0.1
_OF_TYPE_ARGUMENTS = 0.1
_DIGITS = 9  # A score is rounded, so that the order of a sum breaks no tie.


class Overloads:
    def __init__(self, evaluator: Evaluator, lookups: Lookups, lineages: Lineages) -> None:
        self._evaluator = evaluator
        self._lookups = lookups
        self._lineages = lineages
        self._files = lookups.files

    def choose(self, file: File, found: Found, call: Call) -> Found:
        """Keeps the overloads that fit a call best. The result is not sure if several functions are left."""
        if len(found.refs) == 1 or not self._lookups.rules(file).OVERLOADS:
            return found
        symbols = {ref: self._files.symbol(ref) for ref in found.refs}
        if any(symbol.kind not in FUNCTIONS and symbol.parameters is None for symbol in symbols.values()):
            return found
        refs = [ref for ref in symbols if accepts(parameters_of(symbols[ref], found.on_class), call)] or [*symbols]
        if len({self._identity(ref) for ref in refs}) > 1:
            scores = {ref: self._score(file, ref, found.on_class, call) for ref in refs}
            refs = [ref for ref in refs if scores[ref] == max(scores.values())]
        identities = {self._identity(ref) for ref in refs}
        refs = [ref for ref in found.refs if self._identity(ref) in identities]
        return replace(found, refs=tuple(refs), sure=found.sure and len(identities) == 1)

    def takes(self, file: File, found: Found, call: Call) -> bool:
        """Whether one of the functions may take the arguments."""
        return any(accepts(parameters_of(self._files.symbol(ref), found.on_class), call) for ref in found.refs)

    def _identity(self, ref: Ref) -> object:
        """What a function's declaration and its body have in common. Each block for a trait has its own functions."""
        parent = self._files.parent(ref)
        return self._lineages.shape(ref), parent if self._lineages.is_for_trait(parent) else None

    def _score(self, file: File, ref: Ref, on_class: bool, call: Call) -> float:
        home, symbol = self._files[ref.path], self._files.symbol(ref)
        parameters = parameters_of(symbol, on_class)
        score = 0.0
        if any(parameter.kind == "rest" for parameter in parameters):
            score -= _FOR_REST
        if len(parameters) > len(call.arguments):
            score -= _FOR_DEFAULTS
        if call.types and len(call.types) != len(symbol.generics):
            score -= _MAYBE
        for position, term in zip(call.positions, call.arguments, strict=True):
            parameter = parameter_at(parameters, position)
            expected = self._evaluator.value(home, parameter.type) if parameter else None
            score += self._closeness(self._lookups.rules(file), expected, self._evaluator.value(file, term))
        return round(score, _DIGITS)

    def _closeness(self, rules: Rules, expected: Value, given: Value) -> float:
        """How well a value fits a parameter's type. A primitive type has a `group`, such as the numbers."""
        group = rules.PRIMITIVES.get(expected.name) if isinstance(expected, Library) else None
        match expected, given:
            case _, Variable(_, bound) if not isinstance(expected, Variable):
                if bound:
                    return self._closeness(rules, expected, bound)
                return _NEVER if expected else _MAYBE
            case (None | Variable(), _) | (_, None | Namespace() | LibraryMember()):
                return _MAYBE
            case _ if given == NULL:
                return _NEVER if group not in (None, "text", "list") else _MAYBE
            case Library(name), Library(other) if name == other:
                inner = zip(expected.arguments, given.arguments, strict=False)
                return (
                    _SAME + sum(max(self._closeness(rules, *pair), 0) - _MAYBE for pair in inner) * _OF_TYPE_ARGUMENTS
                )
            case Library("Object" | "object"), _:
                return _AS_OBJECT
            case _, Library("Object" | "object"):
                return _NEVER
            case Library(name), Library(other) if group:
                if rules.PRIMITIVES.get(other) != group:
                    return _NEVER
                order = [*rules.PRIMITIVES]  # A number converts to a wider one, and to the nearest first.
                steps = order.index(name) - order.index(other)
                return _CONVERTS - steps * _PER_WIDENING if steps > 0 else _NARROWS
            case Library(name), Library(other) if other in rules.SUPERTYPES:
                return _CONVERTS if name in rules.SUPERTYPES[other] else _NEVER
            case Library(name), Library(other):
                boxed = name in rules.ABOVE_PRIMITIVES or name in rules.BOXES.get(other, "").split()
                return _BOXES if boxed or other not in rules.PRIMITIVES else _NEVER
            case Library(name), Object(ref):
                lineage = self._lineages.of(ref)
                if lineage.has_library(name):
                    return _CONVERTS
                return _NEVER if group or not lineage.outside else _MAYBE
            case Object(base), Object(ref):
                types = self._lineages.of(ref).types
                return _SAME - types.index(base) * _PER_ANCESTOR if base in types else _NEVER
            case Object(), Library():
                return _NEVER
        return _NEVER if group else _MAYBE
