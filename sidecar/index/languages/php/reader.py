"""The statements and expressions of PHP. A local variable is bound under its name with the dollar sign."""

import re
from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of, words
from sidecar.index.facts.unit import CONSTRUCTOR, UNKNOWN
from sidecar.index.languages.php import laravel
from sidecar.index.languages.php.declarations import Declarations
from sidecar.index.languages.php.docblocks import tags_in
from sidecar.index.languages.php.names import CLASS_NAMES

# Code behind one of these calls has asked whether a name exists.
_ASKS_FIRST = re.compile(r"\b(?:(?:method|function|class|interface|property)_exists|is_callable|defined)\s*\(")
_PROPERTIES = ("member_access_expression", "nullsafe_member_access_expression", "scoped_property_access_expression")


class PhpReader(Declarations):
    NAMES = frozenset()
    LITERALS: ClassVar = {"string": "string", "integer": "int", "float": "float", "boolean": "bool", "null": "null"}
    WRAPPERS = words("parenthesized_expression clone_expression error_suppression_expression by_ref")
    SKIPPED = words("text text_interpolation nowdoc declare_directive goto_statement named_label_statement")
    CONTEXTUAL = words("anonymous_function arrow_function")

    # Statements

    def on_comment(self, node: Node) -> None:
        for tag in tags_in(node):
            if tag.kind == "var" and tag.name:
                self.bind(f"${tag.name}", self.documented(tag.type))

    def on_require_expression(self, node: Node) -> None:
        """A path such as `__DIR__ . '/setup.php'` is known by its last part."""
        self.visit_all(node.named_children)
        operand = first(node)
        for path in [operand, *parts(operand)[-1:]]:
            if path and path.type in ("string", "encapsed_string"):
                self.add_import(path, text_of(path).strip("\"'"))

    on_require_once_expression = on_include_expression = on_include_once_expression = on_require_expression

    def on_return_statement(self, node: Node) -> None:
        self.place.returned.append(self.visit(first(node)) if first(node) else self.library("null"))

    def on_if_statement(self, node: Node) -> int:
        condition, body = field(node, "condition"), field(node, "body")
        with self.branch(guarded=self.place.guarded or bool(_ASKS_FIRST.search(text_of(condition)))):
            tested = self.visit(condition)
            value = self.visit(body) if body else tested
        return self.either(value, *self.visit_all(node.children_by_field_name("alternative")))

    on_else_if_clause = on_conditional_expression = on_if_statement

    def on_else_clause(self, node: Node) -> None:
        with self.branch():
            self.visit_all(node.named_children)

    on_case_statement = on_default_statement = on_while_statement = on_for_statement = on_else_clause
    on_match_conditional_expression = on_else_clause

    def on_foreach_statement(self, node: Node) -> None:
        source, target, *body = parts(node)
        item = self.item(self.visit(source), "each")
        with self.branch():
            if target.type == "pair":
                self._assign(parts(target)[0], UNKNOWN)
            self._assign(parts(target)[-1] if target.type == "pair" else target, item)
            self.visit_all(body)

    def on_catch_clause(self, node: Node) -> None:
        with self.branch():
            self.bind(text_of(field(node, "name")), self.type(field(node, "type")))
            self.visit(field(node, "body"))

    # Assignments

    def on_assignment_expression(self, node: Node) -> int:
        left, value = field(node, "left"), self.visit(field(node, "right"))
        comment = node.parent.prev_named_sibling if node.parent else None
        for tag in tags_in(comment) if comment and comment.type == "comment" else ():
            if tag.kind == "var" and (not tag.name or text_of(left) == f"${tag.name}"):
                value = self.documented(tag.type)
        self._assign(left, value)
        return value

    on_reference_assignment_expression = on_assignment_expression

    def on_augmented_assignment_expression(self, node: Node) -> int:
        left, value = field(node, "left"), self.visit(field(node, "right"))
        merged = self.either(self.local(text_of(left)) or UNKNOWN, value) if has(node, "??=") else UNKNOWN
        self._assign(left, merged)
        return merged

    def _assign(self, target: Node | None, value: int) -> None:
        if target is None:
            return
        if target.type == "variable_name":
            self.bind(text_of(target), value)
        elif target.type in ("list_literal", "by_ref"):
            for part in parts(target):
                self._assign(part, value if target.type == "by_ref" else UNKNOWN)
        elif target.type in _PROPERTIES:
            self.on_member_access_expression(target, "write")
            if text_of(field(target, "object")) == "$this":
                self.infer_property(text_of(field(target, "name")), value)
        else:
            self.visit(target)

    # Names and members

    def on_variable_name(self, node: Node) -> int:
        name = text_of(node)
        return self.local(name) or (self.place.this if name == "$this" else UNKNOWN)

    def on_name(self, node: Node) -> int:
        return self.named(node, "read", "field")

    on_qualified_name = on_relative_name = on_name

    def on_heredoc(self, node: Node) -> int:
        self.visit_all(parts(node))
        return self.library("string")

    on_encapsed_string = on_heredoc

    def on_member_access_expression(self, node: Node, kind: str = "read") -> int:
        name = field(node, "name")
        if scope := field(node, "scope"):
            return self._member(self._class(scope), first(name), kind, "field")
        return self._member(self.visit(field(node, "object")), name, kind, "field")

    on_nullsafe_member_access_expression = on_scoped_property_access_expression = on_member_access_expression

    def on_class_constant_access_expression(self, node: Node) -> int:
        owner, name = self._class(parts(node)[0]), parts(node)[-1]
        return owner if text_of(name) == "class" else self._member(owner, name, "read", "field")

    def _class(self, node: Node) -> int:
        return self.named(node, "read", "type") if node.type in CLASS_NAMES else self.visit(node)

    def _member(self, owner: int, name: Node | None, kind: str, want: str) -> int:
        if name and name.type == "name":
            return self.member(owner, name, kind, want)
        self.visit(name)  # The name is computed.
        return UNKNOWN

    def on_subscript_expression(self, node: Node) -> int:
        return self.item(self.visit_all(parts(node))[0], "index")

    def on_binary_expression(self, node: Node) -> int:
        left, right = field(node, "left"), field(node, "right")
        if has(node, "instanceof") and left and right:
            self._narrow(left, self.instance(self._class(right)), node)
            return self.library("bool")
        if has(node, "??"):
            with self.at(guarded=self.place.guarded or bool(left and left.type in _PROPERTIES)):
                value = self.visit(left)
            return self.either(value, self.visit(right))
        if has(node, "&&", "||") and _ASKS_FIRST.search(text_of(left)):
            with self.branch(guarded=True):
                self.visit_all([left, right])
        else:
            self.visit_all([left, right])
        return UNKNOWN

    def _narrow(self, subject: Node, tested: int, test: Node) -> None:
        """After `$x instanceof Cart`, the variable is a cart, or may be one if the code also runs when it is not."""
        value, around = self.visit(subject), test.parent
        while around and around.type == "parenthesized_expression":
            around = around.parent
        is_only_way_in = bool(around and not has(around, "!", "||") and around.type != "assignment_expression")
        if subject.type == "variable_name":
            self.bind(text_of(subject), tested if is_only_way_in else self.either(value, tested))

    def on_array_creation_expression(self, node: Node) -> int:
        """`[$cart, 'add']` and `[Cart::class, 'add']` stand for a method."""
        elements = [parts(element) for element in parts(node)]
        values = [self.visit_all(element)[-1] for element in elements if element]
        if [len(element) for element in elements] == [1, 1]:
            [owner], [name] = elements
            is_owner = text_of(owner) == "$this" or text_of(owner).endswith("::class")
            if is_owner and name.type in ("string", "encapsed_string") and text_of(name)[1:-1].isidentifier():
                self.member(values[0], first(name), "call", "call")
        return self.library("list", self.either(*values)) if values else self.library("list")

    # Calls

    def on_function_call_expression(self, node: Node) -> int:
        function, arguments = field(node, "function"), field(node, "arguments")
        if not function or function.type not in CLASS_NAMES:
            return self._call(self.visit(function), arguments)
        if text_of(function) in ("isset", "empty", "unset") or _ASKS_FIRST.match(f"{text_of(function)}("):
            with self.at(guarded=True):
                return self._call(UNKNOWN, arguments)
        result = self._call(self.named(function, "call", "call"), arguments)
        return self._made(function, result) or result

    def on_member_call_expression(self, node: Node) -> int:
        scope, name = field(node, "scope"), field(node, "name")
        owner = self._class(scope) if scope else self.visit(field(node, "object"))
        result = self._call(self._member(owner, name, "call", "call"), field(node, "arguments"))
        if scope and text_of(name) in laravel.FINDERS:
            return self.either(result, self.instance(owner))
        # Any object may have a method of such a name, so the result is only likely.
        return self.either(result, made) if (made := self._made(name, result)) else result

    on_nullsafe_member_call_expression = on_scoped_call_expression = on_member_call_expression

    def _made(self, callee: Node | None, call: int) -> int:
        """Gives the instance that a container makes in a call such as `app(Cart::class)`, or else `UNKNOWN`."""
        if text_of(callee) not in laravel.MAKERS:
            return UNKNOWN
        match self.terms[call]:
            case ("call", _, (int(argument), *_), *_):
                match self.terms[argument]:
                    case ("name" | "member", _, _, "type"):
                        return self.instance(argument)
        return UNKNOWN

    def on_object_creation_expression(self, node: Node) -> int:
        made, arguments = parts(node)[0], first(node, "arguments")
        if made.type == "anonymous_class":
            self._call(UNKNOWN, first(made, "arguments"))
            return self.instance(self.term("symbol", self.on_class_declaration(made)))
        if text_of(made) in ("self", "static"):
            constructor = self.term("member", self.place.this, CONSTRUCTOR, "")
            self._call(self.use(CONSTRUCTOR, made, "call", constructor), arguments)
            return self.place.this
        if made.type not in CLASS_NAMES:
            built = self.instance(self.visit(made))
            self._call(UNKNOWN, arguments)
            return built
        self._call(named := self.named(made, "call", "type"), arguments)
        return self.instance(named)

    def on_attribute(self, node: Node) -> None:
        """An attribute's arguments are not checked, since its class is only loaded if something asks for it."""
        self.type(first(node))
        self._call(UNKNOWN, field(node, "parameters"))

    def _call(self, callee: int, arguments: Node | None) -> int:
        given = [argument for argument in parts(arguments, "argument") if parts(argument)]
        spread = [argument for argument in given if first(argument, "variadic_unpacking")]
        plain = sorted((node for node in given if node not in spread), key=lambda node: bool(field(node, "name")))
        keywords = [text_of(name) for argument in plain if (name := field(argument, "name"))]
        is_reference = bool(first(arguments, "variadic_placeholder"))
        call = self.call(callee, [parts(argument)[-1] for argument in plain], keywords, bool(spread) or is_reference)
        self.visit_all(spread)
        return UNKNOWN if is_reference else call

    def on_anonymous_function(self, node: Node) -> int:
        symbol = self.define(None, "function", node)
        # A library may bind a closure to another object, as Laravel's macros do.
        is_rebound = bool(node.parent and _callee_of(node.parent) in ("macro", "call", "command"))
        with self.at(this=UNKNOWN if is_rebound else self.place.this):
            self.function(symbol, node, [], self.expected(node))
        return self.term("symbol", symbol)

    on_arrow_function = on_anonymous_function


def _callee_of(argument: Node) -> str:
    return text_of(field(argument.parent and argument.parent.parent, "name")) if argument.type == "argument" else ""


READER = PhpReader
