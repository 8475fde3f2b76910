"""The statements, expressions and macros of C and C++."""

import re
from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, parts, text_of, words
from sidecar.index.facts.unit import FILE, FUNCTIONS, MODULES, UNKNOWN, Parameter
from sidecar.index.languages.c.declarations import Declarations, declarator_of

# A word in a macro's body. Strings and comments match too, so that the words in them are passed over.
_WORD = re.compile(rb'"(?:\\.|[^"\\])*"|/\*.*?\*/|//[^\n]*|\b(?P<word>[A-Za-z_]\w*)(?P<call>\s*\()?', re.DOTALL)


class CReader(Declarations):
    LITERALS: ClassVar = {"string_literal": "char", "true": "bool", "false": "bool", "null": "null", "nullptr": "null"}
    WRAPPERS = words("parenthesized_expression pointer_expression comma_expression")
    BLOCKS = words("compound_statement for_statement if_statement while_statement switch_statement")
    SKIPPED = words("comment preproc_call friend_declaration attribute_specifier attribute_declaration")
    CONTEXTUAL = words("initializer_list")

    # The preprocessor

    def on_preproc_include(self, node: Node) -> None:
        path = field(node, "path")
        self.add_import(node, text_of(path).strip('"<>'))
        if path and path.type == "string_literal":
            self.use(MODULES, path, "import", self.term("module", text_of(path)))

    def on_preproc_ifdef(self, node: Node) -> None:
        condition = field(node, "name") or field(node, "condition")
        with self.at(guarded=True):
            self.visit(condition)
        self.visit_all(child for child in parts(node) if child != condition)

    on_preproc_if = on_preproc_elif = on_preproc_elifdef = on_preproc_ifdef

    def on_preproc_def(self, node: Node) -> None:
        given, value = field(node, "parameters"), field(node, "value")
        names = [text_of(parameter) for parameter in parts(given)]
        parameters = [Parameter(name, kind="positional") for name in names]
        if "..." in text_of(given):
            parameters.append(Parameter("", UNKNOWN, True, "rest"))
        symbol = self.define(
            field(node, "name"), "macro", node, parent=FILE, parameters=tuple(parameters) if given else None
        )
        if not value:
            return
        text = value.text or b""
        with self.at(scope=symbol):
            for found in _WORD.finditer(text):
                if found["word"] and (word := found["word"].decode()) not in names:
                    rows, start = text.count(b"\n", 0, found.start()), text.rfind(b"\n", 0, found.start())
                    column = found.start() - start - 1 if rows else value.start_point.column + found.start()
                    kind = "call" if found["call"] else "read"
                    self.use_at(word, self.line(value) + rows, column, len(word), kind, self.term("word", word))

    on_preproc_function_def = on_preproc_def

    # Statements

    def on_for_range_loop(self, node: Node) -> None:
        with self.at():
            element = self.item(self.visit(field(node, "right")), "each")
            self.bind_declarator(
                declarator_of(field(node, "declarator")).name, self.type(field(node, "type")) or element
            )
            self.visit(field(node, "body"))

    def on_catch_clause(self, node: Node) -> None:
        with self.at():
            list(self.parameters(node))
            self.visit(field(node, "body"))

    def on_return_statement(self, node: Node) -> None:
        self.visit(first(node), self.place.result)

    def on_lambda_expression(self, node: Node) -> int:
        symbol = self.define(None, "function", node)
        with self.at(scope=symbol):
            self.body(symbol, field(node, "body"), list(self.parameters(field(node, "declarator"))), UNKNOWN)
        return self.term("symbol", symbol)

    # Expressions

    def _named(self, node: Node | None, kind: str, want: str = "") -> tuple[int, list[int]]:
        if node and node.type == "field_expression":
            return self.path(field(node, "field"), kind, want, self.visit(field(node, "argument")))
        return self.path(node, kind, want)

    def on_field_expression(self, node: Node) -> int:
        return self._named(node, "read")[0]

    on_qualified_identifier = on_template_function = on_field_expression

    def on_this(self, node: Node) -> int:
        return self.place.this

    def on_number_literal(self, node: Node) -> int:
        return self.library("double" if "." in text_of(node) else "int")

    def on_call_expression(self, node: Node) -> int:
        function, arguments = field(node, "function"), parts(field(node, "arguments"))
        callee, types = self._named(function, "call", "call")
        if text_of(field(function, "name")).endswith("_cast") and types:
            self.visit_all(arguments)
            return types[0]
        # A macro among the arguments may stand for several.
        spread = any(
            argument.type == "parameter_pack_expansion" or text_of(argument).endswith(("ARGS", "_CC"))
            for argument in arguments
        )
        with self.at(guarded=self.place.guarded or self.holder not in FUNCTIONS):
            return self.call(callee, arguments, spread=spread, types=types)

    def on_new_expression(self, node: Node) -> int:
        named, types = self.path(field(node, "type"), "call", "type")
        self.call(named, parts(field(node, "arguments")), types=types)
        return self.instance(named, types)

    def on_assignment_expression(self, node: Node) -> int:
        target = self._named(field(node, "left") or field(node, "argument"), "write")[0]
        self.visit(field(node, "right"), target)
        return target

    on_update_expression = on_assignment_expression

    def on_cast_expression(self, node: Node) -> int:
        declared = self.type(field(node, "type"))
        self.visit(field(node, "value"), declared)
        return declared

    on_compound_literal_expression = on_cast_expression

    def on_subscript_expression(self, node: Node) -> int:
        owner, *_ = self.visit_all(parts(node))
        return self.either(owner, self.item(owner, "index"))

    def on_conditional_expression(self, node: Node) -> int:
        return self.either(*self.visit_all(parts(node))[1:])

    def on_initializer_list(self, node: Node) -> int:
        whole = self.expected(node)
        for element in parts(node):
            part = whole
            for designator in element.children_by_field_name("designator"):
                if designator.type == "field_designator":
                    part = self.member(part, first(designator), "write")
                else:
                    self.visit(designator)
            self.visit((field(element, "value") or element) if element.type == "initializer_pair" else element, part)
        return whole


READER = CReader
