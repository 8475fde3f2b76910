"""Where a name is defined, and where it is used."""

import re
from typing import NamedTuple

from sidecar.index.facts import Definition, Facts
from sidecar.index.store.corpus import Corpus

# A passage of one of these kinds holds no behaviour of its own, so it yields to a body of the same name.
LESSER_KINDS = ("text", "section", "key", "declaration", "field", "variable")

_SEPARATOR = re.compile(r"::|->|[.#\\/:]")


class Hit(NamedTuple):
    path: str
    definition: Definition
    score: float = 0.0


class Site(NamedTuple):
    """A line that holds a name."""

    path: str
    line: int
    enclosing: Definition | None
    resolved: bool  # The graph is sure that the line refers to the definition.


class NamedPassage(NamedTuple):
    path: str
    number: int  # its place in the file's outline
    kind: str


def definitions(corpus: Corpus, name: str) -> list[Hit]:
    """Finds a name's definitions. Source comes before tests and documents, and a body before a declaration."""
    passages = locate(corpus, name)
    outlines = {path: corpus.outline(path) for path in {passage.path for passage in passages}}
    passages.sort(key=lambda passage: (passage.path in corpus.layout.side, passage.kind in LESSER_KINDS))
    return [Hit(passage.path, outlines[passage.path].passage(passage.number)) for passage in passages]


def locate(corpus: Corpus, name: str) -> list[NamedPassage]:
    """Finds the passages that define a name. Another letter case counts only if the exact one is not defined."""
    name = _bare(name)
    # The whole name is tried too, as a heading or a key may hold what would otherwise separate a name from its class.
    qualifiers_of: dict[str, list[str]] = {name: []}
    if parts := _parts(name):
        qualifiers_of[parts[-1]] = parts[:-1]
    exact: list[NamedPassage] = []
    other_case: list[NamedPassage] = []
    for plain, qualifiers in qualifiers_of.items():
        ending = f".{plain}".lower()
        for path in corpus.with_symbol("d", plain):
            names, kinds = corpus.names(path)
            for number, full in enumerate(names):
                if f".{full}".lower().endswith(ending) and _is_inside(f"{path}.{full[: -len(plain)]}", qualifiers):
                    (exact if full.endswith(plain) else other_case).append(NamedPassage(path, number, kinds[number]))
    return list(dict.fromkeys(exact or other_case))


def uses(corpus: Corpus, name: str, resolved: set[tuple[str, int]]) -> list[Site]:
    """Lists the `resolved` paths and lines, and after them all other lines that hold the name."""
    last_part = (_parts(_bare(name)) or [name])[-1]
    plain = next((hit.definition.name for hit in definitions(corpus, name)), last_part)
    sites = []
    for path in sorted({*corpus.with_symbol("u", plain), *(path for path, _ in resolved)}):
        facts = corpus.facts(path) or Facts()
        lines = {*facts.words.get(plain, ()), *(found.line for found in facts.imports if found.name == plain)}
        lines |= {line for home, line in resolved if home == path}
        owners = owners_of_lines(facts.definitions)
        sites += [Site(path, line, owners.get(line), (path, line) in resolved) for line in sorted(lines)]
    return sorted(sites, key=lambda site: (not site.resolved, site.path in corpus.layout.side))


def owners_of_lines(definitions: list[Definition]) -> dict[int, Definition]:
    """Gives the innermost definition around each line that lies in one."""
    return {line: found for found in definitions for line in range(found.start_line, found.end_line + 1)}


def _bare(name: str) -> str:
    return name.strip().strip("`").removesuffix("()")


def _parts(name: str) -> list[str]:
    return [part for part in _SEPARATOR.split(name) if part]


def _is_inside(place: str, qualifiers: list[str]) -> bool:
    """Whether the qualifiers are, in this order, among a definition's folders, module and classes."""
    around = iter(_parts(place.lower()))
    return all(qualifier.lower() in around for qualifier in qualifiers)
