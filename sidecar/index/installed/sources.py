"""The types of libraries that are installed as source, in Python, JavaScript, TypeScript and Go."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sidecar.index.catalog import language_of
from sidecar.index.facts import BrokenLanguage
from sidecar.index.facts.unit import STAR, TYPES, WHOLE, Symbol, Unit, Use
from sidecar.index.index import Index
from sidecar.index.installed.modules import Modules, is_library
from sidecar.index.installed.outlines import BaseReading

_MOST_STEPS = 12  # So many imports and aliases may lie between a name and its definition.
_MOST_FILES = 60


class _Module(NamedTuple):
    """The files of a module. A package of Go has many, and any other module one."""

    files: tuple[Path, ...]


class _Definition(NamedTuple):
    module: _Module
    file: Path
    unit: Unit
    number: int

    @property
    def symbol(self) -> Symbol:
        return self.unit.symbols[self.number]


_Meaning = _Module | _Definition


class Sources:
    """Follows names through the files of libraries, of which it parses only a few."""

    def __init__(self, index: Index, modules: Modules) -> None:
        self._index, self._modules, self._snapshot = index, modules, modules.snapshot
        self._units: dict[Path, Unit | None] = {}
        self._under_way: set[tuple[_Module, str]] = set()

    def read(self, candidates: Sequence[str], member: str) -> BaseReading:
        base = candidates[-1]
        types = self._types(self._dotted(self._snapshot.root / self._modules.origin, base))
        unread = [] if types else [base]
        for definition in types:
            if self._has(definition, member):
                return BaseReading(has=True)
            for term in definition.symbol.bases:
                if not (bases := self._types(self._meanings(definition, term))):
                    unread.append(definition.unit.last_name(term))
                types += [found for found in bases if found not in types]
        return BaseReading(False, tuple(unread), any("open" in definition.symbol.marks for definition in types))

    def _dotted(self, importer: Path, name: str) -> list[_Meaning]:
        """What a dotted name stands for. A module's own name may hold dots, so the longest installed one is taken."""
        steps = name.split(".")
        for count in range(len(steps) - 1, 0, -1):
            if found := self._imported(importer, ".".join(steps[:count])):
                for step in steps[count:]:
                    found = [inner for outer in found for inner in self._member(outer, step, 0)]
                return found
        return []

    def _meanings(self, within: _Definition, term: int, steps: int = 0) -> list[_Meaning]:
        """What a term of a definition's file stands for."""
        match within.unit.terms[term] if steps < _MOST_STEPS else None:
            case ("instance" | "class", inner, *_):
                return self._meanings(within, inner, steps)
            case ("either", options):
                groups = [self._meanings(within, option, steps + 1) for option in options]
                return [meaning for group in groups for meaning in group] if all(groups) else []
            case ("symbol", number):
                return self._followed(within._replace(number=number), steps)
            case ("module", spelling):
                return self._imported(within.file, spelling)
            case ("member", owner, name, _):
                owners = self._meanings(within, owner, steps + 1)
                return [meaning for outer in owners for meaning in self._member(outer, name, steps + 1)]
            case ("name", name, scope, _):
                for outer in within.unit.around(scope):
                    if found := self._in_scope(within._replace(number=outer), name, steps + 1):
                        return found
                return self._member(within.module, name, steps + 1)
        return []

    def _types(self, meanings: list[_Meaning]) -> list[_Definition]:
        definitions = (meaning for meaning in meanings if isinstance(meaning, _Definition))
        return [found for found in dict.fromkeys(definitions) if found.symbol.kind in TYPES]

    def _has(self, definition: _Definition, member: str) -> bool:
        """Whether a type has a member in its body, in a block that adds to it, or by an assignment in its module."""
        if definition.unit.members(definition.number, member):
            return True
        for _, unit in self._holding(definition.module, member):
            for number, block in enumerate(unit.symbols):
                if block.kind == "extension" and block.name == definition.symbol.name and unit.members(number, member):
                    return True
        writes = (use for use in definition.unit.uses(member) if use.kind == "write")
        names = {_receiver_name(definition.unit, use) for use in writes}
        return not names.isdisjoint([definition.symbol.name, "prototype"])

    def _member(self, outer: _Meaning, name: str, steps: int) -> list[_Meaning]:
        if isinstance(outer, _Definition):
            return self._in_scope(outer, name, steps)
        if (outer, name) in self._under_way:
            return self._submodule(outer, name)
        self._under_way.add((outer, name))
        try:
            return self._in_module(outer, name, steps) or self._submodule(outer, name)
        finally:
            self._under_way.remove((outer, name))

    def _in_module(self, module: _Module, name: str, steps: int) -> list[_Meaning]:
        for file, unit in self._holding(module, name if len(module.files) > 1 else ""):
            exports = _Definition(module, file, unit, unit.exports)
            if found := self._in_scope(exports, name, steps):
                return found
            for source in self._in_scope(exports, STAR, steps):
                if found := self._member(source, name, steps + 1):
                    return found
            for whole in self._in_scope(exports, WHOLE, steps):
                if found := [whole] if name == "default" else self._member(whole, name, steps + 1):
                    return found
        return []

    def _submodule(self, package: _Module, name: str) -> list[_Meaning]:
        return self._imported(package.files[0], f".{name}") if package.files[0].stem == "__init__" else []

    def _in_scope(self, scope: _Definition, name: str, steps: int) -> list[_Meaning]:
        members = (scope._replace(number=number) for number in scope.unit.members(scope.number, name))
        return [meaning for member in members for meaning in self._followed(member, steps)]

    def _followed(self, definition: _Definition, steps: int) -> list[_Meaning]:
        if definition.symbol.kind in ("import", "alias", "variable"):
            return self._meanings(definition, definition.symbol.type, steps + 1)
        return [definition]

    def _imported(self, importer: Path, spelling: str) -> list[_Meaning]:
        """The module that an import names. Where it has both code and declarations, the declarations are read."""
        files = [file for file in self._modules.files(importer, spelling) if is_library(self._snapshot, file)]
        return [_Module(tuple(files if importer.suffix == ".go" else files[-1:]))] if files else []

    def _holding(self, module: _Module, word: str) -> Iterator[tuple[Path, Unit]]:
        for file in module.files:
            text, language = self._snapshot.text_or_none(str(file)) or "", language_of(file.name)
            if word not in text or not language:
                continue
            if file not in self._units and len(self._units) < _MOST_FILES:
                self._units[file] = _unit(self._index, language.name, text)
            if unit := self._units.get(file):
                yield file, unit


def _receiver_name(unit: Unit, use: Use) -> str:
    match unit.terms[use.term]:
        case ("member", int(receiver), *_):
            return unit.last_name(receiver)
    return ""


@lru_cache(maxsize=32)
def _unit(index: Index, language: str, text: str) -> Unit | None:
    """Parses a file of a library. The result is kept, since a server checks the same bases on every save."""
    packed = index.in_worker(_parse, language, text)
    return Unit(packed) if packed else None


def _parse(language: str, text: str) -> bytes | None:
    from sidecar.index.facts.parse import parse

    try:
        facts = parse(language, text)
    except BrokenLanguage:
        return None
    return None if facts.problem else facts.unit
