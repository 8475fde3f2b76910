"""The code graph of one snapshot, as all code outside the index sees it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sidecar.index.catalog import family_of
from sidecar.index.facts import Definition
from sidecar.index.facts.unit import Symbol, Use
from sidecar.index.graph.answers import AnswerRow
from sidecar.index.graph.files import Files
from sidecar.index.graph.links import Edge, is_unknown
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.questions import Link
from sidecar.index.graph.routes.addresses import Address
from sidecar.index.graph.routes.values import Entry
from sidecar.index.graph.values import Found, Ref
from sidecar.index.search.grep import Grep
from sidecar.report import EntryPoint, EntryPoints, GraphAnswer, GraphReference, GraphSymbol, Question
from sidecar.workspace.snapshot import Snapshot


class Graph:
    """Get it from `View.graph`. A `Ref` stands for a symbol in this graph only. `parts` is for the index itself."""

    def __init__(self, files: Files, grep: Grep) -> None:
        self.parts = Parts(files, grep)

    @property
    def snapshot(self) -> Snapshot:
        return self.parts.files.snapshot

    # Finding symbols

    def find(self, symbol: str) -> list[Ref]:
        """The symbols for a name, `path:line`, `path:line:column` or a route. Raises `UsageError` if there are none."""
        return self.parts.answers.find(symbol)

    def named(self, spelling: str) -> list[Ref]:
        """The definitions of a name, which may have types, a module or folders before it. Tests come last."""
        return self.parts.naming.named(spelling)

    def only_one(self, name: str, path: str) -> list[Ref]:
        """The definition that a use by name alone in a file must mean, if the name is given to nothing else."""
        return self.parts.naming.only_one(name, family_of(path))

    def namesakes(self, name: str, path: str) -> list[Ref]:
        """The members of that name that a file could use."""
        return self.parts.naming.distinct(self.parts.naming.namesakes(name, family_of(path)))

    def around(self, path: str, lines: Iterable[int]) -> list[Ref]:
        """The innermost function, member or type around each line. What lies inside a function counts as it."""
        return self.parts.naming.around(path, lines)

    def defined_as(self, path: str, definition: Definition) -> Ref | None:
        """The symbol of a search hit."""
        return self.parts.naming.defined_as(path, definition)

    def counterparts(self, path: str, other: "Graph", ref: Ref) -> list[Ref]:
        """The symbols of a file that have the place of one in another version of the project."""
        return self.parts.naming.counterparts(path, other.parts.files[ref.path], ref.number)

    # About a symbol

    def symbol(self, ref: Ref) -> Symbol:
        return self.parts.files.symbol(ref)

    def label(self, ref: Ref) -> str:
        """Its name with those of the types and functions around it, or a file's path."""
        return self.parts.naming.label(ref)

    def is_test(self, ref: Ref) -> bool:
        return self.parts.questions.is_test(ref)

    def owner(self, ref: Ref) -> Ref | None:
        """The type that it is a member of."""
        return self.parts.lineages.owner(ref)

    def methods(self, ref: Ref) -> list[Ref]:
        """The methods of a type, without those that it inherits."""
        return self.parts.naming.methods(ref)

    def bases(self, ref: Ref) -> list[Ref]:
        """Those of a type's direct bases that the project defines."""
        return list(self.parts.hierarchy.bases(ref))

    def overridden(self, member: Ref) -> list[Ref]:
        return self.parts.hierarchy.overridden(member)

    def overriders(self, member: Ref) -> list[Ref]:
        return self.parts.hierarchy.overriders(member)

    # Uses

    def references(self, target: Ref) -> list[Edge]:
        """The resolved uses of a symbol, and then those that only have its name."""
        return self.parts.edges.references(target)

    def reaching(self, target: Ref) -> list[Link]:
        """Its uses in code, templates and queries, and the resolved uses of what it overrides or implements."""
        return self.parts.questions.reaching(target) + self.parts.wiring.links([target])

    def chain(self, sources: Iterable[Ref], goals: Iterable[Ref]) -> list[Link]:
        """The shortest chain of resolved calls from one of the sources to one of the goals."""
        return self.parts.questions.chain(sources, goals)

    def problem(self, path: str) -> str:
        """Why a file of code could not be read, such as "is minified". Empty if it was read, or is not indexed."""
        return self.parts.files.problem(path)

    def uses_in(self, path: str) -> Iterator[tuple[str, Use]]:
        """Each use of a name in a file, with that name."""
        return self.parts.files[path].unit.all_uses()

    def targets(self, path: str, use: Use) -> list[Ref] | None:
        """The project's definitions that a use refers to. None says that it may be any of that name."""
        file = self.parts.files[path]
        outcome = self.parts.resolver.resolve(file, use)
        if isinstance(outcome, Found):
            return self.parts.naming.targets(outcome)
        return None if is_unknown(file, use, outcome) else []

    def imports(self, path: str) -> list[str]:
        """The project's files that a file imports, or that define what it imports."""
        file = self.parts.files[path]
        outcomes = (self.parts.resolver.resolve(file, use) for _, use in self.uses_in(path) if use.kind == "import")
        paths = {ref.path for found in outcomes if isinstance(found, Found) for ref in found.refs}
        return sorted(filter(self.snapshot.exists, paths - {path}))

    # Entry points

    def entry_points(self) -> EntryPoints:
        """Routes, then commands, jobs and the programs of manifests."""
        return self.parts.routes.all

    def entry_points_reaching(self, lines: Mapping[str, Iterable[int]]) -> EntryPoints:
        """The entry points that can run these lines of each file, nearest first."""
        return self.parts.routes.reaching(lines)

    def entries(self) -> list[Entry]:
        """The entry points, with their handlers as symbols."""
        return self.parts.routes.table.entries

    def routes_at(self, address: Address) -> list[Entry]:
        """The routes that answer an address. Raises `UsageError`, which says what there is instead."""
        return self.parts.routes.at(address)

    def describe_entry(self, entry: Entry) -> EntryPoint:
        return self.parts.routes.describe(entry)

    def requests(self, handler: Ref) -> list[Edge]:
        """The tests, clients and pages that ask for one of its routes."""
        return [link.edge for link in self.parts.questions.requests(handler)]

    def calls_in(self, source: Ref) -> list[Link]:
        """Its resolved calls of the project's code, in the order of their lines."""
        return [link for link in self.parts.questions.callees(source) if link.edge.sure]

    # Settings

    def settings_with(self, words: Sequence[str]) -> list[str]:
        """The names of the settings and environment variables that hold all these words, shortest first."""
        return self.parts.wiring.settings_with(words)

    # Answers, as every face shows them

    def ask(self, question: Question, symbol: str, limit: int | None = None, offset: int = 0) -> GraphAnswer:
        """Answers for a symbol, a variable, a setting, a template, a column or a prop. Raises as `find` does."""
        return self.parts.answers.ask(question, symbol, limit, offset)

    def answer(self, question: Question, targets: Sequence[Ref], limit: int | None) -> GraphAnswer:
        """Answers for symbols that were already found."""
        return self.parts.answers.answer(question, targets, limit)

    def writes(self, targets: Sequence[Ref]) -> GraphAnswer:
        """Assignments and initialisers, with the definition itself if it gives a value."""
        return self.parts.answers.writes(targets)

    def describe(self, ref: Ref) -> GraphSymbol:
        return self.parts.answers.describe(ref)

    def cite(self, link: Link) -> GraphReference:
        [reference] = self.parts.answers.cite([AnswerRow(link)])
        return reference
