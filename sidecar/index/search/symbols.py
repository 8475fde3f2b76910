"""Where a name is defined, and where it is used."""

import re
from bisect import bisect_right
from typing import NamedTuple

from sidecar.index.facts import Definition, Facts
from sidecar.index.store.corpus import Corpus

LESSER_KINDS = ("text", "section", "key", "declaration", "field", "variable")

_SEPARATOR = re.compile(r"::|->|[.#\\/:]")


class Hit(NamedTuple):
    path: str
    definition: Definition
    score: float = 0.0


class Site(NamedTuple):
    """A line that holds a name. `imports` says that the graph resolves it to the definition."""

    path: str
    line: int
    enclosing: Definition | None
    imports: bool


def definitions(corpus: Corpus, name: str) -> list[Hit]:
    """Source comes before tests and documents, and a body before a declaration or a field of the same name."""
    found = locate(corpus, name)
    outlines = {path: corpus.outline(path) for path in {path for path, _, _ in found}}
    found.sort(key=lambda one: (one[0] in corpus.layout.side, one[2] in LESSER_KINDS))
    return [Hit(path, outlines[path].passage(number)) for path, number, _ in found]


def locate(corpus: Corpus, name: str) -> list[tuple[str, int, str]]:
    """The path, number and kind of each definition. Another letter case counts only if the exact one has none."""
    name = _bare(name)
    parts = _parts(name)
    exact: list[tuple[str, int, str]] = []
    loose: list[tuple[str, int, str]] = []
    # A heading or a key may hold what would otherwise separate a name from its class.
    for plain, outer in {name: [], **dict.fromkeys(parts[-1:], parts[:-1])}.items():
        ending = f".{plain}".lower()
        for path in corpus.with_symbol("d", plain):
            names, kinds = corpus.names(path)
            for number in [number for number, full in enumerate(names) if f".{full}".lower().endswith(ending)]:
                if _is_inside(f"{path}.{names[number][: -len(plain)]}", outer):
                    (exact if names[number].endswith(plain) else loose).append((path, number, kinds[number]))
    return list(dict.fromkeys(exact or loose))


def uses(corpus: Corpus, name: str, resolved: set[tuple[str, int]]) -> list[Site]:
    """The `resolved` lines, and after them all others that hold the name."""
    plain = next((hit.definition.name for hit in definitions(corpus, name)), (_parts(_bare(name)) or [name])[-1])
    sites = []
    for path in sorted({*corpus.with_symbol("u", plain), *(path for path, _ in resolved)}):
        facts = corpus.facts(path) or Facts()
        lines = {*facts.words.get(plain, ()), *(found.line for found in facts.imports if found.name == plain)}
        lines |= {line for home, line in resolved if home == path}
        sites += [
            Site(path, line, enclosing(facts.definitions, line), (path, line) in resolved) for line in sorted(lines)
        ]
    return sorted(sites, key=lambda site: (not site.imports, site.path in corpus.layout.side))


def enclosing(candidates: list[Definition], line: int) -> Definition | None:
    begun = candidates[: bisect_right(candidates, line, key=lambda found: found.start_line)]
    return next((found for found in reversed(begun) if found.end_line >= line), None)


def owners_of_lines(definitions: list[Definition]) -> dict[int, Definition]:
    """The innermost definition around each line that is in one."""
    return {line: found for found in definitions for line in range(found.start_line, found.end_line + 1)}


def _bare(name: str) -> str:
    return name.strip().strip("`").removesuffix("()")


def _parts(name: str) -> list[str]:
    return [part for part in _SEPARATOR.split(name) if part]


def _is_inside(place: str, outer: list[str]) -> bool:
    """Whether the names are, in this order, among a definition's folders, module and classes."""
    around = iter(_parts(place.lower()))
    return all(part.lower() in around for part in outer)
