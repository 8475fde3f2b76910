"""The namespaces, types and members of C#."""

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, field, first, has, parts, text_of
from sidecar.index.facts.unit import CALL, CONSTRUCTOR, FILE, STAR, TYPES, UNKNOWN, Parameter

INDEXER = "this[]"

_KINDS = {"interface_declaration": "interface", "enum_declaration": "enum"}


class Declarations(Reader):
    def invoke(self, callee: int, given: Node | None, types: list[int] | None = None) -> int:
        raise NotImplementedError

    def on_namespace_declaration(self, node: Node) -> None:
        name, scope = field(node, "name"), self.place.scope
        whole = node if field(node, "body") else node.parent or node
        for step in text_of(name).split("."):
            scope = self.define(step, "namespace", whole, parent=scope)
        outer, self.place = self.place, self.place._replace(scope=scope)
        self.visit_all(child for child in parts(node) if child != name)
        if field(node, "body"):
            self.place = outer

    on_file_scoped_namespace_declaration = on_namespace_declaration

    def on_using_directive(self, node: Node) -> None:
        target, alias = parts(node)[-1], field(node, "name")
        self.add_import(target, text_of(target), alias=text_of(alias))
        if not (alias or has(node, "static")):
            term = self._namespace(text_of(target))
        elif target.type == "qualified_name":
            term = self.named(field(target, "name"), self._namespace(text_of(field(target, "qualifier"))), "import")[0]
        else:
            term = self.named(target, None, "import")[0]
        self.define(alias or STAR, "import", node, type=term, marks=("global",) if has(node, "global") else ())

    def _namespace(self, dotted: str) -> int:
        """Gives the term of a namespace, whose name may go on from any namespace around it, innermost first."""
        name, scope = dotted.removeprefix("global::"), self.place.scope
        steps: list[str] = []
        while scope != FILE:
            steps.insert(0, self.symbols[scope].name)
            scope = self.symbols[scope].parent
        full_names = [".".join([*steps[:depth], name]) for depth in range(len(steps), -1, -1)]
        return self.term("module", " ".join(full_names))

    # Types

    def named(
        self, node: Node | None, owner: int | None, kind: str = "read", want: str = "type"
    ) -> tuple[int, list[int]]:
        """Visits a name that may be qualified. Gives what it refers to, and its type arguments."""
        if node is None:
            return UNKNOWN, []
        if node.type == "qualified_name":
            return self.named(field(node, "name"), self.named(field(node, "qualifier"), owner)[0], kind, want)
        if node.type == "alias_qualified_name":
            return self.named(field(node, "name"), self.term("module", ""), kind, want)
        types = [*map(self.type, parts(first(node, "type_argument_list")))]
        name = parts(node)[0] if node.type == "generic_name" else node
        if owner is not None:
            return self.member(owner, name, kind, want), types
        if want == "type":
            return self.use(text_of(name), name, kind, self.term("name", text_of(name), self.place.scope, want)), types
        return self.name(name, kind, want), types

    def type(self, node: Node | None, kind: str = "read") -> int:
        if node is None or node.type == "implicit_type" or text_of(node) in ("var", "dynamic"):
            return UNKNOWN
        if node.type == "identifier":
            known = self.local(text_of(node)) or UNKNOWN
            if self.terms[known][:2] == ("variable", text_of(node)):
                return known
        match node.type:
            case "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name":
                return self.instance(*self.named(node, None, kind))
            case "predefined_type":
                return self.library(text_of(node))
            case "array_type":
                return self.library("list", self.type(field(node, "type")))
            case "tuple_type":
                return self.library("tuple", *map(self.type, parts(node)))
        return self.type(field(node, "type"), kind)

    def on_attribute(self, node: Node) -> None:
        if name := field(node, "name"):
            self.type(name)
            if name.type == "identifier":
                full = f"{text_of(name)}Attribute"
                self.use(full, name, "read", self.term("name", full, self.place.scope, "type"))
        self.visit_all(parts(argument)[-1] for argument in parts(first(node, "attribute_argument_list")))

    def _marks(self, node: Node) -> tuple[str, ...]:
        self.visit_all(lists := parts(node, "attribute_list"))
        attributes = [
            f"@{text_of(field(attribute, 'name'))}" for listed in lists for attribute in parts(listed, "attribute")
        ]
        explicit = first(first(node, "explicit_interface_specifier"))
        self.type(explicit)
        return (*map(text_of, parts(node, "modifier")), *attributes, *(["override"] if explicit else []))

    def _type_parameters(self, symbol: int, node: Node) -> None:
        clauses = parts(node, "type_parameter_constraints_clause")
        bounds = {
            text_of(first(clause)): [
                bound for bound in parts(clause, "type_parameter_constraint") if field(bound, "type")
            ]
            for clause in clauses
        }
        names = [field(generic, "name") for generic in parts(first(node, "type_parameter_list"))]
        self.generics(symbol, [(name, bounds.get(text_of(name), [])) for name in names])

    # Declarations

    def on_class_declaration(self, node: Node) -> None:
        kind = "struct" if has(node, "struct") else _KINDS.get(node.type, "class")
        symbol = self.define(field(node, "name"), kind, node, marks=self._marks(node))
        with self.at():
            self._type_parameters(symbol, node)
            bases = [base for base in parts(first(node, "base_list")) if base.type != "argument_list"]
            self.update(symbol, bases=tuple(self.type(base, "implements") for base in bases))
            variables = [self.local(name) or UNKNOWN for name in self.symbols[symbol].generics]
            with self.at(scope=symbol, this=self.instance(self.term("symbol", symbol), variables)):
                if primary := first(node, "parameter_list"):
                    self.update(symbol, parameters=tuple(self.parameters(primary)))
                    for parameter in parts(primary, "parameter") if node.type == "record_declaration" else ():
                        name = field(parameter, "name")
                        self.define(name, "property", parameter, type=self.local(text_of(name)) or UNKNOWN)
                for base in [*parts(node, "base_list"), *bases[:1]]:
                    if given := first(base, "argument_list"):
                        self._construct(base, given, "super")
                self.visit_all(parts(field(node, "body")))

    on_interface_declaration = on_struct_declaration = on_enum_declaration = on_record_declaration = (
        on_class_declaration
    )

    def on_extension_declaration(self, node: Node) -> None:
        """The members of a block belong to the static class around it, and extend the type of its receiver."""
        receiver, start = first(node, "receiver_parameter"), len(self.symbols)
        with self.at():
            block = self.define(None, "function", node)  # It only holds the type parameters.
            self._type_parameters(block, node)
            extended = self.type(field(receiver, "type"))
            self.bind(text_of(field(receiver, "name")), extended)
            self.visit_all(parts(first(node, "extension_body")))
        for number, member in enumerate(self.symbols[start:], start):
            if member.parent == self.place.scope and member.name:
                generics = (*self.symbols[block].generics, *member.generics)
                self.update(number, bases=(extended,), generics=generics)
                self.mark(number, "extends", *([] if "static" in member.marks else ["receiver"]))

    def on_delegate_declaration(self, node: Node) -> None:
        symbol = self.define(field(node, "name"), "class", node)
        with self.at(scope=symbol):
            self._type_parameters(symbol, node)
            parameters = tuple(self.parameters(field(node, "parameters")))
            self.define(CALL, "method", node, parameters=parameters, type=self.type(field(node, "type")))

    def on_enum_member_declaration(self, node: Node) -> None:
        self.define(field(node, "name"), "field", node, type=self.place.this)
        self.visit(field(node, "value"))

    def on_field_declaration(self, node: Node) -> None:
        marks, variables = self._marks(node), first(node, "variable_declaration")
        declared = self.type(field(variables, "type"))
        for declarator in parts(variables, "variable_declarator"):
            self.define(field(declarator, "name"), "field", node, type=declared, marks=marks)
            for value in parts(declarator)[1:]:
                self.visit(value, declared)

    on_event_field_declaration = on_field_declaration

    def on_property_declaration(self, node: Node) -> None:
        declared, accessors, marks = self.type(field(node, "type")), parts(field(node, "accessors")), self._marks(node)
        has_code = field(node, "value") or any(field(accessor, "body") for accessor in accessors)
        if self.holder == "interface" and not has_code:
            marks = (*marks, "abstract")
        symbol = self.define(field(node, "name") or INDEXER, "property", node, type=declared, marks=marks)
        with self.at(scope=symbol, result=declared):
            self.parameters(field(node, "parameters"))
            self.visit(field(node, "value"), declared)
            self.bind("value", declared)
            self.visit_all(field(accessor, "body") for accessor in accessors)

    on_indexer_declaration = on_event_declaration = on_property_declaration

    def on_method_declaration(self, node: Node) -> None:
        marks, body = self._marks(node), field(node, "body")
        kind = "method" if self.holder in TYPES else "function"
        if node.type == "constructor_declaration":
            kind = "constructor"
        if self.holder == "interface" and not body:
            marks = (*marks, "abstract")
        # No code can call a destructor or a static constructor.
        unnamed = node.type == "destructor_declaration" or (kind == "constructor" and "static" in marks)
        symbol = self.define(None if unnamed else field(node, "name"), "method" if unnamed else kind, node, marks=marks)
        with self.at(scope=symbol):
            self._type_parameters(symbol, node)
            parameters = self.parameters(given := field(node, "parameters"))
            if "this" in map(text_of, parts(first(given), "modifier")):
                self.update(symbol, bases=(parameters.pop(0).type,), marks=(*marks, "extends", "receiver"))
            if initializer := first(node, "constructor_initializer"):
                self._construct(initializer, first(initializer), "super" if has(initializer, "base") else "")
            self.body(symbol, body, parameters, self.type(field(node, "returns") or field(node, "type")))

    on_constructor_declaration = on_destructor_declaration = on_local_function_statement = on_method_declaration
    on_operator_declaration = on_conversion_operator_declaration = on_method_declaration

    def _construct(self, node: Node, given: Node | None, side: str) -> None:
        built = self.term(side, self.place.this) if side else self.place.this
        self.invoke(self.use(CONSTRUCTOR, node, "call", self.term("member", built, CONSTRUCTOR, "")), given)

    def parameters(self, node: Node | None) -> list[Parameter]:
        """Reads parameters, and binds their names. The list's own name is that of its `params` array."""
        found = []
        for parameter in parts(node, "parameter"):
            self._marks(parameter)
            declared = self.type(field(parameter, "type"))
            self.visit_all(parts(parameter)[-1:] if has(parameter, "=") else ())
            found.append(Parameter(text_of(field(parameter, "name")), declared, has(parameter, "=")))
            self.bind(found[-1].name, declared)
        if rest := field(node, "name"):
            self.bind(text_of(rest), declared := self.type(field(node, "type")))
            found.append(Parameter(text_of(rest), self.item(declared, "each"), True, "rest"))
        return found
