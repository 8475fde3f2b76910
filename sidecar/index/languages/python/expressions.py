"""Python's types and expressions."""

import builtins
import re
from collections.abc import Sequence
from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, field, first, parts, text_of, words
from sidecar.index.facts.unit import FILE, UNKNOWN, Parameter
from sidecar.index.languages.python import idioms

# A value of one of these types is a value of one of its arguments.
_TRANSPARENT_TYPES = words("Optional Union Final ClassVar Required NotRequired InitVar ReadOnly Mapped")


class Expressions(Reader):
    MEMBERS: ClassVar = {"attribute": ("object", "attribute")}
    LITERALS: ClassVar = {"integer": "int", "float": "float", "true": "bool", "false": "bool", "none": "null"}
    WRAPPERS = words("parenthesized_expression")
    SKIPPED = words("comment nonlocal_statement")
    CONTEXTUAL = words("lambda")

    # Types

    def type(self, node: Node | None, kind: str = "read") -> int:
        if node is None:
            return UNKNOWN
        match node.type:
            case "type" | "parenthesized_expression":
                return self.type(first(node), kind)
            case "identifier" | "attribute":
                named = self.reference(node, kind, "type")
                return self.place.this if idioms.last_name(node) == "Self" else self.instance(named)
            case "binary_operator" | "union_type":
                return self.either(*map(self.type, parts(node)))
            case "generic_type" | "subscript":
                head, *rest = parts(node)
                return self._generic(head, parts(rest[0]) if node.type == "generic_type" else rest, kind)
            case "string":
                return self._quoted_type(node)
            case "none":
                return self.visit(node)
        self.visit(node)
        return UNKNOWN

    def _quoted_type(self, string: Node) -> int:
        content = first(string, "string_content")
        if content and (root := self.parsed(content, content.text or b"")):
            with self.at(rows=self.line(content) - 1):
                return self.type(first(first(root)))
        self.visit(string)
        return UNKNOWN

    def _generic(self, head: Node, given: list[Node], kind: str) -> int:
        name, named = idioms.last_name(head), self.reference(head, kind, "type")
        if name == "Literal" or not given:
            self.visit_all(given)
            return UNKNOWN
        if name == "Annotated":
            self.visit_all(given[1:])
            return self.type(given[0])
        if name == "Callable":
            inputs = first(given[0], "list") or (given[0] if given[0].type == "list" else None)
            parameters = tuple(Parameter("", self.type(argument)) for argument in parts(inputs))
            function = self.define(
                None, "function", head, type=self.type(given[-1]), parameters=parameters, marks=("opaque",)
            )
            return self.term("symbol", function)
        arguments = [self.type(argument) for argument in given]
        if name in _TRANSPARENT_TYPES:
            return self.either(*arguments)
        if name in ("tuple", "Tuple"):
            has_any_length = text_of(given[-1]) == "..."
            return self.library("list", arguments[0]) if has_any_length else self.library("tuple", *arguments)
        return self.term("class", arguments[0]) if name in ("type", "Type") else self.instance(named, arguments)

    # Expressions

    def on_call(self, node: Node) -> int:
        function, given = field(node, "function"), field(node, "arguments")
        name = idioms.last_name(function)
        arguments = [given] if given and given.type == "generator_expression" else parts(given)
        plain, keywords, keyword_values, spread = _sorted_arguments(arguments)
        if name == "super" and function and function.type == "identifier":
            self.visit_all(arguments)
            return self.place.this and self.term("super", self.place.this)
        if name in ("raises", "assertRaises") and not self.place.guarded:
            return self._maybe_guarded(node, True)
        callee = self.reference(function, "call", "call")
        if name == "cast" and len(plain) == 2:
            target_type, cast_value = plain
            self.visit(cast_value)
            return self.type(target_type)
        keyword_names = [*map(text_of, keywords)]
        call = self.call(callee, plain + keyword_values, keyword_names, bool(spread))
        for argument in spread:
            self.visit(argument)
        if keywords and name[:1].isupper():
            with self.at(guarded=True):  # A keyword is a field only if the class has one of that name.
                for keyword in keywords:
                    self.member(self.instance(callee), keyword, "write", "declared")
        elif name == "patch" and "create" not in keyword_names:
            self._named_in_strings(plain[:1], starts_with_module=True)
        elif name == "isinstance" and len(plain) == 2:
            self._widen_by_isinstance(text_of(plain[0]), call)
        return call

    def _widen_by_isinstance(self, variable: str, call: int) -> None:
        """After `isinstance(variable, classes)`, a local variable may also be an instance of those classes."""
        if (known := self.local(variable)) is None:
            return
        _, _, (_, classes, *_), *_ = self.terms[call]
        match self.terms[classes]:
            case ("library", "tuple", options):
                self.bind(variable, self.either(known, *map(self.instance, options)))
            case _:
                self.bind(variable, self.either(known, self.instance(classes)))

    def _named_in_strings(self, strings: Sequence[Node], *, starts_with_module: bool) -> None:
        """Records uses of the dotted names in strings. Each starts with a module, or else with a name of this file."""
        for string in strings:
            if not (content := first(string, "string_content")):
                continue
            steps = list(re.finditer(r"[^.]+", text_of(content)))
            if not all(step[0].isidentifier() and not hasattr(builtins, step[0]) for step in steps):
                continue
            term = self.term("module", steps.pop(0)[0]) if starts_with_module and steps else UNKNOWN
            for step in steps:
                name = step[0]
                term = self.term("member", term, name, "") if term else self.term("name", name, FILE, "")
                column = content.start_point.column + len(step.string[: step.start()].encode())
                self.use_at(name, self.line(content), column, len(name.encode()), "import", term)

    def on_keyword_argument(self, node: Node) -> None:
        self.visit(field(node, "value"))

    def on_subscript(self, node: Node) -> int:
        owner, *indices = self.visit_all(parts(node))
        subscript = field(node, "subscript")
        index = text_of(subscript)
        if subscript and subscript.type == "slice":
            return owner
        is_position = len(indices) == 1 and len(index) == 1 and index in "0123456789"
        return self.item(owner, int(index) if is_position else "index")

    def on_await(self, node: Node) -> int:
        return self.item(self.visit(first(node)), "await")

    def on_boolean_operator(self, node: Node) -> int:
        guarded = idioms.probes(field(node, "left"))
        return self.either(*(self._maybe_guarded(operand, guarded) for operand in parts(node)))

    def on_conditional_expression(self, node: Node) -> int:
        children = parts(node)
        conditions, branches = children[1:2], children[::2]
        guarded = any(map(idioms.probes, conditions))
        self.visit_all(conditions)
        return self.either(*(self._maybe_guarded(branch, guarded) for branch in branches))

    def on_binary_operator(self, node: Node) -> None:
        """Loops and does not recurse, because a sum may have thousands of terms."""
        operands = []
        while (left := field(node, "left")) and left.type == "binary_operator":
            operands.append(field(node, "right"))
            node = left
        self.visit_all([left, field(node, "right"), *reversed(operands)])

    def on_string(self, node: Node) -> int:
        # Most strings are two quotes around plain content, and their children need no walk.
        count = node.named_child_count
        if count > 3 or (count == 3 and node.named_children[1].named_child_count):
            self.visit_all(parts(node, "interpolation"))
        return self.library("str")

    def on_tuple(self, node: Node) -> int:
        return self.library("tuple", *self.visit_all(parts(node)))

    on_expression_list = on_tuple

    def on_list(self, node: Node) -> int:
        return self.library("list", self.either(*self.visit_all(parts(node))))

    on_set = on_list

    def on_dictionary(self, node: Node) -> int:
        values = [self.visit_all(parts(entry))[-1:] for entry in parts(node)]
        return self.library("map", UNKNOWN, self.either(*(value[0] for value in values if value)))

    def on_list_comprehension(self, node: Node) -> int:
        body, *clauses = parts(node)
        with self.at():
            for clause in clauses:
                if clause.type == "for_in_clause":
                    self._bind_pattern(field(clause, "left"), self.item(self.visit(field(clause, "right")), "each"))
                else:
                    self.visit(clause)
            value = self.visit(body)
        return self.library("map") if body.type == "pair" else self.library("list", value)

    on_set_comprehension = on_generator_expression = on_dictionary_comprehension = on_list_comprehension

    def _bind_pattern(self, target: Node | None, value: int) -> None:
        if target and target.type == "identifier":
            self.bind(text_of(target), value)
        for position, element in enumerate(parts(target)):
            self._bind_pattern(element, self.item(value, position))

    def _maybe_guarded(self, node: Node, guarded: bool) -> int:
        """Visits a node, as code that expects to fail if `guarded`. Names that it binds stay in the present block."""
        outer = self.place
        if outer.guarded or not guarded:
            return self.visit(node)
        self.place = outer._replace(guarded=True)
        term = self.visit(node)
        self.place = outer
        return term


def _sorted_arguments(arguments: list[Node]) -> tuple[list[Node], list[Node | None], list[Node], list[Node]]:
    """Sorts a call's arguments into the plain ones, the keywords, the keywords' values, and those that are spread."""
    plain, keywords, keyword_values, spread = [], [], [], []
    for argument in arguments:
        kind = argument.type
        if kind in ("list_splat", "dictionary_splat"):
            spread.append(argument)
        elif kind != "keyword_argument":
            plain.append(argument)
        elif value := field(argument, "value"):
            keywords.append(field(argument, "name"))
            keyword_values.append(value)
    return plain, keywords, keyword_values, spread
