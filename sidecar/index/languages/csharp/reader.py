"""The statements and expressions of C#."""

from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of, words
from sidecar.index.facts.unit import CONSTRUCTOR, UNKNOWN, Parameter
from sidecar.index.languages.csharp.declarations import Declarations


class CSharpReader(Declarations):
    LITERALS: ClassVar = {
        "string_literal": "string",
        "verbatim_string_literal": "string",
        "raw_string_literal": "string",
        "character_literal": "char",
        "integer_literal": "int",
        "real_literal": "double",
        "boolean_literal": "bool",
        "null_literal": "null",
    }
    WRAPPERS = words("parenthesized_expression arrow_expression_clause argument checked_expression ref_expression")
    BLOCKS = words(
        "block for_statement using_statement catch_clause switch_section switch_expression_arm query_expression"
    )
    SKIPPED = words("comment goto_statement preproc_region preproc_pragma")
    CONTEXTUAL = words("lambda_expression implicit_object_creation_expression")

    _receiver = UNKNOWN  # what stands before `?.`

    def on_preproc_if(self, node: Node) -> None:
        self.visit_all(child for child in parts(node) if child != field(node, "condition"))

    on_preproc_elif = on_preproc_if

    # Locals

    def on_variable_declaration(self, node: Node) -> None:
        declared = self.type(field(node, "type"))
        for declarator in parts(node, "variable_declarator"):
            name, *values = parts(declarator)
            value = self.visit(values[-1], declared) if values else UNKNOWN
            self._bind(name, declared or value)

    def _bind(self, name: Node | None, value: int) -> None:
        if name and name.type == "identifier":
            self.bind(text_of(name), value)
        elif name and name.type == "declaration_expression":
            self._bind(parts(name)[-1], self.type(field(name, "type")) or value)
        else:
            for position, element in enumerate(parts(name)):
                self._bind(element, self.item(value, position))

    def on_declaration_expression(self, node: Node) -> int:
        declared = self.type(field(node, "type"))
        self._bind(field(node, "name") or first(node, "parenthesized_variable_designation"), declared)
        for subpattern in parts(first(node, "property_pattern_clause")):
            if (name := first(subpattern)) and name.type == "identifier":
                self.member(declared, name)
            self.visit(parts(subpattern)[-1])
        return declared

    on_declaration_pattern = on_recursive_pattern = on_var_pattern = on_type_pattern = on_declaration_expression
    on_catch_declaration = on_declaration_expression

    def on_foreach_statement(self, node: Node) -> None:
        with self.at():
            element = self.item(self.visit(field(node, "right")), "each")
            self._bind(field(node, "left"), self.type(field(node, "type")) or element)
            self.visit(field(node, "body"))

    def on_from_clause(self, node: Node) -> None:
        self._bind(field(node, "name"), self.item(self.visit(parts(node)[-1]), "each"))

    def on_let_clause(self, node: Node) -> None:
        self._bind(first(node), self.visit(parts(node)[-1]))

    def on_return_statement(self, node: Node) -> int:
        return self.visit(first(node), self.item(self.place.result, "await"))

    def on_lambda_expression(self, node: Node) -> int:
        expected, given = self.expected(node), field(node, "parameters")
        symbol = self.define(None, "function", node)
        with self.at(scope=symbol, result=self.given(expected, -1)):
            alone = given and given.type == "implicit_parameter"
            parameters = [Parameter(text_of(given))] if alone else self.parameters(given)
            for position, parameter in enumerate(parameters):
                self.bind(parameter.name, parameter.type or self.given(expected, position))
            self.update(symbol, parameters=tuple(parameters), type=self.visit(parts(node)[-1]))
        return self.term("symbol", symbol)

    on_anonymous_method_expression = on_lambda_expression

    # Expressions

    def reference(self, node: Node | None, kind: str = "read", want: str = "") -> int:
        return self._reference(node, kind, want)[0]

    def _reference(self, node: Node | None, kind: str, want: str) -> tuple[int, list[int]]:
        match node and node.type:
            case "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name":
                return self.named(node, None, kind, want)
            case "member_access_expression":
                return self.named(field(node, "name"), self.visit(field(node, "expression")), kind, want)
            case "member_binding_expression":
                return self.named(field(node, "name"), self._receiver, kind, want)
            case "conditional_access_expression":
                self._receiver = self.visit(field(node, "condition"))
                return self._reference(parts(node)[-1], kind, want)
        return self.visit(node), []

    def on_member_access_expression(self, node: Node) -> int:
        return self.reference(node)

    on_generic_name = on_qualified_name = on_alias_qualified_name = on_member_access_expression
    on_member_binding_expression = on_conditional_access_expression = on_member_access_expression

    def on_this(self, node: Node) -> int:
        return self.place.this

    def on_base(self, node: Node) -> int:
        return self.term("super", self.place.this)

    def on_predefined_type(self, node: Node) -> int:
        return self.term("class", self.type(node))

    def on_invocation_expression(self, node: Node) -> int:
        callee, types = self._reference(field(node, "function"), "call", "call")
        return self.invoke(callee, field(node, "arguments"), types)

    def invoke(self, callee: int, given: Node | None, types: list[int] | None = None) -> int:
        arguments = parts(given, "argument")
        last_unnamed = max(
            (position for position, argument in enumerate(arguments) if not field(argument, "name")), default=-1
        )
        keywords = [text_of(field(argument, "name")) for argument in arguments[last_unnamed + 1 :]]
        return self.call(callee, [argument.children[-1] for argument in arguments], keywords, types=types or ())

    def on_object_creation_expression(self, node: Node) -> int:
        declared, given = field(node, "type"), first(node, "argument_list")
        if not declared:
            built = self.expected(node)
            self.invoke(
                self.use(CONSTRUCTOR, node.children[0], "call", self.term("member", built, CONSTRUCTOR, "")), given
            )
        elif declared.type.endswith(("identifier", "name")) and self.local(text_of(declared)) is None:
            named, types = self.named(declared, None, "call")
            self.invoke(named, given, types)
            built = self.instance(named, types)
        else:
            built = self.type(declared)
            self.visit(given)
        self.visit(first(node, "initializer_expression"), built)
        return built

    on_implicit_object_creation_expression = on_object_creation_expression

    def on_initializer_expression(self, node: Node) -> None:
        built = self.expected(node)
        for entry in parts(node):
            if (name := field(entry, "left")) and entry.type == "assignment_expression" and name.type == "identifier":
                self.visit(field(entry, "right"), self.member(built, name, "write"))
            else:
                self.visit(entry, self.item(built, "each"))

    def on_with_expression(self, node: Node) -> int:
        value = self.visit(first(node))
        for initializer in parts(node, "with_initializer"):
            self.visit(parts(initializer)[-1], self.member(value, first(initializer), "write"))
        return value

    def on_anonymous_object_creation_expression(self, node: Node) -> None:
        self.visit_all(child for child in parts(node) if text_of(child.next_sibling) != "=")

    def on_array_creation_expression(self, node: Node) -> int:
        declared = self.type(field(node, "type"))
        self.visit(first(node, "initializer_expression"), declared)
        return declared

    def on_assignment_expression(self, node: Node) -> int:
        target = self.reference(field(node, "left"), "write")
        self.visit(field(node, "right"), target)
        return target

    def on_postfix_unary_expression(self, node: Node) -> int:
        return self.reference(first(node), "write" if has(node, "++", "--") else "read")

    on_prefix_unary_expression = on_postfix_unary_expression

    def on_cast_expression(self, node: Node) -> int:
        self.visit(field(node, "value") or field(node, "left"))
        return self.type(field(node, "type") or field(node, "right"))

    on_as_expression = on_default_expression = on_cast_expression

    def on_typeof_expression(self, node: Node) -> int:
        self.type(field(node, "type"))
        return self.library("Type")

    def on_await_expression(self, node: Node) -> int:
        return self.item(self.visit(first(node)), "await")

    def on_element_access_expression(self, node: Node) -> int:
        return self.item(self.visit_all([field(node, "expression"), field(node, "subscript")])[0], "index")

    def on_conditional_expression(self, node: Node) -> int:
        return self.either(*self.visit_all(parts(node))[1:])

    def on_binary_expression(self, node: Node) -> int:
        operands = self.visit_all([field(node, "left"), field(node, "right")])
        if self.library("string") in operands and has(node, "+"):
            return self.library("string")
        return operands[0] if has(node, "??") else UNKNOWN

    def on_interpolated_string_expression(self, node: Node) -> int:
        self.visit_all(parts(node, "interpolation"))
        return self.library("string")

    def on_tuple_expression(self, node: Node) -> int:
        return self.library("tuple", *self.visit_all(parts(element)[-1] for element in parts(node) if parts(element)))


READER = CSharpReader
