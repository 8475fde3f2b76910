"""The classes, objects, functions and properties of Kotlin. A companion's members are static members of its class."""

from collections.abc import Sequence
from typing import Any

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of
from sidecar.index.facts.unit import CONSTRUCTOR, RECEIVES, TYPES, UNKNOWN, Parameter, Symbol
from sidecar.index.languages.kotlin.calls import CallsAndLambdas
from sidecar.index.languages.kotlin.types import TYPE_NODES

_BODIES = ("class_body", "enum_class_body")
# The marks for the modifiers that the graph knows by other words. Kotlin's `open` is not the graph's, and has none.
_MARK_OF_MODIFIER = {"sealed": "abstract", "open": "", "expect": "open"}


class Declarations(CallsAndLambdas):
    _in_companion = False

    def marks(self, node: Node) -> tuple[str, ...]:
        """Visits a declaration's annotations, and gives them and its modifiers as marks."""
        found = []
        for modifier in parts(first(node, "modifiers")):
            if modifier.type == "annotation":
                self.visit(modifier)
                found.append(text_of(modifier).partition("(")[0])
            else:
                found.append(_MARK_OF_MODIFIER.get(text_of(modifier), text_of(modifier)))
        if self._in_companion and self.holder in TYPES:
            found = ["@override" if mark == "override" else mark for mark in (*found, "static")]
        return tuple(filter(None, found))

    # Classes

    def on_class_declaration(self, node: Node) -> int:
        marks, name = self.marks(node), field(node, "name")
        kind = "enum" if "enum" in marks else "class"
        if has(node, "interface"):
            kind = "interface"
        symbol = self.define(name, kind, node, marks=(*marks, "abstract") if kind == "enum" else marks)
        this = self.term("instance", self.term("symbol", symbol), ())
        was_in_companion, self._in_companion = self._in_companion, False
        with self.at():
            self.type_parameters(symbol, node)
            with self.at(scope=symbol, this=this):
                parameters = self._primary_constructor(symbol, node)
            # Only the code that runs while an object is made sees the parameters.
            with self.at():
                for parameter in parameters:
                    self.bind(parameter.name, parameter.type)
                bases = self._bases(symbol, node)
            self.update(symbol, bases=(*bases, self.library("Enum")) if kind == "enum" else bases)
            with self.at(scope=symbol, this=this):
                if node.type == "object_declaration":
                    self.generated(symbol, "INSTANCE", "field", type=this)
                self._members(first(node, *_BODIES), parameters)
        self._in_companion = was_in_companion
        return this

    on_object_declaration = on_object_literal = on_class_declaration

    def _primary_constructor(self, symbol: int, node: Node) -> list[Parameter]:
        """Reads a class's primary constructor, and gives those of its parameters that are not properties."""
        constructor, body = first(node, "primary_constructor"), first(node, *_BODIES)
        self.visit(first(constructor, "modifiers"))
        parameters, plain = [], []
        with self.at():
            for declared in parts(first(constructor, "class_parameters"), "class_parameter"):
                name, marks = first(declared, "identifier"), self.marks(declared)
                written, is_rest = self.type(first(declared, *TYPE_NODES)), "vararg" in marks
                self.visit(parts(declared)[-1] if has(declared, "=") else None, written)
                parameter = Parameter(
                    text_of(name), written, has(declared, "=") or is_rest, "rest" if is_rest else "plain"
                )
                parameters.append(parameter)
                value = self.library("list", written) if is_rest else written
                if has(declared, "val", "var"):
                    self.define(name, "property", declared, type=value, marks=marks)
                else:
                    self.bind(parameter.name, value)
                    plain.append(parameter._replace(type=value))
        is_made = node.type == "class_declaration" and self.symbols[symbol].kind != "interface"
        if constructor or (is_made and not first(body, "secondary_constructor")):
            self.update(symbol, parameters=_with_rest(parameters))
        if "data" in self.symbols[symbol].marks:
            optional = tuple(parameter._replace(optional=True) for parameter in parameters)
            self.generated(symbol, "copy", "method", type=self.place.this, parameters=optional)
        return plain

    def _bases(self, symbol: int, node: Node) -> tuple[int, ...]:
        bases, has_superclass = [], False
        for specifier in parts(first(node, "delegation_specifiers")):
            inner = parts(specifier)[-1]
            if inner.type == "constructor_invocation":
                bases.append(self.on_constructor_invocation(inner))
                has_superclass = True
            elif inner.type == "explicit_delegation":
                bases.append(self.type(first(inner), "implements"))
                self.visit(parts(inner)[-1])
                self.mark(symbol, "open")
            else:
                bases.append(self.type(inner, "implements"))
        if not has_superclass and not first(first(node, *_BODIES), "secondary_constructor"):
            self.mark(symbol, "root")
        return tuple(bases)

    def on_constructor_invocation(self, node: Node) -> int:
        if not (written := first(node, "user_type")):
            return UNKNOWN
        types = [*map(self.type, parts(first(written, "type_arguments")))]
        self.arguments(named := self.named_type(written, "call"), first(node, "value_arguments"))
        return self.instance(named, types)

    def _members(self, body: Node | None, parameters: Sequence[Parameter]) -> None:
        for member in parts(body):
            with self.at():
                for parameter in parameters if member.type in ("property_declaration", "anonymous_initializer") else ():
                    self.bind(parameter.name, parameter.type)
                self.visit(member)

    def on_companion_object(self, node: Node) -> None:
        owner = self.place.scope
        companion = self.define(field(node, "name") or "Companion", "alias", node, type=self.place.this)
        self.update(companion, end_line=self.line(node))
        if first(node, "delegation_specifiers"):
            self._bases(companion, node)
            self.mark(owner, "open")
        if "fun invoke" in text_of(node):
            self.mark(owner, "opaque")
        outer, self._in_companion = self._in_companion, True
        self._members(first(node, *_BODIES), ())
        self._in_companion = outer

    def on_enum_entry(self, node: Node) -> None:
        name = first(node, "identifier")
        self.define(name, "field", node, type=self.place.this, marks=self.marks(node))
        if name and (listed := first(node, "value_arguments")):
            self._construct(name, self.place.this, listed)
        if body := first(node, "class_body"):
            symbol = self.define(None, "class", body, bases=(self.place.this,))
            with self.at(scope=symbol, this=self.term("instance", self.term("symbol", symbol), ())):
                self._members(body, ())

    def _construct(self, word: Node, built: int, listed: Node | None) -> None:
        self.arguments(self.use(CONSTRUCTOR, word, "call", self.term("member", built, CONSTRUCTOR, "")), listed)

    def on_constructor_delegation_call(self, node: Node) -> None:
        word, this = node.children[0], self.place.this
        self._construct(
            word, this if text_of(word) == "this" else self.term("super", this), first(node, "value_arguments")
        )

    def generated(self, owner: int, name: str, kind: str, **details: Any) -> None:
        """Adds a member that the compiler writes. It stands at its class's name, and has no lines of its own."""
        line, column = self.symbols[owner].line, self.symbols[owner].column
        self.symbols.append(Symbol(name, kind, owner, line, column, line, line - 1, **details))

    # Functions and properties

    def on_function_declaration(self, node: Node) -> int:
        marks, body = self.marks(node), first(node, "function_body", "block")
        if node.type == "secondary_constructor":
            symbol = self.define(self.symbols[self.place.scope].name, "constructor", node, marks=marks)
        else:
            is_method = self.holder in TYPES and node.type == "function_declaration"
            if self.holder == "interface" and not body:
                marks = (*marks, "abstract")
            symbol = self.define(field(node, "name"), "method" if is_method else "function", node, marks=marks)
        listed, returned = first(node, "function_value_parameters"), list[int]()
        with self.at():
            self.type_parameters(symbol, node)
            this = self._receiver(symbol, node, listed)
            after = [
                written for written in parts(node, *TYPE_NODES) if listed and written.start_byte > listed.start_byte
            ]
            result = self.type(after[0]) if after else UNKNOWN
            with self.at(scope=symbol, this=this, result=result, returned=returned):
                parameters = self._parameters(listed, inherits_defaults=not {"override", "@override"}.isdisjoint(marks))
                self.visit(first(node, "constructor_delegation_call"))
                value = self.visit(body, result)
        self.update(symbol, parameters=parameters, type=result or value)
        return self.term("symbol", symbol)

    on_secondary_constructor = on_anonymous_function = on_function_declaration

    def on_function_body(self, node: Node) -> int:
        value = self.visit(first(node), self.expected(node))
        return value if has(node, "=") else UNKNOWN

    def _receiver(self, symbol: int, node: Node, following: Node | None) -> int:
        """Gives what `this` is in a definition. An extension names that type before the node `following`."""
        before = [
            written for written in parts(node, *TYPE_NODES) if following and written.end_byte <= following.start_byte
        ]
        if not before:
            return self.place.this
        receiver = self.type(before[0])
        self.update(symbol, bases=(receiver,))
        self.mark(symbol, "extends", RECEIVES)
        return receiver

    def _parameters(self, listed: Node | None, inherits_defaults: bool) -> tuple[Parameter, ...]:
        """Reads parameters and binds their names. A modifier's node stands before its parameter, a default's after."""
        parameters, is_rest = list[Parameter](), False
        for node in parts(listed):
            if node.type == "parameter_modifiers":
                self.visit(node)
                is_rest = any(text_of(modifier) == "vararg" for modifier in parts(node))
            elif node.type == "parameter":
                name, written = text_of(first(node, "identifier")), self.type(first(node, *TYPE_NODES))
                parameters.append(
                    Parameter(name, written, is_rest or inherits_defaults, "rest" if is_rest else "plain")
                )
                self.bind(name, self.library("list", written) if is_rest else written)
                is_rest = False
            elif parameters:
                with self.at():
                    self.unhide(parameters[-1].name)
                    self.visit(node, parameters[-1].type)
                parameters[-1] = parameters[-1]._replace(optional=True)
        return _with_rest(parameters)

    def define_property(self, node: Node, variable: Node) -> None:
        name = first(variable, "identifier")
        parameter = self.local(text_of(name))
        symbol = self.define(name, "property", node, marks=self._property_marks(node))
        with self.at():
            self.type_parameters(symbol, node)
            this = self._receiver(symbol, node, variable)
            written = self.type(first(variable, *TYPE_NODES))
            with self.at(scope=symbol, this=this):
                if parameter is not None:  # `val size = size` takes the parameter of the constructor.
                    self.bind(text_of(name), parameter)
                value = self.initial_value(node, written)
                self.bind("field", written or value)
                getter = self.visit(first(first(node, "getter"), "function_body"), written)
                if setter := first(node, "setter"):
                    self.bind(text_of(first(setter, "identifier")), written or value)
                    self.visit(first(setter, "function_body"))
        self.update(symbol, type=written or value or getter)

    def _property_marks(self, node: Node) -> tuple[str, ...]:
        """No property is marked abstract, because a Java class implements one with methods, which have other names."""
        return tuple(mark for mark in self.marks(node) if mark != "abstract")

    def initial_value(self, node: Node, written: int) -> int:
        if delegate := first(node, "property_delegate"):
            return self.delegated(first(delegate))
        after_sign = next((child.next_named_sibling for child in node.children if child.type == "="), None)
        while after_sign and after_sign.is_extra:
            after_sign = after_sign.next_named_sibling
        return self.visit(after_sign, written)

    def delegated(self, delegate: Node | None) -> int:
        """The value of `by lazy { ... }` is that of its lambda, and that of `by inject<Cart>()` its type argument."""
        match self.terms[self.visit(delegate)]:
            case ("call", _, _, _, _, (int(written),)):
                return written
            case ("call", callee, (*_, int(function)), *_) if self.terms[callee][1:2] == ("lazy",):
                return self.term("call", function, (), (), False, ())
        return UNKNOWN


def _with_rest(parameters: list[Parameter]) -> tuple[Parameter, ...]:
    """A `vararg` may also be given by its name, and the parameters after it only by theirs."""
    for position, parameter in enumerate(parameters):
        if parameter.kind == "rest":
            named = [later._replace(kind="keyword") for later in parameters[position + 1 :]]
            return (*parameters[: position + 1], parameter._replace(kind="keyword"), *named)
    return tuple(parameters)
