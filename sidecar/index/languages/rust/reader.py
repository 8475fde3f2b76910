"""Rust's expressions, patterns and macros."""

from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of, words
from sidecar.index.facts.unit import FUNCTIONS, UNKNOWN, Parameter
from sidecar.index.languages.rust.items import Items

_ASSIGNMENTS = words("= += -= *= /= %= ^= &= |= <<= >>=")
_AFTER_A_BINDING = words("= : , ) | => in")


class RustReader(Items):
    LITERALS: ClassVar = {"string_literal": "str", "raw_string_literal": "str"}
    WRAPPERS = words(
        "parenthesized_expression reference_expression unsafe_block const_block else_clause expression_statement"
    )
    BLOCKS = words("block while_expression")
    SKIPPED = words("line_comment block_comment attribute_item inner_attribute_item lifetime label")
    CONTEXTUAL = words("closure_expression")

    # Names

    def on_identifier(self, node: Node) -> int:
        name = text_of(node)
        if (local := self.local(name)) is not None:
            return local
        if name in ("None", "Self"):
            return self.library("null") if name == "None" else self.place.this
        return self.on_scoped_identifier(node)

    def on_scoped_identifier(self, node: Node) -> int:
        """The name of a struct with no fields is a value of it."""
        name, named = text_of(field(node, "name") or node), self.path(node)
        return self.instance(named) if name[:1].isupper() and not name.isupper() else named

    def on_self(self, node: Node) -> int:
        return self.place.this

    def on_type_identifier(self, node: Node) -> int:
        return self.type(node)

    on_generic_type = on_scoped_type_identifier = on_type_identifier

    def on_field_expression(self, node: Node, kind: str = "read") -> int:
        owner, name = self.visit(field(node, "value")), field(node, "field")
        if name and name.type == "integer_literal":
            return self.item(owner, int(text_of(name)) if text_of(name).isdigit() else 0)
        return self.member(owner, name, kind, "call" if kind == "call" else "field")

    # Patterns

    def bind_pattern(self, pattern: Node | None, value: int) -> None:
        if pattern is None:
            return
        match pattern.type:
            case "identifier" if not text_of(pattern)[:1].isupper():
                self.bind(text_of(pattern), value)
            case "identifier" | "scoped_identifier" | "macro_invocation":
                self.visit(pattern)
            case "tuple_pattern" | "slice_pattern":
                for position, element in enumerate(parts(pattern)):
                    self.bind_pattern(element, self.item(value, position))
            case "tuple_struct_pattern":
                named, *inner = parts(pattern)
                holder = self.type(named)
                for position, element in enumerate(inner):
                    wrapped = text_of(named) in ("Some", "Ok")
                    self.bind_pattern(element, self.item(value, "unwrap") if wrapped else self.item(holder, position))
            case "struct_pattern":
                holder = self.type(field(pattern, "type"))
                for entry in parts(pattern, "field_pattern"):
                    part = self.member(holder, field(entry, "name"), "read", "field")
                    if inner_pattern := field(entry, "pattern"):
                        self.bind_pattern(inner_pattern, part)
                    else:
                        self.bind(text_of(field(entry, "name")), part)
            case _:
                for child in parts(pattern):
                    if child == field(pattern, "condition"):
                        self.visit(child)
                    else:
                        self.bind_pattern(child, value)

    def on_let_declaration(self, node: Node) -> None:
        declared, value = self.type(field(node, "type")), self.visit(field(node, "value"))
        self.visit(field(node, "alternative"))
        self.bind_pattern(field(node, "pattern"), declared or value)

    on_let_condition = on_let_declaration

    def on_for_expression(self, node: Node) -> None:
        with self.at():
            self.bind_pattern(field(node, "pattern"), self.item(self.visit(field(node, "value")), "each"))
            self.visit(field(node, "body"))

    def on_if_expression(self, node: Node) -> int:
        with self.at():
            self.visit(field(node, "condition"))
            value = self.visit(field(node, "consequence"))
        return self.either(value, self.visit(field(node, "alternative")))

    def on_match_expression(self, node: Node) -> int:
        value, results = self.visit(field(node, "value")), []
        for arm in parts(field(node, "body"), "match_arm"):
            with self.at():
                self.bind_pattern(field(arm, "pattern"), value)
                results.append(self.visit(field(arm, "value")))
        return self.either(*filter(None, results))

    def on_closure_expression(self, node: Node) -> int:
        expected, given = self.expected(node), field(node, "parameters")
        patterns = [child for child in (given.children if given else ()) if child.is_named or child.type == "_"]
        symbol = self.define(None, "function", node, parameters=(Parameter(""),) * len(patterns))
        with self.at(scope=symbol):
            for position, pattern in enumerate(patterns):
                typed = pattern.type == "parameter"
                declared = self.type(field(pattern, "type")) if typed else self.given(expected, position)
                self.bind_pattern(field(pattern, "pattern") if typed else pattern, declared)
            result, value = self.type(field(node, "return_type")), self.visit(field(node, "body"))
            self.update(symbol, type=result or value)
        return self.term("symbol", symbol)

    # Expressions

    def on_call_expression(self, node: Node) -> int:
        function, types = field(node, "function"), []
        if function and function.type == "generic_function":
            types = [
                self.type(argument)
                for argument in parts(field(function, "type_arguments"))
                if argument.type != "lifetime"
            ]
            function = field(function, "function")
        if function and function.type == "field_expression":
            callee = self.on_field_expression(function, "call")
        elif function and function.type.endswith("identifier") and self.local(text_of(function)) is None:
            callee = self.path(function, "call", "call")
        else:
            callee = self.visit(function)
        given = parts(field(node, "arguments"))
        arguments = [argument for argument in given if argument.type != "attribute_item"]
        call = self.call(callee, arguments, spread=len(arguments) < len(given), types=types)
        # These functions are mostly derived, and so have no definition that tells their result.
        match self.terms[callee]:
            case ("member", owner, "clone" | "to_owned", _) if function and function.type == "field_expression":
                return int(owner)
            case ("member", _, "clone", _) if arguments:
                _, _, (cloned, *_), *_ = self.terms[call]
                return int(cloned)
            case ("member", owner, "default" | "from", _) if function and function.type == "scoped_identifier":
                match self.terms[owner]:
                    case ("class", instance):
                        return int(instance)
                return self.instance(owner)
        return call

    def on_generic_function(self, node: Node) -> int:
        return self.visit_all(parts(node))[0]

    def on_struct_expression(self, node: Node) -> int:
        built = self.type(field(node, "name"))
        for initializer in parts(field(node, "body")):
            name = (
                first(initializer) if initializer.type == "shorthand_field_initializer" else field(initializer, "field")
            )
            self.member(built, name, "write", "field")
            self.visit(field(initializer, "value") or initializer)
        return built

    def on_assignment_expression(self, node: Node) -> None:
        left = field(node, "left")
        left = first(left) if left and left.type == "unary_expression" else left
        if left and left.type == "field_expression":
            self.on_field_expression(left, "write")
        else:
            self.reference(left, "write")
        self.visit(field(node, "right"))

    on_compound_assignment_expr = on_assignment_expression

    def on_unary_expression(self, node: Node) -> int:
        value = self.visit(first(node))
        return value if has(node, "*") else UNKNOWN

    def on_try_expression(self, node: Node) -> int:
        return self.item(self.visit(first(node)), "unwrap")

    def on_await_expression(self, node: Node) -> int:
        return self.item(self.visit(first(node)), "await")

    def on_async_block(self, node: Node) -> int:
        return self.library("Future", self.visit(first(node, "block")))

    def on_index_expression(self, node: Node) -> int:
        owner, *_ = self.visit_all(parts(node))
        return owner if first(node, "range_expression") else self.item(owner, "index")

    def on_type_cast_expression(self, node: Node) -> int:
        self.visit(field(node, "value"))
        return self.type(field(node, "type"))

    def on_tuple_expression(self, node: Node) -> int:
        return self.library("tuple", *self.visit_all(parts(node)))

    def on_array_expression(self, node: Node) -> int:
        return self.library("list", *self.visit_all(parts(node))[:1])

    # Macros

    def on_macro_definition(self, node: Node) -> None:
        with self.at(scope=self.define(field(node, "name"), "macro", node, marks=("pub", "opaque"))):
            for rule in parts(node, "macro_rule"):
                self.on_token_tree(field(rule, "right"))

    def on_macro_invocation(self, node: Node) -> int:
        """Most macros take expressions or items, and those are read as if they stood there."""
        name, tree = field(node, "macro"), first(node, "token_tree")
        self.path(name, "call", "macro")
        if self.holder not in FUNCTIONS:
            self.mark(self.place.scope, "open")
        if not tree or not tree.named_child_count:
            return self.library("list") if text_of(name) == "vec" else UNKNOWN
        text = tree.text or b""
        holds_items = text.startswith(b"{") and self.holder not in FUNCTIONS
        if not (root := self.parsed(tree, b" " + text[1:-1] if holds_items else text + b";")):
            with self.at():
                self._own_syntax(tree)
            return UNKNOWN
        with self.at(rows=self.line(tree) - 1):
            values = self.visit_all(parts(root))
        if text_of(name) == "vec":
            return values[0]
        return self.library("String") if text_of(name) == "format" else UNKNOWN

    def on_token_tree(self, tree: Node | None) -> None:
        for token in parts(tree):
            if token.type == "identifier":
                self._word(token)
            else:
                self.on_token_tree(token)

    def _own_syntax(self, tree: Node) -> None:
        """Reads the tokens of a macro such as `select!`. Its blocks are code, and its other words may bind names."""
        for token in parts(tree):
            if token.type == "identifier":
                self._word(token)
                if text_of(token.next_sibling) in _AFTER_A_BINDING and text_of(token.prev_sibling) not in (".", "::"):
                    self.bind(text_of(token), UNKNOWN)
            elif not self._read_as_block(token):
                self._own_syntax(token)

    def _read_as_block(self, tree: Node) -> bool:
        """Visits tokens that are a valid block, and says if it did. It leaves items: the macro may move them."""
        text = tree.text or b""
        root = self.parsed(tree, text + b";") if tree.type == "token_tree" and text.startswith(b"{") else None
        if not root or any(statement.type.endswith("_item") for statement in parts(first(first(root)))):
            return False
        with self.at(rows=self.line(tree) - 1, guarded=True):
            self.visit_all(parts(root))
        return True

    def _word(self, token: Node) -> None:
        """Records a word in a macro as a call, a write or a read, going by the token after it."""
        name, after = text_of(token), token.next_sibling
        if self.local(name) is not None and text_of(token.prev_sibling) != ".":
            return
        following = (after.text or b"")[:3].decode(errors="replace") if after else ""
        has_type_arguments = following == "::" and text_of(after and after.next_sibling) == "<"
        if following.startswith("(") or (has_type_arguments and name[:1].islower()):
            kind = "call"
        else:
            kind = "write" if following in _ASSIGNMENTS else "read"
        self.use(name, token, kind, self.term("word", name))


READER = RustReader
