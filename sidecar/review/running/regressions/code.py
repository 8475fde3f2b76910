"""What the choice of tests needs to know about the code. No other module of this package asks the index."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sidecar.index import FUNCTIONS, TYPES, Graph, Index, Ref, family_of, module_of
from sidecar.runner.languages import IMPORTS_FOLDER, habits_of
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

_MAX_MATCHES = 5_000
_MODULE_STEP = re.compile(r"[/.:]+")


class Line(NamedTuple):
    path: str
    number: int


class CodeUse(NamedTuple):
    """A line that uses a symbol. One that is not `resolved` has only the right name."""

    line: Line
    resolved: bool


@dataclass(frozen=True)
class CodeSymbol:
    """A function, member, variable or type. `lines` take in its decorators, and `line` is that of its name."""

    path: str
    label: str
    line: int
    lines: range
    is_function: bool
    is_type: bool
    has_bases: bool
    is_decorated: bool
    in_test: bool
    ref: Ref

    @property
    def name(self) -> str:
        return self.label.split(".")[-1]


class CodeReader:
    """Answers questions about one snapshot, for as long as its graph is open."""

    def __init__(self, snapshot: Snapshot, index: Index, graph: Graph) -> None:
        self.snapshot = snapshot
        self._index = index
        self._graph = graph
        self._facts = cache(index.view(snapshot).facts)
        self.lines = cache(lambda path: split_lines(snapshot.text_or_none(path) or ""))
        self.symbol_at = cache(self._symbol_at)

    def text(self, line: Line) -> str:
        return "".join(self.lines(line.path)[line.number - 1 : line.number])

    def symbols(self, path: str) -> list[CodeSymbol]:
        return list(map(self._symbol, self._graph.around(path, range(1, len(self.lines(path)) + 1))))

    def owner(self, symbol: CodeSymbol) -> CodeSymbol | None:
        """The type that a symbol is a member of."""
        ref = self._graph.owner(symbol.ref)
        return ref and self._symbol(ref)

    def uses(self, symbol: CodeSymbol) -> list[CodeUse]:
        """The uses of a symbol and of what it overrides, without imports."""
        edges = (link.edge for link in self._graph.reaching(symbol.ref))
        return [CodeUse(Line(edge.path, edge.line), edge.sure) for edge in edges if edge.kind != "import"]

    def requests(self, handler: CodeSymbol) -> list[Line]:
        """The lines of tests that ask for one of a handler's routes."""
        return [Line(edge.path, edge.line) for edge in self._graph.requests(handler.ref) if edge.in_test]

    def import_lines(self, path: str) -> set[int]:
        facts = self._facts(path)
        return {entry.line for entry in facts.imports} if facts else set()

    def importers(self, path: str) -> list[str]:
        """The files that import a module of this name. `from . import x` and `require("..")` name none."""
        module, family = module_of(path), family_of(path)
        stands_for_folder = not posixpath.basename(path).startswith(f"{module}.")
        folders = set(path.split("/")[:-1])
        pattern = rf"\b{re.escape(module)}\b"
        if stands_for_folder or module == "index":
            pattern += f"|{IMPORTS_FOLDER}"

        def fits_folders(steps: list[str]) -> bool:
            """Where many modules share a name, the step before it in an import has to fit too."""
            return not habits_of(path).module_names_repeat or not steps or steps[-1] in folders

        def imports_it(other: str) -> bool:
            facts = self._facts(other)
            for entry in facts.imports if facts else ():
                steps = list(filter(None, _MODULE_STEP.split(entry.module)))
                if set(steps) <= {"index", "js"} and stands_for_folder:
                    return True
                spelled = [*steps, entry.name]
                if module in spelled and fits_folders(spelled[: spelled.index(module)]):
                    return True
                if "." in module and module in entry.module:
                    return True
            return False

        holders = dict.fromkeys(line.path for line in self.matching(pattern, lambda other: family_of(other) == family))
        return [other for other in holders if other != path and imports_it(other)]

    def matching(self, pattern: str, accept: Callable[[str], bool]) -> list[Line]:
        """The lines that a regular expression fits, in the files that are accepted."""
        matches = self._index.grep(self.snapshot, pattern, accept, _MAX_MATCHES).matches
        return [Line(match.path, match.line) for match in matches]

    def names_defined(self, snapshot: Snapshot, path: str) -> set[str]:
        """The qualified names that a file defines, in any snapshot."""
        facts = self._index.view(snapshot).facts(path)
        return {definition.qualified_name for definition in facts.definitions} if facts else set()

    def _symbol_at(self, line: Line) -> CodeSymbol | None:
        """The symbol that holds a line. What lies inside a function counts as that function."""
        refs = self._graph.around(line.path, [line.number]) if family_of(line.path) else []
        return self._symbol(refs[0]) if refs else None

    def _symbol(self, ref: Ref) -> CodeSymbol:
        symbol = self._graph.symbol(ref)
        return CodeSymbol(
            path=ref.path,
            label=self._graph.label(ref),
            line=symbol.line,
            lines=range(symbol.start_line, symbol.end_line + 1),
            is_function=symbol.kind in FUNCTIONS or symbol.kind == "property",
            is_type=symbol.kind in TYPES,
            has_bases=bool(symbol.bases),
            is_decorated=any(mark.startswith("@") for mark in symbol.marks),
            in_test=self._graph.is_test(ref),
            ref=ref,
        )
