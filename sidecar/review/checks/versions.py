"""The graphs from before and after a change, and what a piece of the new code would have meant in the old."""

from collections.abc import Mapping
from copy import copy
from difflib import get_close_matches
from functools import cache
from typing import Any

from sidecar.index.facts.unit import FILE, UNKNOWN, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Ref

# Which parts of each kind of term are terms, or lists of them.
_INNER = {
    **dict.fromkeys(("member", "class", "super", "either", "item", "argument", "parameter"), (1,)),
    **dict.fromkeys(("library", "variable"), (2,)),
    "instance": (1, 2),
    "call": (1, 2, 5),
}


class Versions:
    """`changed` maps each new or deleted path to its old path, or to None if it was added."""

    def __init__(self, old: Parts, new: Parts, changed: Mapping[str, str | None]) -> None:
        self.old = old
        self.new = new
        self.changed = changed
        self._moved = {was: path for path, was in changed.items() if was and was != path}
        self._graft = cache(lambda path: _Graft(self.old_file(path), new.files[path]))

    def old_file(self, path: str) -> File:
        return self.old.files[self.changed.get(path) or path]

    def new_path(self, old_path: str) -> str:
        return self._moved.get(old_path, old_path)

    def before(self, ref: Ref) -> list[Ref]:
        """The old symbols in the place of a new one."""
        return self.old.naming.counterparts(self.old_file(ref.path).path, self.new.files[ref.path], ref.number)

    def after(self, ref: Ref) -> list[Ref]:
        return self.new.naming.counterparts(self.new_path(ref.path), self.old.files[ref.path], ref.number)

    def successor(self, ref: Ref) -> str | None:
        """A name like an old symbol's that is new in the same place."""
        was, now = self.old.files[ref.path], self.new.files[self.new_path(ref.path)]
        name, *around = was.place(ref.number)
        fresh = [place[0] for place in now.places if list(place[1:]) == around and place not in was.places]
        return next(iter(get_close_matches(name, fresh, n=1)), None)

    def has_same_calls(self, path: str, name: str) -> bool:
        """Whether no call of that name in the file has gained or lost an argument, or is new."""

        def counts(file: File) -> list[int]:
            return [len(file.unit.terms[one.call][2]) for one in file.unit.uses(name) if one.call]

        return counts(self.old_file(path)) == counts(self.new.files[path])

    def formerly(self, path: str, use: Use) -> tuple[File, Use]:
        """A use, as if it stood in the old version of its file."""
        graft = self._graft(path)
        return graft.file, use._replace(term=graft.term(use.term), call=graft.term(use.call))


class _Graft:
    """A copy of an old file, which takes in terms of the new one."""

    def __init__(self, old: File, new: File) -> None:
        self.file = copy(old)
        self.file.unit, self.file.results = copy(old.unit), {}
        self.file.unit.terms = list(old.unit.terms)
        self._new = new
        self._terms = {UNKNOWN: UNKNOWN}

    def term(self, number: int) -> int:
        if number not in self._terms:
            self._terms[number] = UNKNOWN  # what a cycle sees
            self._terms[number] = self._translated(list(self._new.unit.terms[number]))
        return self._terms[number]

    def _translated(self, parts: list[Any]) -> int:
        unit = self._new.unit
        match parts:
            case ["symbol", number]:
                if (number := self._symbol(number)) is None:
                    return UNKNOWN
                parts[1] = number
            case ["name", name, scope, _]:
                bound = next(filter(None, (unit.members(one, name) for one in unit.around(scope))), [FILE])[0]
                if unit.symbols[bound].kind == "import" and self._new.place(bound) not in self.file.places:
                    return self.term(unit.symbols[bound].type)
                parts[2] = next(one for one in map(self._symbol, unit.around(scope)) if one is not None)
        for at in _INNER.get(parts[0], ()):
            parts[at] = self.term(parts[at]) if isinstance(parts[at], int) else tuple(map(self.term, parts[at]))
        self.file.unit.terms.append(tuple(parts))
        return len(self.file.unit.terms) - 1

    def _symbol(self, number: int) -> int | None:
        """Of several in one place, such as lambdas, the one in the same turn, if they are as many as before."""
        if self._new.unit.symbols[number].kind == "namespace":
            old, name = self.file.unit, self._new.unit.namespace(number)
            namespaces = (at for at, one in enumerate(old.symbols) if one.kind == "namespace")
            return next((at for at in namespaces if old.namespace(at) == name), None)
        place = self._new.place(number)
        now, before = self._new.places[place], self.file.places.get(place, [])
        return before[now.index(number)] if len(before) == len(now) else None
