"""Carries uses between two versions of a file: which are new, and what each would have meant in the old one."""

from collections.abc import Iterator
from copy import copy
from typing import Any

from sidecar.index.facts.interface import INNER_TERMS
from sidecar.index.facts.unit import FILE, UNKNOWN, Use
from sidecar.index.graph.files import File


def new_uses(old: File, new: File) -> Iterator[tuple[str, Use]]:
    """The uses that the old version has nowhere: with that name, from that receiver, with that many arguments."""
    if old.unit is new.unit:
        return iter(())
    before, after = _Shapes(old), _Shapes(new)
    known = {before.of_use(use) for _, use in old.unit.all_uses()}
    return ((name, use) for name, use in new.unit.all_uses() if after.of_use(use) not in known)


class OldFileCopy:
    """A copy of an old file, which takes in terms of the new one."""

    def __init__(self, old: File, new: File) -> None:
        self.file = copy(old)
        self.file.unit, self.file.results = copy(old.unit), {}
        self.file.unit.terms = list(old.unit.terms)
        self._new = new
        self._terms = {UNKNOWN: UNKNOWN}

    def term(self, number: int) -> int:
        if number not in self._terms:
            self._terms[number] = UNKNOWN  # This is what a cycle sees.
            self._terms[number] = self._translated(list(self._new.unit.terms[number]))
        return self._terms[number]

    def _translated(self, parts: list[Any]) -> int:
        unit = self._new.unit
        match parts:
            case ["symbol", number]:
                if (number := self._symbol(number)) is None:
                    return UNKNOWN
                parts = ["symbol", number]
            case ["name", name, scope, want]:
                imported = _import_of(self._new, name, scope)
                if imported is not None and self._new.place(imported) not in self.file.places:
                    return self._through_new_import(unit.symbols[imported].type, want)
                old_scopes = map(self._symbol, unit.around(scope))
                parts = ["name", name, next(old for old in old_scopes if old is not None), want]
        for index in INNER_TERMS.get(parts[0], ()):
            parts[index] = (
                self.term(parts[index]) if isinstance(parts[index], int) else tuple(map(self.term, parts[index]))
            )
        self.file.unit.terms.append(tuple(parts))
        return len(self.file.unit.terms) - 1

    def _through_new_import(self, imported: int, want: str) -> int:
        """What a name means by an import that the old version lacks. An imported function is never a field."""
        match self._new.unit.terms[imported]:
            case ("member", owner, name, _) if want == "field":
                return self._translated(["member", owner, name, want])
        return self.term(imported)

    def _symbol(self, number: int) -> int | None:
        """The old symbol for a new one. Lambdas share a place, and pair up in order unless their number changed."""
        if self._new.unit.symbols[number].kind == "namespace":
            old, name = self.file.unit, self._new.unit.namespace(number)
            namespaces = (index for index, symbol in enumerate(old.symbols) if symbol.kind == "namespace")
            return next((index for index in namespaces if old.namespace(index) == name), None)
        place = self._new.place(number)
        now, before = self._new.places[place], self.file.places.get(place, [])
        return before[now.index(number)] if len(before) == len(now) else None


class _Shapes:
    """Hashes of a file's terms that are equal in another version of it, wherever the code is alike."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._shapes: dict[int, int] = {}

    def of_use(self, use: Use) -> tuple[int, int]:
        return self._of(use.term), self._of(use.call)

    def _of(self, term: int) -> int:
        if term not in self._shapes:
            self._shapes[term] = 0  # This is what a cycle sees.
            try:
                self._shapes[term] = hash(self._described(term))
            except RecursionError:  # A chain of a thousand calls is not resolved either.
                return 0
        return self._shapes[term]

    def _described(self, term: int) -> object:
        match parts := list(self._file.unit.terms[term]):
            case ["symbol", number]:
                return self._file.place(number)
            case ["name", name, scope, _]:
                imported = _import_of(self._file, name, scope)
                return name, imported and self._of(self._file.unit.symbols[imported].type)
            case ["call", callee, arguments, keywords, spread, _]:
                return self._of(callee), len(arguments), keywords, spread
        for index in INNER_TERMS.get(parts[0], ()):
            parts[index] = (
                self._of(parts[index]) if isinstance(parts[index], int) else tuple(map(self._of, parts[index]))
            )
        return tuple(parts)


def _import_of(file: File, name: str, scope: int) -> int | None:
    """The import that binds a name in a scope, if one does."""
    candidates = (file.unit.members(outer, name) for outer in file.unit.around(scope))
    bound = next(filter(None, candidates), [FILE])[0]
    return bound if file.unit.symbols[bound].kind == "import" else None
