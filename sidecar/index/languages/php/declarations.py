"""The classes, members and functions of PHP."""

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, parts, text_of, words
from sidecar.index.facts.unit import TYPES, UNKNOWN, Parameter, Symbol
from sidecar.index.languages.php import laravel
from sidecar.index.languages.php.docblocks import Tag, tags_above, type_in
from sidecar.index.languages.php.names import CLASS_NAMES, Names

_KINDS = {"interface_declaration": "interface", "trait_declaration": "trait", "enum_declaration": "enum"}
_MAGIC = words("__call __callStatic __get __set")
_MODIFIERS = ("visibility_modifier", "static_modifier", "abstract_modifier")


class Declarations(Names):
    def on_class_declaration(self, node: Node) -> int:
        name, tags, members = field(node, "name"), tags_above(node), parts(field(node, "body"))
        holder = self.namespace if name else self.place.scope
        symbol = self.define(name, _KINDS.get(node.type, "class"), node, parent=holder, marks=self._marks(node))
        is_magic = any(text_of(field(member, "name")) in _MAGIC for member in members)
        if is_magic or type_in(tags, "mixin"):
            self.mark(symbol, "open")
        outer_parent = self.parent
        with self.at(scope=symbol, this=self.self_of(symbol)):
            self.templates(symbol, tags)
            self._bases(symbol, node, tags)
            # A constructor may tell the type of a property that is declared below it.
            self.visit_all(sorted(members, key=lambda member: member.type == "method_declaration"))
            self._documented_members(symbol, tags)
        self.parent = outer_parent
        return symbol

    on_interface_declaration = on_trait_declaration = on_enum_declaration = on_class_declaration

    def _bases(self, symbol: int, node: Node, tags: list[Tag]) -> None:
        """Lists a class's traits first among its bases, because a trait's member hides an inherited one."""

        def listed(*clauses: Node | None) -> list[int]:
            return [self.type(name, "implements") for clause in clauses for name in parts(clause, *CLASS_NAMES)]

        traits = listed(*parts(field(node, "body"), "use_declaration"))
        parents = listed(first(node, "base_clause"))
        if len(parents) == 1 and (generic := self.documented(type_in(tags, "extends"))):
            parents = [generic] if self.terms[generic][:2] == self.terms[parents[0]][:2] else parents
        if node.type == "enum_declaration":
            parents = [self.library("BackedEnum")]
        self.update(symbol, bases=(*traits, *parents, *listed(first(node, "class_interface_clause"))))
        if self.symbols[symbol].kind == "class" and not (traits or parents):
            self.mark(symbol, "root", "rooted")
        # `parent::` passes over the traits, so with any of those it cannot be the usual `super`.
        if not parents:
            self.parent = UNKNOWN
        else:
            self.parent = parents[0] if traits else self.term("super", self.place.this)

    def _documented_members(self, owner: int, tags: list[Tag]) -> None:
        own = {(symbol.name, symbol.kind) for symbol in self.symbols[owner:] if symbol.parent == owner}
        for tag in tags:
            kind = {"method": "method", "property": "field"}.get(tag.kind)
            if kind and tag.name and (tag.name, kind) not in own:
                line, declared = tag.row + 1 + self.place.rows, self.documented(tag.type)
                member = Symbol(tag.name, kind, owner, line, tag.column, line, line, declared, marks=("documented",))
                self.symbols.append(member)

    def on_use_declaration(self, node: Node) -> None:
        """Defines the new names that a `use` gives to the methods of traits. The traits are bases already."""
        for clause in parts(first(node, "use_list"), "use_as_clause"):
            if (alias := parts(clause)[-1]).type == "name" and len(parts(clause)) > 1:
                self.define(alias, "method", clause)

    def _marks(self, node: Node) -> tuple[str, ...]:
        self.visit(attributes := field(node, "attributes"))
        names = [text_of(first(attribute)) for group in parts(attributes) for attribute in parts(group)]
        marks = ["override" if name == "\\Override" else f"@{name}" for name in names]
        if self.place.guarded:
            marks.append("fallback")
        return (*marks, *map(text_of, parts(node, *_MODIFIERS)))

    def on_property_declaration(self, node: Node) -> None:
        marks, declared = self._marks(node), self.declared(field(node, "type"), type_in(tags_above(node), "var"))
        for element in parts(node, "property_element"):
            self.define(first(field(element, "name")), "field", node, type=declared, marks=marks)
            self.visit(field(element, "default_value"))
        self.visit_all(field(hook, "body") for hook in parts(first(node, "property_hook_list")))

    def on_const_declaration(self, node: Node) -> None:
        kind = "field" if self.holder in TYPES else "variable"
        for element in parts(node, "const_element"):
            self.define(first(element), kind, node, type=self.visit(parts(element)[-1]), marks=("static",))

    def on_enum_case(self, node: Node) -> None:
        self.define(field(node, "name"), "field", node, type=self.place.this, marks=("static",))
        self.visit(field(node, "value"))

    def on_method_declaration(self, node: Node) -> None:
        name, marks = field(node, "name"), self._marks(node)
        if node.type == "function_definition":
            symbol = self.define(name, "function", node, parent=self.namespace, marks=marks)
        else:
            kind = "constructor" if text_of(name) == "__construct" else "method"
            symbol = self.define(name, kind, node, marks=(*marks, "abstract") if self.holder == "interface" else marks)
        # A function sees none of the variables around it, but it does see the type parameters of its class.
        outer = self.place
        types = {name: term for block in outer.blocks for name, term in block.items() if not name.startswith("$")}
        self.place = outer._replace(blocks=(types,))
        self.function(symbol, node, tags_above(node))
        self.place = outer
        if self.holder in TYPES and (scope := laravel.scope_of(text_of(name))):
            self._query_scope(symbol, scope)

    on_function_definition = on_method_declaration

    def _query_scope(self, method: int, name: str) -> None:
        """Defines a query scope's short name. It has no lines of its own, and a call of it also uses the method."""
        self.mark(method, "opaque")
        source = self.symbols[method]
        scope = source._replace(name=name, start_line=source.line, end_line=source.line - 1, type=UNKNOWN)
        self.symbols += [scope, scope._replace(kind="import", type=self.term("symbol", method), parameters=None)]

    def function(self, symbol: int, node: Node, tags: list[Tag], expected: int = UNKNOWN) -> None:
        """Reads a function's parameters and body. `expected` is the type that is expected of a closure."""
        returned: list[int] = []
        with self.at(scope=symbol, returned=returned):
            self.templates(symbol, tags)
            parameters = [
                self._parameter(parameter, tags, self.given(expected, position))
                for position, parameter in enumerate(parts(field(node, "parameters")))
            ]
            if parameters and parameters[-1].kind == "rest":
                parameters.append(Parameter(parameters[-1].name, UNKNOWN, True, "options"))
            result = self.declared(field(node, "return_type"), type_in(tags, "return"))
            value = self.visit(field(node, "body"))
        inferred = value if node.type == "arrow_function" else self.either(*returned)
        self.update(symbol, parameters=tuple(parameters), type=result or inferred)

    def _parameter(self, node: Node, tags: list[Tag], given: int) -> Parameter:
        word = field(node, "name")
        word = first(first(word) if word and word.type == "by_ref" else word)
        name, default, marks = text_of(word), field(node, "default_value"), self._marks(node)
        declared = self.declared(field(node, "type"), type_in(tags, "param", name) or type_in(tags_above(node), "var"))
        self.visit(default)
        if node.type == "property_promotion_parameter":
            self.define(word, "field", node, parent=self.symbols[self.place.scope].parent, type=declared, marks=marks)
        if node.type == "variadic_parameter":
            self.bind(f"${name}", self.library("list", declared))
            return Parameter(name, declared, True, "rest")
        self.bind(f"${name}", declared or given)
        return Parameter(name, declared, bool(default))

    def infer_property(self, name: str, value: int) -> None:
        """A property with no declared type takes the type of the value that its constructor gives it."""
        owner = self.symbols[self.place.scope].parent
        for number in range(owner, self.place.scope) if self.holder == "constructor" else ():
            symbol = self.symbols[number]
            if (symbol.name, symbol.kind, symbol.parent, symbol.type) == (name, "field", owner, UNKNOWN):
                self.update(number, type=UNKNOWN if self.terms[value][0] == "library" else value)
