"""What one file says to the graph: its symbols, its uses of names, and the terms that tell what each use starts from.

A term is a tuple, known by its place in `Unit.terms`. Its parts are such numbers, but for the quoted ones:

    unknown
    name       "name" scope "want"     a name that is not local, sought from the symbol `scope` outwards
    member     owner "name" "want"     `want` is "type", "call", "field", "declared" (field), "macro", or empty;
                                       in Kotlin also "write" (field);
                                       in Ruby also "constant" or "setter", and "static" may stand before it
    word       "name"                  a name in text that was not understood, such as a macro's body
    module     "spelling"              what an import names
    symbol     number                  a symbol of this file
    instance   type (arguments)        a value of a type
    class      instance                the type of a value, as a value itself
    super      instance
    library    "name" (arguments)      a value of a built-in type; "tuple", "list", "map" and "null" are shared
    variable   "name" bound            a value of a type parameter, or of `Self`
    either     (options)
    call       callee (arguments) ("keywords") spread (type arguments)     the last arguments have the keywords
    item       container "how"         a position, or "each", "index", "key", "await" or "unwrap"
    argument   callee position count   what a function expects there; the position may be a keyword
    parameter  function position       what a function of that type is given; -1 for what it returns

A local variable leaves no trace: where it is used stands the term of its type or value.
"""

import marshal
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

Term = tuple[Any, ...]

UNKNOWN = 0
FILE = 0  # the symbol of the file itself

# Names that no code can spell.
STAR = "*"  # an import of all names
CONSTRUCTOR = "<new>"
CALL = "<call>"
WHOLE = "<whole>"  # what a module is as a value: `module.exports = ...`
MODULES = "<modules>"  # the uses that name a module
CONVERSIONS = "<conversions>"  # the uses that give a value where a type is expected, which is their `call`
EXTENSIONS = "<extensions>"  # in `Unit.by_name`: all the blocks that add members to a type
ABSTRACT = "<abstract>"  # in `Unit.by_name`: all the abstract methods
TRAILING = "<trailing>"  # the keyword of a lambda after a call's parentheses, which goes to the last parameter

RECEIVES = "receives"  # the mark of a function in which a bare name may be a member of its first base
RECEIVER = -2  # the position of that base among what a function is given

TYPES = frozenset({"class", "struct", "interface", "trait", "enum", "variant", "object"})
FUNCTIONS = frozenset({"function", "method", "constructor", "macro"})
VALUES = frozenset({"variable", "field", "property"})

_CONSTRUCTOR_NAMES = ("__init__", "constructor", "__construct", "initialize")


class Parameter(NamedTuple):
    """`kind` is "plain", "positional", "keyword", "rest" (more arguments) or "options" (more keywords).

    A "packed" one is positional, and may be given all of a call's keywords as one value.
    """

    name: str
    type: int = UNKNOWN
    optional: bool = False
    kind: str = "plain"


class Symbol(NamedTuple):
    """A definition. `line` and `column` are those of its name, which is empty for a lambda or an anonymous type.

    Besides the kinds above: a "module", a "namespace", an "alias" of a type, an "import" that binds a name, "exports",
    and an "extension": a block that adds members to a type from outside it.

    `type` is a value's type, a function's result, or what an alias, an import or an extension stands for.
    `parameters` leave out the receiver. `marks` are modifiers, decorators (after an "@"), and these:

        abstract   must be implemented                  open      may have members that the source does not show
        override   says that it overrides               opaque    may take other arguments than `parameters`
        receiver   through its class, takes one more    assigned  a field that only an assignment defines
        root       a class whose bases are all interfaces
        documented a member that only a comment declares
        fallback   defined only after asking whether something else has defined it
        receiving  an object that is given a method by an assignment: the name of its `type` is how that spells it
        unpacked   one of several names that take the parts of a value: the code on its lines is not its own
    """

    name: str
    kind: str
    parent: int
    line: int
    column: int
    start_line: int
    end_line: int
    type: int = UNKNOWN
    bases: tuple[int, ...] = ()
    parameters: tuple[Parameter, ...] | None = None
    generics: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()


class Use(NamedTuple):
    """`column` and `length` count bytes. `kind` is "call", "read", "write", "import" or "implements".

    `within` is the innermost symbol around it, and `call` the term of its call. Code that expects it to fail, or that
    was not wholly understood, is `guarded`.
    """

    line: int
    column: int
    length: int
    kind: str
    term: int
    within: int
    call: int = UNKNOWN
    guarded: bool = False


class Unit:
    """`exports` is the symbol whose members other files see. `errors` counts syntax errors."""

    def __init__(self, packed: bytes) -> None:
        data = zlib.decompress(packed)
        symbols, terms, uses, exports, errors = marshal.loads(data)
        self.size = len(data)
        self.symbols = [*map(_symbol, symbols)]
        self.terms: list[Term] = terms
        self.exports: int = exports
        self.errors: int = errors
        self._uses: dict[str, bytes] = uses  # most files are only ever asked for a name or two

    @staticmethod
    def pack(symbols: list[Symbol], terms: list[Term], uses: dict[str, list[Use]], exports: int, errors: int) -> bytes:
        rows = [_row(symbol) for symbol in symbols]
        lists = {name: marshal.dumps([*map(tuple, found)]) for name, found in uses.items()}
        return zlib.compress(marshal.dumps((rows, terms, lists, exports, errors)), 1)

    def uses(self, name: str) -> list[Use]:
        return [*map(Use._make, marshal.loads(self._uses[name]))] if name in self._uses else []

    @property
    def used_names(self) -> Iterable[str]:
        return self._uses.keys()

    def all_uses(self) -> Iterator[tuple[str, Use]]:
        return ((name, use) for name in self._uses for use in self.uses(name))

    def members(self, parent: int, name: str) -> list[int]:
        return self.children.get(parent, {}).get(name, [])

    @cached_property
    def children(self) -> dict[int, dict[str, list[int]]]:
        children: dict[int, dict[str, list[int]]] = defaultdict(dict)
        for number, symbol in enumerate(self.symbols):
            if symbol.kind == "constructor":
                children[symbol.parent].setdefault(CONSTRUCTOR, []).append(number)
            elif symbol.kind in TYPES and symbol.parameters is not None:
                children[number].setdefault(CONSTRUCTOR, []).append(number)
            named_after_class = symbol.kind == "constructor" and symbol.name not in _CONSTRUCTOR_NAMES
            if symbol.name and number != FILE and symbol.kind != "extension" and not named_after_class:
                children[symbol.parent].setdefault(symbol.name, []).append(number)
        return dict(children)

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        """The symbols that a search for a name may find, in any scope. An extension goes by its type's name."""
        found: dict[str, list[int]] = defaultdict(list)
        for number, symbol in enumerate(self.symbols):
            if symbol.kind == "extension":
                found[self.last_name(symbol.type)].append(number)
                found[EXTENSIONS].append(number)
            elif symbol.name:
                found[symbol.name].append(number)
            if symbol.kind == "constructor" or (symbol.kind in TYPES and symbol.parameters is not None):
                found[CONSTRUCTOR].append(number)
            elif symbol.kind == "method" and "abstract" in symbol.marks:
                found[ABSTRACT].append(number)
        return dict(found)

    @cached_property
    def ids(self) -> list[str]:
        """For each symbol, a name that edits elsewhere in the file leave as it is, such as `/Cart/add`.

        Of namesakes in one place, all but the first are numbered.
        """
        ids = {FILE: ""}
        taken: dict[str, int] = {}
        for number in range(1, len(self.symbols)):
            unnamed = [number]  # A symbol may come before the one that holds it.
            while (parent := self.symbols[unnamed[-1]].parent) not in ids:
                unnamed.append(parent)
            for inner in () if number in ids else reversed(unnamed):
                symbol = self.symbols[inner]
                name = f"{ids[symbol.parent]}/{symbol.name or symbol.kind}"
                count = taken[name] = taken.get(name, 0) + 1
                ids[inner] = name if count == 1 else f"{name} {count}"
        return [ids[number] for number in range(len(self.symbols))]

    def key(self, number: int) -> str:
        """What stands for a symbol in its file's interface."""
        symbol = self.symbols[number]
        return symbol.name if symbol.name and symbol.kind != "extension" else self.ids[number]

    def around(self, number: int) -> Iterator[int]:
        """A symbol and those that hold it, out to the file."""
        while number != FILE:
            yield number
            number = self.symbols[number].parent
        yield FILE

    def qualified_name(self, number: int) -> str:
        """Within the file, and without namespaces."""
        steps = [self.symbols[outer] for outer in self.around(number)]
        return ".".join(step.name for step in reversed(steps) if step.name and step.kind != "namespace")

    def namespace(self, number: int) -> str:
        """The dotted name of the namespaces that a symbol is, or lies in."""
        steps = [self.symbols[outer] for outer in self.around(number)]
        return ".".join(step.name for step in reversed(steps) if step.name and step.kind == "namespace")

    def last_name(self, term: int) -> str:
        """`Cart` for `shop.Cart<T>`."""
        match self.terms[term]:
            case ("name" | "library" | "variable" | "module", name, *_) | ("member", _, name, _):
                return str(name)
            case ("instance" | "class", inner, *_):
                return self.last_name(inner)
        return ""

    def spelling(self, term: int) -> str:
        """A written type, in a form that compares across files. Type parameters are all alike."""
        match self.terms[term]:
            case ("instance" | "library", _, arguments) if arguments:
                return f"{self.last_name(term)}<{','.join(map(self.spelling, arguments))}>"
            case ("variable", *_):
                return "?"
        return self.last_name(term)


def _row(symbol: Symbol) -> tuple[Any, ...]:
    """`marshal` takes only plain tuples."""
    *before, _, generics, marks = symbol
    return (*before, symbol.parameters and tuple(map(tuple, symbol.parameters)), generics, marks)


def _symbol(row: tuple[Any, ...]) -> Symbol:
    *before, parameters, generics, marks = row
    return Symbol._make((*before, tuple(map(Parameter._make, parameters)), generics, marks) if parameters else row)


EMPTY = Unit.pack([Symbol("", "module", FILE, 1, 0, 1, 1)], [("unknown",)], {}, FILE, 0)
