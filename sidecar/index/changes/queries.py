"""Small questions about uses and symbols, so that the comparison need not take terms apart."""

import re
from functools import lru_cache

from sidecar.index.changes.faults import BytePosition, Declaration
from sidecar.index.facts.unit import FUNCTIONS, STAR, TYPES, Symbol, Unit, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Ref, Value, options_of


def form_of(file: File, term: int) -> str:
    """The form of a term, such as "name", "member" or "call". `facts/unit.py` lists them."""
    return str(file.unit.terms[term][0])


def receiver_of(file: File, use: Use) -> int | None:
    """The term of what a member is taken from. None for a use that is not of a member."""
    match file.unit.terms[use.term]:
        case ("member", int(receiver), *_):
            return receiver
    return None


def receivers(graph: Parts, file: File, use: Use) -> tuple[Value, ...]:
    """All that the receiver of a use may be."""
    receiver = receiver_of(file, use)
    return () if receiver is None else options_of(graph.resolver.value(file, receiver))


def position_of(use: Use) -> BytePosition:
    return BytePosition(use.line, use.column, use.length)


def name_position(symbol: Symbol) -> BytePosition:
    return BytePosition(symbol.line, symbol.column, len(symbol.name.encode()))


def declaration_of(graph: Parts, ref: Ref) -> Declaration:
    return Declaration(ref.path, graph.files.symbol(ref).line)


def members_of(graph: Parts, holder: Ref) -> list[Ref]:
    children = graph.files[holder.path].unit.children.get(holder.number, {})
    return [Ref(holder.path, number) for numbers in children.values() for number in numbers]


def parts_of(graph: Parts, ref: Ref) -> list[Ref]:
    """A type, its ancestors in the project, and the blocks that add to any of them."""
    return [part.ref for tier in graph.lineages.of(ref).tiers for part in tier]


def ancestry(graph: Parts, ref: Ref) -> list[Ref]:
    """A type, and then its ancestors in the project."""
    return [tier[0].ref for tier in graph.lineages.of(ref).tiers]


def is_type(graph: Parts, ref: Ref | None) -> bool:
    return ref is not None and graph.files.symbol(ref).kind in TYPES


def has_mark(graph: Parts, refs: list[Ref] | tuple[Ref, ...], mark: str) -> bool:
    return any(mark in graph.files.symbol(ref).marks for ref in refs)


def is_prototype(symbol: Symbol) -> bool:
    return symbol.kind in FUNCTIONS and "declared" in symbol.marks and "abstract" not in symbol.marks


def written_module(spelling: str) -> str:
    """A module as the code names it. A reader may put its kind before that, as in `mod tax`."""
    return spelling.split(" ")[-1]


def whole_word(name: str) -> re.Pattern[str]:
    """A pattern for a name where it is no part of a longer one."""
    return re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")


def star_imports(file: File) -> set[str]:
    """The modules from which a file takes all names."""
    return set(_star_imports(file.unit))


@lru_cache(maxsize=4)
def _star_imports(unit: Unit) -> list[str]:
    """The result is kept, as one file may have many uses to judge."""
    return [unit.last_name(symbol.type) for symbol in unit.symbols if symbol.name == STAR]
