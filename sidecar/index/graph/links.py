"""Links the uses of one name in one file to the symbols that they refer to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sidecar.index.facts.unit import FILE, WHOLE, Use
from sidecar.index.graph.calls import Call, call_at
from sidecar.index.graph.files import File
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.values import Found, Gap, Object, Outcome, Ref, SymbolId
from sidecar.index.layout import module_of


class Edge(NamedTuple):
    """A use. It is `sure` if it was resolved, and else has only the right name.

    `within` is the number of the named symbol around it, and `inside` that symbol's qualified name.
    """

    path: str
    line: int
    column: int
    length: int
    kind: str
    sure: bool
    within: int
    inside: str
    in_test: bool

    @property
    def place(self) -> tuple[str, int]:
        """Its path and its line."""
        return self.path, self.line


class Guess(NamedTuple):
    """A use that may mean any definition of its name that takes its call. With `as_member`, only a member."""

    edge: Edge
    call: Call | None
    as_member: bool


class Spelling(NamedTuple):
    """A name that a symbol goes by, and where to seek it, as `Files.near` takes them."""

    name: str
    near: str = ""


class Links(NamedTuple):
    """The uses of one name. `renamed` has the other names that imports and exports give to the symbols."""

    known: dict[SymbolId, list[Edge]]
    guesses: list[Guess]
    renamed: dict[SymbolId, list[Spelling]]


class Linker:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._files = resolver.files

    def link(self, file: File, name: str) -> Links:
        """Resolves each use of a name in a file."""
        known: dict[SymbolId, list[Edge]] = defaultdict(list)
        guesses: list[Guess] = []
        is_imported = name == WHOLE
        # Most uses of a name start from the same term. Their arguments matter only where they choose an overload.
        has_overloads = self._resolver.lookups.rules(file).OVERLOADS
        resolved: dict[tuple[int, int], tuple[Outcome, list[SymbolId]]] = {}
        for use in file.unit.uses(name):
            key = use.term, use.call if has_overloads else bool(use.call)
            if key not in resolved:
                outcome = self._resolver.resolve(file, use)
                refs = self.meant(outcome) if isinstance(outcome, Found) else ()
                resolved[key] = outcome, [*map(self._files.id_of, refs)]
            outcome, targets = resolved[key]
            is_imported |= use.kind == "import"
            if isinstance(outcome, Found):
                edge = edge_at(file, use, outcome.sure)
                for target in targets:
                    known[target].append(edge)
            elif is_unknown(file, use, outcome) and not (use.guarded and use.kind == "write"):
                guesses.append(_guess(file, use))
        return Links(known, guesses, self.renamings(file, name) if is_imported else {})

    def meant(self, found: Found) -> Iterable[Ref]:
        """The symbols that a use leads to. A module that is a function or a class stands for that too."""
        if found.refs[0].number != FILE:
            return found.refs
        match self._resolver.value_of(found):
            case Found(refs):
                return dict.fromkeys([*found.refs, *refs])
            case Object(ref):
                return dict.fromkeys([*found.refs, ref])
        return found.refs

    def renamings(self, file: File, name: str) -> dict[SymbolId, list[Spelling]]:
        """The other names that a file's imports and exports give to what has this one."""
        renamed: dict[SymbolId, list[Spelling]] = defaultdict(list)
        for symbol in file.aliases.get(name, ()):
            # Any name may be given to a module's default or whole value, so it is sought where the module is imported.
            near = f"/{module_of(file.path)}" if symbol.name in ("default", WHOLE) else ""
            names = [WHOLE, "default"] if symbol.name == WHOLE else [symbol.name]
            found = self._resolver.outcome(file, symbol.type)
            for ref in self.meant(found) if isinstance(found, Found) else ():
                renamed[self._files.id_of(ref)] += [Spelling(other, near) for other in names]
        return renamed


def edge_at(file: File, use: Use, sure: bool) -> Edge:
    return Edge(file.path, use.line, use.column, use.length, use.kind, sure, *file.surroundings(use.within))


def is_unknown(file: File, use: Use, outcome: Outcome) -> bool:
    """Whether a use that was not resolved may mean any definition of its name."""
    if not isinstance(outcome, Gap):
        return outcome is None
    match file.unit.terms[use.term]:
        case ("name", *_):
            return outcome.otherwise is None  # It may be a member of a receiver that is not written.
        case ("member", *_):
            return bool(outcome.holder) and use.kind != "import"
    return False


def _guess(file: File, use: Use) -> Guess:
    match file.unit.terms[use.term]:
        case ("member", owner, *_):
            as_member = use.kind != "import" and not _is_imported(file, owner)
        case _:
            as_member = False
    return Guess(edge_at(file, use, sure=False), call_at(file.unit, use.call), as_member)


def _is_imported(file: File, term: int) -> bool:
    match file.unit.terms[term]:
        case ("name", name, *_):
            return any(file.unit.symbols[number].kind == "import" for number in file.unit.members(FILE, name))
    return False
