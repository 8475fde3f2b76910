"""The code around what an excerpt changes: its contracts, what uses it, what it uses, its overrides and its tests."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, groupby, islice, zip_longest

from sidecar.index import FILE, FUNCTIONS, Edge, Graph, Ref, Use, View, role_of
from sidecar.review.scoping.excerpts import Excerpt
from sidecar.runner.manifests import entry_points, lines_naming
from sidecar.tools.comments import comment_above
from sidecar.workspace.diff import Row
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip, split_lines

_MAX_DEFINITIONS = 10
_MAX_USES = 400
_CALLERS_EACH = 3
_TESTS_EACH = 1
_OVERRIDES_EACH = 3
_CALLEE_LINES = 20
_TYPE_LINES = 8
_CONTRACT_LINES = 8
_LINES_AROUND_USE = 3
_LINE_CHARS = 200
_HEADING_MARKUP_CHARS = 10
_RECEIVER_BYTES = 80
_CALLED = re.compile(r"(\w+)!?\(")
_RECEIVER = re.compile(rb"(?<!\w)_*(?P<name>[A-Za-z]\w{2,})[?!]?(?:\.|->)$")

_split = lru_cache(8)(split_lines)


@dataclass(frozen=True)
class Neighbour:
    """Some lines of related code, and what they have to do with the excerpt."""

    path: str
    about: str
    rows: tuple[Row, ...]

    @property
    def size(self) -> int:
        """The characters that it takes in a brief, with its heading."""
        return sum(len(str(row)) + 1 for row in self.rows) + len(self.path + self.about) + _HEADING_MARKUP_CHARS


@dataclass(frozen=True)
class Surroundings:
    """The related code of an excerpt. `callees` has the path and text of each definition that it uses, shown or not."""

    shown: tuple[Neighbour, ...]
    callees: tuple[tuple[str, str], ...]


class Neighbours:
    """Finds the related code of excerpts.

    A use by name alone counts only if nothing else has that name, or its receiver is named after the class.
    """

    def __init__(self, snapshot: Snapshot, view: View, changed: Iterable[str]) -> None:
        self._source_changed = any(not role_of(path) for path in changed)
        self._snapshot, self._view = snapshot, view
        self._lines = cache(lambda path: split_lines(snapshot.text_or_none(path) or ""))
        self._code_lines = cache(self._lines_with_code)

    def of(self, excerpt: Excerpt, max_chars: int) -> Surroundings:
        """As much related code as fits.

        Only the lines that changed choose what is shown, and those of tests only if no source changed.
        """
        if self._source_changed and role_of(excerpt.path) == "test":
            max_chars = 0
        with self._view.graph() as graph:
            changed = graph.around(excerpt.path, excerpt.touched)[:_MAX_DEFINITIONS]
            callees = list(dict.fromkeys(_callees(graph, excerpt, excerpt.lines)))
            used = [*_callees(graph, excerpt, excerpt.asked), *_named_in_text(graph, excerpt)]
            first = [*self._manifests(excerpt), *(self._contract(graph, excerpt, ref) for ref in changed)]
            callers = _in_turn(*(self._callers(graph, excerpt, ref) for ref in changed))
            defined = (self._defined(graph, ref) for ref in dict.fromkeys(used))
            overrides = _in_turn(*(self._overrides(graph, excerpt, ref) for ref in changed))
            tests = _in_turn(*(self._tests(graph, excerpt, ref) for ref in changed))
            candidates = chain(first, _in_turn(callers, defined, overrides, tests))
            shown = []
            for neighbour in dict.fromkeys(candidates) if max_chars else ():
                if neighbour.rows and neighbour.size <= max_chars:
                    shown.append(neighbour)
                    max_chars -= neighbour.size
            return Surroundings(tuple(shown), tuple((ref.path, self._text(graph, ref)) for ref in callees))

    def _manifests(self, excerpt: Excerpt) -> Iterator[Neighbour]:
        for manifest, numbers in lines_naming(self._snapshot, excerpt.path, excerpt.names):
            yield self._neighbour(manifest, f"names code in {excerpt.path}", numbers)

    def _contract(self, graph: Graph, excerpt: Excerpt, ref: Ref) -> Neighbour:
        """The comment of a changed definition, unless the excerpt holds it."""
        comment = self._comment(graph, ref)
        is_shown = {row.line for row in excerpt.rows}.issuperset(comment)
        return self._neighbour(ref.path, f"the comment on {graph.label(ref)}", () if is_shown else comment)

    def _comment(self, graph: Graph, ref: Ref) -> range:
        return comment_above(self._lines(ref.path), graph.symbol(ref).start_line)[:_CONTRACT_LINES]

    def _callers(self, graph: Graph, excerpt: Excerpt, ref: Ref) -> Iterator[Neighbour]:
        for edge in islice((edge for edge in _users(graph, excerpt, ref) if not edge.in_test), _CALLERS_EACH):
            yield self._use(graph, edge, f"uses {graph.label(ref)}")

    def _tests(self, graph: Graph, excerpt: Excerpt, ref: Ref) -> Iterator[Neighbour]:
        """The tests of a symbol or, if it has none, those of its first callers."""
        users, label = _users(graph, excerpt, ref), graph.label(ref)
        tests = [(edge, f"tests {label}") for edge in users if edge.in_test]
        if not tests:
            callers = [edge for edge in users if edge.sure and edge.within != FILE]
            for caller in callers[:_CALLERS_EACH]:
                further = _users(graph, excerpt, Ref(caller.path, caller.within))
                tests += [(edge, f"tests {label} through {caller.inside}") for edge in further if edge.in_test]
        return (self._use(graph, edge, about) for edge, about in tests[:_TESTS_EACH])

    def _overrides(self, graph: Graph, excerpt: Excerpt, ref: Ref) -> Iterator[Neighbour]:
        relatives = [(base, "overridden by") for base in graph.overridden(ref)]
        relatives += [
            (override, "which overrides") for override in graph.overriders(ref) if not graph.is_test(override)
        ]
        unseen = [(relative, how) for relative, how in relatives if not _in_view(graph, excerpt, relative)]
        for relative, how in unseen[:_OVERRIDES_EACH]:
            yield self._defined(graph, relative, f", {how} {graph.label(ref)}")

    def _use(self, graph: Graph, edge: Edge, about: str) -> Neighbour:
        around = graph.symbol(Ref(edge.path, edge.within))
        first, last = edge.line - _LINES_AROUND_USE, edge.line + _LINES_AROUND_USE
        lines = range(max(first, around.start_line), min(last, around.end_line) + 1)
        return self._neighbour(edge.path, about, sorted({*lines, edge.line, around.line if edge.within else edge.line}))

    def _defined(self, graph: Graph, ref: Ref, remark: str = "") -> Neighbour:
        """The start of a definition, under its comment. A long comment or docstring keeps its first lines."""
        symbol, numbers = graph.symbol(ref), list[int]()
        for is_code, group in groupby(_lines_of(graph, ref), self._code_lines(ref.path).__contains__):
            run = list(group)
            numbers += run if is_code else run[:_CONTRACT_LINES]
        kept = numbers[: _CALLEE_LINES if symbol.kind in FUNCTIONS else _TYPE_LINES]
        verb = "defines" if kept == numbers else "the start of"
        return self._neighbour(ref.path, f"{verb} {graph.label(ref)}{remark}", [*self._comment(graph, ref), *kept])

    def _text(self, graph: Graph, ref: Ref) -> str:
        """The text of a definition. A class's leaves out its methods, so that editing one does not touch its users."""
        lines, own = self._lines(ref.path), set(_lines_of(graph, ref))
        for method in graph.methods(ref):
            if method.path == ref.path and graph.symbol(method).kind == "method":
                own.difference_update(_lines_of(graph, method))
        return "\n".join(lines[line - 1] for line in sorted(own) if line <= len(lines) and lines[line - 1].strip())

    def _lines_with_code(self, path: str) -> set[int]:
        facts = self._view.facts(path)
        return {line for lines in facts.words.values() for line in lines} if facts else set()

    def _neighbour(self, path: str, about: str, numbers: Iterable[int]) -> Neighbour:
        lines = self._lines(path)
        rows = (
            Row(number, " ", clip(lines[number - 1], _LINE_CHARS)) for number in numbers if 0 < number <= len(lines)
        )
        return Neighbour(path, about, tuple(rows))


def _named_in_text(graph: Graph, excerpt: Excerpt) -> Iterator[Ref]:
    """What removed lines called, and the entry points that a manifest's new lines name. The graph has no such uses."""
    still_called = {name for row in excerpt.rows if row.mark != "-" for name in _CALLED.findall(row.text)}
    removed = [name for row in excerpt.rows if row.mark == "-" for name in _CALLED.findall(row.text)]
    names = [name for name in dict.fromkeys(removed) if name not in still_called]
    refs = [ref for name in names[:_MAX_DEFINITIONS] for ref in graph.only_one(name, excerpt.path)]
    for row in (row for row in excerpt.rows if row.mark == "+"):
        for entry in entry_points(excerpt.path, row.text):
            refs += graph.named(f"{entry.module}.{entry.name}")[:1] or graph.only_one(entry.name, entry.file)
    return (ref for ref in refs if not _in_view(graph, excerpt, ref))


def _callees(graph: Graph, excerpt: Excerpt, lines: frozenset[int]) -> Iterator[Ref]:
    """The definitions that these lines use: all that the changed ones do, then the functions that the others call."""
    path = excerpt.path
    uses = [(name, use) for name, use in graph.uses_in(path) if use.line in lines and use.kind != "import"]
    uses = [(name, use) for name, use in uses if use.line in excerpt.asked or use.kind == "call"]

    def changed_lines_first(named_use: tuple[str, Use]) -> tuple[int, ...]:
        _, use = named_use
        return use.line not in excerpt.asked, use.line, use.column

    uses.sort(key=changed_lines_first)
    for name, use in uses[:_MAX_USES]:
        refs = graph.targets(path, use)
        if refs is None and use.kind == "call":
            fitting = [ref for ref in graph.namesakes(name, path) if _is_named_after(graph, path, use, ref)]
            refs = graph.only_one(name, path) or fitting[:1]
        yield from (ref for ref in refs or () if not _in_view(graph, excerpt, ref))


def _users(graph: Graph, excerpt: Excerpt, ref: Ref) -> list[Edge]:
    """One use of a symbol for each definition that uses it. Resolved calls come first."""
    alone = graph.only_one(graph.symbol(ref).name, ref.path) == [ref]
    edges = [link.edge for link in graph.reaching(ref) if link.edge.kind != "import"]
    guesses = [edge for edge in edges if not edge.sure][:_MAX_USES]
    edges = [edge for edge in edges if edge.sure]
    edges += [edge for edge in guesses if alone or _is_named_after(graph, edge.path, edge, ref)]
    found: dict[tuple[str, int], Edge] = {}
    for edge in sorted(edges, key=lambda edge: (not edge.sure, edge.kind != "call")):
        if not (edge.path == excerpt.path and edge.line in excerpt.lines):
            found.setdefault((edge.path, edge.within), edge)
    return list(found.values())


def _is_named_after(graph: Graph, path: str, use: Use | Edge, member: Ref) -> bool:
    """Whether a use's receiver is named after the member's class, as `router` in `router.add()` is after `Router`."""
    line = "".join(_split(graph.snapshot.text_or_none(path) or "")[use.line - 1 : use.line])
    receiver = _RECEIVER.search(line.encode(errors="replace")[: use.column][-_RECEIVER_BYTES:])
    owner = graph.label(member).lower().rpartition(".")[0].encode(errors="replace")
    return bool(receiver and owner.endswith(receiver["name"].lower().replace(b"_", b"")))


def _in_view(graph: Graph, excerpt: Excerpt, ref: Ref) -> bool:
    return ref.path == excerpt.path and graph.symbol(ref).line in excerpt.lines


def _lines_of(graph: Graph, ref: Ref) -> range:
    symbol = graph.symbol(ref)
    return range(symbol.start_line, symbol.end_line + 1)


def _in_turn(*sources: Iterator[Neighbour]) -> Iterator[Neighbour]:
    """The first of each source, then the second of each, and so on."""
    return filter(None, chain.from_iterable(zip_longest(*sources)))
