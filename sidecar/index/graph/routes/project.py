"""What the frameworks' rules read: files as small syntax trees, and the definitions that their names refer to."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import takewhile

from sidecar.index import workers
from sidecar.index.catalog import FAMILIES, language_of
from sidecar.index.facts import BrokenLanguage
from sidecar.index.facts.unit import FILE, FUNCTIONS, TYPES, Symbol
from sidecar.index.graph.naming import Naming
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.routes.simplify import simplify
from sidecar.index.graph.routes.syntax import NOTHING, Node
from sidecar.index.graph.values import Found, Ref
from sidecar.index.search.grep import Grep, Match
from sidecar.index.store.corpus import Among
from sidecar.workspace.text import split_lines

_MAX_LINES = 50_000
_TREES_KEPT = 1_000


class ProjectFiles:
    """The files of one snapshot, as the rules read them.

    `marked` has the lines that declare something, by file. `unread` are such files that could not be parsed.
    """

    def __init__(self, resolver: Resolver, naming: Naming, grep: Grep) -> None:
        self.files = resolver.files
        self.naming = naming
        self.marked: dict[str, set[int]] = defaultdict(set)
        self.unread: set[str] = set()
        self._resolver = resolver
        self._grep = grep
        self.text = lru_cache(64)(lambda path: self.files.source.text(path) or "")
        self.lines = lru_cache(64)(lambda path: split_lines(self.text(path)))
        self._bytes = lru_cache(8)(lambda path: self.text(path).encode(errors="replace"))
        self._used_at = cache(self._find_used_at)

    def spells(self, name: str, language: str) -> bool:
        """Whether any file of a language's family imports or uses a name."""
        return self.files.source.has_symbol(("i", "u"), name, Among(FAMILIES[language]))

    def grep(self, pattern: str, accept: Callable[[str], bool]) -> list[Match]:
        self.files.check()
        return self._grep.search(self.files.snapshot, pattern, accept, _MAX_LINES, None).matches

    def tree(self, path: str, *, whole: bool = False) -> Node:
        """A file's syntax tree. Unless it is `whole`, only the functions that hold a marked line have a body."""
        self.files.check()
        language = language_of(path)
        if not (language and language.code):
            return NOTHING
        lines = None if whole else tuple(sorted(self.marked.get(path, ())))
        if self.files.problem(path) or not (tree := _tree(language.name, self.text(path), lines)):
            self.unread.add(path)
            return NOTHING
        return tree

    def source(self, path: str, node: Node) -> str:
        return self._bytes(path)[node.start : node.end].decode(errors="replace")

    def symbol(self, ref: Ref) -> Symbol:
        return self.files.symbol(ref)

    def meant(self, path: str, node: Node) -> Sequence[Ref]:
        """The definitions or the module that a name or a member certainly refers to."""
        return self._used_at(path, node.text, node.line, node.column)

    def module(self, path: str, spelling: str) -> str | None:
        """The file that an import in another one would name."""
        found = self._resolver.lookups.locate(self.files[path], spelling)
        return found.refs[0].path if isinstance(found, Found) and found.refs[0].number == FILE else None

    def defined(self, path: str, node: Node) -> Ref | None:
        """The symbol of a function or a class, which may have no name."""
        symbols = self.files[path].unit.symbols
        numbers = [number for number in range(len(symbols)) if number != FILE]

        def has_its_name(symbol: Symbol) -> bool:
            return bool(node.text) and (symbol.name, symbol.line) == (node.text, node.line)

        def has_its_lines(symbol: Symbol) -> bool:
            return symbol.kind in FUNCTIONS and symbol.end_line == node.end_line and abs(symbol.line - node.line) <= 1

        # A function that is written in place takes the name that it is assigned to, or none.
        for fits in (has_its_name, has_its_lines):
            if fitting := [number for number in numbers if fits(symbols[number])]:
                return Ref(path, min(fitting, key=lambda number: abs(symbols[number].column - node.column)))
        return None

    def member(self, owner: Ref, name: str) -> Ref | None:
        """A member of a class, which may be inherited."""
        if own := self.files[owner.path].unit.members(owner.number, name):
            return Ref(owner.path, own[0])
        found = self._resolver.members.inherited(owner, name) if self.symbol(owner).kind in TYPES else None
        return found.refs[0] if isinstance(found, Found) else None

    def exported(self, path: str, name: str) -> tuple[int, Ref | None] | None:
        """The line where a module exports a name, and the project's definition that it stands for."""
        file = self.files[path]
        for number in file.unit.members(file.unit.exports, name):
            symbol = file.unit.symbols[number]
            found = (
                self._resolver.outcome(file, symbol.type) if symbol.kind == "import" else Found((Ref(path, number),))
            )
            return symbol.line, next(iter(self.naming.targets(found)), None) if isinstance(found, Found) else None
        return None

    def definition(self, ref: Ref) -> Node:
        """The tree of a function or a class."""
        symbol = self.symbol(ref)
        nodes = self.tree(ref.path).all("class" if symbol.kind in TYPES else "function")
        return next((node for node in nodes if (node.line, node.text) == (symbol.line, symbol.name)), NOTHING)

    def lineage(self, ref: Ref) -> list[tuple[str, Node]]:
        """A class and those of its bases that the project defines, nearest first, each with its file."""
        refs = [ref]
        for known in refs:
            bases = (base for node in self.definition(known).parameters for base in self.meant(known.path, node))
            refs += [base for base in dict.fromkeys(bases) if base not in refs and self.symbol(base).kind in TYPES]
        return [(known.path, self.definition(known)) for known in refs]

    def _find_used_at(self, path: str, name: str, line: int, column: int) -> Sequence[Ref]:
        file = self.files[path]
        for use in file.unit.uses(name):
            if (use.line, use.column) == (line, column):
                found = self._resolver.outcome(file, use.term)
                if isinstance(found, Found) and found.sure:
                    return self.naming.targets(found) or found.refs
        return ()


def shared_steps(ours: Iterable[str], theirs: Iterable[str]) -> int:
    """How many steps two paths have in common at their start."""
    return len(list(takewhile(bool, map(operator.eq, ours, theirs))))


@lru_cache(_TREES_KEPT)
def _tree(language: str, text: str, lines: tuple[int, ...] | None) -> Node | None:
    """Parses a text in a worker. The tree is kept by content, so after an edit only that file is parsed again."""
    try:
        return workers.call(simplify, language, text, lines)
    except (workers.WorkerLost, BrokenLanguage, RecursionError, LookupError, ValueError):
        return None
