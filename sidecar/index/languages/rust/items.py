"""Rust's items, paths and types. A reference stands for what it refers to."""

import re
from collections import defaultdict

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, field, first, has, parts, text_of
from sidecar.index.facts.unit import FILE, MODULES, STAR, UNKNOWN, Parameter


class Items(Reader):
    def bind_pattern(self, pattern: Node | None, value: int) -> None:
        raise NotImplementedError

    # Paths

    def path(self, node: Node | None, kind: str = "read", want: str = "", start: int = UNKNOWN) -> int:
        """Visits a path, and gives what it names. In the list of a `use`, a path goes on from `start`."""
        if node is None:
            return start
        name = text_of(node)
        match node.type:
            case "scoped_identifier" | "scoped_type_identifier":
                owner = self.path(field(node, "path"), "import" if kind == "import" else "read", "type", start)
                if owner or not field(node, "path"):
                    return self.path(field(node, "name"), kind, want, owner)
                return self.member(UNKNOWN, field(node, "name"), kind, want)
            case "self":
                return start or self.term("symbol", self._module())
            case "super":
                return self._above(start or self.term("symbol", self._module()))
            case "crate":
                return self.term("module", "crate")
            case "identifier" | "type_identifier" if start:
                return self.member(start, node, kind, want)
            case "identifier" | "type_identifier" if name == "Self" or self._is_generic(name):
                return self.term("class", self.type(node))
            case "identifier" | "type_identifier":
                return self.use(name, node, kind, self.term("name", name, self.place.scope, want))
        declared = self.type(node)
        return declared and self.term("class", declared)

    def _is_generic(self, name: str) -> bool:
        return self.terms[self.local(name) or UNKNOWN][:2] == ("variable", name)

    def _module(self, scope: int | None = None) -> int:
        scope = self.place.scope if scope is None else scope
        return scope if self.symbols[scope].kind == "module" else self._module(self.symbols[scope].parent)

    def _above(self, module: int) -> int:
        form, inner = self.terms[module][:2]
        if form == "symbol" and inner != FILE:
            return self.term("symbol", self._module(self.symbols[inner].parent))
        return self.term("module", f"{inner}/super" if form == "module" else "super")

    def on_use_declaration(self, node: Node) -> None:
        with self.at(guarded=self.place.guarded or node.has_error):
            self._use(field(node, "argument"), UNKNOWN, None, _visibility(node))
        if tree := field(node, "argument"):
            self._add_imports(tree, "")

    def _add_imports(self, tree: Node, outer: str) -> None:
        """`outer` is the path before the braces that hold this part of a `use`, with its last `::`."""
        if tree.type in ("scoped_use_list", "use_list"):
            prefix = f"{outer}{text_of(path)}::" if (path := field(tree, "path")) else outer
            for branch in parts(field(tree, "list") or tree):
                self._add_imports(branch, prefix)
            return
        spelling = outer + text_of(field(tree, "path") if tree.type == "use_as_clause" else tree)
        module, _, name = spelling.removeprefix("::").rpartition("::")
        self.add_import(tree, module or name, name if module else "", text_of(field(tree, "alias")))

    def _use(self, node: Node | None, start: int, last: Node | None, marks: tuple[str, ...]) -> None:
        """Defines what one tree of a `use` imports. `last` is the step before its list, which `self` stands for."""
        if node is None:
            return
        if node.type in ("scoped_use_list", "use_list"):
            prefix = field(node, "path")
            start = self.path(prefix, "import", "type", start)
            for tree in parts(field(node, "list") or node):
                self._use(tree, start, field(prefix, "name") or prefix or last, marks)
        elif node.type == "use_wildcard":
            self.define(STAR, "import", node, type=self.path(first(node), "import", "type", start), marks=marks)
        else:
            target = field(node, "path") if node.type == "use_as_clause" else node
            name = field(node, "alias") or field(node, "name") or (last if node.type == "self" else node)
            self.define(name, "import", node, type=self.path(target, "import", "", start), marks=marks)

    def on_extern_crate_declaration(self, node: Node) -> None:
        name, alias = text_of(field(node, "name")), field(node, "alias")
        self.add_import(node, name, alias=text_of(alias))
        if alias:
            self.define(
                alias, "import", node, type=self.term("module", "crate" if name == "self" else f"extern {name}")
            )

    def on_mod_item(self, node: Node) -> None:
        name, body, marks = field(node, "name"), field(node, "body"), _visibility(node)
        if body:
            with self.at(scope=self.define(name, "module", node, marks=marks)):
                self.visit_all(parts(body))
        elif name:
            steps, scope = [text_of(name)], self.place.scope
            while scope != FILE:
                steps.insert(0, self.symbols[scope].name)
                scope = self.symbols[scope].parent
            given = re.search(r'\bpath\s*=\s*"(?P<path>[^"]+)"', attributes(node))
            module = self.term("module", f"path {given['path']}" if given else f"mod {'/'.join(steps)}")
            self.define(name, "import", node, type=self.use(MODULES, name, "import", module), marks=marks)

    # Types

    def type(self, node: Node | None, kind: str = "read") -> int:
        if node is None:
            return UNKNOWN
        name = text_of(node) if node.type.endswith(("identifier", "primitive_type")) else ""
        match node.type:
            case _ if name == "Self":
                return self.place.this
            case _ if name and self._is_generic(name):
                return self.local(name) or UNKNOWN
            case "type_identifier" | "identifier" | "scoped_type_identifier" | "scoped_identifier":
                return self.instance(self.path(node, kind, "type"))
            case "generic_type" | "generic_type_with_turbofish":
                given = [argument for argument in parts(field(node, "type_arguments")) if argument.type != "lifetime"]
                return self.instance(self.path(field(node, "type"), kind, "type"), [*map(self.type, given)])
            case "primitive_type":
                return self.library(name)
            case "array_type":
                self.visit(field(node, "length"))
                return self.library("list", self.type(field(node, "element")))
            case "tuple_type":
                return self.library("tuple", *map(self.type, parts(node)))
            case "bounded_type" | "trait_bounds":
                return self.either(*(self.type(bound) for bound in parts(node) if bound.type != "lifetime"))
            case "function_type":
                parameters = tuple(
                    Parameter("", self.type(field(parameter, "type") or parameter))
                    for parameter in parts(field(node, "parameters"))
                )
                result = self.type(field(node, "return_type"))
                return self.term("symbol", self.define(None, "function", node, parameters=parameters, type=result))
            case "qualified_type":
                return self.either(self.type(field(node, "type")), self.type(field(node, "alias")))
            case "bracketed_type":
                return self.type(first(node))
        inner = field(node, "type") or field(node, "trait")
        return self.type(inner) if inner else self.visit(node)

    def _type_parameters(self, symbol: int, node: Node) -> None:
        bounds: dict[str, list[Node]] = defaultdict(list)
        declared = parts(field(node, "type_parameters"), "type_parameter", "const_parameter")
        for parameter in declared + parts(first(node, "where_clause")):
            bounds[text_of(field(parameter, "name") or field(parameter, "left"))] += parts(parameter, "trait_bounds")
            self.type(field(parameter, "default_type"))
        self.generics(
            symbol,
            [(field(parameter, "name"), bounds.pop(text_of(field(parameter, "name")))) for parameter in declared],
        )
        for name, more in bounds.items():
            bound = self.either(*map(self.type, more))
            if self._is_generic(name):
                _, _, known = self.terms[self.local(name) or UNKNOWN]
                self.bind(name, self.term("variable", name, self.either(known, bound) if known else bound))

    # Items

    def on_struct_item(self, node: Node) -> None:
        symbol = self.define(
            field(node, "name"), "enum" if node.type == "enum_item" else "struct", node, marks=_visibility(node)
        )
        with self.at(scope=symbol):
            self._type_parameters(symbol, node)
            variables = [self.term("variable", name, UNKNOWN) for name in self.symbols[symbol].generics]
            with self.at(this=self.instance(self.term("symbol", symbol), variables)):
                self._fields(symbol, field(node, "body"))

    on_enum_item = on_union_item = on_struct_item

    def _fields(self, symbol: int, body: Node | None) -> None:
        if body and body.type == "ordered_field_declaration_list":
            types = [(written, self.type(written)) for written in body.children_by_field_name("type")]
            for position, (written, term) in enumerate(types):
                self.define(str(position), "field", written, type=term)
            self.update(
                symbol, parameters=tuple(Parameter(str(position), term) for position, (_, term) in enumerate(types))
            )
        for declaration in parts(body, "field_declaration"):
            self.define(field(declaration, "name"), "field", declaration, type=self.type(field(declaration, "type")))
        for case in parts(body, "enum_variant"):
            self.visit(field(case, "value"))
            if not field(case, "body"):
                self.define(field(case, "name"), "field", case, type=self.place.this)
                continue
            generics = self.symbols[symbol].generics
            variant = self.define(field(case, "name"), "variant", case, bases=(self.place.this,), generics=generics)
            with self.at(scope=variant):
                self._fields(variant, field(case, "body"))

    def on_trait_item(self, node: Node) -> None:
        symbol = self.define(field(node, "name"), "trait", node, marks=_visibility(node))
        with self.at(this=self.self_of(symbol)):
            self._type_parameters(symbol, node)
            bases = [base for base in parts(field(node, "bounds")) if base.type != "lifetime"]
            self.update(symbol, bases=tuple(self.type(base, "implements") for base in bases))
            with self.at(scope=symbol):
                self.visit_all(parts(field(node, "body")))

    def on_impl_item(self, node: Node) -> None:
        declared, trait = field(node, "type"), field(node, "trait")
        named = declared
        while inner := field(named, "type") or field(named, "name") or field(named, "trait"):
            named = inner
        symbol = self.define(named, "extension", node)
        with self.at():
            self._type_parameters(symbol, node)
            with self.at(this=self.type(declared)):
                bases = (self.type(trait, "implements"),) if trait and not has(node, "!") else ()
                self.update(symbol, type=self.place.this, bases=bases)
                with self.at(scope=symbol):
                    self.visit_all(parts(field(node, "body")))

    def _item_marks(self, node: Node, given: Node | None) -> tuple[str, ...]:
        """Gives the marks of an item. `given` is its body or value, without which an item of a trait is abstract."""
        if self.holder == "trait":
            return () if given or "cfg" in attributes(node) else ("abstract",)
        implements_trait = self.holder == "extension" and self.symbols[self.place.scope].bases
        return ("override",) if implements_trait else _visibility(node)

    def on_type_item(self, node: Node) -> None:
        symbol = self.define(field(node, "name"), "alias", node, marks=self._item_marks(node, field(node, "type")))
        with self.at():
            self._type_parameters(symbol, node)
            self.update(symbol, type=self.type(field(node, "type") or field(node, "bounds")))

    on_associated_type = on_type_item

    def on_const_item(self, node: Node) -> None:
        marks = self._item_marks(node, field(node, "value"))
        self.define(field(node, "name"), "variable", node, type=self.type(field(node, "type")), marks=marks)
        self.visit(field(node, "value"))

    on_static_item = on_const_item

    def on_function_item(self, node: Node) -> None:
        kind = "method" if self.holder in ("trait", "extension") else "function"
        symbol = self.define(field(node, "name"), kind, node, marks=self._item_marks(node, field(node, "body")))
        written = attributes(node)
        if re.search(r"\btest\]|\btest\(|#\[(?:rstest|bench)", re.sub(r"#\[cfg.*", "", written)):
            self.mark(symbol, "@test")
        if "proc_macro" in written or first(field(node, "parameters"), "attribute_item"):
            self.mark(symbol, "opaque")
        with self.at(scope=symbol):
            self._type_parameters(symbol, node)
            parameters = []
            for parameter in parts(field(node, "parameters"), "self_parameter", "parameter", "variadic_parameter"):
                pattern, declared = field(parameter, "pattern"), self.type(field(parameter, "type"))
                if parameter.type == "self_parameter" or text_of(pattern) == "self":
                    self.mark(symbol, "receiver")
                else:
                    rest = parameter.type == "variadic_parameter"
                    parameters.append(Parameter(text_of(pattern), declared, rest, "rest" if rest else "positional"))
                    self.bind_pattern(pattern, declared)
            result = self.type(field(node, "return_type"))
            self.body(symbol, field(node, "body"), parameters, result)
            if has(first(node, "function_modifiers"), "async"):
                self.update(symbol, type=self.library("Future", result))

    on_function_signature_item = on_function_item


def attributes(item: Node) -> str:
    """Gives the text of the attributes above an item."""
    found, before = [], item.prev_named_sibling
    while before and (before.is_extra or before.type == "attribute_item"):
        found += [] if before.is_extra else [text_of(before)]
        before = before.prev_named_sibling
    return "\n".join(found)


def _visibility(item: Node) -> tuple[str, ...]:
    return ("pub",) if first(item, "visibility_modifier") else ()
