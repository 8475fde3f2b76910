"""What a removed definition was renamed to, and the text that mends a use of it."""

import re
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from sidecar.index.changes.faults import Renaming
from sidecar.index.changes.reading import form_of, position_of
from sidecar.index.changes.suspects import passes_on
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import Symbol, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Ref

_LINES_AROUND = 40  # as far as a list of imports or the keys of an object may reach


class Successor(NamedTuple):
    """One that is `interchangeable` is of the same kind and takes the same parameters, so a fix may put it in."""

    name: str
    interchangeable: bool


class Renames:
    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self.successor = cache(self._find_successor)
        self._old_lines = cache(lambda path: versions.old_text(path).split("\n"))
        self._new_lines = cache(lambda path: versions.new_text(path).split("\n"))

    def renaming(self, file: File, use: Use, old: str, new: str) -> Renaming | None:
        """None where the new name may mean something else, or the use is not spelt with the old one."""
        replacement = self._respelled(file, use, old, new)
        if replacement is None or (form_of(file, use.term) == "name" and self._is_taken(file, use, new)):
            return None
        binding = self._binding(file, use, old)
        if binding is None or replacement != new:
            return Renaming(replacement)
        followers = [other for other in file.unit.uses(old) if _is_bound_by(file, other, binding)]
        are_plain = all(self._respelled(file, follower, old, new) == new for follower in followers)
        if are_plain and not passes_on(file, binding) and not _holds_word(self._versions.new_text(file.path), new):
            return Renaming(new, tuple(map(position_of, followers)))
        alias = self._versions.conventions(file).IMPORT_ALIAS
        return Renaming(alias.format(old=old, new=new)) if alias else None

    def _find_successor(self, ref: Ref) -> Successor | None:
        """A definition that is new in the same scope, and has the same code or else a similar name."""
        was, now = self._old.files[ref.path], self._new.files[self._versions.new_path(ref.path)]
        symbol, scope = was.unit.symbols[ref.number], was.place(ref.number)[1:]
        added, removed = _only_in(now, was, scope), _only_in(was, now, scope)
        code = _code(self._old_lines(was.path), symbol)
        twins = [other for other in added if _code(self._new_lines(now.path), other) == code]
        rivals = [other for other in removed if _code(self._old_lines(was.path), other) == code]
        # One line, such as that of a field or a constant, is often the same by chance.
        is_telling = symbol.end_line > symbol.start_line or symbol.parameters is not None or len(added) == 1
        if len(twins) == len(rivals) == 1 and is_telling:
            return Successor(twins[0].name, True)
        by_name = {other.name: other for other in added}
        if not (similar := get_close_matches(symbol.name, by_name, n=1)):
            return None
        is_mutual = get_close_matches(similar[0], [other.name for other in removed], n=1) == [symbol.name]
        return Successor(similar[0], is_mutual and _signature(by_name[similar[0]]) == _signature(symbol))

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
        imports = (symbol for symbol in file.unit.symbols if symbol.kind == "import" and symbol.name == name)
        on_line = (symbol for symbol in imports if symbol.start_line <= use.line <= symbol.end_line)
        return next((symbol for symbol in on_line if symbol.type == use.term), None)

    def _is_taken(self, file: File, use: Use, name: str) -> bool:
        """Whether the function around a use holds the word, other than as a use: it may be a local's name."""
        around = file.unit.symbols[use.within]
        if around.parameters is None or around.name == name:
            return False
        lines = self._new_lines(file.path)[around.start_line - 1 : around.end_line]
        is_used = any(other.within == use.within for other in file.unit.uses(name))
        return not is_used and _holds_word("\n".join(lines), name)


def _only_in(file: File, other: File, scope: tuple[str, ...]) -> list[Symbol]:
    """The definitions of a scope that another version of the file lacks."""
    places = (place for place in file.places if place[1:] == scope and place not in other.places)
    symbols = (file.unit.symbols[file.places[place][0]] for place in places)
    return [symbol for symbol in symbols if symbol.name and symbol.kind != "extension"]


def _code(lines: list[str], symbol: Symbol) -> tuple[str, list[str]]:
    """A definition's kind and words, with its own name left out."""
    text = "\n".join(lines[symbol.start_line - 1 : symbol.end_line])
    return symbol.kind, re.sub(rf"(?<![\w$]){re.escape(symbol.name)}(?![\w$])", " ", text).split()


def _signature(symbol: Symbol) -> tuple[str, list[tuple[str, bool]]]:
    return symbol.kind, [(parameter.name, parameter.optional) for parameter in symbol.parameters or ()]


def _is_bound_by(file: File, use: Use, binding: Symbol) -> bool:
    if form_of(file, use.term) != "name":
        return False
    scopes = file.unit.around(use.within)
    return next((scope for scope in scopes if file.unit.members(scope, binding.name)), None) == binding.parent


def _holds_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w$]){re.escape(word)}(?![\w$])", text))
