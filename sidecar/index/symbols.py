"""Where a name is defined, and where it is used."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from sidecar.index.corpus import Corpus
from sidecar.index.facts import Definition, Facts
from sidecar.index.ranking import Hit, is_aside

_SEPARATOR = re.compile(r"::|->|[.#\\/:]")
_NOT_CODE = ("section", "key")


class Site(NamedTuple):
    """A use of a name. `imports` says that its file imports a definition of that name, or holds one."""

    path: str
    line: int
    enclosing: Definition | None
    imports: bool


def definitions(corpus: Corpus, name: str) -> list[Hit]:
    """Code comes before tests and documents. Another letter case counts only if the exact one is not defined."""
    name = name.strip().removesuffix("()")
    parts = _parts(name)
    hits = []
    for plain in dict.fromkeys([name, *parts[-1:]]):
        for path in corpus.with_symbol("d", plain):
            outline = corpus.outline(path)
            for fields in outline.passages[: outline.definitions]:
                if fields[0].lower() == plain.lower():
                    definition = Definition._make(fields)
                    if plain == name or _is_inside(path, definition, parts[:-1]):
                        hits.append(Hit(path, definition))
    hits = [hit for hit in hits if hit.definition.name in (name, *parts[-1:])] or hits
    return sorted(hits, key=lambda hit: (hit.definition.kind in _NOT_CODE, is_aside(hit.path), hit.path))


def uses(corpus: Corpus, name: str) -> list[Site]:
    """Types are not resolved, so the uses of `Class.method` are those of any `method`, the likeliest first."""
    targets = definitions(corpus, name)
    name = name.strip().removesuffix("()")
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
    return sorted(sites, key=lambda site: (not site.imports, is_aside(site.path)))


def enclosing(candidates: list[Definition], line: int) -> Definition | None:
    around = [found for found in candidates if found.start_line <= line <= found.end_line]
    return min(reversed(around), key=lambda found: found.end_line - found.start_line, default=None)


def _parts(name: str) -> list[str]:
    return [part for part in _SEPARATOR.split(name) if part]


def _is_inside(path: str, definition: Definition, outer: list[str]) -> bool:
    """Whether the names are, in this order, among the definition's folders, module and classes."""
    place = iter(_parts(f"{path}.{definition.qualified_name.removesuffix(definition.name)}".lower()))
    return all(part.lower() in place for part in outer)


def _module(path: str) -> str:
    """The word by which an import names a file."""
    file = PurePosixPath(path)
    is_folder = file.stem in ("__init__", "index", "mod", "init") or file.suffix == ".go"
    return file.parent.name if is_folder else file.stem


def _imports(facts: Facts, owners: set[str], modules: set[str]) -> bool:
    return any(
        found.name in owners or found.name in modules or modules.intersection(_parts(found.module)[-2:])
        for found in facts.imports
    )
