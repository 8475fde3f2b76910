"""Python's imports, definitions and statements."""

from collections.abc import Iterator, Sequence

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of, words
from sidecar.index.facts.unit import FILE, FUNCTIONS, MODULES, STAR, UNKNOWN, Parameter
from sidecar.index.languages.python import FIXTURES, idioms
from sidecar.index.languages.python.expressions import Expressions

_SEQUENCES = words("pattern_list tuple_pattern list_pattern tuple list expression_list")
# These bases give a class no member that matters here.
_EMPTY_BASES = words("object ABC Generic Protocol NamedTuple")
_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")
# The kind of the parameters that follow `/`, `*` and `*args`.
_KIND_AFTER = {"positional_separator": "plain", "keyword_separator": "keyword", "list_splat_pattern": "keyword"}


class PythonReader(Expressions):
    def file(self, root: Node, text: str) -> None:
        # Each of these is keyed by a scope and a name in it.
        self._declared: set[tuple[int, str]] = set()  # the annotated names
        self._globals: set[tuple[int, str]] = set()
        self._values: dict[tuple[int, str], int] = {}  # the symbols of variables and fields
        super().file(root, text)
        served = idioms.served_by_getattr(root)
        if served is None or idioms.DYNAMIC_MODULE.search(text):
            self.mark(FILE, "open")
        for name in served or ():
            self.define(name, "import", root)

    # Imports

    def on_import_statement(self, node: Node) -> None:
        for imported in parts(node):
            dotted, alias = field(imported, "name") or imported, field(imported, "alias")
            module = self.use(MODULES, dotted, "import", self.term("module", text_of(dotted)))
            self.add_import(dotted, text_of(dotted), alias=text_of(alias))
            top = text_of(dotted).partition(".")[0]
            self.define(alias or top, "import", imported, type=module if alias else self.term("module", top))

    def on_import_from_statement(self, node: Node) -> None:
        if not (source := field(node, "module_name")):
            return
        with self.at(guarded=self.place.guarded or node.has_error):
            module = self.use(MODULES, source, "import", self.term("module", text_of(source)))
            taken = [
                (imported, self.member(module, field(imported, "name") or imported, "import"))
                for imported in node.children_by_field_name("name")
            ]
        for imported, term in taken:
            self.define(field(imported, "alias") or imported, "import", imported, type=term)
        if first(node, "wildcard_import"):
            self.define(STAR, "import", node, type=module)
        self._add_imported_names(node, text_of(source))

    def on_future_import_statement(self, node: Node) -> None:
        self._add_imported_names(node, "__future__")

    def _add_imported_names(self, statement: Node, module: str) -> None:
        names = statement.children_by_field_name("name") or parts(statement, "wildcard_import")
        for name in names:
            self.add_import(name, module, text_of(field(name, "name") or name), text_of(field(name, "alias")))

    # Definitions

    def on_decorated_definition(self, node: Node) -> None:
        decorators = [expression for decorator in parts(node, "decorator") if (expression := first(decorator))]
        for decorator in decorators:
            applied = self.reference(decorator, "call")
            if decorator.type in ("identifier", "attribute"):
                self.applied(applied)
        if definition := field(node, "definition"):
            read = self.on_class_definition if definition.type == "class_definition" else self.on_function_definition
            self.update(read(definition, decorators), start_line=self.line(node))

    def on_class_definition(self, node: Node, decorators: Sequence[Node] = ()) -> int:
        decorator_marks = tuple(f"@{idioms.last_name(decorator)}" for decorator in decorators)
        symbol = self.define(field(node, "name"), "class", node, marks=decorator_marks)
        given = parts(field(node, "superclasses"))
        with self.at():
            self._type_parameters(symbol, node)
            bases = [
                (idioms.last_name(base), self.type(base, "implements"))
                for base in given
                if base.type != "keyword_argument"
            ]
            self.visit_all(option for option in given if option.type == "keyword_argument")
            self.update(symbol, bases=tuple(base for name, base in bases if name not in _EMPTY_BASES))
            if variables := [text_of(part) for base in given for part in base.children_by_field_name("subscript")]:
                self.update(symbol, generics=self.symbols[symbol].generics or tuple(dict.fromkeys(variables)))
            with self.at(scope=symbol, this=self.self_of(symbol)):
                self.visit_all(parts(field(node, "body")))
        marks, parameters = idioms.shape_of_class(node, decorators)
        self.mark(symbol, *marks)
        self.update(symbol, parameters=parameters)
        return symbol

    def on_function_definition(self, node: Node, decorators: Sequence[Node] = ()) -> int:
        name, names = text_of(field(node, "name")), [idioms.last_name(decorator) for decorator in decorators]
        is_member = self.holder == "class"
        kind = _kind_of_member(name, names) if is_member else "function"
        symbol = self.define(field(node, "name"), kind, node, marks=idioms.marks_of_function(names))
        with self.at():
            self._type_parameters(symbol, node)
            parameters = list(self._parameters(field(node, "parameters")))
            result = self.type(field(node, "return_type"))
            local = {parameter.name: self._term_in_body(parameter) for parameter in parameters}
            self._declared.update((symbol, name) for name, term in local.items() if term)
            takes_receiver = is_member and "staticmethod" not in names
            if takes_receiver and parameters and parameters[0].kind in ("plain", "positional"):
                receiver = parameters.pop(0).name
                on_class = "classmethod" in names or name in _IMPLICIT_CLASS_METHODS
                local[receiver] = self.term("class", self.place.this) if on_class else self.place.this
                self.mark(symbol, "static" if on_class else "receiver")
            elif takes_receiver:
                self.mark(symbol, "opaque")
            self.update(symbol, parameters=tuple(parameters), type=result)
            with self.at(scope=symbol, returned=[]):
                self.place.blocks[-1].update(local)
                self._request_fixtures(node, decorators)
                self.later(lambda: self._function_body(symbol, node))
        return symbol

    def on_lambda(self, node: Node) -> int:
        expected, parameters = self.expected(node), tuple(self._parameters(field(node, "parameters")))
        symbol = self.define(None, "function", node, parameters=parameters)
        with self.at(scope=symbol):
            for position, parameter in enumerate(parameters):
                self.bind(parameter.name, self.given(expected, position))
            self.later(lambda: self.update(symbol, type=self.visit(field(node, "body"))))
        return self.term("symbol", symbol)

    def on_type_alias_statement(self, node: Node) -> None:
        name = first(field(node, "left"))
        with self.at():
            for declared in parts(first(name, "type_parameter")):
                variable = text_of(declared).partition(":")[0].strip("* ")
                self.bind(variable, self.term("variable", variable, UNKNOWN))
            value = self.type(field(node, "right"))
        self.define(first(name) or name, "alias", node, type=value)

    def _function_body(self, symbol: int, node: Node) -> None:
        self.visit_all(parts(field(node, "body")))
        if not field(node, "return_type"):
            self.update(symbol, type=self.either(*self.place.returned))

    def _type_parameters(self, symbol: int, node: Node) -> None:
        listed = parts(field(node, "type_parameters"))
        declared = [parts(first(parameter, "constrained_type")) or [parameter] for parameter in listed]
        self.generics(symbol, [(name, bounds) for name, *bounds in declared])

    def _parameters(self, node: Node | None) -> Iterator[Parameter]:
        given = parts(node)
        kind = "positional" if any(parameter.type == "positional_separator" for parameter in given) else "plain"
        for parameter in given:
            name = (
                field(parameter, "name")
                or (first(parameter) if parameter.type == "typed_parameter" else None)
                or parameter
            )
            declared = self.type(field(parameter, "type"))
            self.visit(field(parameter, "value"))
            if name.type == "identifier":
                yield Parameter(text_of(name), declared, bool(field(parameter, "value")), kind)
            elif name.type.endswith("splat_pattern"):
                splat_kind = "rest" if name.type == "list_splat_pattern" else "options"
                yield Parameter(text_of(first(name)), declared, True, splat_kind)
            kind = _KIND_AFTER.get(name.type, kind)

    def _term_in_body(self, parameter: Parameter) -> int:
        """Gives the term that a parameter has in its function's body."""
        if parameter.kind == "options":
            return self.library("map", self.library("str"), parameter.type)
        return self.library("list", parameter.type) if parameter.kind == "rest" else parameter.type

    def _request_fixtures(self, node: Node, decorators: Sequence[Node]) -> None:
        if not any(self.symbols[outer].kind in FUNCTIONS for outer in self._outer_symbols()):
            for name in idioms.fixtures_requested(node, decorators):
                self.member(self.term("module", FIXTURES), name, "call")

    def _outer_symbols(self) -> Iterator[int]:
        symbol = self.place.scope
        while symbol != FILE:
            yield (symbol := self.symbols[symbol].parent)

    # Assignments

    def on_assignment(self, node: Node) -> int:
        left, right, annotation = field(node, "left"), field(node, "right"), field(node, "type")
        if alias := self._alias(left, right, annotation):
            self.define(left, "alias", node, type=alias)
            return UNKNOWN
        declared = self.type(annotation)
        value = self.visit(right)
        if text_of(left) == "__all__" and self.place.scope == FILE:
            self._named_in_strings(parts(right), starts_with_module=False)
        self._assign(left, declared or value, node, declared=bool(declared), written=bool(right))
        return value

    def on_augmented_assignment(self, node: Node) -> None:
        self.reference(field(node, "left"), "write")
        self.visit(field(node, "right"))

    def on_named_expression(self, node: Node) -> int:
        value = self.visit(field(node, "value"))
        self._assign(field(node, "name"), value, node)
        return value

    def on_global_statement(self, node: Node) -> None:
        for name in map(text_of, parts(node)):
            self._globals.add((self.place.scope, name))
            self.unhide(name)

    def _alias(self, left: Node | None, right: Node | None, annotation: Node | None) -> int:
        """Gives the type that an assignment names, or `UNKNOWN` if it assigns a value."""
        if self.holder in FUNCTIONS or not (left and right):
            return UNKNOWN
        if idioms.last_name(first(annotation)) == "TypeAlias":
            return self.type(right)
        if right.type == "call" and idioms.last_name(right) == "TypeVar":
            self.visit(field(right, "function"))
            bounds = [
                field(argument, "value")
                for argument in parts(field(right, "arguments"))
                if text_of(field(argument, "name")) == "bound"
            ]
            return self.term("variable", text_of(left), self.either(*map(self.type, bounds)))
        if right.type == "subscript" and idioms.last_name(right) in ("Union", "Optional", "Callable"):
            return self.type(right)
        return UNKNOWN

    def _assign(
        self, target: Node | None, value: int, node: Node, declared: bool = False, written: bool = True
    ) -> None:
        if target is None:
            return
        name, scope = text_of(target), self.place.scope
        if target.type in _SEQUENCES:
            for position, element in enumerate(parts(target)):
                self._assign(element, self.item(value, position), node)
        elif target.type in ("as_pattern_target", "parenthesized_expression", "list_splat_pattern", "list_splat"):
            self._assign(first(target), UNKNOWN if "splat" in target.type else value, node)
        elif target.type == "attribute":
            owner, attribute = self.visit(field(target, "object")), field(target, "attribute")
            self.member(owner, attribute, "write")
            if attribute and self.place.this and owner in (self.place.this, self.term("class", self.place.this)):
                home = next((outer for outer in self._outer_symbols() if self.symbols[outer].kind == "class"), scope)
                self._define_value(attribute, "field", home, value, node, declared, () if declared else ("assigned",))
        elif target.type != "identifier":
            self.visit(target)
        elif (scope, name) in self._globals or self.holder in ("module", "class"):
            kind, home = ("field", scope) if self.holder == "class" else ("variable", FILE)
            is_unpacked = bool(target.parent and target.parent.type in _SEQUENCES)
            self._define_value(target, kind, home, value, node, declared, ("unpacked",) if is_unpacked else ())
            if written:
                self.name(target, "write")
        elif declared or (scope, name) not in self._declared:
            if declared:
                self._declared.add((scope, name))
            self.retract(name)
            self.bind(name, value)

    def _define_value(
        self, name: Node, kind: str, home: int, value: int, node: Node, declared: bool, marks: tuple[str, ...]
    ) -> None:
        """Defines a variable or a field, or widens its type. One symbol stands for all the assignments to a name."""
        key = (home, text_of(name))
        if (symbol := self._values.get(key)) is None:
            self._values[key] = self.define(name, kind, node, parent=home, type=value, marks=marks)
        elif key not in self._declared:
            self.update(symbol, type=value if declared else self.either(self.symbols[symbol].type, value))
        if declared:
            self._declared.add(key)

    # Statements

    def on_block(self, node: Node, guarded: bool = False) -> None:
        """A block may not run, so afterwards a local has either its value from before or the one from here."""
        with self.at(guarded=guarded or self.place.guarded or node.has_error):
            self.visit_all(node.named_children)
            bound = self.place.blocks[-1]
        for name, term in bound.items():
            before = self.local(name)
            self.bind(name, term if before is None or term < 0 else self.either(before, term))

    def on_for_statement(self, node: Node) -> None:
        target, element = field(node, "left"), self.item(self.visit(field(node, "right")), "each")
        self._assign(target, element, target or node)
        self.visit_all([field(node, "body"), field(node, "alternative")])

    def on_as_pattern(self, node: Node) -> None:
        source, alias = first(node), field(node, "alias")
        if node.parent and node.parent.type == "except_clause":
            value = self.either(*map(self.type, parts(source) if source and source.type == "tuple" else [source]))
        else:
            value = self.term("call", self.term("member", self.visit(source), "__enter__", "call"), (), (), False, ())
        self._assign(alias, value, node)

    def on_try_statement(self, node: Node) -> None:
        guarded = idioms.expects_failure(node)
        for part in parts(node):
            self._maybe_guarded(part, guarded and part.type in ("block", "except_clause"))

    def on_with_statement(self, node: Node) -> None:
        for part in parts(node):
            self._maybe_guarded(part, idioms.names_failure(first(node)))

    def on_if_statement(self, node: Node) -> None:
        guarded = idioms.probes(field(node, "condition"))
        for part in parts(node):
            self._maybe_guarded(part, guarded := guarded or idioms.probes(field(part, "condition")))

    def on_return_statement(self, node: Node) -> None:
        self.place.returned.append(self.visit(first(node)) if first(node) else self.library("null"))

    def on_yield(self, node: Node) -> None:
        value = self.visit(first(node))
        self.place.returned.append(value if has(node, "from") else self.library("Iterator", value))

    def on_case_pattern(self, node: Node) -> None:
        pending = [node]
        for pattern in pending:
            steps = parts(pattern)
            names_class = pattern.parent and pattern.parent.type == "class_pattern"
            if pattern.type == "dotted_name" and (len(steps) > 1 or names_class):
                term = self.name(steps[0])
                for step in steps[1:]:
                    term = self.member(term, step)
            elif pattern.type == "identifier":
                self._assign(pattern, UNKNOWN, pattern)
            else:
                pending += steps[1:] if pattern.type == "keyword_pattern" else steps


def _kind_of_member(name: str, decorators: Sequence[str]) -> str:
    if any(map(idioms.makes_property, decorators)):
        return "property"
    return "constructor" if name == "__init__" else "method"


READER = PythonReader
