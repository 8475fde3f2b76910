"""The symbols that a person means by a name, a line or a cursor."""

import re
from collections.abc import Iterable, Iterator

from sidecar.index.catalog import is_resolved
from sidecar.index.facts import Definition
from sidecar.index.facts.unit import FILE, FUNCTIONS, TYPES, VALUES
from sidecar.index.graph.files import File
from sidecar.index.graph.links import Linker, is_unknown
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.values import Found, Ref
from sidecar.index.layout import role_of

_SEPARATOR = re.compile(r"::|->|[.#\\/:]|^\(\*?|\)\.")  # Go writes `(*Cart).Add`.
# A name of several words is seldom that of a library's member too.
_TELLING = re.compile(r"[a-z](?:_[a-z]|[A-Z])")
_RECEIVERS = ("self", "Self", "cls", "this", "$this")
_MOST_FILES = 2  # One thing may have a declaration in one file and a body in another.
_UNNAMED = ("import", "extension", "namespace", "exports")


class Naming:
    def __init__(self, resolver: Resolver, linker: Linker) -> None:
        self._resolver = resolver
        self._linker = linker
        self._files, self._lookups, self._lineages = resolver.files, resolver.lookups, resolver.lineages

    def named(self, spelling: str) -> list[Ref]:
        """The definitions of a name, which may have `self`, types, a module or folders before it.

        Another letter case counts only if nothing else does. Tests come last, and fields after code.
        """
        *outer, name = _steps_of(spelling)
        if len(outer) == 1 and outer[0] in _RECEIVERS:
            return [ref for ref in self.named(name) if self._lineages.owner(ref)]
        in_any_case = list(self._defined_in(outer, name))
        exact = [ref for ref in in_any_case if self._files.symbol(ref).name == name]
        if outer:
            # `Cart.add` is the member of Cart, which may be inherited, rather than any `add` in cart.py.
            members = [ref for ref in exact if f".{self.label(ref)}".endswith(f".{outer[-1]}.{name}")]
            if not members and (not exact or outer[-1][0].isupper()):
                members = self._inherited(".".join(outer), name)
            exact = members or exact
        refs = self.distinct(self._without_constructors(exact or in_any_case))
        return sorted(refs, key=lambda ref: (bool(role_of(ref.path)), self._files.symbol(ref).kind in VALUES))

    def namesakes(self, name: str, family: str) -> Iterator[Ref]:
        """The members that have a name."""
        for file in self._files.each(self._files.defining(name, family)):
            symbols = file.unit.symbols
            for number in file.unit.by_name.get(name, ()):
                symbol, holder = symbols[number], symbols[symbols[number].parent].kind
                is_member = (holder in TYPES or holder == "extension") and symbol.kind in FUNCTIONS | VALUES
                if is_member and number in file.unit.members(symbol.parent, name):
                    yield Ref(file.path, number)

    def targets(self, found: Found) -> list[Ref]:
        """The definitions that a resolved use leads to. A file is none."""
        return self.distinct(ref for ref in self._linker.meant(found) if ref.number != FILE)

    def on_line(self, path: str, line: int) -> list[Ref]:
        """The first definition that is named there, or else the one whose decorators are there."""
        file = self._files[path]
        symbols = file.unit.symbols
        defined = [number for number in range(len(symbols)) if self._is_definition(file, number, pointed_at=True)]
        found = [number for number in defined if symbols[number].line == line]
        found = found or [number for number in defined if symbols[number].start_line <= line < symbols[number].line]
        return [Ref(path, min(found, key=lambda number: symbols[number].column))] if found else []

    def at(self, path: str, line: int, column: int) -> list[Ref]:
        """The definitions of the name under a cursor. `column` counts bytes."""
        file = self._files[path]
        for number, symbol in enumerate(file.unit.symbols):
            is_on_name = symbol.line == line and 0 <= column - symbol.column <= len(symbol.name.encode())
            if is_on_name and self._is_definition(file, number, pointed_at=True):
                return [Ref(path, number)]
        for name, use in file.unit.all_uses():
            if use.line == line and 0 <= column - use.column <= use.length and not name.startswith("<"):
                outcome = self._resolver.resolve(file, use)
                if isinstance(outcome, Found):
                    return self.targets(outcome)
                if is_unknown(file, use, outcome):
                    return [ref for ref in self.named(name) if self._files[ref.path].family == file.family]
        return []

    def around(self, path: str, lines: Iterable[int]) -> list[Ref]:
        """The innermost function, member or type around each line. What lies inside a function counts as it."""
        file, wanted, found = self._files[path], set(lines), dict[int, int]()
        symbols = file.unit.symbols
        longest_first = sorted(range(len(symbols)), key=lambda at: symbols[at].start_line - symbols[at].end_line)
        for number in longest_first:
            symbol = symbols[number]
            local = any(symbols[at].kind in FUNCTIONS and symbols[at].name for at in file.unit.around(symbol.parent))
            if self._is_definition(file, number) and "assigned" not in symbol.marks and not local:
                found |= dict.fromkeys(wanted.intersection(range(symbol.start_line, symbol.end_line + 1)), number)
        return [Ref(path, number) for number in dict.fromkeys(found[line] for line in sorted(found))]

    def defined_as(self, path: str, definition: Definition) -> Ref | None:
        """The symbol of a search hit."""
        file = self._files[path]
        for number, symbol in enumerate(file.unit.symbols if file.family and definition.name else ()):
            inside = definition.start_line <= symbol.line <= definition.end_line
            if inside and symbol.name == definition.name and self._is_definition(file, number):
                return Ref(path, number)
        return None

    def only_one(self, name: str, family: str) -> list[Ref]:
        """The definition that a use by name alone must mean, if the name is given to nothing else."""
        if len(self._files.defining(name, family)) > _MOST_FILES or not name:
            return []
        refs = [ref for ref in self.named(name) if self._files[ref.path].family == family]
        alone = len(refs) == 1 and self._files.symbol(refs[0]).name == name
        return refs if alone and (is_telling(name) or not is_resolved(refs[0].path)) else []

    def methods(self, ref: Ref) -> list[Ref]:
        """The methods of a type, without those that it inherits."""
        if self._files.symbol(ref).kind not in TYPES:
            return []
        parts = [part.ref for part in self._lineages.of(ref).own_parts]
        names = [(part, name) for part in parts for name in self._files[part.path].unit.children.get(part.number, ())]
        members = (member for part, name in names for member in self._lookups.own(part, name))
        return [member for member in members if self._files.symbol(member).kind in FUNCTIONS]

    def counterparts(self, path: str, other: File, number: int) -> list[Ref]:
        """The symbols of a file that have the place of one in another version of it."""
        places = self._files[path].places
        return [Ref(path, same) for same in places.get(other.place(number), ())]

    def label(self, ref: Ref) -> str:
        """A symbol's name with those of the types and functions around it, or a file's path."""
        return self._files[ref.path].unit.qualified_name(ref.number) or ref.path

    def distinct(self, refs: Iterable[Ref]) -> list[Ref]:
        """Keeps one symbol for each thing: its body, rather than its declarations."""
        found: dict[object, Ref] = {}
        for ref in refs:
            key = self._identity(ref)
            if key not in found or {"declared", "@overload"} & {*self._files.symbol(found[key]).marks}:
                found[key] = ref
            elif self._files[ref.path].family == "c" and "declared" not in self._files.symbol(ref).marks:
                found[key, ref] = ref  # C may have several bodies, such as one for each platform.
        return list(found.values())

    def _identity(self, ref: Ref) -> object:
        """What the declarations and the body of one thing have in common."""
        file, symbol = self._files[ref.path], self._files.symbol(ref)
        rules = self._lookups.rules(file)
        is_shared_by_files = file.family == "c" and "static" not in symbol.marks
        place = file.unit.namespace(ref.number) if is_shared_by_files else ref.path
        overload = rules.OVERLOADS and self._lineages.shape(ref)
        kind = rules.FIELDS_ARE_APART and symbol.kind
        side = rules.SIDES_ARE_APART and ("static" in symbol.marks, "setter" in symbol.marks)
        trait = file.unit.symbols[symbol.parent].bases if rules.CLOSED_MODULES else ()
        extended = "extends" in symbol.marks and symbol.bases
        return place, self.label(ref), overload, kind, side, trait, extended

    def _defined_in(self, outer: list[str], name: str) -> Iterator[Ref]:
        """The definitions of a name, in any letter case, that lie in these folders, modules and types."""
        for file in self._files.each(self._files.declaring(name, self._files.holding(name))):
            for number, symbol in enumerate(file.unit.symbols):
                is_spelled = symbol.name.lstrip("#").lower() == name.lower()
                if is_spelled and self._is_definition(file, number) and _lies_in(file, number, outer):
                    yield Ref(file.path, number)

    def _inherited(self, owner: str, name: str) -> list[Ref]:
        """The members of that name that the types named `owner` have from their bases."""
        types = [ref for ref in self.named(owner) if self._files.symbol(ref).kind in TYPES]
        members = (self._resolver.members.inherited(ref, name) for ref in types)
        return [ref for found in members if isinstance(found, Found) for ref in found.refs]

    def _without_constructors(self, refs: list[Ref]) -> Iterator[Ref]:
        """Leaves out the constructors that have the name of a class among the symbols."""
        classes = {ref for ref in refs if self._files.symbol(ref).kind in TYPES}
        for ref in refs:
            if self._files.symbol(ref).kind != "constructor" or self._lineages.owner(ref) not in classes:
                yield ref

    def _is_definition(self, file: File, number: int, *, pointed_at: bool = False) -> bool:
        """Whether a person would call a symbol a definition. A key of an object literal is one only if pointed at."""
        symbol = file.unit.symbols[number]
        in_passing = symbol.kind == "field" and file.unit.symbols[symbol.parent].kind == "object"
        return bool(symbol.name) and symbol.kind not in _UNNAMED and (pointed_at or not in_passing)


def is_telling(name: str) -> bool:
    """Whether a name has several words."""
    return bool(_TELLING.search(name))


def _steps_of(spelling: str) -> list[str]:
    """The names in a spelling such as `shop.Cart.add()`. There is always one, though it may be empty."""
    steps = _SEPARATOR.split(spelling.strip().strip("`").removesuffix("()").removesuffix("="))
    *outer, name = [step for step in steps if step] or [""]
    return [*outer, name.removeprefix("$") if "::$" in spelling else name]  # PHP writes `Cart::$items`.


def _lies_in(file: File, number: int, outer: list[str]) -> bool:
    """Whether the names are, in this order, among a definition's folders, module and types."""
    place = f"{file.path}.{file.unit.namespace(number)}.{file.unit.qualified_name(file.unit.symbols[number].parent)}"
    parent = file.unit.symbols[file.unit.symbols[number].parent]
    if "receiving" in parent.marks:
        place += f".{file.unit.last_name(parent.type)}.prototype"
    around: Iterator[str] = iter(_SEPARATOR.split(place.lower()))
    return all(step.lower() in around for step in outer)
