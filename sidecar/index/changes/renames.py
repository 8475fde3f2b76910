"""What a removed definition was renamed to, and the text that mends a use of it."""

import re
from collections import Counter
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from sidecar.index.changes.faults import BytePosition, Renaming
from sidecar.index.changes.queries import form_of, position_of, whole_word
from sidecar.index.changes.suspects import passes_on
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import Symbol, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Ref

_MOST_NAMES_COMPARED = 200  # Each is compared with every other.
_LINES_AROUND = 40  # A list of imports, or the keys of an object, may reach this far.


class Successor(NamedTuple):
    """A definition's new name. If it is `interchangeable`, it has the same kind and parameters, and can be a fix."""

    name: str
    interchangeable: bool


class _Definitions:
    def __init__(self, symbols: list[Symbol], lines: list[str]) -> None:
        self.by_name = {symbol.name: symbol for symbol in symbols}
        self.by_code: dict[tuple[str, ...], list[str]] = {}
        for symbol in symbols:
            for code in _codes(lines, symbol):
                self.by_code.setdefault(code, []).append(symbol.name)


class Renames:
    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self.successor = cache(self._find_successor)
        self.stale_override = cache(self._find_stale_override)
        self._old_lines = cache(lambda path: versions.old_text(path).split("\n"))
        self._new_lines = cache(lambda path: versions.new_text(path).split("\n"))
        self._line_counts = cache(lambda path: Counter(self._new_lines(path)))
        self._uses_by_scope = cache(self._group_uses)
        self._gained_and_lost = cache(self._compare_scope)
        self._would_clash = cache(self._find_clash)
        self._is_taken = cache(self._find_local)

    def renaming(self, file: File, use: Use, old: str, new: str) -> Renaming | None:
        """What mends a use. Nothing does if the new name may mean something else there, or the old is not spelt."""
        replacement = self._respelled(file, use, old, new)
        if replacement is None or (form_of(file, use.term) == "name" and self._is_taken(file.path, use.within, new)):
            return None
        binding = self._binding(file, use, old)
        if binding is None or replacement != new:
            return Renaming(replacement)
        if (followers := self._followers(file, binding, use, new)) is not None:
            return Renaming(new, followers)
        alias = self._versions.conventions(file).IMPORT_ALIAS
        return Renaming(alias.format(old=old, new=new)) if alias else None

    def _followers(self, file: File, binding: Symbol, imported: Use, new: str) -> tuple[BytePosition, ...] | None:
        """The uses of what an import binds. None if the file must keep the old name, so that it needs an alias."""
        old, lines = binding.name, self._new_lines(file.path)
        if passes_on(file, binding) or self._would_clash(file.path, new):
            return None
        uses = self._uses_by_scope(file.path, old).get(binding.parent, [])
        followers = [use for use in uses if position_of(use) != position_of(imported)]
        if any(self._respelled(file, follower, old, new) != new for follower in followers):
            return None
        # A fix finds these lines by their text, so no line that means something else may read the same.
        following = Counter(lines[number - 1] for number in {follower.line for follower in followers})
        if any(self._line_counts(file.path)[line] > count for line, count in following.items()):
            return None
        return tuple(map(position_of, followers))

    def _group_uses(self, path: str, name: str) -> dict[int | None, list[Use]]:
        """The bare uses of a name, by the scope that binds it."""
        file, groups = self._new.files[path], dict[int | None, list[Use]]()
        for use in file.unit.uses(name):
            if form_of(file, use.term) == "name":
                scope = next((scope for scope in file.unit.around(use.within) if file.unit.members(scope, name)), None)
                groups.setdefault(scope, []).append(use)
        return groups

    def _find_clash(self, path: str, name: str) -> bool:
        """Whether the file binds a name, or spells it other than as a member. An import under it could clash."""
        text = self._versions.new_text(path)
        return bool(re.search(rf"(?<![\w$.]){re.escape(name)}(?![\w$])", text))

    def _find_successor(self, ref: Ref) -> Successor | None:
        """A definition that is new in the same scope, and has the same code or else a similar name."""
        was = self._old.files[ref.path]
        symbol = was.unit.symbols[ref.number]
        added, removed = self._gained_and_lost(ref.path, was.place(ref.number)[1:])
        # One line, such as that of a field or a constant, is often the same by chance.
        is_telling = symbol.end_line > symbol.start_line or symbol.parameters is not None or len(added.by_name) == 1
        for code in _codes(self._old_lines(was.path), symbol):
            twins, rivals = added.by_code.get(code, []), removed.by_code.get(code, [])
            if len(twins) == len(rivals) == 1 and is_telling:
                return Successor(twins[0], True)
        if max(len(added.by_name), len(removed.by_name)) > _MOST_NAMES_COMPARED:
            return None
        if not (similar := get_close_matches(symbol.name, added.by_name, n=1)):
            return None
        is_mutual = get_close_matches(similar[0], removed.by_name, n=1) == [symbol.name]
        return Successor(similar[0], is_mutual and _signature(added.by_name[similar[0]]) == _signature(symbol))

    def _find_stale_override(self, ref: Ref) -> str:
        """An override that kept a renamed member's old name, if there is one. A renamed call would bypass it."""
        kept = (now for override in self._old.hierarchy.overriders(ref) for now in self._versions.after(override))
        return next(map(self._new.naming.label, kept), "")

    def _compare_scope(self, old_path: str, scope: tuple[str, ...]) -> tuple[_Definitions, _Definitions]:
        """What a scope has gained, and what it has lost."""
        was, now = self._old.files[old_path], self._new.files[self._versions.new_path(old_path)]
        added = _Definitions(_only_in(now, was, scope), self._new_lines(now.path))
        return added, _Definitions(_only_in(was, now, scope), self._old_lines(old_path))

    def _respelled(self, file: File, use: Use, old: str, new: str) -> str | None:
        lines = self._new_lines(file.path)
        data, end = lines[use.line - 1].encode(errors="replace"), use.column + use.length
        if data[use.column : end] != old.encode():
            return None
        above = lines[max(use.line - 1 - _LINES_AROUND, 0) : use.line - 1]
        before = "\n".join([*above, data[: use.column].decode(errors="replace")])
        after = "\n".join([data[end:].decode(errors="replace"), *lines[use.line : use.line + _LINES_AROUND]])
        return self._versions.conventions(file).respelled(file, use, before, after, old, new)

    def _binding(self, file: File, use: Use, name: str) -> Symbol | None:
        """The import that a use is, if it brings the name into the file as it is."""
        if use.kind != "import":
            return None
        scopes = (*file.unit.around(use.within), file.unit.exports)
        namesakes = (file.unit.symbols[number] for scope in scopes for number in file.unit.members(scope, name))
        on_line = (symbol for symbol in namesakes if symbol.start_line <= use.line <= symbol.end_line)
        return next((symbol for symbol in on_line if symbol.kind == "import" and symbol.type == use.term), None)

    def _find_local(self, path: str, function: int, name: str) -> bool:
        """Whether a function holds the word, other than as a use: it may be a local's name."""
        unit = self._new.files[path].unit
        around = unit.symbols[function]
        if around.parameters is None or around.name == name:
            return False
        if not whole_word(name).search("\n".join(self._new_lines(path)[around.start_line - 1 : around.end_line])):
            return False
        return not any(use.within == function for use in unit.uses(name))


def _only_in(file: File, other: File, scope: tuple[str, ...]) -> list[Symbol]:
    """The definitions of a scope that another version of the file lacks."""
    here, there = (_definitions_in(version, scope) for version in (file, other))
    return [symbol for name, symbol in here.items() if name not in there]


def _definitions_in(file: File, scope: tuple[str, ...]) -> dict[str, Symbol]:
    """The definitions of a scope by their names. A block that adds to a type is not one of them."""
    numbers = (number for place, numbers in file.places.items() if place[1:] == scope for number in reversed(numbers))
    symbols = (file.unit.symbols[number] for number in numbers)
    return {symbol.name: symbol for symbol in symbols if symbol.name and symbol.kind != "extension"}


def _codes(lines: list[str], symbol: Symbol) -> list[tuple[str, ...]]:
    """A definition's kind and words, with its own name left out: everywhere, and only where it is defined.

    A body may spell the name too, in a recursive call or a message, and a rename may leave those as they were.
    """
    name = whole_word(symbol.name)
    above = "\n".join(lines[symbol.start_line - 1 : symbol.line - 1])
    rest = "\n".join(lines[symbol.line - 1 : symbol.end_line])
    texts = name.sub(" ", f"{above}\n{rest}"), f"{above}\n{name.sub(' ', rest, count=1)}"
    return list(dict.fromkeys((symbol.kind, *text.split()) for text in texts))


def _signature(symbol: Symbol) -> tuple[str, list[tuple[str, bool]]]:
    return symbol.kind, [(parameter.name, parameter.optional) for parameter in symbol.parameters or ()]
