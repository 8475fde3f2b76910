"""The calls and lambdas of Kotlin, with the functions of its library that hand a value on."""

from collections.abc import Sequence

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import first, has, parts, text_of, words
from sidecar.index.facts.unit import RECEIVER, RECEIVES, TRAILING, UNKNOWN
from sidecar.index.languages.kotlin.types import TYPE_NODES, Types

# These scope functions give their lambda the receiver as `it`, and the next ones give it as `this`.
_AS_ARGUMENT = words("let also takeIf takeUnless use")
_AS_RECEIVER = words("run apply")
_KEEP_RECEIVER = words("also apply takeIf takeUnless")
_LISTS = words("listOf mutableListOf setOf mutableSetOf arrayOf listOfNotNull sequenceOf emptyList")
_MAKERS = words("mock mockk spyk get inject")  # These give a value of their type argument.


class CallsAndLambdas(Types):
    def on_call_expression(self, node: Node) -> int:
        """The grammar makes a call of a call out of `f(a) { ... }`."""
        trailing = first(first(node, "annotated_lambda"), "lambda_literal")
        callee = parts(node)[0]
        is_split = trailing and not first(node, "value_arguments") and callee.type == "call_expression"
        if is_split and not first(callee, "annotated_lambda"):
            node, callee = callee, parts(callee)[0]
        listed, types = first(node, "value_arguments"), [*map(self.type, parts(first(node, "type_arguments")))]
        # It also binds some operators tighter than the call, as in `!ready()` and `a + make<B>()`.
        while callee.type in ("binary_expression", "unary_expression", "infix_expression") and _ends_in_operand(callee):
            self.visit_all(parts(callee)[:-1][:1])
            callee = parts(callee)[-1]
        if callee.type == "identifier":
            return self._bare_call(callee, listed, trailing, types)
        if callee.type != "navigation_expression":
            return self.arguments(self.visit(callee), listed, trailing, types)
        owner, name = self.visit(parts(callee)[0]), parts(callee)[-1]
        if trailing and text_of(name) in _AS_ARGUMENT | _AS_RECEIVER:
            return self._scope_function(text_of(name), owner, trailing)
        return self.arguments(self.member(owner, name, "call", "call"), listed, trailing, types)

    def _bare_call(self, callee: Node, listed: Node | None, trailing: Node | None, types: list[int]) -> int:
        name = text_of(callee)
        if trailing and name == "with" and listed:
            return self._scope_function("run", self.visit(first(first(listed))), trailing)
        call = self.arguments(self.name(callee, "call", "call"), listed, trailing, types)
        _, _, given, *_ = self.terms[call]
        if name in _LISTS:
            return self.library("List", *(types or given)[:1])
        if name in ("requireNotNull", "checkNotNull") and given:
            return int(given[0])
        if name == "remember" and trailing:
            return self.term("call", given[-1], (), (), False, ())
        return self.either(call, types[0]) if name in _MAKERS and types else call

    def _scope_function(self, name: str, owner: int, function: Node) -> int:
        if name in _AS_RECEIVER:
            symbol = self.read_lambda(function, [], owner)
        else:
            symbol = self.read_lambda(function, [owner], None)
        return owner if name in _KEEP_RECEIVER else self.symbols[symbol].type

    def arguments(
        self, callee: int, listed: Node | None, trailing: Node | None = None, types: Sequence[int] = ()
    ) -> int:
        """Reads a call's arguments, right after its callee is visited, and gives the call's term."""
        given = [argument for argument in parts(listed, "value_argument") if parts(argument)]
        # A named argument before an unnamed one stands in its own position, and so counts as positional.
        unnamed_end = max((count for count, argument in enumerate(given, 1) if not has(argument, "=")), default=0)
        named = given[unnamed_end:]
        values = [parts(argument)[-1] for argument in given]
        keywords = [text_of(first(argument)) for argument in named]
        if trailing:
            values.append(trailing)
            keywords.append(TRAILING)
        is_spread = any(value.type == "spread_expression" for value in values)
        call = self.call(callee, values, keywords, is_spread, types)
        match self.terms[callee]:
            case ("member", int(owner), "copy", _):
                self._set_properties(owner, named)
            case ("name", str(name), *_) | ("member", _, str(name), _) if name[:1].isupper():
                self._set_properties(self.instance(callee), named)
        return call

    def _set_properties(self, owner: int, named: list[Node]) -> None:
        """A named argument of a constructor sets the property of that name, if there is one."""
        with self.at(guarded=True):
            for argument in named:
                self.member(owner, first(argument), "write", "field")

    def on_infix_expression(self, node: Node) -> int:
        if len(operands := parts(node)) != 3:
            return self.either(UNKNOWN, *self.visit_all(operands))
        left, name, right = operands
        if text_of(name) == "class":  # The grammar takes `@Target(FIELD) annotation class Id` for such a call.
            self.define(right, "class", node, parameters=())
            return UNKNOWN
        return self.call(self.member(self.visit(left), name, "call", "call"), [right])

    def on_callable_reference(self, node: Node) -> int:
        *owner, name = parts(node) or [node]
        if owner:
            return self.member(self.visit(owner[0]), name, "read")
        return self.name(name) if name.type == "identifier" else UNKNOWN

    def on_lambda_literal(self, node: Node) -> int:
        expected = self.expected(node)
        count = len(parts(first(node, "lambda_parameters"))) or 1  # A lambda that lists no parameter has `it`.
        given = [self.given(expected, position) for position in range(count)]
        return self.term("symbol", self.read_lambda(node, given, self.given(expected, RECEIVER)))

    def read_lambda(self, node: Node, given: list[int], receiver: int | None) -> int:
        """Defines a lambda whose parameters have the `given` values. `receiver` is None if it surely has none."""
        listed, symbol = first(node, "lambda_parameters"), self.define(None, "function", node)
        this = self.place.this
        if receiver is not None:
            self.update(symbol, bases=(receiver,), marks=(RECEIVES,))
            this = self.either(receiver, this) if given else receiver
        with self.at(scope=symbol, this=this, guarded=self.place.guarded or node.has_error):
            if given and not listed:
                self.bind("it", given[0])
            for position, parameter in enumerate(parts(listed)):
                self.declare(parameter, given[position] if position < len(given) else UNKNOWN)
            values = self.visit_all(statement for statement in parts(node) if statement != listed)
        self.update(symbol, type=values[-1] if values else UNKNOWN)
        return symbol

    def declare(self, variable: Node | None, value: int) -> None:
        """Binds a local variable, or several that take the parts of a value."""
        if variable and variable.type == "multi_variable_declaration":
            for position, part in enumerate(parts(variable)):
                self.declare(part, self.item(value, position))
        else:
            self.bind(text_of(first(variable, "identifier")), self.type(first(variable, *TYPE_NODES)) or value)


def _ends_in_operand(node: Node) -> bool:
    return node.children[-1].is_named
