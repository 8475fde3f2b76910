"""The types of TypeScript, and what declares them: classes, interfaces, enums and functions."""

import re
from collections.abc import Iterator
from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, field, first, has, parts, text_of, words
from sidecar.index.facts.unit import CALL, CONSTRUCTOR, FUNCTIONS, UNKNOWN, Parameter

_DYNAMIC_CLASS = re.compile(rb"\b(?:assign|defineProperty|defineProperties)\(\s*this\b|\bthis\[|\bnew Proxy\b")
_MODIFIERS = words("static abstract override")
_KEYS = words("identifier type_identifier property_identifier private_property_identifier")
_NAMED_EXPRESSIONS = words("function_expression generator_function")


class Declarations(Reader):
    NAMES = words("identifier shorthand_property_identifier")
    MEMBERS: ClassVar = {
        "member_expression": ("object", "property"),
        "nested_identifier": ("object", "property"),
        "nested_type_identifier": ("module", "name"),
    }

    @property
    def typed(self) -> bool:
        return self.language != "javascript"

    def bind_pattern(self, pattern: Node | None, value: int, declaration: Node | None = None) -> None:
        raise NotImplementedError

    # Types

    def type(self, node: Node | None, kind: str = "read") -> int:
        if node is None:
            return UNKNOWN
        match node.type:
            case "type_annotation" | "parenthesized_type" | "readonly_type" | "optional_type" | "constraint":
                return self.type(first(node), kind)
            case "type_identifier" | "identifier" | "nested_type_identifier" | "member_expression":
                return self._named(node, kind, None)
            case "generic_type":
                return self._named(field(node, "name"), kind, field(node, "type_arguments"))
            case "union_type" | "intersection_type":
                return self.either(*self._options(node))
            case "array_type":
                return self.library("list", self.type(first(node)))
            case "tuple_type":
                return self.library("tuple", *(self.type(field(element, "type") or element) for element in parts(node)))
            case "predefined_type":
                return UNKNOWN if text_of(node) in ("any", "unknown", "object") else self.library(text_of(node))
            case "literal_type":
                return self.visit(first(node))
            case "this_type":
                return self.place.this
            case "type_query":
                return self.visit(first(node))
            case "object_type":
                symbol = self.define(None, "object", node)
                self._members(symbol, node, self.place.this)
                return self.term("symbol", symbol)
            case "function_type" | "constructor_type":
                return self.term("symbol", self.function(node, None, "function"))
        inner = [self.type(child) for child in parts(node)]
        # The parts of `A extends B ? C : D` after the first two are its branches.
        return self.either(*inner[2:]) if node.type == "conditional_type" else UNKNOWN

    def on_type_identifier(self, node: Node) -> int:
        return self.type(node)

    on_generic_type = on_object_type = on_function_type = on_type_annotation = on_type_identifier

    def _options(self, node: Node) -> Iterator[int]:
        for option in parts(node):
            yield from self._options(option) if option.type == node.type else [self.type(option)]

    def _named(self, name: Node | None, kind: str, arguments: Node | None) -> int:
        if name is None:
            return UNKNOWN
        known = self.local(text_of(name))
        if known and self.terms[known][0] == "variable":
            return known
        if name.type == "type_identifier":
            named = self.use(text_of(name), name, kind, self.term("name", text_of(name), self.place.scope, "type"))
        else:
            named = self.reference(name, kind, "type")
        return self.instance(named, [self.type(argument) for argument in parts(arguments)])

    def _type_parameters(self, symbol: int, node: Node) -> None:
        declared = parts(field(node, "type_parameters"))
        self.generics(symbol, [(field(parameter, "name"), parts(parameter, "constraint")) for parameter in declared])
        for parameter in declared:
            self.type(first(field(parameter, "value")))

    # Declarations of types

    def on_type_alias_declaration(self, node: Node) -> int:
        value = field(node, "value")
        is_object = bool(value and value.type == "object_type")
        symbol = self.define(field(node, "name"), "interface" if is_object else "alias", node)
        with self.at():
            self._type_parameters(symbol, node)
            if value and is_object:
                self._members(symbol, value, UNKNOWN)
            else:
                self.update(symbol, type=self.type(value))
        return self.term("symbol", symbol)

    def on_interface_declaration(self, node: Node) -> int:
        symbol = self.define(field(node, "name"), "interface", node, marks=("partial",))
        with self.at():
            self._type_parameters(symbol, node)
            bases = parts(first(node, "extends_type_clause"))
            self.update(symbol, bases=tuple(self.type(base, "implements") for base in bases))
            self._members(symbol, field(node, "body"), self.self_of(symbol))
        return self.term("symbol", symbol)

    def on_enum_declaration(self, node: Node) -> int:
        symbol = self.define(field(node, "name"), "enum", node)
        with self.at(scope=symbol):
            for member in parts(field(node, "body")):
                self.define(field(member, "name") or member, "field", member)
                self.visit(field(member, "value"))
        return self.term("symbol", symbol)

    def on_class_declaration(self, node: Node, name: Node | None = None) -> int:
        marks = ["partial", *(["abstract"] if has(node, "abstract") else [])]
        if parts(node, "decorator") or (not self.typed and _DYNAMIC_CLASS.search(node.text or b"")):
            marks.append("open")
        if self.typed and not first(first(node, "class_heritage"), "extends_clause"):
            marks.append("rooted")  # It extends nothing, so its bases are interfaces and give it no members.
        self.visit_all(parts(node, "decorator"))
        symbol = self.define(name or field(node, "name"), "class", node, marks=tuple(marks))
        with self.at():
            self._type_parameters(symbol, node)
            self.update(symbol, bases=tuple(self._bases(first(node, "class_heritage"))))
            self._members(symbol, field(node, "body"), self.self_of(symbol))
        return self.term("symbol", symbol)

    on_class = on_abstract_class_declaration = on_class_declaration

    def _bases(self, heritage: Node | None) -> Iterator[int]:
        for clause in parts(heritage):
            if clause.type == "implements_clause":
                yield from (self.type(interface, "implements") for interface in parts(clause))
            elif (base := field(clause, "value") or clause).type in ("identifier", "member_expression"):
                arguments = [self.type(argument) for argument in parts(field(clause, "type_arguments"))]
                yield self.instance(self.reference(base, "implements"), arguments)
            else:
                yield self.instance(self.visit(base))

    def _members(self, symbol: int, body: Node | None, this: int) -> None:
        with self.at(scope=symbol, this=this):
            for member in parts(body):
                if member.type.endswith(("field_definition", "property_signature")):
                    self._field(member)
                elif member.type in ("call_signature", "construct_signature"):
                    self.function(member, CALL if member.type == "call_signature" else CONSTRUCTOR, "method")
                elif member.type in ("method_definition", "method_signature", "abstract_method_signature"):
                    self.method(member)
                elif member.type == "index_signature":
                    self.mark(symbol, "open")
                    self.update(symbol, type=self.library("map", UNKNOWN, self.type(field(member, "type"))))
                else:
                    self.visit(member)

    def _marks(self, member: Node) -> tuple[str, ...]:
        marks = [child.type.removesuffix("_modifier") for child in member.children]
        required = self.holder == "interface" and "?" not in marks
        return (*_MODIFIERS.intersection(marks), *(["abstract"] if required else []))

    def key(self, node: Node | None) -> Node | None:
        """Gives the node that names a member. A computed name is visited, and gives None."""
        if node and node.type == "string":
            return first(node, "string_fragment")
        if node and node.type in _KEYS:
            return node
        self.visit(node)
        return None

    def _field(self, node: Node) -> None:
        name, value = self.key(field(node, "name") or field(node, "property")), field(node, "value")
        self.visit_all(parts(node, "decorator"))
        declared = self.type(field(node, "type"))
        if value and not declared and value.type in ("arrow_function", "function_expression"):
            self.mark(self.function(value, name, "method", whole=node), *self._marks(node))
            return
        symbol = self.define(name, "field", node, type=declared, marks=self._marks(node))
        given = self.visit(value, declared)
        self.update(symbol, type=declared if field(node, "type") else given)

    # Functions

    def method(self, node: Node) -> int:
        name = self.key(field(node, "name"))
        kind = "constructor" if text_of(name) == "constructor" else "method"
        if has(node, "get", "set"):
            kind = "property"
        self.visit_all(parts(node, "decorator"))
        marks = self._marks(node)
        with self.at(this=self.term("class", self.place.this) if "static" in marks else self.place.this):
            symbol = self.function(node, name, kind)
        if has(node, "set"):
            self.update(
                symbol, type=next((parameter.type for parameter in self.symbols[symbol].parameters or ()), UNKNOWN)
            )
        self.mark(symbol, *marks)
        return symbol

    def function(self, node: Node, name: Node | str | None, kind: str, whole: Node | None = None) -> int:
        expected = self.expected(node)
        symbol = self.define(name, kind, whole or node)
        own_this = kind == "function" and node.type != "arrow_function"
        with self.at(returned=[], this=UNKNOWN if own_this else self.place.this):
            # In `const visit = function walk() {}`, the name `walk` holds only inside the function.
            inner_name = text_of(field(node, "name")) if node.type in _NAMED_EXPRESSIONS else ""
            if inner_name and inner_name != self.symbols[symbol].name:
                self.bind(inner_name, UNKNOWN)
            self._type_parameters(symbol, node)
            given = parts(field(node, "parameters")) or node.children_by_field_name("parameter")
            if given and text_of(field(given[0], "pattern")) == "this":
                self.place = self.place._replace(this=self.type(field(given.pop(0), "type")))
            parameters = tuple(map(self._parameter, given))
            result = self.type(field(node, "return_type") or field(node, "type"))
            self.update(symbol, parameters=tuple(self._spread(parameters)), type=result)
            if kind == "constructor":
                self._parameter_fields(given, parameters)
            if not field(node, "body") and node.type in ("function_signature", "method_signature"):
                self.mark(symbol, "declared")
            with self.at(scope=symbol, result=result or self.given(expected, -1)):
                for position, (written, parameter) in enumerate(zip(given, parameters, strict=True)):
                    inside = self.library("list", parameter.type) if parameter.kind == "rest" else parameter.type
                    self.bind_pattern(field(written, "pattern") or written, inside or self.given(expected, position))
                if body := field(node, "body"):
                    self.later(lambda: self._function_body(symbol, node, body))
        return symbol

    def _parameter(self, node: Node) -> Parameter:
        pattern = field(node, "pattern") or node
        self.visit_all(parts(node, "decorator"))
        declared, value = self.type(field(node, "type")), field(node, "value")
        default = self.visit(value, declared)
        if pattern.type == "rest_pattern":
            return Parameter(text_of(first(pattern)), self.item(declared, "each"), True, "rest")
        optional = bool(value) or node.type in ("optional_parameter", "assignment_pattern")
        accepts_void = re.search(r"\bvoid\s*(\||$)", text_of(field(node, "type"))) and "=>" not in text_of(node)
        optional |= bool(accepts_void)
        name = text_of(pattern) if pattern.type == "identifier" else "{…}"
        return Parameter(name, declared if field(node, "type") else default, optional, "positional")

    def _spread(self, parameters: tuple[Parameter, ...]) -> Iterator[Parameter]:
        """A rest parameter whose type is a tuple stands for one of each of its types."""
        for parameter in parameters:
            elements = self._tuple_behind(parameter.type) if parameter.kind == "rest" else None
            if elements is None:
                yield parameter
                continue
            *leading, last = elements or [UNKNOWN]
            yield from (Parameter("", element, True, "positional") for element in leading)
            yield parameter._replace(type=last)

    def _tuple_behind(self, item: int) -> tuple[int, ...] | None:
        """If a term is an item of a tuple, gives the types of that tuple's elements."""
        match self.terms[item]:
            case ("item", container, _) if self.terms[container][:2] == ("library", "tuple"):
                _, _, elements = self.terms[container]
                return tuple(elements)
        return None

    def _parameter_fields(self, given: list[Node], parameters: tuple[Parameter, ...]) -> None:
        for node, parameter in zip(given, parameters, strict=True):
            if has(node, "accessibility_modifier", "readonly"):
                self.define(field(node, "pattern"), "field", node, type=parameter.type)

    def _function_body(self, symbol: int, node: Node, body: Node) -> None:
        value = self.visit(body, self.place.result)
        gives_value = self.symbols[symbol].kind in FUNCTIONS | {"property"} and not has(node, "set")
        if gives_value and not field(node, "return_type"):
            result = self.either(*self.place.returned) if body.type == "statement_block" else value
            self.update(symbol, type=self.library("Promise", result) if has(node, "async") else result)
