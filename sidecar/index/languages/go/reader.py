"""Go's syntax. A pointer stands for what it points to."""

import re
from collections.abc import Iterator
from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, field, first, has, parts, text_of, words
from sidecar.index.facts.unit import CONVERSIONS, FILE, MODULES, STAR, UNKNOWN, Parameter

_PREDECLARED = re.compile(r"u?int\d*|uintptr|float\d+|complex\d+|string|bool|byte|rune")


class GoReader(Reader):
    MEMBERS: ClassVar = {"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")}
    NAMES = words("identifier package_identifier")
    LITERALS: ClassVar = {
        "int_literal": "int",
        "interpreted_string_literal": "string",
        "raw_string_literal": "string",
        "nil": "null",
    }
    WRAPPERS = words(
        "parenthesized_expression parenthesized_type pointer_type type_elem type_constraint literal_element"
        " variadic_argument"
    )
    BLOCKS = words(
        "block if_statement for_statement expression_switch_statement expression_case default_case communication_case"
    )
    SKIPPED = words("comment")
    CONTEXTUAL = words("identifier unary_expression composite_literal call_expression selector_expression")

    def on_package_clause(self, node: Node) -> None:
        self.mark(FILE, f"package {text_of(first(node))}")

    def on_import_spec(self, node: Node) -> None:
        if not (path := field(node, "path")):
            return
        spelling, alias = text_of(path)[1:-1], text_of(field(node, "name"))
        self.add_import(path, spelling, alias=alias if alias not in (".", "_") else "")
        module = self.use(MODULES, path, "import", self.term("module", spelling))
        default_name = re.sub(r"[./]v\d+$|[.-]go$", "", spelling).rpartition("/")[2].removeprefix("go-")
        self.define(STAR if alias == "." else alias or default_name, "import", node, type=module)

    # Types

    def on_type_identifier(self, node: Node, kind: str = "read") -> int:
        name = text_of(node)
        if (known := self.local(name)) and self.terms[known][0] == "variable":
            return known
        if _PREDECLARED.fullmatch(name):
            return self.library(name)
        return self.instance(self.use(name, node, kind, self.term("name", name, self.place.scope, "type")))

    def on_qualified_type(self, node: Node, kind: str = "read") -> int:
        package = self.term("name", text_of(field(node, "package")), FILE, "")
        return self.instance(self.member(package, field(node, "name"), kind, "type"))

    def on_generic_type(self, node: Node) -> int:
        named = self.terms[self.visit(field(node, "type"))]
        arguments = self.visit_all(parts(field(node, "type_arguments")))
        match named:
            case ("instance", generic, _):
                return self.instance(generic, arguments)
        return UNKNOWN

    def on_slice_type(self, node: Node) -> int:
        self.visit(field(node, "length"))
        return self.library("list", self.visit(field(node, "element") or field(node, "value")))

    on_array_type = on_implicit_length_array_type = on_slice_type

    def on_channel_type(self, node: Node) -> int:
        element = self.visit(field(node, "value"))
        # A loop over a channel binds its first variable to the element, as a loop over a map binds it to the key.
        return self.library("map", element, element)

    def on_map_type(self, node: Node) -> int:
        return self.library("map", self.visit(field(node, "key")), self.visit(field(node, "value")))

    def on_struct_type(self, node: Node) -> int:
        symbol = self.define(None, "object", node)
        self._members(symbol, node)
        return self.term("symbol", symbol)

    on_interface_type = on_struct_type

    def on_type_spec(self, node: Node) -> None:
        underlying = field(node, "type")
        form = underlying.type if underlying else ""
        kind = "interface" if form == "interface_type" else "struct"
        if node.type == "type_alias":
            kind = "alias"
        symbol = self.define(field(node, "name"), kind, node)
        with self.at():
            self._type_parameters(symbol, node)
            if underlying and kind != "alias" and form in ("struct_type", "interface_type"):
                self._members(symbol, underlying)
            else:
                self.update(symbol, type=(term := self.visit(underlying)))
                if kind != "alias" and self.terms[term][0] == "instance":
                    self.update(symbol, bases=(term,), marks=("converted",))

    on_type_alias = on_type_spec

    def _members(self, symbol: int, node: Node) -> None:
        bases = []
        with self.at(scope=symbol):
            for member in parts(first(node, "field_declaration_list") or node):
                declared, names = field(member, "type") or first(member), member.children_by_field_name("name")
                if member.type == "method_elem":
                    self._function(member, "method", ("abstract",))
                elif names:
                    term = self.visit(declared)
                    for name in names:
                        self.define(name, "field", member, type=term)
                elif declared:
                    bases.append(term := self._embedded(declared))
                    if member.type == "field_declaration":
                        named = field(declared, "type") or declared
                        self.define(field(named, "name") or named, "field", member, type=term, marks=("embedded",))
        self.update(symbol, bases=tuple(bases))

    def _embedded(self, node: Node) -> int:
        if node.type == "qualified_type":
            return self.on_qualified_type(node, "implements")
        return self.on_type_identifier(node, "implements") if node.type == "type_identifier" else self.visit(node)

    def _type_parameters(self, symbol: int, node: Node) -> None:
        declared = parts(field(node, "type_parameters"))
        pairs = [
            (name, parts(parameter)[-1:]) for parameter in declared for name in parameter.children_by_field_name("name")
        ]
        self.generics(symbol, pairs)

    # Functions

    def on_function_declaration(self, node: Node) -> int:
        return self.term("symbol", self._function(node, "function"))

    on_func_literal = on_function_type = on_function_declaration

    def on_method_declaration(self, node: Node) -> None:
        receiver = first(field(node, "receiver"))
        declared = field(receiver, "type")
        declared = first(declared) if declared and declared.type == "pointer_type" else declared
        with self.at():
            for name in map(text_of, parts(field(declared, "type_arguments"))):
                self.bind(name, self.term("variable", name, UNKNOWN))
            this = self.visit(declared)
            extension = self.define(text_of(field(declared, "type") or declared), "extension", node, type=this)
            with self.at(scope=extension):
                self.bind(text_of(field(receiver, "name")), this)
                self._function(node, "method", ("receiver",))

    def _function(self, node: Node, kind: str, marks: tuple[str, ...] = ()) -> int:
        symbol = self.define(field(node, "name"), kind, node, marks=marks)
        with self.at():
            self._type_parameters(symbol, node)
            parameters, result = [*self._parameters(field(node, "parameters"))], field(node, "result")
            listed = result and result.type == "parameter_list"
            results = [*self._parameters(result)] if listed else [Parameter("", self.visit(result))]
            types = [parameter.type for parameter in results]
            with self.at(scope=symbol):
                for parameter in parameters + results:
                    self.bind(
                        parameter.name,
                        self.library("list", parameter.type) if parameter.kind == "rest" else parameter.type,
                    )
                returns = types[0] if len(types) == 1 else self.library("tuple", *types)
                self.body(symbol, field(node, "body"), parameters, returns)
        return symbol

    def _parameters(self, node: Node | None) -> Iterator[Parameter]:
        for parameter in parts(node):
            declared, rest = self.visit(field(parameter, "type")), parameter.type.startswith("variadic")
            for name in [*map(text_of, parameter.children_by_field_name("name"))] or [""]:
                yield Parameter(name, declared, rest, "rest" if rest else "positional")

    def on_return_statement(self, node: Node) -> None:
        values, result = parts(first(node)), self.place.result
        for position, value in enumerate(values):
            self._converted(value, result if len(values) == 1 else self.item(result, position))

    # Variables

    def on_const_declaration(self, node: Node) -> None:
        """A constant with no value repeats the type of the one before it."""
        latest = UNKNOWN
        for spec in parts(node):
            latest = self.on_var_spec(spec, UNKNOWN if field(spec, "value") else latest)

    def on_var_spec(self, node: Node, repeated: int = UNKNOWN) -> int:
        names = [name for name in node.children_by_field_name("name") if name.is_named]
        declared = self.visit(field(node, "type")) or repeated
        for name, value in zip(names, self._values(field(node, "value"), len(names), declared), strict=True):
            if self.place.scope == FILE and text_of(name) != "_":
                self.define(name, "variable", node, type=declared or value)
            else:
                self.bind(text_of(name), declared or value)
        return declared

    def on_short_var_declaration(self, node: Node) -> None:
        names = parts(field(node, "left"))
        for name, value in zip(names, self._values(field(node, "right"), len(names)), strict=True):
            self.bind(text_of(name), self.place.blocks[-1].get(text_of(name)) or value)

    on_receive_statement = on_short_var_declaration

    def _values(self, node: Node | None, count: int, expected: int = UNKNOWN) -> list[int]:
        """Gives the terms that a right-hand side assigns to `count` names."""
        given = parts(node) if not node or node.type == "expression_list" else [node]
        values = [self._converted(value, expected) for value in given]
        if len(given) == 1 and count > 1 and given[0].type == "call_expression":
            return [self.item(values[0], position) for position in range(count)]
        return (values + [UNKNOWN] * count)[:count]

    def on_assignment_statement(self, node: Node) -> None:
        targets = [self.reference(self._pointee(target), "write") for target in parts(field(node, "left"))]
        self._values(field(node, "right"), len(targets), targets[0] if len(targets) == 1 else UNKNOWN)

    def _pointee(self, node: Node) -> Node | None:
        return field(node, "operand") if node.type == "unary_expression" else node

    def on_inc_statement(self, node: Node) -> None:
        self.reference(first(node), "write")

    on_dec_statement = on_inc_statement

    def on_range_clause(self, node: Node) -> None:
        over = self.visit(field(node, "right"))
        for name, how in zip(parts(field(node, "left")) if has(node, ":=") else (), ("key", "index"), strict=False):
            self.bind(text_of(name), self.item(over, how))

    def on_type_switch_statement(self, node: Node) -> None:
        with self.at():
            self.visit(field(node, "initializer"))
            value = self.visit(field(node, "value"))
            for case in parts(node, "type_case", "default_case"):
                with self.at():
                    types = self.visit_all(
                        case_type for case_type in case.children_by_field_name("type") if case_type.is_named
                    )
                    self.bind(text_of(field(node, "alias")), types[0] if len(types) == 1 else value)
                    self.visit(first(case, "statement_list"))

    # Expressions

    def on_call_expression(self, node: Node) -> int:
        function, arguments = field(node, "function"), parts(field(node, "arguments"))
        if text_of(function) in ("new", "make", "append") and self.local(text_of(function)) is None and arguments:
            value, *_ = self.visit_all(arguments)
            return value
        if _PREDECLARED.fullmatch(text_of(function)) and self.local(text_of(function)) is None:
            self.visit_all(arguments)
            return self.library(text_of(function))
        types = self.visit_all(parts(field(node, "type_arguments")))
        callee = self.reference(function, "call")
        may_give_several = len(arguments) == 1 and arguments[0].type == "call_expression"
        spread = may_give_several or has(field(node, "arguments"), "variadic_argument")
        return self.call(callee, arguments, spread=spread, types=types)

    def argument(self, callee: int, node: Node, position: int | str, count: int) -> int:
        wanted = callee and node.type in self.CONTEXTUAL
        return self._converted(node, self.term("argument", callee, position, count) if wanted else UNKNOWN)

    def _converted(self, node: Node, expected: int) -> int:
        """Visits a value and records its conversion, since a type that meets an interface must have its methods."""
        value = self.visit(node, expected if node.type == "literal_value" else UNKNOWN)
        if value and expected and "library" not in (self.terms[value][0], self.terms[expected][0]):
            row, column = node.start_point
            length = len((node.text or b"").partition(b"\n")[0])
            self.use_at(CONVERSIONS, row + 1, column, length, "read", value, expected)
        return value

    def on_type_conversion_expression(self, node: Node) -> int:
        """The grammar takes the generic call `f[T](x)` for a conversion too."""
        named, operand = field(node, "type"), field(node, "operand")
        inner = field(named, "type") if named and named.type == "generic_type" else None
        if inner and operand:
            types = self.visit_all(parts(field(named, "type_arguments")))
            callee = self.reference(inner, "call") if inner.type == "qualified_type" else self.name(inner, "call")
            return self.call(callee, [operand], spread=operand.type == "call_expression", types=types)
        self.visit(operand)
        return self.visit(named)

    def on_type_assertion_expression(self, node: Node) -> int:
        self.visit(field(node, "operand"))
        return self.visit(field(node, "type"))

    def on_unary_expression(self, node: Node) -> int:
        value = self.visit(field(node, "operand"))
        return self.item(value, "index") if has(node, "<-") else value

    def on_index_expression(self, node: Node) -> int:
        return self.item(self.visit_all(parts(node))[0], "index")

    def on_slice_expression(self, node: Node) -> int:
        return self.visit_all(parts(node))[0]

    def on_composite_literal(self, node: Node) -> int:
        declared = self.visit(field(node, "type"))
        self.visit(field(node, "body"), declared)
        return declared

    def on_literal_value(self, node: Node) -> int:
        whole = self.expected(node)
        for element in parts(node):
            key, value = first(field(element, "key")), first(field(element, "value") or element)
            if key and key.type == "identifier" and self.terms[whole][0] != "library":
                expected = self.member(whole, key, "write", "field")
            else:
                self.visit(key, self.item(whole, "key"))
                expected = self.item(whole, "index")
            if value:
                self._converted(value, expected)
        return whole


READER = GoReader
