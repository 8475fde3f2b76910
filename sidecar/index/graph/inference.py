"""The values that follow from others: a call's result, a container's item, and what a function expects or is given."""

from collections.abc import Sequence
from dataclasses import replace

from sidecar.index.facts.unit import ABSTRACT, CALL, CONSTRUCTOR, RECEIVER, TYPES, Parameter
from sidecar.index.graph import library
from sidecar.index.graph.calls import Call, accepts, parameter_at, parameters_of
from sidecar.index.graph.evaluator import Evaluator
from sidecar.index.graph.files import File
from sidecar.index.graph.lineages import Lineages
from sidecar.index.graph.lookups import Lookups
from sidecar.index.graph.overloads import Overloads
from sidecar.index.graph.values import (
    NULL,
    Either,
    Found,
    Library,
    LibraryMember,
    Namespace,
    Object,
    Outcome,
    Ref,
    Value,
    Variable,
    either,
    substitute,
    unify,
)

_MOST_OVERLOADS = 4  # Of the overloads that a call may mean, only this many are looked at.
_ANY_CALL = Call.of_shape(0, spread=True)


class Inference:
    def __init__(self, evaluator: Evaluator, lookups: Lookups, lineages: Lineages, overloads: Overloads) -> None:
        self._evaluator = evaluator
        self._lookups = lookups
        self._lineages = lineages
        self._overloads = overloads
        self._files = lookups.files

    def declared(self, ref: Ref) -> Value:
        """A value's type, or a function's result."""
        home = self._files[ref.path]
        return self._evaluator.value(home, home.unit.symbols[ref.number].type)

    def functions(self, file: File, callee: Value) -> Found | None:
        """What runs when a value is called."""
        found: Outcome = None
        match callee:
            case Found():
                return callee
            case Object(ref, _, "class" | "super") if self._files.symbol(ref).kind in TYPES:
                found = self._evaluator.member(file, callee, CONSTRUCTOR, "")
                return replace(found, on_class=False) if isinstance(found, Found) else None
            case Object(ref) if self._files.symbol(ref).kind in TYPES:
                found = self._evaluator.member(file, callee, self._lookups.rules(file).PROTOCOLS.get("call", CALL), "")
                found = self._evaluator.value_of(found) if isinstance(found, Found) else self._underlying(callee)
            case Variable(_, bound):
                return self.functions(file, bound)
            case Either(options):
                return next(filter(None, (self.functions(file, option) for option in options)), None)
        return found if isinstance(found, Found) else None

    def result(self, file: File, callee: Value, call: Call) -> Value:
        """What a call of a value gives. It is unknown if the overloads that it may mean disagree."""
        if callee is None:
            return None
        types = [self._evaluator.value(file, term) for term in call.types]
        match callee:
            case LibraryMember():
                return library.method_result(self._lookups.rules(file), callee, lambda: self._returned(file, call))
            case Namespace():
                return self._library_result(file, callee, call, types)
            case Object(ref, bindings, "class") if (symbol := self._files.symbol(ref)).kind in TYPES:
                given = dict(bindings) | dict(zip(symbol.generics, types, strict=False))
                if len(given) < len(symbol.generics) and (constructors := self.functions(file, callee)):
                    constructor, *_ = self._overloads.choose(file, constructors, call).refs
                    self._infer(file, constructor, call, given, on_class=False)
                return Object(ref, tuple((name, given.get(name) or Variable(name)) for name in symbol.generics))
        if not (functions := self.functions(file, callee)) or not functions.sure:
            return None
        chosen = self._overloads.choose(file, functions, call)
        refs = chosen.refs
        if len(refs) > 1:
            refs = tuple(ref for ref in refs if accepts(self._parameters(ref, chosen.on_class), call)) or refs
        considered = refs[: 1 if chosen.sure else _MOST_OVERLOADS]
        first, *others = (self._returns(file, ref, chosen, call, types) for ref in considered)
        return first if all(other == first for other in others) else None

    def item(self, file: File, container: Value, how: str | int) -> Value:
        """What a container gives. `how` is a position, or "each", "index", "key", "await" or "unwrap"."""
        rules = self._lookups.rules(file)
        match container:
            case Either(options):
                return either([self.item(file, option, how) for option in options])
            case Library(name, (target, *_)) if name in rules.POINTERS and how != "await":
                return self.item(file, target, how) or target
            case Library():
                return library.item_of(rules, container, how)
            case _ if how == "await":
                return container
            case Variable(_, bound):
                return self.item(file, bound, how)
            case Object(side="instance"):
                return self._item_of_object(file, container, how)
            case Object(_, _, "class") if rules.DYNAMIC:  # `Box[int]` is still the class.
                return container
        return None

    def expected(self, file: File, callee: Value, position: int | str, count: int) -> Value:
        """What a function expects as one of `count` arguments."""
        if isinstance(callee, LibraryMember):
            return callee
        if not ((functions := self.functions(file, callee)) and functions.sure):
            return None
        options = []
        for ref in functions.refs:
            parameters = self._parameters(ref, functions.on_class)
            fits = len(functions.refs) == 1 or isinstance(position, str) or accepts(parameters, Call.of_shape(count))
            if fits and (parameter := parameter_at(parameters, position)):
                value = self._evaluator.value(self._files[ref.path], parameter.type)
                options.append(substitute(value, dict(functions.bindings)))
        return either(options[:_MOST_OVERLOADS])

    def given(self, file: File, function: Value, position: int) -> Value:
        """What a function of that type is given. The position -1 stands for what it returns."""
        rules = self._lookups.rules(file)
        if position == RECEIVER:
            return self._receiver(file, function)
        if isinstance(function, LibraryMember):
            is_visitor = rules.METHODS.get(function.name) in library.VISITING
            return library.item_of(rules, function.owner, "each") if is_visitor and position == 0 else None
        if isinstance(function, Library):  # It is a type such as `Func<A, R>` or `Consumer<A>`.
            is_known = function.name in rules.CALLABLES and position < len(function.arguments)
            return function.arguments[position] if is_known and function.arguments else None
        if not (found := self.functions(file, function) or self._single_method(function)):
            return None
        home, symbol = self._files[found.refs[0].path], self._files.symbol(found.refs[0])
        parameter = Parameter("", symbol.type) if position < 0 else parameter_at(symbol.parameters or (), position)
        return substitute(self._evaluator.value(home, parameter.type), dict(found.bindings)) if parameter else None

    def _receiver(self, file: File, function: Value) -> Value:
        """The implicit receiver of a function of that type. It is null if there is known to be none."""
        if isinstance(function, LibraryMember):
            return NULL if function.name in self._lookups.rules(file).METHODS else None
        if not (found := self.functions(file, function)):
            return NULL if isinstance(function, Object) else None
        home, bases = self._files[found.refs[0].path], self._files.symbol(found.refs[0]).bases
        return substitute(self._evaluator.value(home, bases[0]), dict(found.bindings)) if bases else NULL

    def _parameters(self, function: Ref, on_class: bool) -> Sequence[Parameter]:
        return parameters_of(self._files.symbol(function), on_class)

    def _underlying(self, value: Object) -> Value:
        """The list, map or function that a type is a kind of."""
        bases = (self.declared(value.ref), *self._lineages.of(value.ref).outside)
        telling = (base for base in bases if base and (not isinstance(base, Library) or base.arguments))
        return substitute(next(telling, None), dict(value.bindings))

    def _library_result(self, file: File, callee: Namespace, call: Call, types: Sequence[Value]) -> Value:
        rules = self._lookups.rules(file)
        is_known = callee.last in rules.FUNCTIONS or ".".join(callee.names[-1].split(".")[-2:]) in rules.FUNCTIONS
        arguments = [self._evaluator.value(file, term) for term in call.arguments[: call.positional] if is_known]
        return library.function_result(rules, callee, arguments, types, lambda value: self.item(file, value, "each"))

    def _returns(self, file: File, function: Ref, callee: Found, call: Call, types: Sequence[Value]) -> Value:
        """The declared result of one function, with its type parameters filled for a call."""
        if (result := self.declared(function)) is None:
            return None
        generics = self._files.symbol(function).generics
        given = {name: value for name, value in callee.bindings if name not in generics and value != Variable(name)}
        given |= dict(zip(generics, types, strict=False))
        if _has_variables(result, given):
            self._infer(file, function, call, given, on_class=callee.on_class)
        return substitute(result, given)

    def _infer(self, file: File, function: Ref, call: Call, given: dict[str, Value], *, on_class: bool) -> None:
        """Adds to `given` what the arguments tell of the function's type parameters."""
        home, parameters = self._files[function.path], self._parameters(function, on_class)
        value = self._evaluator.value
        for position, term in zip(call.positions, call.arguments, strict=True):
            if (parameter := parameter_at(parameters, position)) and (pattern := value(home, parameter.type)):
                if isinstance(pattern, Found) and isinstance(actual := value(file, term), Found):
                    unify(self.declared(pattern.refs[0]), self.declared(actual.refs[0]), given)
                elif _has_variables(pattern, given):
                    unify(pattern, value(file, term), given)

    def _returned(self, file: File, call: Call) -> Value:
        """What the function that is the last argument returns."""
        function = self._evaluator.value(file, call.arguments[-1]) if call.arguments else None
        return self.result(file, function, _ANY_CALL)

    def _item_of_object(self, file: File, container: Object, how: str | int) -> Value:
        """An item of a type of the project: a numbered field, what a method such as `__iter__` gives, or a base's."""
        rules, evaluator = self._lookups.rules(file), self._evaluator
        if isinstance(how, int) and isinstance(part := evaluator.member(file, container, str(how), ""), Found):
            return evaluator.value_of(part)
        protocol = rules.PROTOCOLS.get("index" if isinstance(how, int) else how)
        if protocol and isinstance(method := evaluator.member(file, container, protocol, ""), Found):
            served = evaluator.value_of(method)
            result = self.result(file, served, _ANY_CALL) if isinstance(served, Found) else served
            return library.item_of(rules, result, how) if how == "each" and isinstance(result, Library) else result
        base = self._underlying(container)
        return self.item(file, base, how) if isinstance(base, Library) else None

    def _single_method(self, interface: Value) -> Found | None:
        """What a lambda stands for where an interface is expected."""
        if not isinstance(interface, Object):
            return None
        path, unit = interface.ref.path, self._files[interface.ref.path].unit
        self._lookups.declared(path, ABSTRACT)
        abstract = unit.by_name.get(ABSTRACT, ())
        needed = [number for number in abstract if unit.symbols[number].parent == interface.ref.number]
        return Found((Ref(path, needed[0]),), interface.bindings) if len(needed) == 1 else None


def _has_variables(value: Value, given: dict[str, Value]) -> bool:
    """Whether a value may have type parameters that are not given. An anonymous type always may."""
    match value:
        case Variable(name):
            return name not in given
        case Library(_, parts) | Either(parts):
            return any(_has_variables(part, given) for part in parts)
        case Object(_, bindings):
            return any(not name or _has_variables(bound, given) for name, bound in bindings)
    return False
