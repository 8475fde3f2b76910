"""Where a name is defined, and where it is used."""

import re
from typing import NamedTuple

from sidecar.index.corpus import Corpus
from sidecar.index.facts import Definition, Facts
from sidecar.index.layout import module_of

LESSER_KINDS = ("text", "section", "key", "declaration", "field", "variable")

_SEPARATOR = re.compile(r"::|->|[.#\\/:]")


class Hit(NamedTuple):
    path: str
    definition: Definition
    score: float = 0.0


class Site(NamedTuple):
    """A use of a name. `imports` says that its file imports a definition of that name, or holds one."""

    path: str
    line: int
    enclosing: Definition | None
    imports: bool


def definitions(corpus: Corpus, name: str) -> list[Hit]:
    """Source comes before tests and documents, and a body before a declaration or a field of the same name."""
    found = locate(corpus, name)
    outlines = {path: corpus.outline(path).passages for path in {path for path, _, _ in found}}
    found.sort(key=lambda one: (bool(corpus.layout.roles[one[0]]), one[2] in LESSER_KINDS))
    return [Hit(path, Definition._make(outlines[path][number])) for path, number, _ in found]


def locate(corpus: Corpus, name: str) -> list[tuple[str, int, str]]:
    """The path, number and kind of each definition. Another letter case counts only if the exact one has none."""
    name = _bare(name)
    parts = _parts(name)
    exact, loose = [], []
    # A heading or a key may hold what would otherwise separate a name from its class.
    for plain, outer in {name: [], **dict.fromkeys(parts[-1:], parts[:-1])}.items():
        ending = f".{plain}".lower()
        for path in corpus.with_symbol("d", plain):
            names, kinds = corpus.names(path)
            for number in [number for number, full in enumerate(names) if f".{full}".lower().endswith(ending)]:
                if _is_inside(f"{path}.{names[number][: -len(plain)]}", outer):
                    (exact if names[number].endswith(plain) else loose).append((path, number, kinds[number]))
    return list(dict.fromkeys(exact or loose))


def uses(corpus: Corpus, name: str) -> list[Site]:
    """Types are not resolved, so the uses of `Class.method` are those of any `method`, the likeliest first."""
    targets = definitions(corpus, name)
    name = _bare(name)
    plain = targets[0].definition.name if targets else (_parts(name) or [name])[-1]
    homes = {hit.path for hit in targets}
    owners = {part for hit in targets for part in _parts(hit.definition.qualified_name)}
    modules = {_module(path) for path in homes}
    sites = []
    for path in corpus.with_symbol("u", plain):
        facts = corpus.facts(path)
        imports = path in homes or _imports(facts, owners, modules)
        named = [found for found in facts.imports if found.name == plain]
        lines = {line for used in (plain, *(found.alias for found in named)) for line in facts.uses.get(used, ())}
        lines.update(found.line for found in named)
        sites += [Site(path, line, enclosing(facts.definitions, line), imports) for line in sorted(lines)]
    return sorted(sites, key=lambda site: (not site.imports, bool(corpus.layout.roles[site.path])))


def enclosing(candidates: list[Definition], line: int) -> Definition | None:
    around = [found for found in candidates if found.start_line <= line <= found.end_line]
    return min(reversed(around), key=lambda found: found.end_line - found.start_line, default=None)


def _bare(name: str) -> str:
    return name.strip().strip("`").removesuffix("()")


def _parts(name: str) -> list[str]:
    return [part for part in _SEPARATOR.split(name) if part]


def _is_inside(place: str, outer: list[str]) -> bool:
    """Whether the names are, in this order, among a definition's folders, module and classes."""
    around = iter(_parts(place.lower()))
    return all(part.lower() in around for part in outer)


def _module(path: str) -> str:
    """The word by which an import names a file."""
    return path.rpartition("/")[0].rpartition("/")[2] if path.endswith(".go") else module_of(path)


def _imports(facts: Facts, owners: set[str], modules: set[str]) -> bool:
    return any(
        found.name in owners or found.name in modules or modules.intersection(_parts(found.module)[-2:])
        for found in facts.imports
    )
