"""The types and declarations of C and C++. A pointer, a reference and an array stand for what they hold."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, field, first, has, parts, text_of
from sidecar.index.facts.unit import CONSTRUCTOR, FUNCTIONS, STAR, TYPES, UNKNOWN, Parameter

# The endings of the types of the nodes that are names.
_NAMES = ("identifier", "_name", "template_function", "template_method", "operator_cast", "primitive_type")
# These hold their inner declarator as a child with no field name.
_WRAPPING = ("reference_declarator", "parenthesized_declarator", "attributed_declarator", "variadic_declarator")


class Declarator(NamedTuple):
    """What a declaration declares. `function` holds the parameters, and `pointer` says that it only points to one."""

    name: Node | None
    function: Node | None = None
    pointer: bool = False


def declarator_of(node: Node | None) -> Declarator:
    function, pointer = None, False
    while node and not node.type.endswith(_NAMES) and node.type != "structured_binding_declarator":
        if node.type.endswith("function_declarator"):
            function, pointer = node, False
        pointer |= bool(function) and node.type.endswith("pointer_declarator")
        if node.type in _WRAPPING:
            node = next((child for child in parts(node) if not child.type.startswith("ms_")), None)
        else:
            node = field(node, "declarator")
    return Declarator(node, function, pointer)


class Declarations(Reader):
    _template: Node | None = None  # the template parameters that wait for the next definition

    # Names and types

    def path(
        self, node: Node | None, kind: str = "read", want: str = "", owner: int | None = None
    ) -> tuple[int, list[int]]:
        """Visits a name that may be qualified. Gives what it refers to, and its template arguments."""
        if node is None:
            return UNKNOWN, []
        if node.type == "qualified_identifier":
            scope = field(node, "scope")
            holder = self.path(scope, "read", "type", owner)[0] if scope else self.term("module", "")
            return self.path(field(node, "name"), kind, want, holder)
        if node.type.startswith("template_"):
            types = [*map(self.visit, parts(field(node, "arguments")))]
            return self.path(field(node, "name"), kind, want, owner)[0], types
        if node.type in ("dependent_name", "dependent_type"):
            return self.path(first(node), kind, want, owner)
        if not node.type.endswith(_NAMES):
            return self.visit(node), []
        if owner is not None:
            return self.member(owner, node, kind, want), []
        if want == "type" and self.terms[self.local(text_of(node)) or UNKNOWN][0] != "variable":
            return self.use(text_of(node), node, kind, self.term("name", text_of(node), self.place.scope, want)), []
        return self.name(node, kind, want), []

    def type(self, node: Node | None, kind: str = "read") -> int:
        if node and node.type in ("type_identifier", "qualified_identifier", "template_type"):
            named, types = self.path(node, kind, "type")
            return named if self.terms[named][0] == "variable" else self.instance(named, types)
        return self.visit(node)

    def on_type_identifier(self, node: Node) -> int:
        return self.type(node)

    on_template_type = on_type_identifier

    def on_type_descriptor(self, node: Node) -> int:
        return self.type(field(node, "type"))

    def on_primitive_type(self, node: Node) -> int:
        return self.library(text_of(node))

    on_sized_type_specifier = on_primitive_type

    def on_struct_specifier(self, node: Node, alias: Node | None = None) -> int:
        name, body = field(node, "name"), field(node, "body")
        if not body:
            return self.type(name)
        name = name or alias
        while inner := field(name, "name"):
            name = inner
        kind = {"enum_specifier": "enum", "class_specifier": "class"}.get(node.type, "struct") if name else "object"
        symbol = self.define(name, kind, node, marks=("open",) if body.has_error else ())
        this = self.instance(self.term("symbol", symbol))
        bases = [base for base in parts(first(node, "base_class_clause")) if not base.type.endswith("specifier")]
        self.update(symbol, bases=tuple(self.type(base, "implements") for base in bases))
        self._take_template(symbol)
        outer = self.place.scope
        with self.at(scope=symbol, this=this):
            self.visit_all(parts(body))
        if node.type == "enum_specifier" and not has(node, "class", "struct"):
            # The values of an unscoped enum belong to the scope around it, and the enum only imports them.
            for number in range(symbol + 1, len(self.symbols)):
                value = self.symbols[number]
                self.symbols[number] = value._replace(parent=outer, kind="variable")
                self.symbols.append(value._replace(kind="import", type=self.term("symbol", number)))
        return this

    on_class_specifier = on_union_specifier = on_enum_specifier = on_struct_specifier

    def on_enumerator(self, node: Node) -> None:
        self.define(field(node, "name"), "field", node, type=self.place.this)
        self.visit(field(node, "value"))

    def on_type_definition(self, node: Node) -> None:
        given, declarators = field(node, "type"), [*map(declarator_of, node.children_by_field_name("declarator"))]
        if given and declarators and field(given, "body") and not field(given, "name"):
            declared = self.on_struct_specifier(given, declarators.pop(0).name)
        else:
            declared = self.type(given)
        for declarator in declarators:
            self.define(declarator.name, "alias", node, type=self._pointed(declarator, declared))

    def on_alias_declaration(self, node: Node) -> None:
        self._take_template(self.define(field(node, "name"), "alias", node, type=self.visit(field(node, "type"))))

    def on_template_declaration(self, node: Node) -> None:
        with self.at():
            for name in self._template_names(field(node, "parameters")):
                self.bind(name, self.term("variable", name, UNKNOWN))
            self._template = field(node, "parameters")
            self.visit_all(parts(node)[1:])
            self._template = None

    def _template_names(self, parameters: Node | None) -> tuple[str, ...]:
        names = (field(declared, "declarator") or first(declared, "type_identifier") for declared in parts(parameters))
        return tuple(map(text_of, names))

    def _take_template(self, symbol: int) -> None:
        self.update(symbol, generics=self._template_names(self._template))
        self._template = None

    # Namespaces

    def on_namespace_definition(self, node: Node) -> None:
        scope = self.place.scope
        for step in re.findall(r"\w+", "" if has(node, "inline") else text_of(field(node, "name"))):
            scope = self.define(step, "namespace", node, parent=scope)
        start = len(self.symbols)
        with self.at(scope=scope):
            self.visit_all(parts(field(node, "body")))
        if not field(node, "name"):  # What an anonymous namespace holds is private to the file.
            for number in range(start, len(self.symbols)):
                self.mark(number, "static")

    def on_using_declaration(self, node: Node) -> None:
        name = target = parts(node)[-1]
        self.add_import(target, text_of(target))
        while inner := field(name, "name"):
            name = inner
        if has(node, "namespace"):
            self.define(STAR, "import", node, type=self.term("module", text_of(target)))
        elif self.holder not in TYPES:
            self.define(name, "import", node, type=self.path(target, "import")[0])

    def on_namespace_alias_definition(self, node: Node) -> None:
        self.define(field(node, "name"), "import", node, type=self.term("module", text_of(parts(node)[-1])))

    # Functions and variables

    def on_declaration(self, node: Node) -> None:
        declared, given = self.type(field(node, "type")), node.children_by_field_name("declarator")
        anonymous = self.terms[declared][0] == "instance" and not given and not field(field(node, "type"), "name")
        if anonymous and self.holder in TYPES:  # An anonymous union or struct gives its members to the type around it.
            self.update(self.place.scope, bases=(*self.symbols[self.place.scope].bases, declared))
        for written in given:
            declarator, is_local = declarator_of(written), self.holder in FUNCTIONS
            if declarator.function and not declarator.pointer and not is_local:
                self._function(node, declarator, declared)
                continue
            if body := field(node, "body"):
                self._macro_function(node, declarator.name, body)
                continue
            term = self._pointed(declarator, declared) if declarator.pointer else declared
            self.visit(field(written, "size"))
            if not declarator.pointer:
                self.visit(field(declarator.function, "parameters"))
            initializer = field(written, "value") or field(node, "value") or field(node, "default_value")
            value = self._initial(initializer, term, written)
            if is_local:
                self.bind_declarator(declarator.name, term or value)
            elif declarator.name and declarator.name.type == "qualified_identifier":
                self.path(declarator.name, "write")
            else:
                kind = "field" if self.holder in TYPES else "variable"
                self.define(declarator.name, kind, node, type=term or value, marks=_marks(node, None))

    on_field_declaration = on_function_definition = on_declaration

    def _macro_function(self, node: Node, name: Node | None, body: Node) -> None:
        """Reads `TEST(name) { ... }`, a function whose true name and parameters only the macro knows."""
        symbol = self.define(name, "function", node, marks=("static", "opaque"))
        with self.at(scope=symbol, guarded=True):
            self.body(symbol, body, [], UNKNOWN)

    def _initial(self, value: Node | None, declared: int, declarator: Node) -> int:
        if value and value.type == "argument_list":
            callee = self.use(CONSTRUCTOR, declarator, "call", self.term("member", declared, CONSTRUCTOR, ""))
            return self.call(callee, parts(value)) and declared
        return self.visit(value, declared)

    def bind_declarator(self, name: Node | None, value: int) -> None:
        for position, binding in enumerate(parts(name, "identifier")):
            self.bind(text_of(binding), self.item(value, position))
        self.bind(text_of(name), value)

    def _pointed(self, declarator: Declarator, declared: int) -> int:
        """Gives the declared type or, for a pointer to a function, a function that returns that type."""
        if not declarator.function:
            return declared
        with self.at():
            parameters = tuple(self.parameters(declarator.function))
        return self.term(
            "symbol", self.define(None, "function", declarator.function, parameters=parameters, type=declared)
        )

    def parameters(self, function: Node | None) -> Iterator[Parameter]:
        """Yields a function's parameters, and binds their names."""
        given = field(function, "parameters")
        for parameter in parts(given) if text_of(first(given)) != "void" else ():
            declarator, default = declarator_of(field(parameter, "declarator")), field(parameter, "default_value")
            declared = self._pointed(declarator, self.type(field(parameter, "type")))
            self.visit(default)
            self.bind(text_of(declarator.name), declared)
            rest = parameter.type.startswith("variadic")
            yield Parameter(text_of(declarator.name), declared, rest or bool(default), "rest" if rest else "positional")
        if has(given, "..."):
            yield Parameter("", UNKNOWN, True, "rest")

    def _function(self, node: Node, declarator: Declarator, result: int) -> None:
        name, owner, holder = declarator.name, None, None
        while name and name.type == "qualified_identifier":
            holder = field(name, "scope")
            owner, name = self.path(holder, "read", "type", owner)[0], field(name, "name")
        name, scope, this = field(name, "name") or name, self.place.scope, self.place.this
        if owner:
            this = self.instance(owner)
            scope = self.define(field(holder, "name") or holder, "extension", node, type=this)
        is_member = self.symbols[scope].kind in TYPES or owner
        kind = "function"
        if is_member:
            kind = "constructor" if text_of(name) == self.symbols[scope].name else "method"
        symbol = self.define(name, kind, node, parent=scope, marks=_marks(node, declarator.function))
        self._take_template(symbol)
        # The arguments in `TEST(Suite, name)` look like types, and are none.
        is_macro = text_of(name).isupper() and not (is_member or field(node, "type"))
        with self.at(scope=symbol, this=this):
            with self.at(guarded=True) if is_macro else nullcontext():
                parameters = list(self.parameters(declarator.function))
            # In C, `f()` says nothing of the parameters.
            is_c_function = self.language != "cpp" and not is_member
            if is_c_function and not parameters and "void" not in text_of(declarator.function):
                self.mark(symbol, "opaque")
            for initializer in parts(first(node, "field_initializer_list")):
                self.path(first(initializer), "write", "", this)
                self.visit(parts(initializer)[-1])
            result = self.visit(first(first(declarator.function, "trailing_return_type"))) or result
            self.body(symbol, field(node, "body") or first(node, "try_statement"), parameters, result)


def _marks(node: Node, function: Node | None) -> tuple[str, ...]:
    marks = [*map(text_of, parts(node, "storage_class_specifier") + parts(function, "virtual_specifier"))]
    if field(node, "body"):
        return tuple(marks)
    if function and (field(node, "default_value") or first(node, "pure_virtual_clause")):
        marks.append("abstract")
    elif function and node.type != "function_definition":
        marks.append("declared")
    return (*marks, "opaque") if node.has_error else tuple(marks)
