"""The statements and expressions of JavaScript."""

from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of, words
from sidecar.index.facts.unit import CONSTRUCTOR, CONVERSIONS, FILE, MODULES, UNKNOWN
from sidecar.index.languages.script.types import Declarations

FUNCTION_VALUES = words("arrow_function function_expression generator_function")
# What is added to these is used by a bare name or on a built-in type, where the graph seeks no member of the project.
_BUILT_IN_OWNERS = words("window globalThis global self Object Array String Number Boolean RegExp Promise Map Set")


class Expressions(Declarations):
    LITERALS: ClassVar = {
        "number": "number",
        "string": "string",
        "regex": "RegExp",
        "true": "boolean",
        "false": "boolean",
        "null": "null",
        "undefined": "null",
    }
    WRAPPERS = words("parenthesized_expression non_null_expression sequence_expression jsx_expression")
    BLOCKS = words("statement_block for_statement switch_body")
    SKIPPED = words("comment jsx_closing_element jsx_text")
    CONTEXTUAL = FUNCTION_VALUES | words("object array ternary_expression parenthesized_expression")

    _assigned: dict[tuple[int, str], int]  # the symbols of the fields that assignments define, by class and name

    # Bindings

    def on_function_declaration(self, node: Node) -> int:
        return self.term("symbol", self.function(node, field(node, "name"), "function"))

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def on_arrow_function(self, node: Node) -> int:
        return self.term("symbol", self.function(node, None, "function"))

    on_function_expression = on_generator_function = on_arrow_function

    def on_variable_declarator(self, node: Node) -> None:
        name, value, annotation = field(node, "name"), field(node, "value"), field(node, "type")
        declared, is_identifier = self.type(annotation), bool(name and name.type == "identifier")
        if is_identifier and value and value.type in FUNCTION_VALUES:
            self._expected[value.id] = declared
            symbol = self.function(value, name, "function", whole=node)
            if annotation:
                self.mark(symbol, "opaque")
            self._bind_inner_function(name, symbol)
        elif is_identifier and value and value.type == "class":
            self.on_class_declaration(value, name)
        else:
            given = self.visit(value, declared)
            self.bind_pattern(name, declared if annotation else given, node)

    def _bind_inner_function(self, name: Node | None, symbol: int) -> None:
        """Binds the name like a local, because each block of a function may have its own function of this name."""
        if self.holder != "module":
            self.bind(text_of(name), self.term("symbol", symbol))

    def name(self, node: Node, kind: str = "read", want: str = "") -> int:
        """The name of an inner function is bound like a local, but its uses are recorded."""
        local = self.local(text_of(node)) or UNKNOWN
        match self.terms[local]:
            case ("symbol", symbol) if self.symbols[symbol].name == text_of(node):
                return self.use(text_of(node), node, kind, local)
        return super().name(node, kind, want)

    def bind_pattern(self, pattern: Node | None, value: int, declaration: Node | None = None) -> None:
        """Binds the names in a pattern. Those of a `declaration` at the top of a module become symbols."""
        if pattern is None:
            return
        match pattern.type:
            case "identifier" | "shorthand_property_identifier_pattern":
                self._bind_name(pattern, value, declaration)
            case "assignment_pattern" | "object_assignment_pattern":
                default = self.visit(field(pattern, "right"), value)
                held = (value or default) if self.typed else self.either(value, default)
                self.bind_pattern(field(pattern, "left"), held, declaration)
            case "rest_pattern":
                self.bind_pattern(first(pattern), value, declaration)
            case "array_pattern":
                for position, element in enumerate(parts(pattern)):
                    part = value if element.type == "rest_pattern" else self.item(value, position)
                    self.bind_pattern(element, part, declaration)
            case "object_pattern":
                kind = "import" if self._is_imported(value) else "read"
                for entry in parts(pattern):
                    key = (
                        self.key(field(entry, "key")) if entry.type == "pair_pattern" else field(entry, "left") or entry
                    )
                    with self.at(guarded=self.place.guarded or entry.type == "object_assignment_pattern"):
                        part = value if entry.type == "rest_pattern" else self.member(value, key, kind)
                    self.bind_pattern(field(entry, "value") or entry, part, declaration)

    def _bind_name(self, name: Node, value: int, declaration: Node | None) -> None:
        at_top = self.holder == "module" and declaration and self.is_top_level(declaration)
        if declaration and (at_top or self._is_imported(value)):
            kind = "import" if self._is_imported(value) else "variable"
            marks = () if name == field(declaration, "name") else ("unpacked",)
            self.define(name, kind, declaration, type=value, marks=marks)
        else:
            self.retract(text_of(name))
            self.bind(text_of(name), value)

    def is_top_level(self, declaration: Node) -> bool:
        raise NotImplementedError

    def _is_imported(self, value: int) -> bool:
        """Whether a term is a module, or a member of one."""
        match self.terms[value]:
            case ("module", _):
                return True
            case ("member", owner, _, _):
                return bool(self.terms[owner][0] == "module")
        return False

    def on_for_in_statement(self, node: Node) -> None:
        with self.at():
            over = self.visit(field(node, "right"))
            self.bind_pattern(field(node, "left"), self.item(over, "each") if has(node, "of") else UNKNOWN)
            self.visit(field(node, "body"))

    def on_catch_clause(self, node: Node) -> None:
        with self.at():
            self.bind_pattern(field(node, "parameter"), UNKNOWN)
            self.visit(field(node, "body"))

    def on_return_statement(self, node: Node) -> None:
        self.place.returned.append(self.visit(first(node), self.item(self.place.result, "await")))

    def on_assignment_expression(self, node: Node) -> int:
        left, right = field(node, "left"), field(node, "right")
        target = self.reference(left, "write")
        if right and right.type in FUNCTION_VALUES and self.place.scope == FILE and (name := _added_member(left)):
            return self._assign_method(_owner_of(left), name, right, target, node)
        value = self.visit(right, target)
        if left and left.type == "identifier":
            self._reassign(text_of(left), value)
        elif self.place.this and self.terms[target][:2] == ("member", self.place.this):
            self._assign_field(field(left, "property"), value, node)
        return value

    def _assign_method(self, receiver: str, name: Node, function: Node, expected: int, node: Node) -> int:
        """`Cart.prototype.add = function () {}` defines a method. Its owner is not known, so its uses go by name."""
        owner = self.define(None, "object", node, type=self.library(receiver), marks=("open", "receiving"))
        self._expected[function.id] = expected
        method = self.function(function, name, "method", whole=node)
        self.update(method, parent=owner)
        return self.term("symbol", method)

    def on_augmented_assignment_expression(self, node: Node) -> int:
        target = self.reference(field(node, "left"), "write")
        return self.either(target, self.visit(field(node, "right"), target))

    def on_update_expression(self, node: Node) -> None:
        self.reference(field(node, "argument"), "write")

    def _reassign(self, name: str, value: int) -> None:
        """In TypeScript a variable keeps the first type that it has. In JavaScript it may hold any of its values."""
        if (held := self.local(name)) is not None:
            block = next(block for block in reversed(self.place.blocks) if name in block)
            if held == UNKNOWN:
                block[name] = value
            elif not self.typed:
                block[name] = self.either(held, value)
        elif not self.typed:
            for number, symbol in enumerate(self.symbols):
                if symbol.name == name and symbol.kind == "variable":
                    self.update(number, type=self.either(symbol.type, value))

    def _assign_field(self, name: Node | None, value: int, node: Node) -> None:
        """In JavaScript, an assignment to a member of `this` defines a field of the class."""
        home = self.place.scope
        while home != FILE and self.symbols[home].kind != "class":
            home = self.symbols[home].parent
        key = (home, text_of(name))
        if home == FILE or self.typed:
            return
        if key in self._assigned:
            self.update(self._assigned[key], type=self.either(self.symbols[self._assigned[key]].type, value))
        else:
            self._assigned[key] = self.define(name, "field", node, parent=home, type=value, marks=("assigned",))

    # Values

    def on_this(self, node: Node) -> int:
        return self.place.this

    def on_super(self, node: Node) -> int:
        return self.place.this and self.term("super", self.place.this)

    def on_call_expression(self, node: Node) -> int:
        function = field(node, "function") or field(node, "constructor")
        given = field(node, "arguments")
        arguments = parts(given) if given and given.type == "arguments" else []
        if text_of(function) in ("require", "import") and len(arguments) == 1 and arguments[0].type == "string":
            # A bundle hands each of its modules a `require` of its own, which reads no file.
            with self.at(guarded=self.place.guarded or self.local(text_of(function)) is not None):
                module = self.module(arguments[0])
            self._add_required(node, arguments[0])
            return self.library("Promise", module) if text_of(function) == "import" and _is_promise(node) else module
        types = [self.type(argument) for argument in parts(field(node, "type_arguments"))]
        if function and function.type == "super":
            callee = self.use(
                "constructor", function, "call", self.term("member", self.on_super(node), CONSTRUCTOR, "")
            )
        else:
            callee = self.reference(function, "call")
        plain = [argument for argument in arguments if argument.type != "spread_element"]
        is_template = bool(given and given.type != "arguments")
        call = self.call(callee, plain, spread=is_template or len(plain) < len(arguments), types=types)
        self.visit_all([given] if is_template else parts(given, "spread_element"))
        return call

    on_new_expression = on_call_expression

    def _add_required(self, call: Node, source: Node) -> None:
        """Notes a `require` or an `import()`, with the names that a declaration takes straight from it."""
        is_declared = call.parent and call.parent.type == "variable_declarator"
        target = field(call.parent, "name") if is_declared and text_of(field(call, "function")) == "require" else None
        module, taken = text_of(source)[1:-1], parts(target, "shorthand_property_identifier_pattern", "pair_pattern")
        for name in taken:
            self.add_import(name, module, text_of(field(name, "key") or name), _identifier(field(name, "value")))
        if not taken:
            self.add_import(source, module, alias=_identifier(target))

    def module(self, source: Node) -> int:
        return self.use(MODULES, source, "import", self.term("module", text_of(source)[1:-1]))

    def on_try_statement(self, node: Node) -> None:
        body = field(node, "body")
        loads = any(word in text_of(body) for word in ("require(", "import("))
        with self.at(guarded=self.place.guarded or loads):
            self.visit(body)
        self.visit_all([field(node, "handler"), field(node, "finalizer")])

    def on_unary_expression(self, node: Node) -> None:
        with self.at(guarded=self.place.guarded or (has(node, "typeof") and not self.typed)):
            self.visit(field(node, "argument"))

    def on_await_expression(self, node: Node) -> int:
        value = self.visit(first(node))
        return value if self.terms[value][0] == "module" else self.item(value, "await")

    def on_as_expression(self, node: Node) -> int:
        value, *named = parts(node)
        if not named:  # `as const`
            return self.visit(value, self.expected(node))
        declared = self.type(named[0])
        if node.type == "satisfies_expression":
            return self.visit(value, self.expected(node) or declared)
        with self.at(guarded=self.place.guarded or value.type == "object"):
            self.visit(value, declared)
        return declared

    on_satisfies_expression = on_as_expression

    def on_type_assertion(self, node: Node) -> int:
        self.visit_all(parts(node)[1:])
        return self.type(first(first(node)))

    def on_instantiation_expression(self, node: Node) -> int:
        return self.visit_all(parts(node))[0]

    def on_subscript_expression(self, node: Node) -> int:
        owner, index = self.visit(field(node, "object")), field(node, "index")
        if index and index.type == "string" and (key := self.key(index)):
            with self.at(guarded=True):
                return self.either(self.member(owner, key), self.item(owner, "index"))
        self.visit(index)
        return self.item(owner, int(text_of(index)) if text_of(index) in tuple("0123456789") else "index")

    def on_ternary_expression(self, node: Node) -> int:
        expected = self.expected(node)
        self.visit(field(node, "condition"))
        return self.either(*(self.visit(field(node, branch), expected) for branch in ("consequence", "alternative")))

    def on_binary_expression(self, node: Node) -> int:
        left, right = field(node, "left"), field(node, "right")
        left_value, right_value = self.visit_all([left, right])
        if has(node, "instanceof") and (known := self.local(text_of(left))) is not None:
            self.bind(text_of(left), self.either(known, self.instance(right_value)))
        if has(node, "||", "??"):
            return self.either(left_value, right_value)
        return right_value if has(node, "&&") else UNKNOWN

    def on_template_string(self, node: Node) -> int:
        self.visit_all(parts(node, "template_substitution"))
        return self.library("string")

    def on_array(self, node: Node) -> int:
        expected = self.item(self.expected(node), "each")
        return self.library("list", self.either(*(self._element(element, expected) for element in parts(node))))

    def _element(self, node: Node, expected: int) -> int:
        if node.type == "spread_element":
            return self.item(self.visit(first(node)), "each")
        return self.visit(node, expected)

    def on_object(self, node: Node) -> int:
        """An object's keys write the members of the type that is expected of it. It is open, as code may add to it."""
        expected = self.expected(node)
        symbol = self.define(None, "object", node, marks=("open",))
        for entry in parts(node):
            if entry.type == "spread_element":
                self.update(symbol, bases=(*self.symbols[symbol].bases, self.visit(first(entry))))
                continue
            key = self.key(field(entry, "key") or field(entry, "name")) if entry.named_child_count else entry
            with self.at(guarded=self.place.guarded or not self.typed):
                wanted = self.member(expected, key, "write") if expected else UNKNOWN
            value = field(entry, "value") or entry
            if value.type == "method_definition" or value.type in FUNCTION_VALUES:
                self._expected[value.id] = wanted
                this = self.place.this if value.type == "arrow_function" else expected or self.term("symbol", symbol)
                with self.at(this=this):
                    kind = "property" if has(entry, "get", "set") else "method"
                    self.update(self.function(value, key, kind, whole=entry), parent=symbol)
            elif key and entry.type == "shorthand_property_identifier":
                self.define(key, "import", entry, parent=symbol, type=self.visit(value))
            else:
                given = self.visit(value, wanted)
                if key:
                    self.define(key, "field", entry, parent=symbol, type=given)
        if expected and self.typed and not self.symbols[symbol].bases:
            literal = self.term("symbol", symbol)
            self.use_at(CONVERSIONS, self.line(node), node.start_point.column, 1, "read", literal, expected)
        return self.term("symbol", symbol)

    def on_jsx_opening_element(self, node: Node) -> None:
        name = field(node, "name")
        is_component = name and (name.type != "identifier" or text_of(name)[:1].isupper())
        component = self.reference(name, "call") if is_component else UNKNOWN
        properties = component and self.term("argument", component, 0, 1)
        for attribute in node.children_by_field_name("attribute"):
            key, *values = parts(attribute) if attribute.type == "jsx_attribute" else (None, attribute)
            with self.at(guarded=True):
                wanted = self.member(properties, key, "write") if properties else UNKNOWN
            for value in values:
                self.visit(value, wanted)

    on_jsx_self_closing_element = on_jsx_opening_element


def _added_member(target: Node | None) -> Node | None:
    """The name of the member that an assignment gives to an object, unless that object is built in."""
    return None if _owner_of(target) in _BUILT_IN_OWNERS else field(target, "property")


def _owner_of(member: Node | None) -> str:
    """The object of a member as it is written, which is `Cart` for `Cart.prototype.add`."""
    return text_of(field(member, "object")).removesuffix(".prototype")


def _identifier(pattern: Node | None) -> str:
    return text_of(pattern) if pattern and pattern.type == "identifier" else ""


def _is_promise(dynamic_import: Node) -> bool:
    """`import("a")` stands for the module itself only where it is awaited at once, or names a type."""
    parent = dynamic_import.parent
    if parent is None or parent.type == "await_expression" or "type" in parent.type:
        return False
    return parent.type != "member_expression" or text_of(field(parent, "property")) in ("then", "catch", "finally")
