"""Where a file's imports say that a name comes from."""

import re
from collections.abc import Iterator
from pathlib import Path

from sidecar.index.facts import Facts, Import
from sidecar.index.search.symbols import LESSER_KINDS

Chain = tuple[str, ...]  # These are the steps of a dotted name.

NO_SCRIPT = (".py", ".pyi", ".go", ".rs")

# The types that Rust code names with no import.
_RUST_PRELUDE = {
    "Box": "std::boxed",
    "Iterator": "std::iter::traits::iterator",
    "Option": "std::option",
    "Result": "std::result",
    "String": "std::string",
    "Vec": "std::vec",
}


def imported_as(path: str, facts: Facts, chain: Chain) -> list[tuple[str, Chain]]:
    """Each module from which a file imports the first name of the chain, and the name that it has there."""
    return [lead for found in facts.imports for lead in _bound(path, found, chain)]


def leads(path: str, facts: Facts, chain: Chain) -> Iterator[tuple[str, Chain]]:
    """Each module in which a file's use of a name may be defined, and the name that it has there."""
    lines = set(facts.words.get(chain[0], ()))
    if bound := imported_as(path, facts, chain):
        yield from bound
        return
    if path.endswith(".rs") and chain[0] in _RUST_PRELUDE:
        yield _RUST_PRELUDE[chain[0]], chain
    if path.endswith(".rs") and chain[0] in ("std", "alloc", "core") and len(chain) > 2:
        yield "::".join(chain[:2]), chain[2:]
        return
    yield chain[0], chain[1:]
    for imported in facts.imports:
        # The name stands on one line with a module's, as in `requests.Session()`.
        if imported.name == "*" or not lines.isdisjoint(facts.words.get(_local_name(path, imported), ())):
            yield imported.module, chain


def onward(file: Path, facts: Facts, chain: Chain) -> Iterator[tuple[str, Chain]]:
    """Where a file may have a name from: an alias, a base class, an import, a submodule, or a module taken whole."""
    for owner in (definition for definition in facts.definitions if definition.qualified_name == chain[0]):
        if owner.kind in LESSER_KINDS and (alias := re.search(r"= (?P<target>[A-Za-z_$][\w$.]*)$", owner.signature)):
            yield "", (*alias["target"].split("."), *chain[1:])
        elif len(chain) == 2 and owner.kind in ("class", "interface"):
            _, _, heritage = owner.signature.partition(owner.name)
            bases = re.findall(r"[A-Za-z_$][\w$.]*", heritage)
            yield from (("", (*base.split("."), chain[-1])) for base in bases)
    if file.suffix == ".go":
        return
    for imported in facts.imports:
        if chain[0] == _local_name(file.name, imported):
            yield from _bound(file.name, imported, chain)
    if file.stem == "__init__" or file.suffix == ".rs":
        yield ("self::" if file.suffix == ".rs" else ".") + chain[0], chain[1:]
    # In CommonJS, `module.exports = require("./lib")` is an import with no name.
    nameless = "" if file.suffix in (".js", ".cjs") else "*"
    yield from (
        (imported.module, chain)
        for imported in facts.imports
        if imported.name in ("*", nameless) and not imported.alias
    )


def _bound(path: str, found: Import, chain: Chain) -> Iterator[tuple[str, Chain]]:
    if found.name and found.name not in ("*", "self"):
        if chain[0] in (found.alias, found.name):
            yield found.module, chain[1:] if found.name == "default" else (found.name, *chain[1:])
    elif chain[0] == _local_name(path, found):
        whole = found.alias or not path.endswith((".py", ".pyi"))
        yield found.module if whole else chain[0], chain[1:]


def _local_name(path: str, found: Import) -> str:
    """The name that an import binds in its file."""
    if found.alias:
        return found.alias
    if path.endswith(".go"):
        # A package is named after its last folder, without a version or an affix such as `go-`.
        folder = re.sub(r"[/.]v\d+$", "", found.module).split("/")[-1]
        return re.sub(r"^go-|[.-]go$", "", folder)
    if found.name and found.name != "self":
        return found.name
    return found.module.split("::")[-1].split(".")[0]
