"""The walk over a syntax tree that makes a `Unit`. Each language fills in the tables, and adds `on_<node type>`."""

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

from sidecar.index.facts import Import
from sidecar.index.facts.parse import Node
from sidecar.index.facts.unit import FILE, UNKNOWN, Parameter, Symbol, Term, Unit, Use

_MOST_OPTIONS = 6  # A value that may be more things than this is as good as unknown.
_HIDDEN = -1  # This stands for a local name that now means a symbol.

_has_error, _type_of = attrgetter("has_error"), attrgetter("type")
# This makes a `Use` from a tuple of all its fields, in a third of the time that its constructor takes.
_new_use: Callable[[tuple[object, ...]], Use] = partial(tuple.__new__, Use)


class WalkPlace(NamedTuple):
    """Where the walk is. `blocks` hold the terms of local names, innermost last.

    `this` is the term of the receiver. `result` is what the function around it declares that it returns, and `returned`
    gathers what it does return. `rows` are the lines above a piece of text that is parsed on its own.
    """

    scope: int
    blocks: tuple[dict[str, int], ...]
    this: int
    result: int
    returned: list[int]
    guarded: bool
    rows: int


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None, *types: str) -> list[Node]:
    """The named children of these types, or all but comments."""
    if node is None:
        return []
    if types:
        return [child for child in node.named_children if child.type in types]
    return [child for child in node.named_children if not child.is_extra]


def first(node: Node | None, *types: str) -> Node | None:
    """The first of `parts`."""
    for child in node.named_children if node else ():
        if child.type in types if types else not child.is_extra:
            return child
    return None


def has(node: Node | None, *tokens: str) -> bool:
    return bool(node and any(child.type in tokens for child in node.children))


def text_of(node: Node | None) -> str:
    return sys.intern((node.text or b"").decode(errors="replace")) if node else ""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class _Block:
    """Leaving it puts the walk back where it was. A generator would take a twentieth of all reading."""

    __slots__ = ("_outer", "_reader")

    def __init__(self, reader: "Reader", outer: WalkPlace) -> None:
        self._reader, self._outer = reader, outer

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._reader.place = self._outer


class Reader:
    """Visiting a node records the uses in it, and gives the term of its value; for a type, of a value of that type."""

    NAMES: ClassVar[frozenset[str]] = words("identifier")
    MEMBERS: ClassVar[Mapping[str, tuple[str, str]]] = {}  # the fields of the owner and of the name
    LITERALS: ClassVar[Mapping[str, str]] = {}  # the built-in type; nothing inside is visited
    WRAPPERS: ClassVar[frozenset[str]] = frozenset()  # have the value of their last child
    BLOCKS: ClassVar[frozenset[str]] = frozenset()  # local names end with them
    SKIPPED: ClassVar[frozenset[str]] = frozenset()
    CONTEXTUAL: ClassVar[frozenset[str]] = frozenset()  # take their type from what is expected of them

    def __init__(self, language: str, parse: Callable[[bytes], Node]) -> None:
        self.language = language
        self.symbols: list[Symbol] = []
        self.terms: list[Term] = [("unknown",)]
        self.imports: list[Import] = []
        self.exports = FILE
        # A file may turn its type checker off, wholly or for some lines. The uses there count as guarded.
        self.is_unchecked = False
        self.excused_lines: Container[int] = ()
        self.place = WalkPlace(FILE, ({},), UNKNOWN, UNKNOWN, [], False, 0)
        self._parse = parse
        self._numbers: dict[Term, int] = {}
        self._uses: dict[str, list[Use]] = defaultdict(list)
        self._latest: list[Use] = []
        self._expected: dict[int, int] = {}
        self._deferred: deque[tuple[WalkPlace, Callable[[], object]]] = deque()
        self._handlers: dict[str, Callable[[Node], int | None]] = {
            **dict.fromkeys(self.NAMES, self.name),
            **dict.fromkeys(self.MEMBERS, self.reference),
            **{kind: partial(self._literal, name) for kind, name in self.LITERALS.items()},
            **dict.fromkeys(self.WRAPPERS, self._wrapper),
            **dict.fromkeys(self.BLOCKS, self._block),
            **dict.fromkeys(self.SKIPPED, lambda _: UNKNOWN),
            **{name[3:]: getattr(self, name) for name in dir(self) if name.startswith("on_")},
        }

    def read(self, root: Node, text: str, errors: int) -> bytes:
        lines = text.count("\n") + 1
        self.symbols.append(Symbol("", "module", FILE, 1, 0, 1, lines))
        self.file(root, text)
        while self._deferred:
            self.place, work = self._deferred.popleft()
            work()
        # The handlers refer back to the reader. Without them, it and its tree are freed at once.
        self._handlers.clear()
        unknown = {number for number, term in enumerate(self.terms) if term[0] == "unknown"}
        uses = {name: [use for use in found if use.term not in unknown] for name, found in self._uses.items()}
        return Unit.pack(self.symbols, self.terms, uses, self.exports, errors)

    def file(self, root: Node, text: str) -> None:
        self.visit_all(root.named_children)

    # Walking

    def visit(self, node: Node | None, expected: int = UNKNOWN) -> int:
        if node is None:
            return UNKNOWN
        if expected:
            self._expected[node.id] = expected
        if handler := self._handlers.get(node.type):
            return handler(node) or UNKNOWN
        for child in node.named_children:
            self.visit(child)
        return UNKNOWN

    def visit_all(self, nodes: Iterable[Node | None]) -> tuple[int, ...]:
        return tuple([self.visit(node) for node in nodes])

    def expected(self, node: Node) -> int:
        return self._expected.pop(node.id, UNKNOWN)

    def on_ERROR(self, node: Node) -> None:
        with self.at(guarded=True):
            self.visit_all(node.named_children)

    def at(
        self,
        *,
        scope: int | None = None,
        this: int | None = None,
        result: int | None = None,
        returned: list[int] | None = None,
        guarded: bool | None = None,
        rows: int | None = None,
    ) -> _Block:
        """Enters a new block of local names, for a `with` statement. What is not given stays as it is."""
        outer = self.place
        self.place = WalkPlace(
            outer.scope if scope is None else scope,
            (*outer.blocks, {}),
            outer.this if this is None else this,
            outer.result if result is None else result,
            outer.returned if returned is None else returned,
            outer.guarded if guarded is None else guarded,
            outer.rows if rows is None else rows,
        )
        return _Block(self, outer)

    @contextmanager
    def branch(self, **changes: Any) -> Iterator[None]:
        """Enters code that may not run, and whose variables outlive it. Each then has its old value or its new one."""
        with self.at(**changes):
            yield
            assigned = self.place.blocks[-1]
        for name, term in assigned.items():
            self.bind(name, term if (old := self.local(name)) is None else self.either(old, term))

    def later(self, work: Callable[[], object]) -> None:
        """Puts work off until the code around is read, since a function sees names that are bound below it."""
        self._deferred.append((self.place, work))

    def parsed(self, node: Node, text: bytes) -> Node | None:
        """Parses text that starts where a node does, if it is valid. Visit it `at(rows=self.line(node) - 1)`."""
        root = self._parse(b" " * node.start_point.column + text)
        return None if root.has_error else root

    def line(self, node: Node) -> int:
        return node.start_point.row + 1 + self.place.rows

    # Terms

    def term(self, *term: Any) -> int:
        """Gives a term its number. Equal terms share one."""
        if (number := self._numbers.get(term)) is None:
            number = self._numbers[term] = len(self.terms)
            self.terms.append(term)
        return number

    def library(self, name: str, *arguments: int) -> int:
        return self.term("library", name, arguments)

    def instance(self, of: int, arguments: Sequence[int] = ()) -> int:
        return of and self.term("instance", of, tuple(arguments))

    def item(self, of: int, how: str | int) -> int:
        return of and self.term("item", of, how)

    def either(self, *options: int) -> int:
        distinct = tuple(dict.fromkeys(options))
        if len(distinct) > _MOST_OPTIONS:
            distinct = (*distinct[:_MOST_OPTIONS], UNKNOWN)
        if len(distinct) > 1:
            return self.term("either", distinct)
        return distinct[0] if distinct else UNKNOWN

    def self_of(self, symbol: int) -> int:
        return self.term("variable", "Self", self.instance(self.term("symbol", symbol)))

    # Names

    def bind(self, name: str, term: int) -> None:
        self.place.blocks[-1][name] = term

    def local(self, name: str) -> int | None:
        """The term of a local name, or None if the name is not local."""
        for block in reversed(self.place.blocks):
            if name in block:
                return None if block[name] == _HIDDEN else block[name]
        return None

    def unhide(self, name: str) -> None:
        """From here on the name means a symbol, whatever local had it."""
        self.bind(name, _HIDDEN)

    def retract(self, name: str) -> None:
        """What was taken for a symbol in this function has turned out to be a local."""
        for want in ("", "call", "type"):
            if number := self._numbers.pop(("name", name, self.place.scope, want), None):
                self.terms[number] = self.terms[UNKNOWN]

    def name(self, node: Node, kind: str = "read", want: str = "") -> int:
        name = text_of(node)
        if (local := self.local(name)) is not None:
            return local
        return self.use(name, node, kind, self.term("name", name, self.place.scope, want))

    def member(self, owner: int, node: Node | None, kind: str = "read", want: str = "") -> int:
        if not (node and (name := text_of(node))):
            return UNKNOWN
        return self.use(name, node, kind, self.term("member", owner, name, want))

    def reference(self, node: Node | None, kind: str = "read", want: str = "") -> int:
        """Visits a node that may be a name or a member, and is used in a known way."""
        if node and node.type in self.NAMES:
            return self.name(node, kind, want)
        if node and (fields := self.MEMBERS.get(node.type)):
            owner, name = fields
            return self.member(self.visit(field(node, owner)), field(node, name), kind, want)
        return self.visit(node)

    def use(self, name: str, node: Node, kind: str, term: int, call: int = UNKNOWN) -> int:
        row, column = node.start_point
        self.use_at(name, row + 1 + self.place.rows, column, node.end_byte - node.start_byte, kind, term, call)
        return term

    def use_at(self, name: str, line: int, column: int, length: int, kind: str, term: int, call: int = UNKNOWN) -> None:
        place = self.place
        guarded = place.guarded or self.is_unchecked or line in self.excused_lines
        self._latest = uses = self._uses[name]
        uses.append(_new_use((line, column, length, kind, term, place.scope, call, guarded)))

    def call(
        self,
        callee: int,
        arguments: Sequence[Node],
        keywords: Sequence[str] = (),
        spread: bool = False,
        types: Sequence[int] = (),
    ) -> int:
        """Visits a call's arguments, of which the last have the `keywords`. The callee must be the latest use."""
        uses, latest = self._latest, len(self._latest) - 1
        if callee and self.CONTEXTUAL and not self.CONTEXTUAL.isdisjoint(map(_type_of, arguments)):
            positions = [*range(len(arguments) - len(keywords)), *keywords]
            pairs = zip(arguments, positions, strict=True)
            terms = tuple([self.argument(callee, node, position, len(arguments)) for node, position in pairs])
        else:
            terms = self.visit_all(arguments)
        call = self.term("call", callee, terms, tuple(keywords), spread, tuple(types))
        if uses:
            line, column, length, kind, term, within, own_call, guarded = uses[latest]
            if term == callee and kind == "call" and not own_call:
                guarded = guarded or any(map(_has_error, arguments))
                uses[latest] = _new_use((line, column, length, kind, term, within, call, guarded))
        return call

    def applied(self, decorator: int) -> None:
        """Makes the latest use, which is a decorator, a call that is given what it decorates."""
        if self._latest and (use := self._latest[-1]).term == decorator:
            self._latest[-1] = use._replace(call=self.term("call", decorator, (UNKNOWN,), (), False, ()))

    def argument(self, callee: int, node: Node, position: int | str, count: int) -> int:
        contextual = callee and node.type in self.CONTEXTUAL
        return self.visit(node, self.term("argument", callee, position, count) if contextual else UNKNOWN)

    # Symbols

    def define(self, name: Node | str | None, kind: str, node: Node, **details: Any) -> int:
        """Adds a symbol, and returns its number. `node` is the whole definition."""
        named = node if name is None or isinstance(name, str) else name
        end_row, end_column = node.end_point
        ends_with_line_feed = end_column == 0 and end_row > node.start_point.row
        symbol = Symbol(
            name if isinstance(name, str) else text_of(name),
            kind,
            details.pop("parent", self.place.scope),
            self.line(named),
            named.start_point.column,
            self.line(node),
            end_row + (0 if ends_with_line_feed else 1) + self.place.rows,
            **details,
        )
        if symbol.parent == self.place.scope and self.local(symbol.name) is not None:
            self.unhide(symbol.name)
        self.symbols.append(symbol)
        return len(self.symbols) - 1

    def add_import(self, node: Node, module: str, name: str = "", alias: str = "") -> None:
        """Notes an import as the source spells it, at the line of `node`."""
        if module:
            self.imports.append(Import(module, name, alias, self.line(node)))

    def update(self, symbol: int, **details: Any) -> None:
        self.symbols[symbol] = self.symbols[symbol]._replace(**details)

    def mark(self, symbol: int, *marks: str) -> None:
        self.update(symbol, marks=(*self.symbols[symbol].marks, *marks))

    @property
    def holder(self) -> str:
        """The kind of the symbol that the walk is in."""
        return self.symbols[self.place.scope].kind

    def generics(self, symbol: int, declared: Iterable[tuple[Node | None, Sequence[Node]]]) -> None:
        """Binds type parameters, given with their bounds."""
        bounded = [(text_of(name), bounds) for name, bounds in declared]
        for name, _ in bounded:
            self.bind(name, self.term("variable", name, UNKNOWN))
        for name, bounds in bounded:
            self.bind(name, self.term("variable", name, self.either(*map(self.type, bounds))))
        self.update(symbol, generics=tuple(name for name, _ in bounded))

    def type(self, node: Node | None, kind: str = "read") -> int:
        return self.visit(node)

    def given(self, function: int, position: int) -> int:
        """The term of a lambda's parameter, from the type that is expected of the lambda."""
        return function and self.term("parameter", function, position)

    def body(self, symbol: int, node: Node | None, parameters: Iterable[Parameter], result: int) -> None:
        self.update(symbol, parameters=tuple(parameters), type=result)
        with self.at(result=result, returned=[]):
            self.visit(node)

    def _literal(self, name: str, node: Node) -> int:
        return self.library(name)

    def _wrapper(self, node: Node) -> int:
        inner = parts(node)
        self.visit_all(inner[:-1])
        return self.visit(inner[-1], self.expected(node)) if inner else UNKNOWN

    def _block(self, node: Node) -> int:
        with self.at(guarded=self.place.guarded or node.has_error):
            terms = self.visit_all(parts(node))
        return terms[-1] if terms else UNKNOWN
