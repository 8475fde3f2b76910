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

_NEVER, _MAYBE, _CONVERTS, _SAME = -100.0, 1.0, 2.0, 3.0


class Overloads:
    def __init__(self, evaluator: Evaluator, lookups: Lookups, lineages: Lineages) -> None:
        self._evaluator = evaluator
        self._lookups = lookups
        self._lineages = lineages
        self._files = lookups.files

    def choose(self, file: File, found: Found, call: Call) -> Found:
        """If several are left that are not one function, it is not sure."""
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
        """A function may be declared in one place and defined in another. Each block for a trait has its own."""
        parent = self._files.parent(ref)
        return self._lineages.shape(ref), parent if self._lineages.is_for_trait(parent) else None

    def _score(self, file: File, ref: Ref, on_class: bool, call: Call) -> float:
        home, symbol = self._files[ref.path], self._files.symbol(ref)
        parameters = parameters_of(symbol, on_class)
        score = 0.0
        if any(parameter.kind == "rest" for parameter in parameters):
            score -= 0.01
        if len(parameters) > len(call.arguments):
            score -= 0.001
        if call.types and len(call.types) != len(symbol.generics):
            score -= _MAYBE
        for position, term in zip(call.positions, call.arguments, strict=True):
            parameter = parameter_at(parameters, position)
            expected = self._evaluator.value(home, parameter.type) if parameter else None
            score += self._closeness(self._lookups.rules(file), expected, self._evaluator.value(file, term))
        return score

    def _closeness(self, rules: Rules, expected: Value, given: Value) -> float:
        group = rules.PRIMITIVES.get(expected.name) if isinstance(expected, Library) else None
        match expected, given:
            case _, Variable(_, bound) if not isinstance(expected, Variable):
                return self._closeness(rules, expected, bound) if bound else _NEVER if expected else _MAYBE
            case (None | Variable(), _) | (_, None | Namespace() | LibraryMember()):
                return _MAYBE
            case _ if given == NULL:
                return _NEVER if group not in (None, "text", "list") else _MAYBE
            case Library(name), Library(other) if name == other:
                inner = zip(expected.arguments, given.arguments, strict=False)
                return _SAME + sum(max(self._closeness(rules, *pair), 0) - _MAYBE for pair in inner) / 10
            case Library("Object" | "object"), _:
                return _MAYBE * 0.9
            case _, Library("Object" | "object"):
                return _NEVER
            case Library(name), Library(other) if group:
                if rules.PRIMITIVES.get(other) != group:
                    return _NEVER
                order = [*rules.PRIMITIVES]  # a number converts to a wider one, and to the nearest first
                steps = order.index(name) - order.index(other)
                return _CONVERTS - steps / 100 if steps > 0 else _MAYBE / 2
            case Library(name), Library(other) if other in rules.SUPERTYPES:
                return _CONVERTS if name in rules.SUPERTYPES[other] else _NEVER
            case Library(name), Library(other):
                boxed = name in rules.ABOVE_PRIMITIVES or name in rules.BOXES.get(other, "").split()
                return _MAYBE * 1.1 if boxed or other not in rules.PRIMITIVES else _NEVER
            case Library(name), Object(ref):
                lineage = self._lineages.of(ref)
                if lineage.has_library(name):
                    return _CONVERTS
                return _NEVER if group or not lineage.outside else _MAYBE
            case Object(base), Object(ref):
                tiers = [tier[0].ref for tier in self._lineages.of(ref).tiers]
                return _SAME - tiers.index(base) / 10 if base in tiers else _NEVER
            case Object(), Library():
                return _NEVER
        return _NEVER if group else _MAYBE
