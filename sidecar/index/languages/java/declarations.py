"""The packages, types and members of Java."""

from typing import Any

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, field, first, has, parts, text_of
from sidecar.index.facts.unit import CONSTRUCTOR, STAR, TYPES, UNKNOWN, Parameter, Symbol
from sidecar.index.languages.java import lombok

_KINDS = {"interface_declaration": "interface", "annotation_type_declaration": "interface", "enum_declaration": "enum"}


class Declarations(Reader):
    def on_package_declaration(self, node: Node) -> None:
        name = first(node, "identifier", "scoped_identifier")
        self.place = self.place._replace(scope=self.define(name, "namespace", node.parent or node))

    def on_import_declaration(self, node: Node) -> None:
        steps, path = list[Node](), first(node)
        while path:
            steps.insert(0, field(path, "name") or path)
            path = field(path, "scope")
        last = len(steps) if has(node, "asterisk") else len(steps) - 1
        package = next((position for position, step in enumerate(steps) if text_of(step)[:1].isupper()), last)
        term = self.term("module", ".".join(map(text_of, steps[:package])))
        for step in steps[package:]:
            term = self.member(term, step, "import")
        self.define(STAR if has(node, "asterisk") else steps[-1], "import", node, type=term)
        self.add_import(node, ".".join(map(text_of, steps[:last])), text_of(steps[last]) if steps[last:] else STAR)

    # Types

    def type(self, node: Node | None, kind: str = "read") -> int:
        if node is None or text_of(node) == "var":
            return UNKNOWN
        if node.type == "generic_type":
            named, arguments = parts(node)[0], parts(first(node, "type_arguments"))
            return self.instance(self._named(named, kind), [*map(self.type, arguments)])
        if node.type in ("type_identifier", "scoped_type_identifier", "identifier", "scoped_identifier"):
            known = self.local(text_of(node)) or UNKNOWN
            if self.terms[known][:2] == ("variable", text_of(node)):
                return known
            return self.instance(self._named(node, kind))
        return self.visit(node)

    def _named(self, node: Node, kind: str) -> int:
        if node.type.startswith("scoped"):
            return self.member(self._named(parts(node)[0], "read"), parts(node)[-1], kind, "type")
        if node.type == "generic_type":
            return self.type(node)
        return self.use(text_of(node), node, kind, self.term("name", text_of(node), self.place.scope, "type"))

    def on_type_identifier(self, node: Node) -> int:
        return self.type(node)

    on_generic_type = on_scoped_type_identifier = on_type_identifier

    def on_integral_type(self, node: Node) -> int:
        return self.library(text_of(node))

    on_floating_point_type = on_boolean_type = on_integral_type

    def on_array_type(self, node: Node) -> int:
        return self._array(self.type(field(node, "element")), node)

    def _array(self, element: int, node: Node) -> int:
        for _ in range(text_of(field(node, "dimensions")).count("[")):
            element = self.library("list", element)
        return element

    def on_annotation(self, node: Node) -> None:
        annotation = self.type(field(node, "name"))
        for argument in parts(field(node, "arguments")):
            self.member(annotation, field(argument, "key"), "write")
            self.visit(field(argument, "value") or argument)

    on_marker_annotation = on_annotation

    def _marks(self, node: Node) -> tuple[str, ...]:
        self.visit(modifiers := first(node, "modifiers"))
        marks = [
            f"@{text_of(field(modifier, 'name'))}" if modifier.is_named else modifier.type
            for modifier in (modifiers.children if modifiers else ())
        ]
        return tuple("override" if mark == "@Override" else mark for mark in marks)

    def _type_parameters(self, symbol: int, node: Node) -> None:
        declared = parts(field(node, "type_parameters"))
        self.generics(
            symbol, [(first(generic, "type_identifier"), parts(first(generic, "type_bound"))) for generic in declared]
        )

    # Declarations

    def on_class_declaration(self, node: Node) -> None:
        symbol = self.define(field(node, "name"), _KINDS.get(node.type, "class"), node, marks=self._marks(node))
        if lombok.GENERATING.search(text_of(node)):
            self.mark(symbol, "open", "opaque")
        if node.type in ("class_declaration", "record_declaration") and not field(node, "superclass"):
            self.mark(symbol, "root")
        with self.at():
            self._type_parameters(symbol, node)
            listed = first(first(node, "super_interfaces", "extends_interfaces"))
            bases = [self.type(base, "implements") for base in [*parts(field(node, "superclass")), *parts(listed)]]
            self.update(
                symbol, bases=(*bases, self.library("Enum")) if node.type == "enum_declaration" else tuple(bases)
            )
            self.visit(first(node, "permits"))
            with self.at(scope=symbol, this=self.instance(self.term("symbol", symbol))):
                if components := field(node, "parameters"):
                    self._record(symbol, components)
                self.visit_all(parts(field(node, "body")))
                if "open" in self.symbols[symbol].marks:
                    self._generated_methods(node)

    on_interface_declaration = on_enum_declaration = on_record_declaration = on_class_declaration
    on_annotation_type_declaration = on_class_declaration

    def _generated_methods(self, node: Node) -> None:
        """Defines the methods that Lombok writes for a class, except those that the class has itself."""
        owner, this = self.place.scope, self.place.this
        members = {
            (symbol.name, symbol.kind, len(symbol.parameters or ())): number
            for number, symbol in enumerate(self.symbols[owner:], owner)
            if symbol.parent == owner
        }
        builder = self._builder() if lombok.has_builder(node) else None
        for declaration in parts(field(node, "body"), "field_declaration"):
            for declarator in declaration.children_by_field_name("declarator"):
                name = text_of(field(declarator, "name"))
                number = members[name, "field", 0]
                for accessor in lombok.accessors(declaration, name):
                    if (accessor.name, "method", int(accessor.takes_value)) not in members:
                        self._accessor(owner, number, accessor, this)
                if builder and "static" not in self.symbols[number].marks:
                    itself = self.instance(self.term("symbol", builder))
                    self._accessor(builder, number, lombok.GeneratedAccessor(name, True), itself)

    def _builder(self) -> int:
        owner = self.place.scope
        builder = self._generated(owner, owner, "", "class", marks=("open",))
        result = self.instance(self.term("symbol", builder))
        for name in ("builder", "toBuilder"):
            self._generated(owner, owner, name, "method", type=result, parameters=())
        self._generated(owner, builder, "build", "method", type=self.place.this, parameters=())
        return builder

    def _accessor(self, holder: int, number: int, accessor: lombok.GeneratedAccessor, receiver: int) -> None:
        """Defines a field's accessor, and makes it a property. A call is a use of the method and of the field."""
        declared = self.symbols[number].type
        value = Parameter(self.symbols[number].name, declared, False, "positional")
        parameters = (value,) if accessor.takes_value else ()
        result = receiver if accessor.takes_value else declared
        self.update(number, kind="property")
        self._generated(number, holder, accessor.name, "method", type=result, parameters=parameters)
        self._generated(number, holder, accessor.name, "import", type=self.term("symbol", number))

    def _generated(self, source: int, holder: int, name: str, kind: str, **details: Any) -> int:
        """Adds a symbol that stands at the name of the one that it is written for, and has no lines of its own."""
        line, column = self.symbols[source].line, self.symbols[source].column
        self.symbols.append(Symbol(name, kind, holder, line, column, line, line - 1, **details))
        return len(self.symbols) - 1

    def _record(self, symbol: int, components: Node) -> None:
        parameters = tuple(map(self._parameter, parts(components)))
        self.update(symbol, parameters=parameters)
        for node, component in zip(parts(components), parameters, strict=True):
            self.define(field(node, "name"), "method", node, type=component.type, parameters=())
            self.define(field(node, "name"), "field", node, type=component.type)

    def on_enum_constant(self, node: Node) -> None:
        name = field(node, "name")
        self.define(name, "field", node, type=self.place.this)
        if name and field(node, "arguments"):
            self._construct(name, self.place.this, node)
        self._anonymous(field(node, "body"), self.place.this)

    def _anonymous(self, body: Node | None, base: int) -> None:
        if body:
            symbol = self.define(None, "class", body, bases=(base,))
            with self.at(scope=symbol, this=self.term("instance", self.term("symbol", symbol), ())):
                self.visit_all(parts(body))

    def on_field_declaration(self, node: Node) -> None:
        marks, declared = self._marks(node), self.type(field(node, "type"))
        for declarator in node.children_by_field_name("declarator") or [node]:
            name, term = field(declarator, "name"), self._array(declared, declarator)
            if node.type.startswith(("field", "constant")) and self.holder in TYPES:
                self.define(name, "field", node, type=term, marks=marks)
                self.visit(field(declarator, "value"), term)
            else:
                value = self.visit(field(declarator, "value"), term)
                self.bind(text_of(name), term or value)

    on_constant_declaration = on_local_variable_declaration = on_field_declaration

    def on_resource(self, node: Node) -> None:
        if field(node, "name"):
            self.on_field_declaration(node)
        else:
            self.visit(first(node))

    def on_method_declaration(self, node: Node) -> None:
        marks, body = self._marks(node), field(node, "body")
        if self.holder == "interface" and not body and not field(node, "value"):
            marks = (*marks, "abstract")
        kind = "constructor" if node.type == "constructor_declaration" else "method"
        symbol = self.define(field(node, "name"), kind, node, marks=marks)
        with self.at(scope=symbol):
            self._type_parameters(symbol, node)
            parameters = [
                *map(self._parameter, parts(field(node, "parameters"), "formal_parameter", "spread_parameter"))
            ]
            for parameter in parameters:
                self.bind(
                    parameter.name, self.library("list", parameter.type) if parameter.kind == "rest" else parameter.type
                )
            self.visit(first(node, "throws"))
            self.body(symbol, body, parameters, self.type(field(node, "type")))

    on_constructor_declaration = on_annotation_type_element_declaration = on_method_declaration

    def on_compact_constructor_declaration(self, node: Node) -> None:
        self.visit(field(node, "body"))

    def _parameter(self, node: Node) -> Parameter:
        self._marks(node)
        if node.type == "spread_parameter":
            *_, declared, declarator = [child for child in parts(node) if "annotation" not in child.type]
            return Parameter(text_of(field(declarator, "name")), self.type(declared), True, "rest")
        declared_type = self._array(self.type(field(node, "type")), node)
        return Parameter(text_of(field(node, "name") or node), declared_type, False, "positional")

    def _construct(self, word: Node, built: int, node: Node) -> None:
        callee = self.use(CONSTRUCTOR, word, "call", self.term("member", built, CONSTRUCTOR, ""))
        self.call(callee, parts(field(node, "arguments")))
