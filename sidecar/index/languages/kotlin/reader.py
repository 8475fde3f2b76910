"""The statements and expressions of Kotlin. What a smart cast tells of `x` is bound under the name `is x`."""

import re
from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of, words
from sidecar.index.facts.unit import RECEIVES, TYPES, UNKNOWN
from sidecar.index.languages.kotlin.declarations import Declarations
from sidecar.index.languages.kotlin.types import TYPE_NODES

_KEYWORDS = {"null": "null", "true": "boolean", "false": "boolean", "break": "null", "continue": "null"}
_COMPARISONS = ("==", "!=", "===", "!==", "<", ">", "<=", ">=", "&&", "||")
_VARIABLES = ("variable_declaration", "multi_variable_declaration")
_LONGEST_CAST = 80  # bytes; a longer expression is not looked up as the subject of a smart cast


class KotlinReader(Declarations):
    LITERALS: ClassVar = {"character_literal": "char"}
    WRAPPERS = words("parenthesized_expression unary_expression annotated_expression labeled_expression")
    BLOCKS = words("block")
    SKIPPED = words("line_comment block_comment label shebang file_annotation")
    CONTEXTUAL = words("lambda_literal")

    # Statements

    def on_property_declaration(self, node: Node) -> None:
        if not (variable := first(node, *_VARIABLES)):
            return
        is_member = node.parent and node.parent.type in ("class_body", "enum_class_body", "source_file")
        if is_member and variable.type == "variable_declaration" and self.holder in TYPES | {"namespace", "module"}:
            self.define_property(node, variable)
        else:
            self.declare(variable, self.initial_value(node, UNKNOWN))

    def on_for_statement(self, node: Node) -> None:
        variable = first(node, *_VARIABLES)
        source, *body = [part for part in parts(node) if variable and part.start_byte > variable.start_byte] or [node]
        with self.at():
            self.declare(variable, self.item(self.visit(source), "each") if source != node else UNKNOWN)
            self.visit_all(body)

    def on_catch_block(self, node: Node) -> int:
        with self.at():
            self.declare(node, UNKNOWN)
            return self.visit(first(node, "block"))

    def on_try_expression(self, node: Node) -> int:
        return self.visit_all(parts(node))[0]

    def on_return_expression(self, node: Node) -> int:
        self.visit_all(part for part in parts(node) if part != field(node, "label"))
        return self.library("null")

    on_throw_expression = on_return_expression

    def on_assignment(self, node: Node) -> None:
        left = field(node, "left")
        if left and left.type == "navigation_expression":
            target = self.member(self.visit(parts(left)[0]), parts(left)[-1], "write", "write")
        else:
            target = self.reference(left, "write", "write")
        self.visit(field(node, "right"), target)

    # Smart casts

    def on_if_expression(self, node: Node) -> int:
        condition = field(node, "condition")
        arms = [part for part in parts(node) if part != condition]
        with self.at():
            self.visit(condition)
            casts = dict(self.place.blocks[-1])
            is_negated = "!is" in text_of(condition)
            with self.at():
                for name in casts if is_negated else ():
                    self.unhide(name)
                values = self.visit_all(arms[:1])
        if is_negated:  # The cast holds in the other arm, and below a first arm that leaves.
            for name, term in casts.items():
                self.bind(name, term)
        return self.either(*values, *self.visit_all(arms[1:]))

    def on_is_expression(self, node: Node) -> int:
        left = field(node, "left")
        self.visit(left)
        self.bind(f"is {text_of(left)}", self.type(field(node, "right")))
        return self.library("boolean")

    def on_as_expression(self, node: Node) -> int:
        self.visit(field(node, "left"))
        return self.type(field(node, "right"))

    def on_when_expression(self, node: Node) -> int:
        subject = first(node, "when_subject")
        variable, tested = first(subject, "variable_declaration"), next(reversed(parts(subject)), None)
        with self.at():
            value = self.visit(tested)
            if variable:
                self.declare(variable, value)
            name = text_of(first(variable, "identifier") or tested)
            return self.either(*[self._when_entry(entry, name) for entry in parts(node, "when_entry")])

    def _when_entry(self, node: Node, subject: str) -> int:
        conditions = node.children_by_field_name("condition")
        tests = [test for test in conditions if test.type == "type_test" and not has(test, "!is")]
        with self.at():
            cast = self.either(*[self.type(first(test, *TYPE_NODES)) for test in tests])
            self.visit_all(condition for condition in conditions if condition not in tests)
            scope = self.place.scope
            if cast and len(conditions) == 1:
                self.bind(f"is {subject}", cast)
                if subject == "this":
                    scope = self.define(None, "function", node, bases=(cast,), marks=(RECEIVES,))
            with self.at(scope=scope):
                values = self.visit_all(part for part in parts(node) if part not in conditions)
        return values[-1] if values else UNKNOWN

    def _cast(self, node: Node, value: int) -> int:
        """Gives the type to which a smart cast has narrowed an expression, or else its `value`."""
        is_short = node.end_byte - node.start_byte < _LONGEST_CAST
        return (self.local(f"is {text_of(node)}") if is_short else None) or value

    # Expressions

    def on_identifier(self, node: Node) -> int:
        if keyword := _KEYWORDS.get(text_of(node)):
            return self.library(keyword)
        return self._cast(node, self.name(node, "read", "field"))

    def on_navigation_expression(self, node: Node) -> int:
        owner, name = self.visit(parts(node)[0]), parts(node)[-1]
        if text_of(name) == "class":
            return self.library("Class", self.instance(owner))
        return self._cast(node, self.member(owner, name, "read", "" if has(node, "::") else "field"))

    def on_this_expression(self, node: Node) -> int:
        if not (label := text_of(first(node, "identifier"))):
            return self._cast(node, self.place.this)
        number = self.place.scope
        while number and self.symbols[number].name != label:
            number = self.symbols[number].parent
        symbol = self.symbols[number]
        if symbol.kind in TYPES:
            return self.instance(self.term("symbol", number))
        return symbol.bases[0] if symbol.bases else UNKNOWN

    def on_super_expression(self, node: Node) -> int:
        return self.type(first(node, *TYPE_NODES)) or self.term("super", self.place.this)

    def on_index_expression(self, node: Node) -> int:
        return self.item(self.visit_all(parts(node))[0], "index")

    def on_binary_expression(self, node: Node) -> int:
        opening, rest = field(node, "left"), field(node, "right")
        is_generic_call = has(node, ">") and has(opening, "<") and text_of(rest).startswith("(")
        if opening and rest and is_generic_call:
            return self._generic_call(opening, rest)
        left, right = self.visit(field(node, "left")), self.visit(field(node, "right"))
        if has(node, *_COMPARISONS):
            return self.library("boolean")
        if has(node, "?:"):
            return self.either(left, right)
        return left if self.terms[left][0] == "library" else UNKNOWN

    def _generic_call(self, opening: Node, rest: Node) -> int:
        """The grammar may take `find<Cart>(id)` for two comparisons. `rest` may go on past the parenthesis."""
        callee, types = field(opening, "left"), [self.instance(self.visit(field(opening, "right")))]
        if callee and callee.type == "navigation_expression":
            function = self.member(self.visit(parts(callee)[0]), parts(callee)[-1], "call", "call")
        else:
            function = self.reference(callee, "call", "call")
        is_whole = rest.type == "parenthesized_expression"
        call = self.call(function, [rest] if is_whole else [], spread=True, types=types)
        self.visit(None if is_whole else rest)
        return call if is_whole else UNKNOWN

    def on_number_literal(self, node: Node) -> int:
        return self.library("long" if text_of(node).endswith("L") else "int")

    def on_float_literal(self, node: Node) -> int:
        return self.library("float" if text_of(node)[-1] in "fF" else "double")

    def on_string_literal(self, node: Node) -> int:
        """The grammar takes the `$name` of a template for two pieces of text."""
        for piece in parts(node):
            word = re.match(r"[^\W\d]\w*", text_of(piece)) if text_of(piece.prev_sibling) == "$" else None
            if piece.type == "interpolation":
                self.visit(piece)
            elif word and word[0] != "this" and self.local(word[0]) is None:
                term = self.term("name", word[0], self.place.scope, "field")
                self.use_at(word[0], self.line(piece), piece.start_point.column, len(word[0].encode()), "read", term)
        return self.library("String")

    on_multiline_string_literal = on_string_literal


READER = KotlinReader
