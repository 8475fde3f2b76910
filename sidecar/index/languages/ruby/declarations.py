"""The classes, modules, constants and methods of Ruby.

A module is a "trait". The constants of a class or a module lie in a namespace of its name, since any file may add one.
Besides the usual marks, a method may be "static" (of the class), "mixed" (of the class or an instance, as a module's
may be), a "writer" (`cart.total = 1` calls it) and a "setter" (nothing else does).
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, field, first, parts, text_of, words
from sidecar.index.facts.unit import FILE, UNKNOWN, Parameter

CORE_CLASSES = words(
    "Object Kernel Module Class String Symbol Integer Float Numeric Array Hash Range Time Date DateTime Regexp Proc"
    " NilClass TrueClass FalseClass Enumerable Comparable File IO Exception StandardError Set Struct"
)
_WRITES_METHODS = re.compile(
    r"\b(?:method_missing|class_eval|module_eval|delegate_missing_to|define_(?:singleton_)?method(?![ (]*:\w+\b))"
)
_KINDS = {
    "splat_parameter": "rest",
    "forward_parameter": "rest",
    "hash_splat_parameter": "options",
    "keyword_parameter": "keyword",
}


class Body(NamedTuple):
    """The class or module that the walk is in. With `static`, a `def` defines a method of the class itself.

    `nesting` has the full names in which a constant is sought, innermost first.
    """

    owner: int = FILE
    nesting: tuple[str, ...] = ("",)
    static: bool = False


class Declarations(Reader):
    def __init__(self, language: str, parse: Callable[[bytes], Node]) -> None:
        super().__init__(language, parse)
        self.inside = Body()
        self.understood: set[int] = set()  # the nodes of the symbols that are known to name a method
        self._namespaces = {"": FILE}
        self._variables: dict[tuple[int, str], int] = {}

    def file(self, root: Node, text: str) -> None:
        self.place = self.place._replace(this=self.term("symbol", FILE))
        super().file(root, text)

    # Constants

    def constant(self, node: Node, kind: str = "read") -> int:
        if node.type == "constant":
            return self.use(text_of(node), node, kind, self.constant_named(text_of(node)))
        scope = field(node, "scope")
        return self.member(
            self.visit(scope) if scope else self.term("module", ""), field(node, "name"), kind, "constant"
        )

    on_constant = on_scope_resolution = constant

    def constant_named(self, spelling: str) -> int:
        """Gives the term of a constant such as `Shop::Cart`. It is sought around the code, then in the ancestors."""
        owner = self.term("module", "" if spelling.startswith("::") else " ".join(self.inside.nesting))
        if self.inside.owner and "declared" not in self.symbols[self.inside.owner].marks:
            owner = self.either(owner, self.term("symbol", self.inside.owner))
        for step in spelling.removeprefix("::").split("::"):
            owner = self.term("member", owner, step, "constant")
        return owner

    def define_constant(self, name: Node, kind: str, node: Node) -> tuple[int, str]:
        """Defines a constant in its namespace, and gives its symbol and its full name."""
        spelling = text_of(name)
        around = "" if spelling.startswith("::") else self.inside.nesting[0]
        steps = [step for step in (around, *spelling.split("::")) if step]
        namespace = ".".join(steps[:-1])
        if namespace not in self._namespaces:
            self._namespaces[namespace] = self.define(namespace, "namespace", node, parent=FILE)
        self.visit(field(name, "scope"))
        marks = ("fallback",) if self.place.guarded or node.type == "operator_assignment" else ()
        symbol = self.define(field(name, "name") or name, kind, node, parent=self._namespaces[namespace], marks=marks)
        return symbol, ".".join(steps)

    # Classes

    def on_class(self, node: Node) -> None:
        if not (name := field(node, "name")):
            return
        superclass, members = first(field(node, "superclass")), parts(field(node, "body"))
        bases = (self.base(superclass),) if superclass else ()
        symbol, full_name = self.define_constant(name, "class" if node.type == "class" else "trait", node)
        only_holds_others = members and not bases and all(member.type in ("class", "module") for member in members)
        self.update(symbol, bases=bases)
        self.mark(symbol, "declared" if only_holds_others else "partial")
        if full_name in CORE_CLASSES:
            self.mark(symbol, "open")
        self.class_body(symbol, members, (full_name, *self.inside.nesting))

    on_module = on_class

    def base(self, node: Node) -> int:
        if node.type in ("constant", "scope_resolution"):
            return self.instance(self.constant(node, "implements"))
        self.visit(node)
        return UNKNOWN

    def class_body(self, symbol: int, members: list[Node], nesting: tuple[str, ...]) -> None:
        if any(_WRITES_METHODS.search(text_of(member)) for member in members if member.type not in ("class", "module")):
            self.mark(symbol, "open")
        outer, place = self.inside, self.place
        self.inside = Body(symbol, nesting)
        self.place = place._replace(scope=symbol, blocks=({},), this=self.term("symbol", symbol))
        self.visit_all(members)
        self.inside, self.place = outer, place

    def on_singleton_class(self, node: Node) -> None:
        if text_of(field(node, "value")) == "self":
            self.class_methods(field(node, "body"))
        else:
            self.visit(field(node, "value"))
            self.foreign_body(node, parts(field(node, "body")))

    def class_methods(self, body: Node | None) -> None:
        outer, self.inside = self.inside, self.inside._replace(static=True)
        self.visit(body)
        self.inside = outer

    def foreign_body(self, node: Node, members: list[Node]) -> int:
        """Reads methods for an object or a class that has no name here, and gives a symbol that holds them."""
        symbol = self.define(None, "class", node, bases=(UNKNOWN,), marks=("open",))
        outer, self.inside = self.inside, Body(symbol, self.inside.nesting)
        with self.at(scope=symbol, this=UNKNOWN):
            self.visit_all(members)
        self.inside = outer
        return symbol

    # Methods

    def define_method(self, name: Node | str, node: Node, *marks: str) -> int:
        owner = self.inside.owner
        if not owner:
            # A method at the top of a file belongs to every object. One in a block there is seen only in that file.
            is_in_block = len(self.place.blocks) > 1
            marks = ("extends", *marks, "local") if is_in_block else ("extends", *marks)
            return self.define(name, "function", node, parent=FILE, marks=marks, bases=(self._anything(),))
        if self.inside.static:
            marks = (*marks, "static")
        elif self.symbols[owner].kind == "trait" and "static" not in marks:
            marks = (*marks, "mixed")
        spelling = name if isinstance(name, str) else text_of(name)
        kind = "constructor" if spelling == "initialize" else "method"
        if "setter" in marks:
            kind = "property"
        if spelling == "new":
            self.mark(owner, "opaque")
        return self.define(name, kind, node, parent=owner, marks=marks)

    def _anything(self) -> int:
        return self.term("variable", "Self", UNKNOWN)

    def on_method(self, node: Node) -> None:
        target = field(node, "object")
        if target and text_of(target) not in ("self", self.symbols[self.inside.owner].name):
            self.visit(target)
            outer, self.inside = self.inside, self.inside._replace(owner=self.foreign_body(node, []))
            self._method(node)
            self.inside = outer
        elif target:
            self._method(node, "static")
        else:
            self._method(node)

    on_singleton_method = on_method

    def _method(self, node: Node, *marks: str) -> None:
        name = field(node, "name") or node
        if name.type == "setter":
            name, marks = first(name) or name, (*marks, "writer", "setter")
        symbol = self.define_method(name, node, *marks)
        outer, returned = self.place, list[int]()
        self.place = outer._replace(scope=symbol, blocks=({},), returned=returned, this=self.this_in(symbol))
        parameters = self.parameters(field(node, "parameters"))
        returned.append(self.visit(field(node, "body")))
        self.place = outer
        self.update(symbol, parameters=parameters, type=UNKNOWN if "setter" in marks else self.either(*returned))

    def this_in(self, method: int) -> int:
        """Gives what `self` is in a method's body."""
        owner, marks = self.inside.owner, self.symbols[method].marks
        if not owner:
            return self.either(self.term("symbol", FILE), UNKNOWN) if "local" in marks else self.term("symbol", FILE)
        if not self.symbols[owner].name:
            return self.either(self.self_of(owner), UNKNOWN)
        return self.term("symbol", owner) if "static" in marks else self.self_of(owner)

    def parameters(self, node: Node | None) -> tuple[Parameter, ...]:
        """Reads parameters and binds their names. If none is a keyword, a call's keywords arrive as one hash."""
        found = []
        for parameter in parts(node):
            name, default = text_of(field(parameter, "name") or parameter), field(parameter, "value")
            self.visit(default)
            for word in re.findall(r"\w+", name):
                self.bind(word, UNKNOWN)
            if parameter.type not in ("block_parameter", "hash_splat_nil"):
                kind = _KINDS.get(parameter.type, "positional")
                found.append(Parameter(name, UNKNOWN, bool(default) or kind in ("rest", "options"), kind))
        kinds = {parameter.kind for parameter in found}
        if kinds & {"keyword", "options"}:
            return tuple(found)
        found = [parameter._replace(kind="packed") if parameter.kind != "rest" else parameter for parameter in found]
        return (*found, Parameter("", UNKNOWN, True, "options")) if "rest" in kinds else tuple(found)

    # Instance variables only carry types. They have no uses, since reading one that is not set is no error.

    def variable(self, name: str) -> int:
        return self.term("member", self.self_of(self.inside.owner), name, "field") if self.inside.owner else UNKNOWN

    def set_variable(self, node: Node, value: int) -> None:
        owner, name = self.inside.owner, text_of(node)
        if known := self._variables.get((owner, name)):
            self.update(known, type=self.either(self.symbols[known].type, value))
        elif owner:
            symbol = self.define(node, "field", node, parent=owner, type=value, marks=("assigned",))
            self._variables[owner, name] = symbol
