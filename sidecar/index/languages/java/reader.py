"""The statements and expressions of Java."""

from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of, words
from sidecar.index.facts.unit import UNKNOWN
from sidecar.index.languages.java.declarations import Declarations

_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=", "&&", "||")


class JavaReader(Declarations):
    LITERALS: ClassVar = {
        "string_literal": "String",
        "character_literal": "char",
        "true": "boolean",
        "false": "boolean",
        "null_literal": "null",
    }
    WRAPPERS = words("parenthesized_expression wildcard annotated_type type_bound unary_expression")
    BLOCKS = words("block constructor_body for_statement catch_clause try_with_resources_statement")
    SKIPPED = words("line_comment block_comment module_declaration break_statement continue_statement")
    CONTEXTUAL = words("lambda_expression")

    _switched = UNKNOWN  # the value that the innermost `switch` tests

    def on_lambda_expression(self, node: Node) -> int:
        expected, given = self.expected(node), field(node, "parameters")
        parameters = [*map(self._parameter, [given] if given and given.type == "identifier" else parts(given))]
        symbol = self.define(None, "function", node, parameters=tuple(parameters))
        with self.at(scope=symbol, result=self.given(expected, -1)):
            for position, parameter in enumerate(parameters):
                self.bind(parameter.name, parameter.type or self.given(expected, position))
            self.update(symbol, type=self.visit(field(node, "body")))
        return self.term("symbol", symbol)

    # Statements

    def on_return_statement(self, node: Node) -> int:
        return self.visit(first(node), self.place.result)

    def on_labeled_statement(self, node: Node) -> None:
        self.visit_all(parts(node)[1:])

    def on_enhanced_for_statement(self, node: Node) -> None:
        with self.at():
            element = self.item(self.visit(field(node, "value")), "each")
            self.bind(text_of(field(node, "name")), self.type(field(node, "type")) or element)
            self.visit(field(node, "body"))

    def on_catch_formal_parameter(self, node: Node) -> None:
        self.bind(text_of(field(node, "name")), self.either(*map(self.type, parts(first(node, "catch_type")))))

    def on_instanceof_expression(self, node: Node) -> int:
        self.visit_all([field(node, "left"), field(node, "pattern")])
        self.bind(text_of(field(node, "name")), self.type(field(node, "right")))
        return self.library("boolean")

    def on_type_pattern(self, node: Node) -> None:
        self.bind(text_of(parts(node)[-1]), self.type(first(node)))

    on_record_pattern_component = on_type_pattern

    def on_switch_expression(self, node: Node) -> None:
        outer, self._switched = self._switched, self.visit(field(node, "condition"))
        with self.at():
            self.visit(field(node, "body"))
        self._switched = outer

    def on_switch_label(self, node: Node) -> None:
        """A name in a label is a constant of the tested enum, or a name in scope."""
        for label in parts(node):
            if label.type == "identifier":
                self.member(self._switched, label, "read", "field")
            self.visit(label)

    # Expressions

    def on_identifier(self, node: Node) -> int:
        return self.name(node, "read", "field")

    def on_this(self, node: Node) -> int:
        return self.place.this

    def on_super(self, node: Node) -> int:
        return self.term("super", self.place.this)

    def on_decimal_integer_literal(self, node: Node) -> int:
        return self.library("long" if text_of(node)[-1] in "lL" else "int")

    on_hex_integer_literal = on_decimal_integer_literal

    def on_decimal_floating_point_literal(self, node: Node) -> int:
        return self.library("float" if text_of(node)[-1] in "fF" else "double")

    def on_field_access(self, node: Node, kind: str = "read") -> int:
        owner, name = self.visit(field(node, "object")), field(node, "field")
        return self.instance(owner) if name and name.type == "this" else self.member(owner, name, kind, "field")

    def on_assignment_expression(self, node: Node) -> int:
        left = field(node, "left") or parts(node)[0]
        if left.type == "field_access":
            target = self.on_field_access(left, "write")
        else:
            target = self.reference(left, "write", "field")
        self.visit(field(node, "right"), target)
        return target

    on_update_expression = on_assignment_expression

    def on_method_invocation(self, node: Node) -> int:
        owner, name = field(node, "object"), field(node, "name")
        types = [*map(self.type, parts(field(node, "type_arguments")))]
        if owner:
            receiver = self.visit(owner)
            through_interface = owner.type != "super" and first(node, "super")
            callee = self.member(self.instance(receiver) if through_interface else receiver, name, "call", "call")
        else:
            callee = self.use(
                text_of(name), name or node, "call", self.term("name", text_of(name), self.place.scope, "call")
            )
        return self.call(callee, parts(field(node, "arguments")), types=types)

    def on_method_reference(self, node: Node) -> int:
        owner, *_, name = node.children
        receiver = self.visit(owner)
        return receiver if name.type == "new" else self.member(receiver, name, "read", "call")

    def on_object_creation_expression(self, node: Node) -> int:
        declared, body = field(node, "type"), first(node, "class_body")
        if not declared:
            return UNKNOWN
        self.visit_all(parts(node)[:1] if node.children[0].type != "new" else ())
        types = [*map(self.type, parts(first(declared, "type_arguments")))]
        named = self._named(parts(declared)[0] if declared.type == "generic_type" else declared, "call")
        self.call(named, parts(field(node, "arguments")), types=types)
        self._anonymous(body, built := self.instance(named, types))
        return built

    def on_explicit_constructor_invocation(self, node: Node) -> None:
        if word := field(node, "constructor"):
            self._construct(word, self.visit(word), node)

    def on_array_creation_expression(self, node: Node) -> int:
        return self.library("list", self.visit_all(parts(node))[0])

    def on_array_access(self, node: Node) -> int:
        return self.item(self.visit_all(parts(node))[0], "index")

    def on_cast_expression(self, node: Node) -> int:
        declared = self.either(*map(self.type, node.children_by_field_name("type")))
        self.visit(field(node, "value"), declared)
        return declared

    def on_class_literal(self, node: Node) -> int:
        return self.library("Class", self.type(first(node)))

    def on_ternary_expression(self, node: Node) -> int:
        return self.either(*self.visit_all(parts(node))[1:])

    def on_binary_expression(self, node: Node) -> int:
        operands = self.visit_all(parts(node))
        if has(node, *_COMPARISONS):
            return self.library("boolean")
        return self.library("String") if self.library("String") in operands else operands[0]


READER = JavaReader
