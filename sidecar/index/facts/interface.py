"""What other files can learn of a unit, as a stamp for each name. Lines, and code that yields no type, are left out.

A stamp covers the symbols of a name, the terms of their types, and the symbols around them. So an edit inside a body
changes none, unless it changes what the function returns.
"""

import hashlib
import marshal
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from sidecar.index.facts import Facts
from sidecar.index.facts.unit import EMPTY, FILE, MODULES, Unit
from sidecar.workspace.generated import looks_generated

HEADER = "<file>"  # the stamp of each name that the file lacks

# For each kind of term, its parts that are terms or tuples of terms, and the part that is a symbol.
INNER_TERMS = {
    **dict.fromkeys(("member", "class", "super", "either", "item", "argument", "parameter"), (1,)),
    **dict.fromkeys(("library", "variable"), (2,)),
    "instance": (1, 2),
    "call": (1, 2, 5),
}
_INNER_SYMBOL = {"name": 2, "symbol": 1}
_QUOTED = re.compile(r"""["'`].*["'`]""")
_WORD = re.compile(r"[^\W_]+(?:_[^\W_]+)*")  # Two underscores join words, as in a query on a related field.


class Summary(NamedTuple):
    """The little of a file's facts that is kept in memory for every file.

    `stamp` is that of the whole interface. `problem` says why the graph could not read the file, if so. One that
    `is_set_aside` has no outline either. `names` holds those that it defines, as `name_key` spells them, and `quoted`
    the words between its quotation marks.
    """

    stamp: int
    definitions: int
    problem: str
    is_set_aside: bool
    syntax_errors: int
    looks_generated: bool
    names: str
    quoted: str

    def may_quote(self, name: str) -> bool:
        return all(map(self.quoted.__contains__, _spaced_words(name)))


def paths_that_may_quote(name: str, summaries: Mapping[str, Summary]) -> list[str]:
    """Asks `may_quote` of many files, in a fraction of the time."""
    paths = list(summaries)
    for word in _spaced_words(name):
        paths = [path for path in paths if word in summaries[path].quoted]
    return paths


def interface_of(unit: Unit) -> dict[str, int]:
    """The stamp of each name."""
    return _Stamps(unit).by_name()


def summary_of(facts: Facts, unit: Unit, interface: dict[str, int], text: str) -> Summary:
    defined = (name for name, numbers in unit.by_name.items() if any(unit.symbols[n].kind != "import" for n in numbers))
    quoted = sorted({*_WORD.findall(" ".join(_QUOTED.findall(text)))})
    return Summary(
        stamp=stamp_of(sorted(interface.items())),
        definitions=len(facts.definitions),
        problem=facts.problem,
        is_set_aside=False,
        syntax_errors=facts.errors,
        looks_generated=looks_generated(text),
        names="".join(map(name_key, defined)),
        quoted=f" {' '.join(quoted)} ",
    )


def name_key(name: str) -> str:
    """How a name stands in `Summary.names`."""
    return f" {name.lstrip('#').lower()} "


@lru_cache(maxsize=1000)
def _spaced_words(name: str) -> list[str]:
    return [f" {word} " for word in _WORD.findall(name)]


def stamp_of(value: object) -> int:
    """A hash of plain tuples, lists, strings and numbers. It is the same in every process, and SQLite can hold it."""
    # Later versions of the format depend on which equal strings are the same object.
    data = marshal.dumps(value, 2)  # type: ignore[arg-type]
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


class _Stamps:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._symbols = {FILE: stamp_of((unit.symbols[FILE].marks, unit.ids[unit.exports]))}
        self._terms: dict[int, int] = {}
        self._mentioned: list[int] = []

    def by_name(self) -> dict[str, int]:
        unit = self._unit
        stamps = {name: stamp_of([*map(self._symbol, numbers)]) for name, numbers in unit.by_name.items()}
        # A symbol with no name can be reached only through a term. The list grows while it is read.
        for number in self._mentioned:
            while number != FILE:
                if (key := unit.key(number)) not in stamps:
                    stamps[key] = self._symbol(number)
                number = unit.symbols[number].parent
        stamps[MODULES] = stamp_of(
            [unit.last_name(number) for number, term in enumerate(unit.terms) if term[0] == "module"]
        )
        stamps[HEADER] = self._symbols[FILE]
        return stamps

    def _symbol(self, number: int) -> int:
        if number not in self._symbols:
            symbol, term = self._unit.symbols[number], self._term
            parameters = symbol.parameters and [
                (parameter.name, term(parameter.type), parameter.optional, parameter.kind)
                for parameter in symbol.parameters
            ]
            place = self._symbol(symbol.parent), self._unit.ids[number]
            types = term(symbol.type), [*map(term, symbol.bases)], symbol.generics
            self._symbols[number] = stamp_of((place, symbol.name, symbol.kind, symbol.marks, types, parameters))
        return self._symbols[number]

    def _term(self, number: int) -> int:
        if number not in self._terms:
            parts = list(self._unit.terms[number])
            for position in INNER_TERMS.get(parts[0], ()):
                inner = parts[position]
                parts[position] = self._term(inner) if isinstance(inner, int) else [self._term(term) for term in inner]
            if position := _INNER_SYMBOL.get(parts[0], 0):
                self._mentioned.append(parts[position])
                parts[position] = self._unit.ids[parts[position]], self._scope(parts[position])
            self._terms[number] = stamp_of(parts)
        return self._terms[number]

    def _scope(self, number: int) -> list[tuple[str, tuple[str, ...]]]:
        """What decides how a name is sought from a symbol outwards."""
        symbols = self._unit.symbols
        return [(symbols[around].kind, symbols[around].marks) for around in self._unit.around(number)]


NO_INTERFACE = interface_of(Unit(EMPTY))
