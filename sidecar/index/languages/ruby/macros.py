"""The calls that define a Ruby class's methods and bases, or that name its methods by symbols."""

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, parts, text_of
from sidecar.index.facts.unit import UNKNOWN
from sidecar.index.languages.ruby import rails
from sidecar.index.languages.ruby.declarations import Declarations

_ACCESSORS = {"attr": (), "attr_reader": (), "attr_accessor": ("writer",), "attr_writer": ("writer", "setter")}
_VISIBILITIES = ("private", "protected", "public", "module_function")
_CLASS_MAKERS = ("Struct.new", "Data.define", "Class.new", "Module.new")


class Macros(Declarations):
    def macro(self, name: str, node: Node) -> bool:
        """Reads a call with no receiver in a class's body. Says whether its arguments and block were read too."""
        arguments, block = parts(field(node, "arguments")), field(node, "block")
        symbols = [symbol for argument in arguments for symbol in symbols_in(argument)]
        owner = self.inside.owner
        if name in ("include", "prepend", "extend"):
            modules = [
                argument for argument in arguments if text_of(argument) not in ("self", "ActiveSupport::Concern")
            ]
            self.update(owner, bases=(*map(self.base, modules), *self.symbols[owner].bases))
            return True
        if name == "class_methods" and block:
            self.class_methods(field(block, "body"))
            return True
        if name in _ACCESSORS:
            for symbol in symbols:
                self.accessor(symbol, node, *_ACCESSORS[name])
            if len(symbols) < len(arguments):
                self.mark(owner, "open")
        elif name in ("define_method", "alias_method") and symbols and symbols[0] == arguments[0]:
            self.generate(symbols[0], node)
            for original in symbols[1:]:
                self.named_method(self.own_side(), original)
        elif name in ("def_delegators", "def_delegator"):
            for symbol in symbols[1:] if name.endswith("s") else symbols[-1:]:
                self.generate(symbol, node)
        elif name in _VISIBILITIES:
            for symbol in symbols:
                self.named_method(self.own_side(), symbol, "read")
        else:
            self._rails_macro(name, node, symbols)
        return False

    def _rails_macro(self, name: str, node: Node, symbols: list[Node]) -> None:
        pairs = parts(field(node, "arguments"), "pair")
        values = {text_of(field(pair, "key")).strip(":"): field(pair, "value") for pair in pairs}
        this = self.self_of(self.inside.owner)
        called = [symbol for option in rails.CALLBACK_OPTIONS for symbol in symbols_in(values.get(option))]
        called += symbols if rails.CALLBACKS.fullmatch(name) else []
        called += symbols_in(values.get("with")) if name == "rescue_from" else []
        called += symbols_in(values.get("to")) if name == "delegate" else []
        for symbol in sorted(called, key=lambda symbol: symbol.start_byte):
            self.named_method(this, symbol)
        options = {key: text_of(value).strip("\"'") for key, value in values.items()}
        for position, symbol in enumerate(symbols):
            for method in rails.generated(name, position, name_of(symbol), options):
                number = self.generate(symbol, node, *method.marks)
                if method.model:
                    is_own = method.model == "self"
                    model = self.term("symbol", self.inside.owner) if is_own else self.constant_named(method.model)
                    self.update(number, type=self.either(model if method.many else self.instance(model), UNKNOWN))

    def own_side(self) -> int:
        """Gives the class or its instance, whichever a `def` here defines a method for."""
        return self.term("symbol", self.inside.owner) if self.inside.static else self.self_of(self.inside.owner)

    def on_alias(self, node: Node) -> None:
        if (name := field(node, "name")) and (original := field(node, "alias")):
            self.generate(name, node)
            self.named_method(self.own_side() if self.inside.owner else self.place.this, original)

    def generate(self, symbol: Node, node: Node, *marks: str) -> int:
        """Defines a method that a symbol names. It may take any arguments."""
        name = name_of(symbol)
        if name.endswith("=") and name[:-1].isidentifier():
            name, marks = name[:-1], (*marks, "writer", "setter")
        number = self.define_method(name, node, *marks)
        self.update(number, line=self.line(symbol), column=_column_of(symbol))
        self.understood.add(symbol.id)
        return number

    def accessor(self, symbol: Node, node: Node, *marks: str) -> None:
        number = self.generate(symbol, node, *marks)
        self.update(number, parameters=(), type=self.variable(f"@{name_of(symbol)}"))

    def named_method(self, owner: int, symbol: Node, kind: str = "call") -> None:
        """Records a use of the method that a symbol names."""
        name = name_of(symbol)
        term = self.term("member", owner, name, "call")
        self.use_at(name, self.line(symbol), _column_of(symbol), len(name.encode()), kind, term)
        self.understood.add(symbol.id)

    def on_simple_symbol(self, node: Node) -> int:
        """A symbol that no known call explains may name any method, or none."""
        if node.id not in self.understood:
            name = name_of(node)
            with self.at(guarded=True):
                self.use_at(
                    name, self.line(node), _column_of(node), len(name.encode()), "read", self.term("word", name)
                )
        return self.library("Symbol")

    on_bare_symbol = on_simple_symbol

    def made_class(self, name: Node, value: Node, node: Node) -> None:
        """Defines the class in an assignment such as `Point = Struct.new(:x, :y) do ... end`."""
        symbol, _ = self.define_constant(name, "class", node)
        arguments = parts(field(value, "arguments"))
        is_subclass = text_of(field(value, "receiver")) == "Class" and arguments
        self.update(symbol, bases=(self.base(arguments[0]) if is_subclass else self.library("Struct"),))
        outer, self.inside = self.inside, self.inside._replace(owner=symbol, static=False)
        for member in (member for argument in arguments for member in symbols_in(argument)):
            self.accessor(member, member, "writer")
        self.inside = outer
        self.class_body(symbol, parts(field(field(value, "block"), "body")), outer.nesting)


def makes_class(node: Node | None) -> bool:
    return f"{text_of(field(node, 'receiver'))}.{text_of(field(node, 'method'))}" in _CLASS_MAKERS


def symbols_in(node: Node | None) -> list[Node]:
    """Gives a node that is a symbol, or the symbols in a node that is a list."""
    if node and node.type in ("array", "symbol_array"):
        return [symbol for symbol in parts(node, "simple_symbol", "bare_symbol") if not first(symbol, "interpolation")]
    return [node] if node and node.type == "simple_symbol" else []


def name_of(symbol: Node) -> str:
    return text_of(symbol).removeprefix(":")


def _column_of(symbol: Node) -> int:
    return symbol.start_point.column + text_of(symbol).startswith(":")
